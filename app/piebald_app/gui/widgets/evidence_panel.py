"""The evidence view with its controls: one sighting against one or more others."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtGui import QAction, QImage, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QLayout, QMenu, QPushButton, QSizePolicy, QWidget

from piebald.catalogue.records import Sighting
from piebald.files import safe_name
from piebald.matching.terms import DECIDING_KIND
from piebald.reports import evidence_style as style
from piebald.reports import evidence_words as words
from piebald.reports.evidence_words import caption_of as caption_of
from piebald.workflows import explaining
from piebald_app.gui import theme
from piebald_app.gui.jobs import Job, Lane
from piebald_app.gui.pictures import Pair, Shown, as_image
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import boxed, button, check_box, choice, column, focus_kept, label, row
from piebald_app.gui.widgets.evidence_spots import MOST_SPOTS, SPOT_PX, SpotPairs
from piebald_app.gui.widgets.evidence_view import EvidenceView, Mode
from piebald_app.gui.workspace import Workspace

_KINDS = {"Matched markings": DECIDING_KIND, "Small details (ALIKED)": "aliked", "Fine texture (DISK)": "disk"}
_ROOM_FOR_SPOTS = 720
_LARGE_PX = 800


class EvidencePanel(QWidget):
    """The photos have all the room until a person asks to look closer. Every key works either way."""

    def __init__(self, workspace: Workspace, *, marks: bool = True) -> None:
        """Without `marks` it shows the bare photos, and nothing of what Piebald thinks."""
        super().__init__()
        self.workspace, self.tone = workspace, style.Tone()
        self.query: Sighting | None = None
        self.others: list[Sighting] = []
        self.saved_heading = ""
        """Above a saved picture. The warnings are left out of it, as they may name a place."""
        self.show_captions = True
        self._has_marks = marks
        self._place = 0
        self._prefetch: Sequence[Pair] = ()
        self._drawn: object = None
        self._drawn_pair: Pair | None = None
        self._detailed: object = None
        self.view, self.spots = EvidenceView(), SpotPairs()
        self.summary = label(wrap=True)
        self.summary.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.summary.setFixedHeight(2 * self.summary.fontMetrics().lineSpacing() + 2)
        self.closer = button("Look closer (V)", None, tip="More matches, overlays, brightness and enlarged spots")
        self.closer.setCheckable(True)
        self.closer.toggled.connect(self._show_tools)
        self.warnings = label(wrap=True)
        self._warning_strip = boxed(row(self.warnings), "banner", theme.GAP)
        self._warning_strip.hide()
        self.view.setLayout(column(None, self._warning_strip))  # Over the photos' foot, so that they never move.
        pictures = row(self.view, self.spots, spacing=0)
        footer = row(self.summary, self.closer, stretch=self.summary)
        footer.setContentsMargins(theme.GAP, 0, theme.TIGHT, 0)
        stage = boxed(column(pictures, footer, spacing=theme.TIGHT, stretch=pictures), "stage", theme.TIGHT)
        self.tools = boxed(self._tool_row())
        self.setLayout(column(stage, self.tools, stretch=stage))
        self.spots.chosen.connect(self.view.zoom_to_spot)
        self.view.zoomed.connect(self._load_detail)
        workspace.evidences.arrived.connect(self._draw)
        workspace.thumbnails.arrived.connect(self._draw)
        self._show_tools()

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

    def set_marks(self, is_on: bool) -> None:
        self._has_marks = is_on
        self.step(0)
        self._show_tools()

    def prefetch(self, *sightings: Sighting) -> None:
        """Have the bare photos ready that will be shown next."""
        for each in sightings:
            self.workspace.thumbnails.get(each.crop_key, _LARGE_PX)

    def set_warnings(self, warnings: Sequence[str]) -> None:
        """Sentences shown on the photos until they are replaced; none hides the strip."""
        self.warnings.setText("\n".join(warnings))
        self._warning_strip.setVisible(bool(warnings))

    def step(self, by: int) -> None:
        self._place = (self._place + by) % max(len(self.others), 1)
        self._position.setText(f"{self._place + 1} of {len(self.others)}")
        for widget in (self.back, self._position, self.forward):
            widget.setEnabled(len(self.others) > 1)
        left, right = (caption_of(each) if each and self.show_captions else "" for each in (self.query, self.other))
        if self.view.captions != (left, right):
            self.view.captions = left, right
            self.view.update()
        if self._has_marks:
            self.workspace.evidences.want([*filter(None, [self._pair()]), *self._prefetch], self.kind.currentData())
        self._draw()

    def save(self, path: Path) -> None:
        if shown := self.view.shown:
            save = partial(
                explaining.save_picture,
                shown.evidence,
                path,
                self.kind.currentData(),
                self.saved_heading,
                self.workspace.catalogue,
                captions=self.view.captions,
                everything=self.everything.isChecked(),
                tone=self.tone,
            )
            self.workspace.runner.run(
                Lane.ERRAND, lambda _job: save(), lambda _: self.workspace.said.emit(f"Saved {path}.")
            )

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._show_tools()

    def _tool_row(self) -> QLayout:
        self.kind = choice(_KINDS, lambda: self.step(0), "Kind of match")
        self.kind.setToolTip("Three ways to find shared spots. The other two are second opinions, and take a moment.")
        self.telling = check_box("Dots", tip="Every telling match, and not only those under the pointer (P)")
        self.everything = check_box("All matches", tip="Also those that any two animals of a kind share (M)")
        for box in (self.telling, self.everything):
            box.toggled.connect(self._draw_lines)
        self.shade = self._mode_button("Differences", "Shade where the markings agree and where they differ (G)")
        self.wipe = self._mode_button("Wipe", "Lay one photo over the other, and wipe between them with the mouse (W)")
        self.blink = self._mode_button("Blink", "Lay one photo over the other, and switch between them (K)")
        self._modes = {self.shade: Mode.SHADED, self.wipe: Mode.WIPE, self.blink: Mode.BLINK}
        self._position = label(role="quiet")
        self.back = button("", lambda: self.step(-1), "chevron-left", tip="The previous photo of this animal")
        self.forward = button("", lambda: self.step(1), "chevron-right", tip="The next photo of this animal")
        self._save = button("", self._ask_save, "content-save-outline", tip="Save as a picture")
        keys = {"V": self.closer, "P": self.telling, "M": self.everything, "G": self.shade, "W": self.wipe}
        for key, control in (keys | {"K": self.blink}).items():
            self._action(control.text(), [key], control.click)
        self._action("Zoom to the next spot", ["Z"], self.view.zoom_to_next_spot)
        matches, seeds = (self.kind, self.telling, self.everything), (self.back, self._position, self.forward)
        return row(*matches, None, *self._modes, self._light_button(), self._save, *seeds, spacing=theme.TIGHT)

    def _show_tools(self) -> None:
        is_close = self._has_marks and self.closer.isChecked()
        for action in self.actions():
            action.setEnabled(self._has_marks)
        with focus_kept(self):
            self.closer.setVisible(self._has_marks)
            self.tools.setVisible(is_close)
            self.spots.setVisible(is_close and self.width() >= _ROOM_FOR_SPOTS)
        self._draw_lines()

    def _mode_button(self, text: str, tip: str) -> QPushButton:
        made = button(text, None, tip=tip)
        made.setCheckable(True)
        made.toggled.connect(partial(self._set_mode, made))
        return made

    def _set_mode(self, pressed: QPushButton, is_on: bool) -> None:
        for each in self._modes:
            if is_on and each is not pressed:
                each.setChecked(False)
        self.view.set_mode(next((mode for each, mode in self._modes.items() if each.isChecked()), Mode.MATCHES))
        self._draw_lines()

    def _light_button(self) -> QPushButton:
        made, menu = button("", None, "brightness-6", tip="Brightness, contrast and lines"), QMenu(self)
        menu.addActions(
            [
                self._action("Brighter", ["+", "="], lambda: self._set_tone(self.tone.stepped(brightness=1))),
                self._action("Darker", ["-"], lambda: self._set_tone(self.tone.stepped(brightness=-1))),
                self._action("More contrast", ["."], lambda: self._set_tone(self.tone.stepped(contrast=1))),
                self._action("Less contrast", [","], lambda: self._set_tone(self.tone.stepped(contrast=-1))),
                self._action("Usual brightness and contrast", ["0"], lambda: self._set_tone(style.Tone())),
            ]
        )
        self.hide_lines = self._action("Hide the lines and dots", ["H"], self._draw_lines)
        self.hide_lines.setCheckable(True)
        menu.addSeparator()
        menu.addAction(self.hide_lines)
        made.setMenu(menu)
        return made

    def _action(self, text: str, keys: list[str], act: Callable[[], object]) -> QAction:
        action = QAction(text, self)
        action.setShortcuts([QKeySequence(each) for each in keys])
        action.triggered.connect(lambda: act())
        self.addAction(action)
        return action

    def _set_tone(self, tone: style.Tone) -> None:
        self.tone = tone
        self._draw()

    def _pair(self) -> Pair | None:
        return (self.query.crop_key, self.other.crop_key) if self.query and self.other else None

    def _draw(self) -> None:
        pair, kind, evidences = self._pair(), self.kind.currentData(), self.workspace.evidences
        shown = evidences.get(pair, kind) if pair and self._has_marks else None
        if shown:
            images: Sequence[QImage | None] = shown.query, shown.seed
        else:
            both = self.query, self.other
            images = [self.workspace.thumbnails.get(each.crop_key, _LARGE_PX) if each else None for each in both]
        keys = [None if each is None else each.cacheKey() for each in images]
        state = pair, kind, self.tone, keys, pair and evidences.has_failed(pair, kind)
        if state != self._drawn:
            if shown and self.tone != style.Tone():
                shown = Shown.of(shown.evidence, self.tone)
                images = shown.query, shown.seed
            self.view.set_pictures(images[0], images[1], shown, keep_zoom=pair == self._drawn_pair)
            self._drawn, self._drawn_pair, self._detailed = state, pair, None
            self._draw_lines()
            self._load_detail()

    def _draw_lines(self) -> None:
        shown, kind, everything = self.view.shown, self.kind.currentData(), self.everything.isChecked()
        evidence = shown.evidence if shown and kind in shown.evidence.telling else None
        self._save.setEnabled(evidence is not None)
        for each in self._modes:
            each.setEnabled(each.isChecked() or (shown is not None and shown.aligned is not None))
        self.summary.setText(self._summary())
        if evidence is None:
            self.view.set_lines(None, kind, [], is_hidden=False)
            self.spots.set_pairs(None)
            return
        telling = evidence.telling[kind]
        spots = [] if self.spots.isHidden() else style.spot_pairs(evidence, telling, MOST_SPOTS, 2 * SPOT_PX)
        self.spots.set_pairs([(as_image(self.tone.applied(a)), as_image(self.tone.applied(b))) for _, a, b in spots])
        ringed = style.telling_spots(evidence, telling, MOST_SPOTS)
        self.view.set_lines(
            evidence.lines[kind] if everything else telling,
            kind,
            [np.array([telling.query_xy[place], telling.seed_xy[place]]) for place in ringed],
            is_hidden=self.hide_lines.isChecked(),
            is_dense=everything or self.telling.isChecked() or kind != DECIDING_KIND,
        )

    def _summary(self) -> str:
        shown, kind, pair = self.view.shown, self.kind.currentData(), self._pair()
        if not self._has_marks:
            return ""
        if shown is None:
            has_failed = pair and self.workspace.evidences.has_failed(pair, kind)
            return "These two could not be compared." if has_failed else "Finding the telling matches…" if pair else ""
        if kind not in shown.evidence.telling:
            return "Its weights are missing: see Edit, Models."
        if self.view.mode != Mode.MATCHES:
            return words.shares_of_coat(shown.evidence)
        say = words.all_matches if self.everything.isChecked() else words.telling_in_context
        return say(shown.evidence, kind)

    def _load_detail(self) -> None:
        """Once for each pair, when it is first zoomed into."""
        shown, tone, state = self.view.shown, self.tone, self._drawn
        if shown is None or self.view.zoom <= 1 or self._detailed is state:
            return
        self._detailed = state
        photos = (self.query, shown.evidence.query), (self.other, shown.evidence.seed)

        def load(_job: Job) -> list[QImage | None]:
            found: list[QImage | None] = []
            for sighting, reduced in photos:
                wanted = sighting if self._drawn is state else None
                pixels = explaining.full_detail(self.workspace.catalogue, wanted) if wanted else None
                if pixels is not None and not _is_one_shape(pixels, reduced):
                    pixels = None  # The fast preset shows a photo whole, even if the animal has been cut out of it.
                found.append(None if pixels is None else as_image(tone.applied(pixels, reduced)))
            return found

        self.workspace.runner.run(
            Lane.PICTURES, load, lambda found: self._drawn is state and self.view.set_details(found), owner=self
        )

    def _ask_save(self) -> None:
        name = safe_name(self.other.name or "evidence") if self.other else "evidence"
        prompts.choose_target(self, "Save the evidence", f"{name}.png", self.save)


def _is_one_shape(first: np.ndarray, second: np.ndarray) -> bool:
    return bool(np.isclose(first.shape[0] / first.shape[1], second.shape[0] / second.shape[1], rtol=0.02))
