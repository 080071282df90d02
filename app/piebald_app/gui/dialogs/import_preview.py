"""An import as pictures under names, before anything changes."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QPushButton, QSizePolicy, QStackedWidget, QWidget

from piebald.catalogue.storage.store import Catalogue
from piebald.errors import AmbiguousDates, PiebaldError
from piebald.exchange.source import ReadOptions
from piebald.exchange.sources import headings_of
from piebald.exchange.ways import Way, ways_to_read
from piebald.photos.entry import Entry
from piebald.photos.finding import is_clip, is_on_memory_card
from piebald.wording import count
from piebald.workflows.importing import Preview, import_source, preview
from piebald_app.gui import theme
from piebald_app.gui.dialogs.import_details import ImportDetails
from piebald_app.gui.jobs import Lane
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import button, check_box, choice, column, label, literal, row
from piebald_app.gui.widgets.column_mapping import ColumnMapping
from piebald_app.gui.widgets.tiles import Tile, TileView
from piebald_app.gui.workspace import Workspace

_FIELDS = {
    "path": "Photo",
    "identity": "Name",
    "encounter": "Encounter",
    "date": "Date",
    "side": "Side",
    "location": "Place",
    "species": "Species",
    "bbox": "Box",
}
_SHOWN_ROWS = 5000
DATE_ORDERS = {"Is the day or the month first?": None, "01/02 is 1 February": True, "01/02 is 2 January": False}


@dataclass(frozen=True)
class _Pile:
    """The photos of one name; or of one site or one fault, among those without."""

    tile: Tile
    entries: list[Entry]


@dataclass(frozen=True)
class _Shown:
    way: Way
    ways: list[Way]
    plan: Preview
    piles: list[_Pile]
    rows: list[tuple[str, ...]]


class ImportDialog(prompts.Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace, paths: Sequence[Path], *, folder_names: bool) -> None:
        """Without `folder_names`, the reading that takes them for animals is offered, but not chosen."""
        super().__init__(parent, f"Import {paths[0].name}" if len(paths) == 1 else "Import")
        self.workspace, self.paths, self._expects_names = workspace, list(paths), folder_names
        self._top = os.path.join(paths[0].parent, "")
        self.plan: Preview | None = None
        self._way: Way | None = None
        """None until the likeliest is known."""
        self._root: Path | None = None
        self._asked = object()
        self.ways: dict[QPushButton, Way] = {}
        self._way_row, self.mapping = row(), ColumnMapping(_FIELDS, self._read)
        self.summary, self.caution = label("Reading…", "heading", wrap=True), label(role="caution", shrink=True)
        self.tiles, self.details = TileView(workspace, 290, name="What would be imported"), ImportDetails()
        self.tiles.set_tile_width(290, 120)
        self.tiles.setSelectionMode(TileView.SelectionMode.NoSelection)
        self.details.told.connect(lambda how: self._choose(Way("", "", how)))
        pages = QStackedWidget()
        for page in (self.tiles, self.details):
            pages.addWidget(page)
        self.more = button("Details", None, "format-list-bulleted", tip="Every photo, and what each folder means")
        self.more.setCheckable(True)
        self.more.toggled.connect(pages.setCurrentIndex)
        self.dates = choice(DATE_ORDERS, self._read, "The order of day and month")
        self.copy = check_box("Copy the photos into the catalogue", any(map(is_on_memory_card, paths)))
        self.detect = check_box("Several animals in a photo")
        self.file_times = check_box("Date undated clips by their files' times")
        self.file_times.toggled.connect(self._read)
        self.go = button("Import", self._import, primary=True)
        self.go.setAutoDefault(True)
        self._elsewhere = button(
            "The photos are elsewhere…",
            lambda: prompts.choose_folder(self, "Where do the table's paths start?", self._set_root),
        )
        asked = row(self.caution, self.file_times, self._elsewhere, self.dates, stretch=self.caution)
        buttons = row(self.more, self.copy, self.detect, None, button("Cancel", self.reject), self.go)
        self.fill(column(self.summary, self._way_row, self.mapping, pages, asked, buttons, stretch=pages))
        for widget in (self.dates, self.file_times, self.mapping, self._elsewhere):
            widget.hide()
        self.resize(parent.window().size() * 0.9)
        workspace.read(
            lambda _catalogue: headings_of(paths[0]),
            self._offer_columns,
            lane=Lane.PREVIEW,
            failed=lambda _error: None,
            owner=self,
        )
        self._read()

    def _offer_columns(self, headings: list[str]) -> None:
        if headings:
            self.mapping.offer(headings)
            self.mapping.show()

    def _offer_ways(self, ways: list[Way]) -> None:
        for way in ways if len(ways) > 1 and not self.ways else ():
            examples = way.examples or "They wait for you to name them"
            made = button(literal(f"{way.title}\n{examples[:40]}"), partial(self._choose, way))
            made.setCheckable(True)
            made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            self._way_row.addWidget(made)
            self.ways[made] = way
        for made, way in self.ways.items():
            made.setChecked(way == self._way)
            made.setIcon(theme.icon("radiobox-marked" if way == self._way else "radiobox-blank"))

    def _choose(self, way: Way) -> None:
        self._way = way
        self._offer_ways([])
        self._read()

    def _set_root(self, root: Path) -> None:
        self._root = root
        self._read()

    def _read(self) -> None:
        self.go.setEnabled(False)
        self.summary.setText("Reading…")
        asked = self._asked = object()  # An earlier reading must not be shown, or imported, in its place.
        chosen, paths, top, expects_names = self._way, self.paths, self._top, self._expects_names
        stated = partial(
            replace,
            root=self._root,
            day_first=self.dates.currentData(),
            columns=dict(self.mapping.chosen),
            file_times=self.file_times.isChecked(),
        )

        def read(catalogue: Catalogue) -> _Shown:
            way = chosen or Way("", "", ReadOptions())
            source = replace(way, how=stated(way.how)).read(paths)
            ways = [] if chosen else ways_to_read(source, expects_names=expects_names)
            if ways and (way := ways[0]).how != ReadOptions():
                source = replace(way, how=stated(way.how)).read(paths)
            plan = preview(catalogue, source)
            return _Shown(way, ways, plan, _piles(plan), _rows(plan, top))

        self.workspace.read(
            read,
            lambda shown: self._asked is asked and self._show(shown),
            lane=Lane.PREVIEW,
            failed=lambda error: self._asked is asked and self._explain(error),
            owner=self,
        )

    def _show(self, shown: _Shown) -> None:
        plan = self.plan = shown.plan
        self._way = shown.way
        self._offer_ways(shown.ways)
        self.tiles.set_tiles(range(len(shown.piles)), lambda place: self._tile(shown.piles[place]))
        if self.mapping.isHidden():
            self._offer_columns(plan.source.headings)
        self.mapping.show_columns(plan.source.columns)
        self._elsewhere.setVisible("there is no such file" in plan.problems)
        if any(is_clip(each.path) and not each.date for each in plan.source.entries[:_SHOWN_ROWS]):
            self.file_times.show()
        lines = [*plan.warnings, *plan.account()][:_SHOWN_ROWS]
        account = [without_flags(each).replace(f" {self._top}", " ") for each in lines]  # Paths would crowd out names.
        self.details.show_reading(shown.way.how)
        self.details.show_result(plan.source.levels, account, shown.rows)
        more = len(plan.warnings) - 1
        self.caution.setText(f"{f'({more} more under Details) ' * bool(more)}{account[0]}" if plan.warnings else "")
        self.summary.setText(plan.summary)
        self.go.setEnabled(not all(plan.problems))
        if not self.more.isChecked():
            self.go.setFocus()

    def _tile(self, pile: _Pile) -> Tile:
        keys = [self.workspace.thumbnails.key_for(each) for each in pile.entries[:1] + pile.entries[1:][-1:]]
        return replace(pile.tile, key=keys[0], beside=keys[1] if len(keys) > 1 else None)

    def _explain(self, error: Exception) -> None:
        self.tiles.set_tiles([], lambda _place: None)
        self.details.show_result([], [], [])
        self.caution.clear()
        if isinstance(error, AmbiguousDates):
            self.dates.show()
            self.summary.setText(f"{str(error).rpartition(';')[0]}. Choose which comes first, below.")
        elif isinstance(error, PiebaldError):
            self.summary.setText(without_flags(str(error)))
        else:
            self.workspace.runner.failed.emit(error)

    def _import(self) -> None:
        assert self.plan
        workspace, source = self.workspace, replace(self.plan.source, levels=[], notes=[])  # They have been seen.
        copy, detect = self.copy.isChecked(), self.detect.isChecked()
        workspace.work(
            "Importing",
            lambda job: str(
                import_source(workspace.catalogue, source, copy=copy, detect=detect, study=False, progress=job)
            ),
            workspace.said.emit,
        )
        self.accept()


def _piles(plan: Preview) -> list[_Pile]:
    """What will be skipped or must wait comes first. Where nothing has a name or a site, each photo is a pile."""
    named, waiting, skipped = (defaultdict[str, list[Entry]](list) for _ in range(3))
    for entry, problem in zip(plan.source.entries, plan.problems, strict=True):
        piles, key = (
            (skipped, problem) if problem else (named, entry.identity) if entry.identity else (waiting, entry.location)
        )
        piles[key].append(entry)
    found = [_Pile(Tile(None, f"{len(each):,} skipped", why, "alarm", "close"), each) for why, each in skipped.items()]
    if not named and list(waiting) == [""]:
        return found + [_Pile(Tile(None, "No name", each.path.name), [each]) for each in waiting[""][:_SHOWN_ROWS]]
    for site, entries in waiting.items():
        detail = count(len(entries), "photo") + f" at the site {site}" * bool(site)
        found.append(_Pile(Tile(None, "No name", detail, "caution", "help"), entries))
    return found + [_Pile(Tile(None, name, count(photos, "photo")), named[name]) for name, photos in plan.names.items()]


def _short(path: str) -> str:
    """Enough to show site, animal and side."""
    return "/".join(re.split(r"[/\\]", path)[-4:])


def without_flags(text: str) -> str:
    """A message's hint about the command line, in brackets, means nothing here."""
    return re.sub(r" \((see )?--[^)]*\)", "", text)


def _rows(plan: Preview, top: str) -> list[tuple[str, ...]]:
    """Those with a problem first."""
    pairs = sorted(
        zip(plan.source.entries, plan.problems, strict=True), key=lambda pair: not (pair[1] or pair[0].doubt)
    )[:_SHOWN_ROWS]
    return [
        (
            str(entry.row or ""),
            _short(entry.given.removeprefix(top)),
            entry.identity,
            f"{entry.date:%d %b %Y}" if entry.date else "",
            problem or (entry.doubt and f"Waits for review: {without_flags(entry.doubt)}"),
        )
        for entry, problem in pairs
    ]
