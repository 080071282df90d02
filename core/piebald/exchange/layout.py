"""What each level of someone's folders means."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from piebald.errors import PiebaldError
from piebald.exchange import names
from piebald.exchange.tables import dates

MEANINGS = ("animal", "side", "site", "camera", "date", "species", "nothing")
Folder = tuple[str, ...]
"""Names from the source's own folder down to one that holds photos."""

_ALSO_CALLED = {"individual": "animal", "name": "animal", "identity": "animal", "flank": "side", "location": "site"}
_ALSO_CALLED |= {"station": "site", "day": "date", "-": "nothing", "*": "nothing", "_": "nothing"}
_ALWAYS = {  # No animal is called these.
    "side": r"(left|right) ?(flank|side|view)?s?|(top|front|back|rear) (side|view)",
    "camera": r"dcim|\d{3} ?(recnx|media|canon|nikon|msdcf|ek\d+|btcf|apple|gopro|olymp|pana|fuji|[a-z]*cam)"
    r"|(cam|camera|card|sd card) ?(\d+ ?[a-z]?)|(cam|camera|card) [a-z]",
    "site": r"(site|station|location|trap|plot|transect|grid|pen|barn|farm|paddock|deployment)( ?\d.*| .+)",
    "nothing": r"(photo|image|picture|pic|img|video|clip|raw|jpe?g|original|crop|export|seed|favou?rite)s?|media|data"
    r"|edited|cropped|best|misc|train|test|val|database|query|queries|known|identified|individuals|animals|herd"
    r"|survey|downloads|desktop|documents|(new|untitled) folder( \d+)?|(fe)?males?"
    r"|(sub ?)?adults?|juveniles?|close ?ups?"
    r"|(visit|encounter|session|burst|event|day|trip|batch) ?\d+",
}
_IF_ALL_AGREE = {  # One cow may be called Tiger, Meadow or May; a whole level of them is no herd.
    "side": r"l|r|left|right|top|front|back|rear|dorsal|head|face|both",
    "species": r"((amur|snow|clouded|eurasian|plains|grevys|sea|red|wild|spotted) )?(tiger|leopard|lynx|jaguar|ocelot"
    r"|cheetah|serval|lion|puma|bobcat|zebra|giraffe|hyena|hyaena|nyala|elephant|whale|dolphin|seal|turtle|shark|manta"
    r"|salamander|newt|toad|frog|lizard|deer|fox|wolf|bear|badger|cow|cattle|dog|cat|horse|sheep|goat)(e?s)?"
    r"|(panthera|lynx|equus|giraffa|leopardus|acinonyx|crocuta|bos|canis|ursus|felis|caretta|salamandra) [a-z ]+",
    "site": r"(.* )?(ridge|creek|river|valley|hill|forest|lake|pond|waterhole|road|trail|beach|bay|island|park|reserve"
    r"|camp|field|meadow|pasture|barn|farm|yard|parlour|north|south|east|west)( .*)?|loc ?\d+",
    "camera": r"sd ?\d+",
    "date": r"(\d\d? )?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|ust|tember|ober|ember)?"
    r"( ?(19|20)\d\d)?|(19|20)\d\d (0\d|1[0-2])|(spring|summer|autumn|fall|winter) ?(19|20)\d\d",
}
_YEAR = re.compile(r"(19[89]|20[0-4])\d")
_TAG = re.compile(r"[A-Za-z]{0,4}[-_ ]?\d+[A-Za-z]?")
_SAY_WHICH = "say what each folder level means (--layout)"


@dataclass(frozen=True)
class Placed:
    """What the way to one folder says about its photos."""

    meanings: tuple[str, ...]
    """One for each name of the folder."""
    doubt: str = ""


def parse_layout(text: str) -> tuple[str, ...]:
    words = [word.strip().casefold() for word in re.split(r"[/\\]", text) if word.strip()]
    layout = tuple(_ALSO_CALLED.get(word, word) for word in words)
    for word in layout:
        if word not in MEANINGS:
            raise PiebaldError(f"“{word}” is not something that a folder can mean; choose among {', '.join(MEANINGS)}.")
    if layout.count("animal") > 1:
        raise PiebaldError(f"The layout {text} has two levels for the animal; call one of them “nothing”.")
    return layout


def as_told(folders: Sequence[Folder], layout: Sequence[str]) -> dict[Folder, Placed]:
    """From the level under the source; from the source itself if there are not enough levels under it."""
    stated = [*layout] if len(layout) >= max(map(len, folders)) else ["nothing", *layout]
    placed = {}
    for folder in folders:
        meanings = tuple([*stated, *["nothing"] * len(folder)][: len(folder)])
        name = folder[meanings.index("animal")] if "animal" in meanings else ""
        is_shifted = "side" in layout and _always(name) == "side"
        placed[folder] = Placed(meanings, f"its folder “{name}” is a side, where an animal should be" * is_shifted)
    return placed


