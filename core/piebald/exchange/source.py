"""What reading any source gives."""

import os
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import takewhile
from pathlib import Path, PureWindowsPath

from piebald.catalogue.fields import Field
from piebald.catalogue.places.sites import Site
from piebald.photos.entry import Entry

_SAMPLE = 50


@dataclass(frozen=True)
class ReadOptions:
    """How to read a source."""

    root: Path | None = None
    """Where relative paths start; the table's own folder if not given."""
    day_first: bool | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    """Piebald's field to the table's heading, where the usual names do not fit; "" ignores a field."""
    folder_names: bool = True
    """Whether a photo that no table names takes the name of the folder that it lies in."""
    layout: str = ""
    """What each folder level means, such as "site/animal/side"; worked out if not given."""
    name_pattern: str = ""
    """What a file's name says, such as "{animal}_{side}_*"."""
    keyword: str = ""
    """The keyword that the animals' names lie under, if it is not "individual" or the like."""
    file_times: bool = False
    """Whether clips that hold no date take their file's own time."""

    def ignoring(self, *fields: str) -> "ReadOptions":
        return replace(self, columns=dict(self.columns) | dict.fromkeys(fields, ""))


Reading = ReadOptions
"""The name that it was released under."""


@dataclass(frozen=True)
class Level:
    """One depth of folders, and what it was taken for."""

    meaning: str
    names: tuple[str, ...]

    @property
    def examples(self) -> str:
        return ", ".join(self.names[:3]) + ", …" * (len(self.names) > 3)

    @property
    def note(self) -> str:
        if self.meaning == "nothing":
            return f"The names of folders such as {self.examples} were not used."
        return f"The names of folders such as {self.examples} were taken for the {self.meaning}."


@dataclass(frozen=True)
class Listed:
    """One animal's row."""

    row: int
    tag: str
    name: str = ""
    """What she is called besides."""
    values: Mapping[str, str] = field(default_factory=dict)
    """By the field's name, without blanks. Dates are ISO, and a mother is a tag or a name."""
    problem: str = ""


@dataclass
class HerdList:
    path: Path
    rows: list[Listed] = field(default_factory=list)
    fields: list[Field] = field(default_factory=list)
    """That its columns hold. One that is not built in may be new to the catalogue."""
    headings: list[str] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    """What each column was taken for, to its heading."""
    warnings: list[str] = field(default_factory=list)


@dataclass
class Source:
    kind: str
    entries: list[Entry] = field(default_factory=list)
    headings: list[str] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    levels: list[Level] = field(default_factory=list)
    """From the source's own folder down."""
    notes: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """A sentence for each file and column that was not read."""
    files: list[Path] = field(default_factory=list)
    """The tables and JSON files that it was read from."""
    sites: list[Site] = field(default_factory=list)
    """Those that it describes apart from its photos."""
    animals: list[HerdList] = field(default_factory=list)
    """What each table says of its animals, beyond what their entries hold."""

    def level_notes(self) -> list[str]:
        return [level.note for level in self.levels]


def locate(given: str, *folders: Path | None) -> Path:
    """The file that a table means, also if it was written on Windows or macOS."""
    text = given.removeprefix("file://")
    spellings = dict.fromkeys(
        unicodedata.normalize(form, spelling) for spelling in (text.replace("\\", "/"), text) for form in ("NFC", "NFD")
    )
    places = [folder / spelling for folder in folders if folder for spelling in spellings]
    exact = next((place for place in places if os.path.isfile(place)), None)
    return exact or next(filter(None, map(_in_any_case, places[:: len(spellings)])), places[0])


def locate_all(given: Sequence[str], root: Path | None, *folders: Path, warnings: list[str]) -> list[Path]:
    """Also where the paths are another computer's.

    Only a start that they all share is replaced, and never by a guess from a bare file name: cameras repeat those.
    """
    found = [locate(each, root, *folders) for each in given]
    paths = [PureWindowsPath(each.removeprefix("file://")) for each in given if each]  # It reads both slashes.
    if not paths or not all(path.root for path in paths) or any(map(os.path.isfile, found)):
        return found
    levels = zip(*(path.parent.parts for path in paths), strict=False)
    shared = len(list(takewhile(lambda level: len(set(level)) == 1, levels)))
    home, sample = root or folders[0], paths[:: max(len(paths) // _SAMPLE, 1)]
    for cut in range(1, shared + 1):
        start = PureWindowsPath(*paths[0].parts[:cut])
        is_vouched = root or start.name.casefold() == home.absolute().name.casefold()
        is_bare = all(len(path.parts) == cut + 1 for path in paths)
        if (is_vouched or not is_bare) and any(os.path.isfile(locate("/".join(p.parts[cut:]), home)) for p in sample):
            warnings.append(f"{start.as_posix()} is not on this computer, so {home.absolute()} is taken for it.")
            moved = (locate("/".join(path.parts[cut:]), home) for path in paths)
            return [next(moved) if text else place for text, place in zip(given, found, strict=True)]
    return found


def _in_any_case(path: Path) -> Path | None:
    if os.path.exists(path) or path.parent == path:
        return path
    parent = _in_any_case(path.parent)
    if parent is None or not os.path.isdir(parent) or not os.access(parent, os.R_OK):
        return None
    alike = _names_in(parent, parent.stat().st_mtime_ns).get(path.name.casefold(), [])
    return parent / alike[0] if len(alike) == 1 else None


@lru_cache(32)
def _names_in(folder: Path, _changed_at: int) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for name in os.listdir(folder):
        names.setdefault(name.casefold(), []).append(name)
    return names
