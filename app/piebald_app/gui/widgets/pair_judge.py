"""Two large photos and three answers, for questions and for a blind review."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QWidget

from piebald_app.gui import theme
from piebald_app.gui.widgets.basics import Part, button, column, row
from piebald_app.gui.widgets.evidence_panel import EvidencePanel
from piebald_app.gui.workspace import Workspace

_ANSWERS = {True: ("Same", "equal"), False: ("Different", "not-equal-variant"), None: ("Cannot tell", "help")}
_ANSWER_PX = 170


class PairJudge(QWidget):
    """No answer is highlighted, so that none is suggested."""

    answered = Signal(object)
    """With True, False or None."""

    def __init__(self, workspace: Workspace, above: Part, left: Part, right: Part) -> None:
        """`left` and `right` flank the answers."""
        super().__init__()
        self.panel = EvidencePanel(workspace, marks=False)
        self.buttons = {}
        for answer, (text, icon) in _ANSWERS.items():
            self.buttons[answer] = made = button(f"{text} ({text[0]})", partial(self.answered.emit, answer), icon)
            made.setObjectName("large")
            made.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # Or a click would leave it marked for the next pair.
            made.setMinimumWidth(_ANSWER_PX)
            QShortcut(text[0], self, autoRepeat=False).activated.connect(made.click)
        answers = row(left, *self.buttons.values(), right, spacing=theme.WIDE)
        answers.setStretch(0, 1)
        answers.setStretch(answers.count() - 1, 1)
        self.setLayout(column(*filter(None, [above]), self.panel, answers, stretch=self.panel))

    def set_open(self, is_open: bool) -> None:
        """Whether an answer is taken."""
        for each in self.buttons.values():
            each.setEnabled(is_open)