def guess(taken: Mapping[Folder, Sequence[datetime]]) -> dict[Folder, Placed]:
    """`taken` has the dates of each folder's photos. The animal is the deepest level that is nothing else."""
    levels: dict[int, set[str]] = defaultdict(set)
    for folder in taken:
        for depth, name in enumerate(folder):
            levels[depth].add(name)
    known = {depth: _read_level(found, depth, taken) for depth, found in levels.items()}
    meanings = {folder: [known[depth][name] for depth, name in enumerate(folder)] for folder in taken}
    free = {folder: [d for d in range(1, len(folder)) if not each[d]] for folder, each in meanings.items()}
    order = _order_of_two({(folder[d[-2]], folder[d[-1]]) for folder, d in free.items() if len(d) > 1})
    has_animals = any(free.values())
    about_places = any({"site", "camera", "species"} & set(each[1:]) for each in meanings.values())
    placed = {}
    for folder, each in meanings.items():
        depths = free[folder]
        if len(depths) > 1:
            animal, other = depths[-2:] if order == "animal first" else depths[:-3:-1]
            each[animal] = "animal"
            each[other] = "site" if len(levels[other]) > 1 and "site" not in each else "nothing"
        elif depths:
            each[depths[0]] = "animal"
        elif not each[0] and not has_animals and (not about_places or _TAG.fullmatch(folder[0])):
            each[0] = "animal"
        is_unclear = order == "unclear" and len(depths) > 1
        doubt = f"either of two folder levels could be the animal; {_SAY_WHICH}" * is_unclear
        if "animal" not in each and (taken_for := _could_be_a_name(folder, each)):
            doubt = f"its folder {taken_for}; if that is the animal's name, {_SAY_WHICH}"
        placed[folder] = Placed(tuple(meaning or "nothing" for meaning in each), doubt)
    return placed | _contradicted(placed)


def _could_be_a_name(folder: Folder, meanings: Sequence[str]) -> str:
    """What the deepest such level was taken for instead. A year is taken for a date only on good grounds."""
    for name, meaning in reversed(list(zip(folder, meanings, strict=True))):
        if meaning in _IF_ALL_AGREE and not _always(name) and not _YEAR.fullmatch(name):
            return f"“{name}” is taken for a {meaning}"
    return ""


def unexplained_sites(folders: Sequence[Folder]) -> dict[Folder, str]:
    """For photos that have no names: the folder that would have been the animal's, if no other is the site's."""
    placed = guess(dict.fromkeys(folders, ()))
    at = {folder: each.meanings.index("animal") for folder, each in placed.items() if "animal" in each.meanings[1:]}
    return {
        folder: folder[depth]
        for folder, depth in at.items()
        if "site" not in placed[folder].meanings
        and not (_YEAR.fullmatch(folder[depth]) or names.means_unnamed(folder[depth]))
    }


def is_tag(name: str) -> bool:
    return bool(_TAG.fullmatch(name))


def is_year(name: str) -> bool:
    return bool(_YEAR.fullmatch(name))


def is_passed_through(name: str) -> bool:
    """Whether the animal is to be looked for above a source folder of this name."""
    return _always(name) in ("side", "date")


def day_of(name: str) -> datetime | None:
    """None also for 01-02-2024, which can be read in two ways."""
    one, other = (dates.parse_date(name.replace("_", "-"), day_first) for day_first in (True, False))
    return one if one == other and _is_day(name) else None


def _is_day(name: str) -> bool:
    spelt = name.replace("_", "-")
    return bool(re.search(r"(?<!\d)(19|20)\d\d(?!\d)|^\d\d[-.]\d\d[-.]\d\d$", spelt)) and dates.is_day(spelt)


def _always(name: str) -> str:
    words = names.words_of(name)
    if _is_day(name) or re.match(r"(19|20)\d\d[-_.][01]\d[-_.][0-3]\d(?!\d)", name):
        return "date"
    return next((meaning for meaning, pattern in _ALWAYS.items() if re.fullmatch(pattern, words)), "")


