"""Photos in folders, in and out. This also reads OpenCows2020 and MultiCamCows2024."""

from pathlib import Path

from piebald.exchange.filing import read_filing
from piebald.exchange.formats.format import Format, Given
from piebald.exchange.formats.outgoing import Export, UniqueNames
from piebald.exchange.source import ReadOptions, Source
from piebald.files import safe_name
from piebald.photos.finding import is_clip, is_raw, media_under
from piebald.wording import count


def read_folder(given: Given, how: ReadOptions) -> Source:
    passed: dict[Path, str] = {}
    files = list(media_under(given.path, passed.__setitem__))
    developed = {file.with_suffix(""): file for file in files if not is_raw(file) and not is_clip(file)}
    for file in filter(is_raw, files):
        if twin := developed.get(file.with_suffix("")):
            passed[file] = f"it is the same photo as {twin.name}"
    source = read_filing("folder", [file for file in files if file not in passed], given.path, how)
    source.left_out = [f"Left out {path}: {why}." for path, why in passed.items() if why]
    if clutter := len(passed) - len(source.left_out):
        source.notes.append(f"Not photos: {count(clutter, 'sidecar or hidden file', 'sidecars or hidden files')}.")
    return source


def write_folders(export: Export) -> int:
    """A sighting with a box is written as its crop, so that each folder shows one animal."""
    export.require_empty_folder()
    folders, files = UniqueNames(safe_name), UniqueNames(safe_name)
    confirmed = export.confirmed()
    for sighting in export.tracked(confirmed):
        export.write_animal(sighting, export.out / folders.of(sighting.individual_id, sighting.name or ""), files)
    return len(confirmed)


FORMAT = Format(
    "folders", "One folder of photos per animal", "", write_folders, lambda given: given.path.is_dir(), read_folder
)
