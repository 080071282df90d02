"""Is this a herd or a study?"""

from collections.abc import Callable

from PySide6.QtWidgets import QRadioButton, QWidget

from piebald.workflows.work_kind import BOTH, HERD, TITLES, WILDLIFE
from piebald_app.gui.widgets.basics import boxed, column, label
from piebald_app.gui.widgets.prompts import Form

_MEANINGS = {
    HERD: "You know the animals by tag or name, and want to see who has been seen lately.",
    WILDLIFE: "You sort photos into individuals, and want to know who was where, when and with whom.",
    BOTH: "For research on kept animals, or to look around.",
}


def ask_kind(parent: QWidget, present: str, verb: str, act: Callable[[str], object]) -> None:
    options = {kind: QRadioButton(title) for kind, title in TITLES.items()}
    parts = []
    for kind, option in options.items():
        meaning = label(_MEANINGS[kind], "quiet", wrap=True)
        meaning.setContentsMargins(24, 0, 0, 8)
        parts += [option, meaning]
    form = Form(
        parent,
        "What is this catalogue for?",
        "This only chooses the screens and words that you see. Change it any time under Edit.",
        verb,
        lambda: act(next(kind for kind, option in options.items() if option.isChecked())),
        {"": boxed(column(*parts, spacing=2))},
    )
    options[present].setChecked(True)
    options[present].setFocus()
    form.open()