def _read_level(level: set[str], depth: int, taken: Mapping[Folder, Sequence[datetime]]) -> dict[str, str]:
    """Each name's meaning; empty where it could be an animal's."""
    found = {name: _always(name) for name in level}
    if {"l", "r"} <= {name.casefold() for name in level}:
        found |= {name: "side" for name in level if name.casefold() in ("l", "r")}
    rest = {name for name in level if not found[name] and not names.means_unnamed(name)}
    agreed = next(
        (
            meaning
            for meaning, words in _IF_ALL_AGREE.items()
            if all(re.fullmatch(words, names.words_of(n)) for n in rest)
        ),
        "date" if _are_dates(rest, depth, taken) else "",
    )
    kinds = set(filter(None, found.values())) if not rest else {agreed}
    if agreed == "camera" or (agreed == "site" and all(map(_TAG.fullmatch, rest))):
        # SD01 and LOC001 are ear tags too, where no level below could be the animal.
        below = (name for folder in taken if rest & set(folder[depth : depth + 1]) for name in folder[depth + 1 :])
        kinds = kinds if not rest or not all(map(_always, below)) else {""}
    # "Unknown" beside Left and Right is a side; beside animals it stands where an animal would.
    level_meaning = kinds.pop() if len(kinds) == 1 and kinds != {"nothing"} else ""
    return {name: meaning or level_meaning for name, meaning in found.items()}


def _are_dates(level: set[str], depth: int, taken: Mapping[Folder, Sequence[datetime]]) -> bool:
    """2019 and 20190304 are also ear tags, and 03 a month, so it takes more than their look."""
    folders = [folder for folder in taken if len(folder) > depth and folder[depth] in level]
    if all(re.fullmatch(r"[0-3]?\d", name) for name in level):
        parts = [(int(folder[depth]), (day.month, day.day)) for folder in folders for day in taken[folder]]
        return (
            depth > 0
            and all(_YEAR.fullmatch(f[depth - 1]) or (depth > 1 and _YEAR.fullmatch(f[depth - 2])) for f in folders)
            and bool(parts)
            and all(number in day for number, day in parts)
        )
    if all(re.fullmatch(r"(19|20)\d{6}", name) and dates.is_day(name) for name in level):
        return True
    if not all(map(_YEAR.fullmatch, level)):
        return False
    agree = [day.year == int(folder[depth]) for folder in folders for day in taken[folder]]
    has_animals_below = any(len(f) > depth + 1 and not _always(f[depth + 1]) for f in folders)
    is_under_an_animal = depth > 1 and not any(_always(folder[depth - 1]) for folder in folders) and not agree
    return has_animals_below or is_under_an_animal or sum(agree) > 0.8 * len(agree)


def _order_of_two(pairs: set[tuple[str, str]]) -> str:
    """Of two levels that could each be the animal: Ridge/F01, or F01/Ridge?"""
    upper, lower = {pair[0] for pair in pairs}, {pair[1] for pair in pairs}
    repeats = len(pairs) > len(lower)
    if len(upper) < 2:
        return "animal last"
    upper_tags, lower_tags = (all(map(_TAG.fullmatch, level)) for level in (upper, lower))
    if upper_tags and not any(map(_TAG.fullmatch, lower)):
        return "animal first" if repeats and len(lower) <= len(upper) else "unclear"
    if repeats and any(map(_TAG.fullmatch, upper)) == any(map(_TAG.fullmatch, lower)) and not lower_tags:
        return "unclear" if len(lower) <= len(upper) + 1 else "animal last"
    is_counting = all(re.fullmatch(r"\d", name) for name in lower)
    is_fewer = len(lower) < len(upper) and (upper_tags or not lower_tags)
    return "unclear" if repeats and (is_counting or is_fewer) else "animal last"


def _contradicted(placed: Mapping[Folder, Placed]) -> dict[Folder, Placed]:
    """An animal's folder inside another's, and one name in two species."""
    homes = {f: f[: each.meanings.index("animal") + 1] for f, each in placed.items() if "animal" in each.meanings}
    distinct = set(homes.values())
    depths = Counter(map(len, distinct))
    nested = [(home[:end], home) for home in distinct for end in range(1, len(home)) if home[:end] in distinct]
    odd = {one for pair in nested for one, other in (pair, pair[::-1]) if depths[len(one)] <= depths[len(other)]}
    species: dict[str, set[str]] = defaultdict(set)
    for folder, home in homes.items():
        species[home[-1]] |= {
            n.casefold() for n, m in zip(folder, placed[folder].meanings, strict=True) if m == "species"
        }
    doubts = {}
    for folder, home in homes.items():
        if home in odd:
            doubts[folder] = f"“{home[-1]}” is not on the level of the other animals' folders; {_SAY_WHICH}"
        elif len(species[home[-1]]) > 1:
            doubts[folder] = f"“{home[-1]}” is a name in more than one species"
    return {folder: Placed(placed[folder].meanings, doubt) for folder, doubt in doubts.items()}
