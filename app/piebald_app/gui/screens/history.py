"""Who decided what, when, and with which models."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from piebald.catalogue import history, reading
from piebald.catalogue.history import HistoryLine
from piebald.catalogue.storage.store import Catalogue
from piebald.wording import percent
from piebald_app.gui.dialogs.compare import CompareDialog
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.widgets.basics import boxed, button, column, empty_state, label, row, search_box
from piebald_app.gui.widgets.table import Table
from piebald_app.gui.widgets.tiles import TileView, sighting_tiles
from piebald_app.gui.workspace import Workspace

_PAGE = 200
_PHOTOS_NAMED = 2
_WITH_EVIDENCE = frozenset({"confirm", "name", "move", "enrol"})
_ABOUT_A_PAIR = frozenset({"link", "opinion"})


class _Found(NamedTuple):
    lines: list[HistoryLine]
    rows: list[tuple[str, ...]]
    pairs: dict[int, list[int]]


class HistoryScreen(Screen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.lines: list[HistoryLine] = []
        self.table = Table(
            {"When": 140, "Who": 100, "What": 380, "Photos": 200, "Piebald's confidence": 150}, "Decisions"
        )
        self.photos = TileView(workspace, 200, many=False, name="The photos of the selected step")
        self.photos.setFixedWidth(230)
        self.photos.opened.connect(lambda sighting_id: CompareDialog(self, workspace, sighting_id).open())
        self._pictured: int | None = None
        self._pairs: dict[int, list[int]] = {}
        """The two sightings of each listed answer."""
        self.table.verticalScrollBar().valueChanged.connect(self._list_more)
        self._most = _PAGE
        self.table.selectionModel().currentChanged.connect(self._enable)
        self.table.activated.connect(self._show_evidence)
        self.search = search_box("Search people, animals and files", self.refresh)
        self.search.setFixedWidth(260)
        self.undo = button("Undo just this", lambda: self.current and workspace.undo(self.current.id), "undo")
        self.evidence = button("Evidence", self._show_evidence, "compare")
        self._hint = label(role="quiet", shrink=True)
        body = column(row(self.table, self.photos), row(self.undo, self.evidence, self._hint, stretch=self._hint))
        self.build(
            "History",
            [self.search],
            boxed(body),
            empty_state("history", "No decisions yet", "Enrol an animal or review a photo, and it is recorded here."),
        )

    @property
    def current(self) -> HistoryLine | None:
        return None if self.table.current_row is None else self.lines[self.table.current_row]

    def query(self) -> Callable[[Catalogue], Any]:
        return partial(_read, self.search.text().strip(), self._most)

    def display(self, found: _Found) -> None:
        chosen, scrolled = self.current, self.table.verticalScrollBar().value()
        self.lines, rows, self._pairs = found
        self.set_empty(not rows and not self.search.text())
        self.table.set_rows(rows, ["quiet" if each.undone or each.target else "text" for each in self.lines])
        if chosen and chosen.id in (ids := [each.id for each in self.lines]):
            self.table.selectRow(ids.index(chosen.id))
        self.table.verticalScrollBar().setValue(scrolled)
        self._enable()

    def _list_more(self, scrolled: int) -> None:
        if scrolled == self.table.verticalScrollBar().maximum() and len(self.lines) == self._most:
            self._most += _PAGE
            self.refresh()

    def _show_photos(self) -> None:
        """Of the newest step, until one is selected."""
        line = self.current or next(iter(self.lines), None)
        if line and line.id != self._pictured:
            self._pictured, pair = line.id, self._pairs.get(line.id)
            self.workspace.read(
                lambda catalogue: pair or history.sightings_changed_by(catalogue, line.id),
                lambda ids: self._pictured == line.id and self.photos.set_lazy(ids, sighting_tiles),
                owner=self,
            )

    def _enable(self) -> None:
        self._show_photos()
        models = self.current and self.current.models
        self._hint.setText(
            f"Suggested with: {models}" if models else "Only decisions are listed, never Piebald's suggestions."
        )
        line = self.current
        self.undo.setEnabled(bool(line and line.can_undo))
        self.evidence.setEnabled(
            bool(line and (line.id in self._pairs or (line.can_undo and line.action in _WITH_EVIDENCE)))
        )

    def _show_evidence(self) -> None:
        line = self.current
        if line and (pair := self._pairs.get(line.id)):
            CompareDialog(self, self.workspace, pair[0], pair[1]).open()
        elif line and self.evidence.isEnabled():
            self.workspace.read(
                lambda catalogue: history.sightings_changed_by(catalogue, line.id),
                lambda ids: ids and CompareDialog(self, self.workspace, ids[0]).open(),
                owner=self,
            )


def _read(text: str, most: int, catalogue: Catalogue) -> _Found:
    lines = history.lines_about(catalogue, text, most)
    answers = (each.id for each in lines if each.action in _ABOUT_A_PAIR)
    pairs = {each: pair for each in answers if (pair := history.pair_judged_in(catalogue, each))}
    rows: list[tuple[str, ...]] = [
        (
            each.at[:16].replace("T", " "),
            each.who,
            each.summary + " (undone)" * each.undone + (f" (in {each.origin})" if each.origin else ""),
            _photos(catalogue, each, pairs.get(each.id, [])),
            _confidence(each),
        )
        for each in lines
    ]
    return _Found(lines, rows, pairs)


def _confidence(line: HistoryLine) -> str:
    if line.confidence is None:
        return ""
    return f"{percent(line.confidence)} {'likely the same' if line.action == 'link' else 'in this name'}"


def _photos(catalogue: Catalogue, line: HistoryLine, pair: list[int]) -> str:
    paths = [reading.sighting(catalogue, each).photo.path for each in pair]
    names = [Path(each).name for each in paths or history.photo_paths(catalogue, line.id, _PHOTOS_NAMED + 1)]
    return ", ".join(names[:_PHOTOS_NAMED]) + " and more" * (len(names) > _PHOTOS_NAMED)
