"""Photos in folders named for their animals, in and out. This also reads OpenCows2020 and MultiCamCows2024."""

from functools import lru_cache
from pathlib import Path

from piebald.catalogue import reading
from piebald.catalogue.records import CONFIRMED
from piebald.exchange import dates
from piebald.exchange.outgoing import Export, UniqueNames
from piebald.exchange.source import Reading
from piebald.files import safe_name
from piebald.photos.entry import Entry


def entry_for(path: Path, how: Reading) -> Entry:
    folder = path.absolute().parent if ".." not in path.parts else path.parent.resolve()
    above = folder.parent.name
    if not how.folder_names:
        return Entry(path, str(path))
    return Entry(
        path,
        str(path),
        identity=folder.name,
        encounter=above if _is_day(above) else "",
        split=above.lower() if above.lower() in ("train", "test") else "",
    )


_is_day = lru_cache(256)(dates.is_day)


def write_folders(export: Export) -> int:
    """A sighting with a box is written as its crop, so that each folder shows one animal."""
    export.require_empty_folder()
    folders, files = UniqueNames(safe_name), UniqueNames(safe_name)
    confirmed = reading.with_status(export.catalogue, CONFIRMED)
    for sighting in export.tracked(confirmed):
        export.write_animal(sighting, export.out / folders.of(sighting.individual_id, sighting.name or ""), files)
    return len(confirmed)
