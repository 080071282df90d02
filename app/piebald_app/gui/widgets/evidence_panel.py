"""The evidence view with its controls: one sighting against one or more others."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from piebald.catalogue.records import Sighting
from piebald.files import safe_name
from piebald.matching.terms import LINE_COLOURS
from piebald.wording import count
from piebald.workflows import explaining
from piebald_app.gui.dialogs import prompts
from piebald_app.gui.jobs import Lane
from piebald_app.gui.pictures import Pair
from piebald_app.gui.widgets.basics import boxed, button, choice, column, label, row
from piebald_app.gui.widgets.evidence_view import EvidenceView
from piebald_app.gui.workspace import Workspace

_KINDS = {
    "All matches": "",
    "Small details (ALIKED)": "aliked",
    "Fine texture (DISK)": "disk",
    "Spots and corners (SIFT)": "sift",
}


def caption_of(sighting: Sighting) -> str:
    when = sighting.photo.taken_at
    return " · ".join(
        filter(
            None,
            (
                sighting.name,
                Path(sighting.photo.path).name,
                f"{when:%d %b %Y %H:%M}".removesuffix(" 00:00") if when else "",
                sighting.side,
            ),
        )
    )


class EvidencePanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.query: Sighting | None = None
        self.others: list[Sighting] = []
        self._place = 0
        self._prefetch: Sequence[Pair] = ()
        self._drawn: object = None
        self.view = EvidenceView()
        self.kind = choice(_KINDS, self._draw_lines)
        self.kind.setToolTip("Three ways to find shared spots: blue lines are ALIKED, orange DISK, and yellow SIFT")
        self.outliers, self.blink = QCheckBox("Stray lines"), QCheckBox("Blink")
        self.outliers.setToolTip("Also show matches that disagree with the rest")
        self.blink.setToolTip("Lay one photo over the other, and switch between them")
        self.outliers.toggled.connect(self._draw_lines)
        self.blink.toggled.connect(self.view.set_blinking)
        self.summary, self._position = label(role="quiet", shrink=True), label(role="quiet")
        self.back = button("", lambda: self.step(-1), "chevron-left", tip="The previous photo of this animal")
        self.forward = button("", lambda: self.step(1), "chevron-right", tip="The next photo of this animal")
        self._save = button("", self._ask_save, "content-save-outline", tip="Save as a picture")
        controls = row(
            self.kind,
            self.outliers,
            self.blink,
            self.summary,
            self.back,
            self._position,
            self.forward,
            self._save,
            stretch=self.summary,
        )
        self.warnings = label(wrap=True)
        self._warning_strip = boxed(row(self.warnings), "banner", 6)
        self._warning_strip.hide()
        self.setLayout(column(self._warning_strip, self.view, controls, spacing=6))
        workspace.evidences.arrived.connect(self._draw)
        workspace.thumbnails.arrived.connect(self._draw)

    @property
    def other(self) -> Sighting | None:
        return self.others[self._place] if self.others else None

    def compare(self, query: Sighting | None, others: Sequence[Sighting], prefetch: Sequence[Pair] = ()) -> None:
        """A person who has stepped to another seed stays on it while the pair is the same."""
        is_same = (
            query
            and self.query
            and query.id == self.query.id
            and [each.id for each in others] == [each.id for each in self.others]
        )
        self.query, self.others, self._prefetch = query, list(others), prefetch
        self._place = self._place if is_same else 0
        self.step(0)

    def set_warnings(self, warnings: Sequence[str]) -> None:
        """Sentences shown above the photos until they are replaced; none hides the strip."""
        self.warnings.setText("\n".join(warnings))
        self._warning_strip.setVisible(bool(warnings))

    def step(self, by: int) -> None:
        self._place = (self._place + by) % max(len(self.others), 1)
        self._position.setText(f"{self._place + 1} of {len(self.others)}")
        for widget in (self.back, self._position, self.forward):
            widget.setVisible(len(self.others) > 1)
        self.view.captions = (
            caption_of(self.query) if self.query else "",
            caption_of(self.other) if self.other else "",
        )
        self.workspace.evidences.want([*filter(None, [self._pair()]), *self._prefetch])
        self._draw()
        self.view.update()

    def save(self, path: Path) -> None:
        if shown := self.view.shown:
            kinds, caption = self._kinds(), "  |  ".join(self.view.captions)
            self.workspace.runner.run(
                Lane.ERRAND,
                lambda _job: explaining.save_picture(shown.evidence, path, kinds, caption, self.workspace.catalogue),
                lambda _: self.workspace.said.emit(f"Saved {path}."),
            )

    def _pair(self) -> Pair | None:
        return (self.query.crop_key, self.other.crop_key) if self.query and self.other else None

    def _kinds(self) -> list[str]:
        return [self.kind.currentData()] if self.kind.currentData() else list(LINE_COLOURS)

    def _draw(self) -> None:
        pair = self._pair()
        shown = self.workspace.evidences.get(pair) if pair else None
        images = (
            (shown.query, shown.seed)
            if shown
            else tuple(
                self.workspace.thumbnails.get(each.crop_key, 800) if each else None for each in (self.query, self.other)
            )
        )
        state = pair, [None if each is None else each.cacheKey() for each in images]
        if state != self._drawn:
            self._drawn = state
            self.view.set_pictures(images[0], images[1], shown)
            self._draw_lines()

    def _draw_lines(self) -> None:
        shown, kinds = self.view.shown, self._kinds()
        lines = self.view.set_lines(kinds, outliers=self.outliers.isChecked())
        self._save.setEnabled(shown is not None)
        self.blink.setEnabled(shown is not None and shown.aligned is not None)
        if shown is None:
            self.summary.setText("Finding the matching spots…" if self._pair() else "")
        elif not set(kinds) & set(shown.evidence.lines):
            self.summary.setText("Its weights are missing: see Edit, Models.")
        else:
            self.summary.setText(count(lines, "matching spot"))

    def _ask_save(self) -> None:
        name = safe_name(self.other.name or "evidence") if self.other else "evidence"
        prompts.choose_target(self, "Save the evidence", f"{name}.png", self.save)
