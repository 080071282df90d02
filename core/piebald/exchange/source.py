"""What reading any source gives."""

import os
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from piebald.photos.entry import Entry


@dataclass(frozen=True)
class Reading:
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

    def ignoring(self, *fields: str) -> "Reading":
        return replace(self, columns=dict(self.columns) | dict.fromkeys(fields, ""))


@dataclass(frozen=True)
class Level:
    """One depth of folders, and what it was taken for."""

    meaning: str
    names: tuple[str, ...]

    @property
    def examples(self) -> str:
        return ", ".join(self.names[:3]) + ", …" * (len(self.names) > 3)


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

    def level_notes(self) -> list[str]:
        return [f"{level.meaning}: the folder level of {level.examples}" for level in self.levels]


def locate(given: str, *folders: Path | None) -> Path:
    """The file that a table means, also if it was written on Windows or macOS."""
    text = given.removeprefix("file://")
    spellings = dict.fromkeys(
        unicodedata.normalize(form, spelling) for spelling in (text.replace("\\", "/"), text) for form in ("NFC", "NFD")
    )
    places = [folder / spelling for folder in folders if folder for spelling in spellings]
    exact = next((place for place in places if os.path.isfile(place)), None)
    return exact or next(filter(None, map(_in_any_case, places[:: len(spellings)])), places[0])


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
