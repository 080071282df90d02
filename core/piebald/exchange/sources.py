"""Any SOURCE to its entries: a photo, a clip, a folder, a table, or another tool's file."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from piebald.errors import PiebaldError
from piebald.exchange.filing import read_filing
from piebald.exchange.formats.camtrap_tables import package_of
from piebald.exchange.formats.format import Format, Given
from piebald.exchange.formats.registry import FORMATS
from piebald.exchange.source import ReadOptions, Source
from piebald.photos.entry import with_file_times
from piebald.photos.finding import is_clutter

PathLike = str | os.PathLike[str]
Sources = PathLike | Sequence[PathLike] | Source


def read_sources(sources: Sources, how: ReadOptions | None = None) -> Source:
    """Raises PiebaldError if there is not one photo among them."""
    if isinstance(sources, Source):
        return sources
    how = how or ReadOptions()
    source = _read_all(sources, how)
    if how.file_times:
        source.entries = with_file_times(source.entries)
    return source


def _read_all(sources: PathLike | Sequence[PathLike], how: ReadOptions) -> Source:
    paths = [Path(each).expanduser() for each in ([sources] if isinstance(sources, str | os.PathLike) else sources)]
    read = {path: _read(Given(path, tuple(how.columns.values())), how) for path in paths}
    loose = defaultdict(list)
    for path, part in read.items():
        if part is None and not is_clutter(path.name):
            loose[path.parent].append(path)
    filed = [read_filing("photo", files, parent, how) for parent, files in loose.items()]
    parts = [*filter(None, read.values()), *filed]
    if not any(part.entries for part in parts):
        raise PiebaldError(f"There are no photos in {', '.join(map(str, paths[:3])) or 'what was given'}.")
    if len(paths) == 1:
        return parts[0]
    entries = {entry.path: [entry] for part in filed for entry in part.entries}
    entries |= {path: part.entries for path, part in read.items() if part}
    return Source(
        "files",
        [entry for path in paths for entry in entries.get(path, [])],
        warnings=[each for part in parts for each in part.warnings],
        notes=[each for part in parts for each in (*part.notes, *(part.level_notes() if len(parts) > 1 else ()))],
        levels=parts[0].levels if len(parts) == 1 else [],
        left_out=[each for part in parts for each in part.left_out],
        animals=[each for part in parts for each in part.animals],
        files=[each for part in parts for each in part.files],
        sites=[each for part in parts for each in part.sites],
    )


def headings_of(path: Path, how: ReadOptions | None = None) -> list[str]:
    """A table's column headings, even if it cannot be read as it stands; none for any other source."""
    return [] if package_of(path) else Given(path, tuple(how.columns.values()) if how else ()).sheet[0]


def _format_of(given: Given) -> Format | None:
    return next((each for each in FORMATS if each.recognises and each.recognises(given)), None)


def _read(given: Given, how: ReadOptions) -> Source | None:
    """None for what can only be a photo."""
    path, suffix = given.path, given.path.suffix.lower()
    unknown = f"{path} is not MegaDetector or SpeciesNet output, a COCO file or a Camtrap DP package"
    try:
        if not path.exists():
            raise PiebaldError(f"{path} does not exist.")
        if (found := _format_of(given)) and found.read:
            source = found.read(given, how)
            source.files += [path] if path.is_file() else []
            return source
    except OSError as error:
        raise PiebaldError(f"{error.filename or path} cannot be read: {error.strerror or error}.") from error
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError) as error:
        if suffix != ".json":
            raise
        raise PiebaldError(f"{unknown} ({type(error).__name__}: {error}).") from error
    if suffix == ".json":
        raise PiebaldError(f"{unknown}.")
    if suffix in (".xls", ".ods", ".numbers"):
        raise PiebaldError(f"{path} is in a format that Piebald does not read; save it as .xlsx or .csv.")
    return None
