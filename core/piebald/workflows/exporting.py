"""A catalogue's confirmed identities, in other tools' formats."""

import os
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from piebald.catalogue.files import outputs
from piebald.catalogue.search import filters
from piebald.catalogue.search.filters import EVERYTHING, Filter
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError
from piebald.exchange.formats.format import Format as Format
from piebald.exchange.formats.outgoing import Export
from piebald.exchange.formats.registry import WRITERS
from piebald.progress import Progress
from piebald.reports.study import page as study_page

FORMATS = WRITERS | {study_page.FORMAT.name: study_page.FORMAT}


class Exported(NamedTuple):
    sightings: int
    path: Path
    """Not the one asked for, if another program held that open."""


def export(
    catalogue: Catalogue,
    format: str,
    out: str | os.PathLike[str],
    *,
    locations: bool = True,
    occasion_days: int = 1,
    progress: Progress | None = None,
    submitter: str = "",
    excel: bool = False,
    filter: Filter = EVERYTHING,
    fields: Sequence[str] | None = None,
    start: date | None = None,
    group_by: str = "",
    sessions: str = "one",
    start_hour: int = 0,
    occasions: str = "days",
    season_starts: Sequence[tuple[int, int]] = (),
) -> int:
    """Returns how many sightings went out, or animals for `herd-list` and `id-book`. Only the archive carries
    unconfirmed ones, and there they stay unconfirmed.

    `progress` is told what `filter` left out. `fields` are those that an ID book prints.
    """
    options: dict[str, Any] = {
        "locations": locations,
        "occasion_days": occasion_days,
        "submitter": submitter,
        "excel": excel,
    }
    options |= {"start": start, "group_by": group_by, "sessions": sessions}
    options |= {"start_hour": start_hour, "occasions": occasions, "season_starts": tuple(season_starts)}
    return export_to(catalogue, format, out, progress, filter=filter, fields=fields, **options).sightings


def export_to(
    catalogue: Catalogue, format: str, out: str | os.PathLike[str], progress: Progress | None = None, **options: Any
) -> Exported:
    """As `export`, and also says where it went. `options` are fields of `Export`."""
    if format not in FORMATS:
        raise PiebaldError(f"“{format}” is not a format; choose one of {', '.join(FORMATS)}.")
    progress, chosen = progress or Progress(), FORMATS[format]
    assert chosen.write
    filters.check(catalogue, options.get("filter", EVERYTHING))
    with catalogue.snapshot(), outputs.staged(out, catalogue, progress, folder=not chosen.suffix) as output:
        written = chosen.write(Export(catalogue, output.path, progress=progress, destination=output.final, **options))
    return Exported(written, output.final)


def checked_output(path: Path) -> Path:
    """A slip of the hand must not write a table over a photo or a catalogue."""
    outputs.check(path)
    return path
