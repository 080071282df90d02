"""A list of animals, shown before anything changes; and the choice between that, sites and photos."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QWidget

from piebald.catalogue.storage.store import Catalogue
from piebald.exchange.source import ReadOptions
from piebald.exchange.tables import herd_list
from piebald.workflows import herd_lists, importing
from piebald_app.gui.dialogs.import_preview import ImportDialog
from piebald_app.gui.dialogs.site_import import ask_import_sites
from piebald_app.gui.dialogs.table_preview import Preview, TableKind, TablePreview
from piebald_app.gui.jobs import Lane
from piebald_app.gui.widgets.basics import button
from piebald_app.gui.workspace import Workspace

_MAPPED = {"tag": "Tag", "name": "Name", "sex": "Sex", "born_on": "Born on", "mother": "Mother"}
_FIRST_TO_LAST = (herd_lists.SKIPPED, herd_lists.UPDATED, herd_lists.NEW, herd_lists.UNCHANGED)
_TONES = {herd_lists.SKIPPED: "caution", herd_lists.UNCHANGED: "quiet"}


def open_import(parent: QWidget, workspace: Workspace, paths: Sequence[Path], *, folder_names: bool) -> None:
    """The preview that suits each source."""

    def route(kinds: list[str]) -> None:
        if photos := [path for path, kind in zip(paths, kinds, strict=True) if kind == importing.PHOTOS]:
            ImportDialog(parent, workspace, photos, folder_names=folder_names).open()
        for path, kind in zip(paths, kinds, strict=True):
            if kind == importing.ANIMALS:
                ListDialog(parent, workspace, path).open()
            elif kind == importing.SITES:
                ask_import_sites(parent, workspace, path)

    workspace.read(
        lambda _catalogue: list(map(importing.kind_of, paths)),
        route,
        lane=Lane.PREVIEW,
        failed=lambda _error: route([importing.PHOTOS] * len(paths)),  # That dialog explains what cannot be read.
        owner=parent,
    )


class ListDialog(TablePreview):
    def __init__(self, parent: QWidget, workspace: Workspace, path: Path) -> None:
        def as_sites() -> None:
            self.reject()
            ask_import_sites(parent, workspace, path)

        other = button("These are sites…", as_sites, "map-marker-outline")
        super().__init__(parent, workspace, path, _ANIMALS, other)
        self.sites = other


def _preview(catalogue: Catalogue, path: Path, how: ReadOptions) -> Preview:
    plan = herd_lists.preview(catalogue, path, how)
    steps = sorted(plan.steps, key=lambda each: _FIRST_TO_LAST.index(each.outcome))
    return Preview(
        [(str(each.row.row), each.name, each.outcome.capitalize(), str(each)) for each in steps],
        plan.account(),
        str(plan),
        [_TONES.get(each.outcome, "text") for each in steps],
        plan.source.columns,
    )


_ANIMALS = TableKind(
    "animals",
    "They are added or updated by tag. A blank cell changes nothing, and other columns become fields.",
    _MAPPED,
    {"Row": 50, "Animal": 160, "Outcome": 100, "Details": 200},
    herd_list.headings_of,
    _preview,
    lambda catalogue, path, how, _progress: herd_lists.import_herd_list(catalogue, path, how),  # The preview said it.
)
