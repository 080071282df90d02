"""Importing a table of sites, after a look at how it was understood."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from piebald.catalogue.places.sites import Site, sites_of
from piebald.catalogue.storage.store import Catalogue
from piebald.exchange.source import ReadOptions
from piebald.exchange.tables import site_table
from piebald.wording import count
from piebald.workflows.sites import import_sites
from piebald_app.gui.dialogs.table_preview import Preview, TableKind, TablePreview
from piebald_app.gui.workspace import Workspace

_MAPPED = {
    "site": "Site",
    "latitude": "Latitude",
    "longitude": "Longitude",
    "easting": "Metres east",
    "northing": "Metres north",
    "zone": "UTM zone",
    "start": "Ran from",
    "end": "Ran to",
    "down_from": "Down from",
    "down_to": "Down to",
    "camera": "Camera",
    "notes": "Notes",
}


def ask_import_sites(parent: QWidget, workspace: Workspace, path: Path) -> None:
    TablePreview(parent, workspace, path, _SITES).open()


def position_in_words(site: Site) -> str:
    return str(site.position or site.grid or "Not known")


def periods_in_words(site: Site) -> str:
    said = []
    if site.periods:
        ends = [each.last_day for each in site.periods if each.last_day]
        first = min(each.first_day for each in site.periods)
        said += [f"{first} to {max(ends) if len(ends) == len(site.periods) else 'now'}"]
        said += [f"in {len(site.periods)} periods"] * (len(site.periods) > 1)
    if site.outages:
        said += ["down once" if len(site.outages) == 1 else f"down {count(len(site.outages), 'time')}"]
    return ", ".join(said)


def _preview(catalogue: Catalogue, path: Path, how: ReadOptions) -> Preview:
    table, present = site_table.read_sites(path, how), sites_of(catalogue)

    def outcome(site: Site) -> str:
        if known := present.named(site.name):
            return "Known" if known.name == site.name else f"Known as {known.name}"
        return "Left out" if present.names.doubt(site.name) else "New"

    return Preview(
        [(each.name, outcome(each), position_in_words(each), periods_in_words(each)) for each in table.sites],
        # The boxes above show what each column was taken for, so that goes last.
        [*table.remarks[len(table.columns) :], *table.remarks[: len(table.columns)]],
        str(table),
        ["text" if each.is_placed else "caution" for each in table.sites],
        table.columns,
    )


_SITES = TableKind(
    "sites",
    "They are added or updated by name. A blank cell changes nothing.",
    _MAPPED,
    {"Site": 180, "Outcome": 170, "Position": 260, "A camera ran": 200},
    site_table.headings_of,
    _preview,
    partial(import_sites, quietly=True),
)
