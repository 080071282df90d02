"""What a photo's folders, file name and keywords say about it."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from piebald.errors import PiebaldError, UnreadablePhoto
from piebald.exchange import layout, names
from piebald.exchange.layout import Folder, Placed
from piebald.exchange.source import Level, ReadOptions, Source
from piebald.exchange.tables import columns, dates
from piebald.parallel import read_ahead
from piebald.photos.entry import Entry, facts_of
from piebald.photos.tags import Keyword, PhotoFacts

_NAME_KEYWORDS = re.compile(r"(individual|identity|identities|id|animalid|eartag|cowid)s?(id|name)?")
_HEDGE = re.compile(r"maybe|possibl[ey]|probabl[ey]|likely|candidates?|suggest(ed|ions?)|unconfirmed|provisional")
_SIDE_AFTER_NAME = re.compile(r"(.+?)[-_ ]+\(?(left|right|l|r)\)?", re.IGNORECASE)
_TAG_BEFORE_NUMBER = re.compile(r"(?!img|dsc|cam|pic|vid|dji)([a-z]{1,3}-?\d{1,4})[-_ ]", re.IGNORECASE)
_day_of = lru_cache(1024)(layout.day_of)


def read_filing(kind: str, files: Sequence[Path], top: Path, how: ReadOptions) -> Source:
    """One entry for each of `files`, which lie under `top`."""
    if not files:
        return Source(kind)
    wants_names = how.columns.get("identity") != ""
    wants_tags = wants_names or how.columns.get("date") != ""
    facts = list(read_ahead(tags_of, files)) if wants_tags else [PhotoFacts(0, 0)] * len(files)
    told = layout.parse_layout(how.layout)
    folders = folders_of(files, top, len(told))
    tagged = [_from_keywords(each.keywords, how.keyword) for each in facts]
    if how.keyword and wants_names and not any("animal" in each for each in tagged):
        raise PiebaldError(f"No photo in {top} has a name under the keyword “{how.keyword}”. {_keywords_seen(facts)}")
    if how.name_pattern:
        pattern = _compiled(how.name_pattern)
        tagged = [said | _from_name(pattern, file) for said, file in zip(tagged, files, strict=True)]
    placed = _placed(folders, facts, told)
    by_folder = wants_names and ("animal" in told if told else how.folder_names and "{animal}" not in how.name_pattern)
    if not told and (not by_folder or _keywords_overrule(folders, placed, tagged)):
        by_folder = False
        placed = {f: Placed(tuple("nothing" if m == "animal" else m for m in p.meanings)) for f, p in placed.items()}
    said = {folder: dict(zip(each.meanings, folder, strict=True)) for folder, each in placed.items()}
    _split_off_sides(said)
    filed = {each.get("animal", "") for each in said.values()}
    crowded = "" if told or any("animal" in each for each in tagged) else _names_in_file_names(files, placed)
    expects_names = wants_names and (how.folder_names or by_folder or "{animal}" in how.name_pattern)
    source = Source(kind, levels=_levels(placed))
    for file, folder, found, tags in zip(files, folders, facts, tagged, strict=True):
        cells = said[folder] | tags
        if placed[folder].doubt and "animal" in said[folder] and "site" not in tags:
            cells.pop("site", None)  # It may be the animal.
        if not wants_names and not told:
            cells.pop("species", None)  # A guess must not keep a photo from being matched.
        entry = _entry(file, folder, cells, found)
        own, other = cells.get("animal", ""), said[folder].get("animal", "") if by_folder else ""
        doubt = names.doubt_about(own, filed, na_is_name=True) or (
            "" if "animal" in tags or not own else placed[folder].doubt or crowded
        )
        if other and other != own and not names.means_unnamed(other):
            doubt = doubt or f"its folder says “{other}”, but its keywords or file name say “{own}”"
        if not own and expects_names:
            doubt = placed[folder].doubt or (
                "no folder, keyword or pattern names its animal (see --name, --layout and --name-pattern)"
            )
        source.entries.append(entry.named(own, doubt) if wants_names else entry)
    if (count := sum("animal" in each for each in tagged)) and wants_names:
        source.notes.append(
            f"{count:,} of {len(files):,} are named by {'file name' if how.name_pattern else 'keyword'}."
        )
    elif wants_names and any(each.keywords for each in facts):
        source.notes.append(f"No keyword is taken for a name. {_keywords_seen(facts)}")
    return source


def _keywords_seen(facts: Sequence[PhotoFacts]) -> str:
    keywords = [keyword for each in facts for keyword in each.keywords]
    if not keywords:
        return "The photos have no keywords."
    if above := Counter(keyword[-2] for keyword in keywords if len(keyword) > 1):
        return f"Keywords lie under {', '.join(word for word, _ in above.most_common(8))} (--keyword chooses one)."
    return f"Keywords such as “{keywords[0][0]}” lie under none; put the names under one called “individual”."


def tags_of(path: Path) -> PhotoFacts:
    with suppress(UnreadablePhoto):  # It is named when it is loaded.
        return facts_of(path)
    return PhotoFacts(0, 0)


def _entry(file: Path, folder: Folder, cells: Mapping[str, str], facts: PhotoFacts) -> Entry:
    day = cells.get("date", "")
    site = cells.get("site", "")
    return Entry(
        file,
        str(file),
        encounter=day if day in folder[-2:-1] and dates.is_day(day) else "",
        date=_day_of(day) if day else None,
        side=names.side_of(cells.get("side", "")),
        location="" if names.means_unnamed(site) else site,
        camera=cells.get("camera", ""),
        species="" if names.means_unnamed(cells.get("species", "")) else cells["species"],
        sex=cells.get("sex", ""),
        split=next((name.lower() for name in folder[-2:-1] if name.lower() in ("train", "test")), ""),
    ).at(facts.time)


def folders_of(files: Sequence[Path], top: Path, levels_told: int) -> list[Folder]:
    parents = {parent: Path(os.path.abspath(parent)) for parent in {file.parent for file in files}}
    top = Path(os.path.abspath(top))
    if not all(parent.is_relative_to(top) for parent in parents.values()):
        with suppress(ValueError):  # They may lie on several drives.
            top = Path(os.path.commonpath(list(parents.values())))
    deepest = max(len(parent.parts) for parent in parents.values())
    while top != top.parent and (
        deepest - len(top.parts) + 1 < levels_told
        if levels_told
        else (deepest == len(top.parts) or top.name.isalpha()) and layout.is_passed_through(top.name)
    ):
        top = top.parent
    below = {given: parent.parts[len(top.parts) - 1 :] or parent.parts[-1:] for given, parent in parents.items()}
    return [below[file.parent] for file in files]


def _placed(folders: Sequence[Folder], facts: Sequence[PhotoFacts], told: Sequence[str]) -> dict[Folder, Placed]:
    taken: dict[Folder, list] = {folder: [] for folder in folders}
    for folder, each in zip(folders, facts, strict=True):
        taken[folder] += [each.taken_at] if each.taken_at else []
    return layout.as_told(list(taken), told) if told else layout.guess(taken)


def _levels(placed: Mapping[Folder, Placed]) -> list[Level]:
    found: dict[int, dict[str, str]] = defaultdict(dict)
    for folder, each in placed.items():
        for depth, name in enumerate(folder):
            found[depth][name] = each.meanings[depth]
    levels = []
    for _, level in sorted(found.items()):
        meaning = Counter(level.values()).most_common(1)[0][0]
        levels.append(Level(meaning, tuple(sorted(name for name in level if level[name] == meaning))))
    return levels


def _from_keywords(keywords: Sequence[Keyword], name_keyword: str) -> dict[str, str]:
    found: dict[str, list[str]] = defaultdict(list)
    wanted = columns.squeezed(re.split(r"[/|]", name_keyword.strip("/|"))[-1])
    branches = {keyword[:end] for keyword in keywords for end in range(len(keyword))}
    for *parents, leaf in (keyword for keyword in keywords if keyword not in branches):
        above = list(map(columns.squeezed, parents))
        marks = [word == wanted if name_keyword else bool(_NAME_KEYWORDS.fullmatch(word)) for word in above]
        if any(marks):
            name, side = _name_under([*parents[marks.index(True) + 1 :], leaf])
            found["animal"] += [name] if name else []
            found["side"] += [side] if side else []
        for field in columns.recognise(parents[-1:]).keys() & {"side", "species", "sex", "location"}:
            found["site" if field == "location" else field].append(leaf)
    said = {field: dict.fromkeys(each) for field, each in found.items() if each}
    return {field: ", ".join(each) for field, each in said.items() if field == "animal" or len(each) == 1}


def _name_under(branch: list[str]) -> tuple[str, str]:
    """The name and the side, from such as Females/F01/Left. Uncertain/F01 and F01/cub are doubtful, as in a cell."""
    sides = [part for part in branch if len(part) > 1 and names.side_of(part)]
    *groups, name = [part for part in branch if part not in sides] or [""]
    if any(names.means_unnamed(each) or _HEDGE.fullmatch(names.words_of(each)) for each in groups):
        name += "?"
    elif not re.search(r"\d", name) and (tags := [each for each in groups if re.fullmatch(r"[A-Z]{1,3}-?\d+", each)]):
        name = f"{tags[-1]} {name}?"
    return name, sides[0] if sides else ""


def _compiled(pattern: str) -> re.Pattern[str]:
    parts = re.split(r"(\{\w*\}|\*)", pattern)
    fields = [part[1:-1] for part in parts[1::2] if part != "*"]
    if not fields or len(set(fields)) < len(fields) or set(fields) - set(layout.MEANINGS):
        known = ", ".join(f"{{{each}}}" for each in layout.MEANINGS[:-1])
        raise PiebaldError(f"The pattern {pattern} needs some of {known}, each once, as in {{animal}}_{{side}}_*.")
    spelt = (
        re.escape(part) if place % 2 == 0 else ".*" if part == "*" else f"(?P<{part[1:-1]}>.+?)"
        for place, part in enumerate(parts)
    )
    return re.compile("".join(spelt), re.IGNORECASE)


def name_in(file: Path, pattern: str) -> str:
    return _from_name(_compiled(pattern), file).get("animal", "")


def _from_name(pattern: re.Pattern[str], file: Path) -> dict[str, str]:
    match = pattern.fullmatch(file.stem) or pattern.fullmatch(file.name)
    return {field: text.strip() for field, text in match.groupdict().items()} if match else {}


def _keywords_overrule(folders: Sequence[Folder], placed: Mapping[Folder, Placed], tagged: Sequence[dict]) -> bool:
    """Whether the keywords show that the level which looked like the animals is something else."""
    pairs = {
        (folder[placed[folder].meanings.index("animal")], tags["animal"])
        for folder, tags in zip(folders, tagged, strict=True)
        if "animal" in tags and "animal" in placed[folder].meanings
    }
    filed = {folder[each.meanings.index("animal")] for folder, each in placed.items() if "animal" in each.meanings}
    are_alike = all(names.shape_of(one) == names.shape_of(other) and not one.isalpha() for one, other in pairs)
    return bool(pairs) and not are_alike and not filed & {name for _, name in pairs}


def _split_off_sides(said: Mapping[Folder, dict[str, str]]) -> None:
    """F01_left and F01_right are one animal, if all the folders are named so."""
    filed = [each for each in said.values() if not names.means_unnamed(each.get("animal", ""))]
    matches = [match for each in filed if (match := _SIDE_AFTER_NAME.fullmatch(each["animal"]))]
    stems = Counter(match[1] for match in {match[0]: match for match in matches}.values())
    for each in filed:
        match = _SIDE_AFTER_NAME.fullmatch(each["animal"])
        if match and (stems[match[1]] > 1 or (len(matches) == len(filed) and len(match[2]) > 1 and len(stems) > 1)):
            each["animal"], each["side"] = match.groups()


def _names_in_file_names(files: Sequence[Path], placed: Mapping[Folder, Placed]) -> str:
    """A doubt, if one flat folder holds F01_1.jpg and M02_1.jpg."""
    (folder, first), *others = placed.items()
    if others or first.meanings != ("animal",) or names.shape_of(folder[0]).endswith("9"):
        return ""
    starts = {match[1] if (match := _TAG_BEFORE_NUMBER.match(file.stem)) else "" for file in files}
    is_crowded = len(starts) > 1 and "" not in starts
    return "the file names seem to name several animals; give their pattern (--name-pattern '{animal}_*')" * is_crowded
