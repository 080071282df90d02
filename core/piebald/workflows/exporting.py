"""A catalogue's confirmed identities, in other tools' formats."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from piebald.catalogue import outputs
from piebald.catalogue.store import Catalogue
from piebald.errors import PiebaldError
from piebald.exchange import archive, camtrap_dp, capture_history, folder, sightings_table, wildbook
from piebald.exchange.outgoing import Export
from piebald.progress import Progress


@dataclass(frozen=True)
class Format:
    title: str
    suffix: str
    """Empty for a folder."""
    write: Callable[[Export], int]


FORMATS = {
    "csv": Format("Table (CSV)", ".csv", sightings_table.write_csv),
    "xlsx": Format("Excel workbook", ".xlsx", sightings_table.write_xlsx),
    "folders": Format("One folder of photos per animal", "", folder.write_folders),
    "wildbook": Format("Wildbook bulk import", ".xlsx", wildbook.write_wildbook),
    "camtrap-dp": Format("Camtrap DP package", "", camtrap_dp.write_package),
    "mark": Format("Capture histories for MARK", ".inp", capture_history.write_mark),
    "secr": Format("Capture file for secr", ".txt", capture_history.write_secr),
    "archive": Format("Whole catalogue with its photos, in one file", ".piebald", archive.write_archive),
}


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
) -> int:
    """Returns how many sightings went out. Only the archive carries unconfirmed ones, and there they stay
    unconfirmed.
    """
    if format not in FORMATS:
        raise PiebaldError(f"“{format}” is not a format; choose one of {', '.join(FORMATS)}.")
    progress, chosen = progress or Progress(), FORMATS[format]
    with catalogue.snapshot(), outputs.staged(out, catalogue, progress, folder=not chosen.suffix) as output:
        return chosen.write(
            Export(catalogue, output.path, locations, occasion_days, progress, submitter, excel, output.final)
        )


def checked_output(path: Path) -> Path:
    """A slip of the hand must not write a table over a photo or a catalogue."""
    outputs.check(path)
    return path
