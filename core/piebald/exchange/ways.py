"""The ways in which a folder of photos could be meant, for a person to choose among."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from piebald.exchange import filing, layout, names
from piebald.exchange.source import Level, ReadOptions, Source
from piebald.exchange.sources import read_sources

_PATTERNS = ("{animal}_*", "{animal} *", "{animal}-*", "{animal}")
_FROM_A_CAMERA = re.compile(
    r"(img|imag|dsc[a-z]?|pic|pict|vid|dji|pxl|mvi|gopr|rcnx|image|photo|frame|whatsapp|screenshot)(?![a-z]).*|\D?\d{7,}.*"
    r"|\d{4}-\d\d-\d\d.*",
    re.IGNORECASE,
)
_MOST_OF_ONE_ANIMAL = 12
"""More photos than this in one folder are likelier a heap, unless the folder is named like an ear tag."""
_MOST_SEASONS = 5
"""A few folders named like years are years. Many may be a run of ear tags."""
_SAMPLE = 50


@dataclass(frozen=True)
class Way:
    title: str
    examples: str
    how: ReadOptions
    folders_are_sites: bool = False

    def read(self, paths: Sequence[Path]) -> Source:
        source = read_sources(paths, self.how)
        return _with_folder_sites(source, paths) if self.folders_are_sites else source


UNNAMED = Way("No names yet", "", ReadOptions(folder_names=False), folders_are_sites=True)
"""For a heap. Folders that could have been animals are where the photos were taken."""


def ways_to_read(source: Source, *, expects_names: bool = True) -> list[Way]:
    """The likeliest first, for a source as plain `ReadOptions` give it. None for a table: its columns say it all."""
    if not source.entries or any(entry.row for entry in source.entries):
        return []
    files = [entry.path for entry in source.entries]
    named = Counter(entry.identity for entry in source.entries if entry.identity)
    is_by_folder = all(entry.identity in str(entry.path.parent) for entry in source.entries)
    title = "Folders are animals" if is_by_folder else "Names in the files"
    plain = [Way(title, _examples(named), ReadOptions())] * bool(named)
    by_level = list(_by_level(source.levels, with_guessed=not named))
    by_file, is_telling = _by_file_name(files)
    by_file *= is_telling or len(named) <= 1
    others = [*by_level, *by_file, *_by_keyword(files, set(named))]
    meanings = [level.meaning for level in source.levels]
    has_cameras = "animal" in meanings and "camera" in meanings[meanings.index("animal") :]
    is_heap = len(named) == 1 and len(files) > _MOST_OF_ONE_ANIMAL and not layout.is_tag(min(named))
    are_seasons = 0 < len(named) <= _MOST_SEASONS and all(map(layout.is_year, named))
    if is_by_folder and (has_cameras or are_seasons or not expects_names):
        first = [UNNAMED]
    elif is_telling and len(named) <= 1:
        first = by_file
    elif named and not (is_heap and is_by_folder):
        first = plain
    else:
        is_unclear = not named and "animal" in meanings[1:]
        first = by_level[:1] if is_unclear and by_level else [UNNAMED]
    return first + [way for way in (*plain, *others, UNNAMED) if way not in first]


def _by_level(levels: Sequence[Level], *, with_guessed: bool) -> Iterator[Way]:
    """Animals outnumber sites, and are seldom called 1, 2 and 3."""
    possible = ("nothing", "site", "species", *["animal"] * with_guessed)
    depths = [depth for depth, level in enumerate(levels) if level.meaning in possible and len(level.names) > 1]
    for depth in sorted(depths, key=lambda each: (max(map(len, levels[each].names)) == 1, -len(levels[each].names))):
        meanings = [level.meaning for level in levels]
        if "animal" in meanings:
            former = meanings.index("animal")
            meanings[former] = "site" if 0 < former < depth and "site" not in meanings else "nothing"
        meanings[depth] = "animal"
        yield Way("Folders are animals", levels[depth].examples, ReadOptions(layout="/".join(meanings)))


def _by_file_name(files: Sequence[Path]) -> tuple[list[Way], bool]:
    """Also whether a person surely typed these names."""
    for pattern in _PATTERNS:
        found = Counter(filing.name_in(file, pattern) for file in files)
        if len(found) > 1 and not any(names.means_unnamed(each) or _FROM_A_CAMERA.fullmatch(each) for each in found):
            is_telling = (len(found) < len(files) and pattern.endswith("*")) or all(map(str.isalpha, found))
            return [Way("File names are animals", _examples(found), ReadOptions(name_pattern=pattern))], is_telling
    return [], False


def _by_keyword(files: Sequence[Path], in_use: set[str]) -> Iterator[Way]:
    under: dict[str, set[str]] = {}
    for file in files[:: max(len(files) // _SAMPLE, 1)]:
        for keyword in filing.tags_of(file).keywords:
            if len(keyword) > 1:
                under.setdefault(keyword[-2], set()).add(keyword[-1])
    unused = [word for word, found in under.items() if not found <= in_use]
    for word in sorted(unused, key=lambda each: -len(under[each]))[:2]:
        yield Way(f"Keywords under “{word}”", _examples(under[word]), ReadOptions(keyword=word))


def _with_folder_sites(source: Source, paths: Sequence[Path]) -> Source:
    files = [entry.path for entry in source.entries]
    folders = filing.folders_of(files, Path(os.path.abspath(paths[0])), 0)
    sites = layout.unexplained_sites(folders)
    if len(set(sites.values())) < 2 or any(entry.row for entry in source.entries):
        return source
    found = tuple(sorted(set(sites.values())))
    levels = [replace(each, meaning="site") if set(each.names) <= set(found) else each for each in source.levels]
    entries = [
        replace(entry, location=entry.location or sites.get(folder, ""))
        for entry, folder in zip(source.entries, folders, strict=True)
    ]
    return replace(source, entries=entries, levels=levels)


def _examples(found: Iterable[str]) -> str:
    return Level("", tuple(sorted(found))).examples
