"""Any SOURCE to its entries: a photo, a clip, a folder, a table, or another tool's file."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from piebald.errors import PiebaldError
from piebald.exchange import camtrap_dp, coco, columns, folder, megadetector, sheets, table, wildbook
from piebald.exchange.source import Reading, Source
from piebald.photos.finding import media_under

PathLike = str | os.PathLike[str]
Sources = PathLike | Sequence[PathLike] | Source


def read_sources(sources: Sources, how: Reading | None = None) -> Source:
    """Raises PiebaldError if there is not one photo among them."""
    if isinstance(sources, Source):
        return sources
    paths = [Path(sources)] if isinstance(sources, str | os.PathLike) else [Path(each) for each in sources]
    parts = [_read(path.expanduser(), how or Reading()) for path in paths]
    if not any(part.entries for part in parts):
        raise PiebaldError(f"There are no photos in {', '.join(map(str, paths[:3])) or 'what was given'}.")
    if len(parts) == 1:
        return parts[0]
    return Source(
        "files", [e for part in parts for e in part.entries], warnings=[w for part in parts for w in part.warnings]
    )


def headings_of(path: Path) -> list[str]:
    """A table's column headings, even if it cannot be read as it stands; none for any other source."""
    if path.suffix.lower() not in sheets.SUFFIXES or camtrap_dp.is_package(path.parent):
        return []
    header = table.split_header(sheets.read_rows(path, columns.header_fitness))[0]
    return [] if wildbook.is_wildbook(header) else header


def _read(path: Path, how: Reading) -> Source:
    suffix = path.suffix.lower()
    try:
        if not path.exists():
            raise PiebaldError(f"{path} does not exist.")
        package = path.parent if path.name in ("datapackage.json", "observations.csv") else path
        if camtrap_dp.is_package(package):
            return camtrap_dp.read_package(package, how)
        if path.is_dir():
            return Source("folder", [folder.entry_for(file, how) for file in media_under(path)])
        if suffix == ".json":
            return _read_json(path, how)
        if suffix in (".xls", ".ods", ".numbers"):
            raise PiebaldError(f"{path} is in a format that Piebald does not read; save it as .xlsx or .csv.")
        if suffix in sheets.SUFFIXES:
            header, body = table.split_header(sheets.read_rows(path, columns.header_fitness))
            return (wildbook.read_wildbook if wildbook.is_wildbook(header) else table.read_table)(
                path, header, body, how
            )
    except OSError as error:
        raise PiebaldError(f"{path} cannot be read: {error.strerror}.") from error
    is_clutter = (
        path.name.startswith(".")
        or path.name.lower() in ("thumbs.db", "desktop.ini")
        or suffix in (".xmp", ".aae", ".thm")
    )
    return Source("photo", [] if is_clutter else [folder.entry_for(path, how)])


def _read_json(path: Path, how: Reading) -> Source:
    sheets.check_size(path, path.stat().st_size)
    try:
        document = json.loads(path.read_bytes())
        return (coco.read_coco if "annotations" in document else megadetector.read_megadetector)(path, document, how)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise PiebaldError(
            f"{path} is neither MegaDetector output nor a COCO file ({type(error).__name__}: {error})."
        ) from error
