"""The one filter. Screens, the study and every export ask the same question of the catalogue."""

import json
import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from difflib import get_close_matches
from typing import Any, NamedTuple

from piebald.catalogue import fields, reading
from piebald.catalogue.fields import ANIMAL, DATE, NUMBER, Field
from piebald.catalogue.reading import ORDERS, sightings_where
from piebald.catalogue.records import SIDES, Sighting
from piebald.catalogue.sites import SITES_COME_FROM, photo_ids_at, sites_of
from piebald.catalogue.storage.memoize import memoize
from piebald.catalogue.storage.store import Catalogue, as_list
from piebald.errors import PiebaldError

_OF_A_PHOTO = ("site", "side")
_OTHER_WORDS = {"location": "site", "place": "site", "flank": "side", "identity": "name", "tag": "name"}
_FILLERS = frozenset({"the", "with", "and"})
_ANIMAL_TEXT = """name || ' ' || other_names || ' ' || notes || ' ' || species || ' ' || age_class || ' ' ||
    ifnull((SELECT group_concat(value, ' ') FROM detail WHERE individual_id = individual.id), '')"""


@dataclass(frozen=True)
class Filter:
    """All that is set must hold. A blank asks for nothing, and case never matters."""

    since: date | None = None
    until: date | None = None
    """Both days count. With either, photos without a date are left out."""
    site: str = ""
    """A site's name, or the place written on a photo."""
    side: str = ""
    species: str = ""
    sex: str = ""
    fields: tuple[tuple[str, str], ...] = ()
    """Field and value. One field given twice means either value, a blank value means "not known", and a number or a
    date may be a range with an open end: `300..450`, `2024-01-01..`.
    """
    words: str = ""
    """In any order, in an animal's names, notes and details, or in a photo's file name, side or place."""

    def __bool__(self) -> bool:
        return bool(self.since or self.until or self.pairs or self.words.strip())

    def __str__(self) -> str:
        days = " ".join(f"{word} {day}" for word, day in (("from", self.since), ("to", self.until)) if day)
        asked = [f"{name} {' or '.join(each or 'not known' for each in values)}" for name, values in self.pairs.items()]
        words = f"the words “{self.words.strip()}”" if self.words.strip() else ""
        return ", ".join(filter(None, (days, *asked, words))) or "everything"

    @property
    def pairs(self) -> dict[str, list[str]]:
        """Each field that is asked about, with the values that will do."""
        found = {name: [value] for name in ("site", "side", "species", "sex") if (value := getattr(self, name))}
        for name, value in self.fields:
            name = name.strip().casefold()
            found.setdefault(_OTHER_WORDS.get(name, name), []).append(value.strip())
        return found

    @property
    def is_about_photos(self) -> bool:
        """Whether an animal needs a photo to pass it."""
        return bool(self.since or self.until or self.pairs.keys() & set(_OF_A_PHOTO))

    @property
    def of_photos(self) -> "Filter":
        """The part that tells one animal's photos apart."""
        kept = tuple((name, value) for name in _OF_A_PHOTO for value in self.pairs.get(name, ()))
        return Filter(self.since, self.until, fields=kept)

    def where(self, *assignments: str) -> "Filter":
        """With these added, each spelt FIELD=VALUE."""
        if odd := [each for each in assignments if "=" not in each[1:]]:
            raise PiebaldError(f"“{odd[0]}” should be a field and a value, such as sex=female.")
        added = tuple((name, value) for name, _, value in (each.partition("=") for each in assignments))
        return replace(self, fields=self.fields + added)


EVERYTHING = Filter()


class Condition(NamedTuple):
    sql: str
    values: tuple[Any, ...] = ()


def condition(catalogue: Catalogue, wanted: Filter) -> Condition:
    """Holds for the sightings that pass, of any status. It needs only `sighting s` in the query."""
    parts = []
    if wanted.since:
        parts.append(_taken(">=", wanted.since.isoformat()))
    if wanted.until:
        parts.append(_taken("<", f"{wanted.until.isoformat()}~"))  # After any time of day.
    for name, values in wanted.pairs.items():
        parts.append(_any(_sighting_has(catalogue, name, value) for value in values))
    parts += [_any([_animals(_animal_says(catalogue, word)), *_photo_says(catalogue, word)]) for word in _words(wanted)]
    return _all(parts)


def sighting_ids(catalogue: Catalogue, wanted: Filter, status: str = "", order: str = "") -> list[int]:
    """`status` may also be "seed", and `order` is one of `reading.ORDERS`."""
    sql, values = _with_status(condition(catalogue, wanted), status)
    ids = f"""SELECT s.id FROM sighting s LEFT JOIN photo p ON p.id = s.photo_id
              LEFT JOIN individual i ON i.id = s.individual_id WHERE {sql} ORDER BY {ORDERS.get(order, "s.id")}"""
    # As one value: row by row takes twice as long, and waits for the interpreter's lock at each.
    return json.loads(catalogue.value(f"SELECT json_group_array(id) FROM ({ids})", *values))


def count(catalogue: Catalogue, wanted: Filter, status: str = "") -> int:
    sql, values = _with_status(condition(catalogue, wanted), status)
    return catalogue.value(f"SELECT count(*) FROM sighting s WHERE {sql}", *values)


def sightings_of(catalogue: Catalogue, wanted: Filter, individual_id: int) -> list[Sighting]:
    sql, values = condition(catalogue, wanted)
    return sightings_where(catalogue, f"s.individual_id = ? AND {sql}", individual_id, *values)


def count_undated(catalogue: Catalogue, wanted: Filter, status: str = "") -> int:
    """The sightings that might pass if they had a date."""
    if not (wanted.since or wanted.until):
        return 0
    rest = condition(catalogue, replace(wanted, since=None, until=None))
    sql, values = _with_status(_all([rest, _photos(Condition("taken_at IS NULL"))]), status)
    return catalogue.value(f"SELECT count(*) FROM sighting s WHERE {sql}", *values)


def animals_seen(catalogue: Catalogue) -> int:
    """With any sighting, whatever the filter."""
    return catalogue.value("SELECT count(DISTINCT individual_id) FROM sighting")


def individual_ids(catalogue: Catalogue, wanted: Filter) -> set[int]:
    """Those with a sighting that passes, and, unless it asks about photos, those who pass by their details alone."""
    found: set[int] = set()
    if wanted.is_about_photos or wanted.words.strip() or "species" in wanted.pairs:
        sql, values = condition(catalogue, wanted)
        found.update(catalogue.column(f"SELECT DISTINCT +s.individual_id FROM sighting s WHERE {sql}", *values))
    if not wanted.is_about_photos and "" not in wanted.pairs.get("species", ()):  # Her photos may know it.
        asked = [_any(_animal_has(catalogue, name, each) for each in values) for name, values in wanted.pairs.items()]
        sql, values = _all([*asked, *(_animal_says(catalogue, word) for word in _words(wanted))])
        found.update(catalogue.column(f"SELECT id FROM individual WHERE {sql}", *values))
    return {each for each in found if each}


def check(catalogue: Catalogue, wanted: Filter) -> None:
    """Refuses what can only be a slip. To `condition`, such a filter just matches nothing."""
    if wanted.since and wanted.until and wanted.since > wanted.until:
        raise PiebaldError(f"The first day, {wanted.since}, is after the last, {wanted.until}.")
    known = fields.all_fields(catalogue)
    for name, values in wanted.pairs.items():
        field = fields.called(known, name)
        if field is None and name not in (*_OF_A_PHOTO, "name"):
            names = ", ".join(["name", *_OF_A_PHOTO, *(each.heading for each in known)])
            raise PiebaldError(f"There is no field called “{name}”; choose among {names}.")
        for value in values:
            if field and field.type in (NUMBER, DATE):
                _bounds(field, value)
            if name == "side" and value and value.casefold() not in SIDES:
                raise PiebaldError(f"“{value}” is not a side; choose among {', '.join(SIDES)}.")
            # Beside a value that is spelt rightly, a slip would quietly leave out a whole site or animal.
            if name == "site" and value and not (sites := sites_of(catalogue)).named(value):
                raise PiebaldError(f"There is no site called “{value}”{_perhaps(value, [e.name for e in sites])}.")
            if name == "name" and value and not individual_ids(catalogue, Filter(fields=((name, value),))):
                raise PiebaldError(f"There is no animal called “{value}”{_perhaps(value, reading.names(catalogue))}.")


def _perhaps(slip: str, among: Sequence[str]) -> str:
    return "".join(f"; the nearest is “{each}”" for each in get_close_matches(slip, among, 1))


@dataclass(frozen=True)
class Choices:
    """What there is to filter by."""

    sites: tuple[str, ...] = ()
    sides: tuple[str, ...] = ()
    species: tuple[str, ...] = ()
    sexes: tuple[str, ...] = ()
    fields: tuple[tuple[Field, tuple[str, ...]], ...] = ()
    """The other fields of an animal, with the values in use."""
    days: tuple[date, date] | None = None
    """Of the first and the last photo."""


def choices(catalogue: Catalogue) -> Choices:
    def distinct(sql: str, *values: Any) -> tuple[str, ...]:
        found = {each.casefold(): each for each in catalogue.column(sql, *values) if each}
        return tuple(found[key] for key in sorted(found))

    def in_use(field: Field) -> tuple[str, ...]:
        if field.id:
            return distinct("SELECT DISTINCT value FROM detail WHERE field_id = ?", field.id)
        if field.type == ANIMAL:
            return distinct(f"SELECT name FROM individual WHERE id IN (SELECT {field.name} FROM individual)")
        return distinct(f"SELECT DISTINCT {field.name} FROM individual")

    seen = catalogue.rows("SELECT DISTINCT side, species FROM sighting")
    first, last = (catalogue.value(f"SELECT {end}(taken_at) FROM photo") for end in ("min", "max"))
    return Choices(
        tuple(each.name for each in sites_of(catalogue)),
        tuple(side for side in SIDES if any(row["side"] == side for row in seen)),
        distinct(
            "SELECT species FROM individual UNION SELECT value FROM json_each(?)",
            as_list(row["species"] for row in seen),
        ),
        tuple(sorted({fields.plain_sex(each).casefold() for each in distinct("SELECT DISTINCT sex FROM individual")})),
        tuple(
            (each, in_use(each))
            for each in fields.all_fields(catalogue)
            if each.id or (each.name not in ("sex", "species") and not each.separator)
        ),
        (date.fromisoformat(first[:10]), date.fromisoformat(last[:10])) if first else None,
    )


def _sighting_has(catalogue: Catalogue, name: str, value: str) -> Condition:
    folded = value.casefold()
    if name == "side":
        return Condition("s.side = ?", (folded,))
    if name == "site" and not value:
        return _photos(Condition("site_id IS NULL AND location = '' AND latitude IS NULL"))
    if name == "site":
        return _among(catalogue, ("site", value), lambda: photo_ids_at(catalogue, [value]))
    hers = _animals(_animal_has(catalogue, name, value))
    if name != "species":
        return hers
    # An animal's species overrules that of her photos.
    spellings = [
        each for each in catalogue.column("SELECT DISTINCT species FROM sighting") if each.casefold() == folded
    ]
    its_own = Condition(
        """s.species IN (SELECT value FROM json_each(?))
           AND ifnull(s.individual_id, 0) NOT IN (SELECT id FROM individual WHERE species != '')""",
        (as_list(spellings),),
    )
    return _any([hers, its_own]) if value else its_own


def _animal_has(catalogue: Catalogue, name: str, value: str) -> Condition:
    folded = value.casefold()
    field = fields.called(fields.all_fields(catalogue), name)
    if field is None:
        return Condition("fold(name) = ?", (folded,)) if name == "name" else Condition("0")
    column = (
        f"(SELECT value FROM detail WHERE individual_id = individual.id AND field_id = {field.id:d})"
        if field.id
        else field.name
    )
    if not value:
        return Condition(f"ifnull({column}, '') = ''")
    if field.name == "sex":
        return Condition(
            f"{_folded('sex', value)} IN (SELECT value FROM json_each(?))", (as_list(fields.spellings_of_sex(value)),)
        )
    if field.type == ANIMAL:
        return Condition(f"{column} IN (SELECT id FROM individual WHERE fold(name) = ?)", (folded,))
    if field.type in (NUMBER, DATE):
        try:
            low, high = _bounds(field, value)
        except PiebaldError:
            return Condition("0")
        column = f"CAST(nullif({column}, '') AS REAL)" if field.type == NUMBER else f"nullif({column}, '')"
        return _all([Condition(f"{column} {sign} ?", (end,)) for sign, end in ((">=", low), ("<=", high)) if end != ""])
    return Condition(f"instr(fold({column}), ?)" if field.separator else f"fold({column}) = ?", (folded,))


def _bounds(field: Field, value: str) -> tuple[Any, Any]:
    """Blank for an open end. A year alone is the whole year."""
    low, is_range, high = (each.strip() for each in value.partition(".."))
    high = high if is_range else low
    if field.type == NUMBER:
        return low and float(field.stored(low)), high and float(field.stored(high))
    low, high = (each + day * bool(re.fullmatch(r"\d{4}", each)) for each, day in ((low, "-01-01"), (high, "-12-31")))
    return low and field.stored(low), high and field.stored(high)


def _words(wanted: Filter) -> list[str]:
    words = list(dict.fromkeys(wanted.words.replace(",", " ").casefold().split()))
    return [each for each in words if each not in _FILLERS] or words


def _animal_says(catalogue: Catalogue, word: str) -> Condition:
    def animal_ids() -> str:
        sexes = as_list(fields.spellings_of_sex(word) if len(word) > 1 else [])
        sql = f"""SELECT json_group_array(id) FROM individual
                  WHERE {_folded("sex", word)} IN (SELECT value FROM json_each(?))
                  OR instr({_searched(_ANIMAL_TEXT, word)}, ?)"""
        return catalogue.value(sql, sexes, word)

    listed = memoize(catalogue, ("animals", word), ("individual", "detail"), animal_ids)
    return Condition("id IN (SELECT value FROM json_each(?))", (listed,))


def _folded(text: str, word: str) -> str:
    """SQLite's own function is the quicker, and knows only ASCII."""
    return f"{'lower' if word.isascii() else 'fold'}({text})"


def _searched(text: str, word: str) -> str:
    """Or "male" would find every female."""
    return f"replace({_folded(text, word)}, 'female', '')" if word == "male" else _folded(text, word)


def _photo_says(catalogue: Catalogue, word: str) -> list[Condition]:
    def photo_ids() -> list[int]:
        ends = [catalogue.value(f"SELECT {end}(path) FROM photo") or "" for end in ("min", "max")]
        shared = os.path.commonprefix(ends)  # noqa: RUF071  The paths may be those of another system.
        start = max(map(shared.rfind, "/\\")) + 2  # The folders that all photos share say nothing about any of them.
        text = _searched(f"substr(path, {start}) || ' ' || location", word)
        sites = sites_of(catalogue)
        names = [each.name for each in sites if each.is_named and word in each.name.casefold()]
        found = catalogue.column(f"SELECT id FROM photo WHERE instr({text}, ?)", word)
        return found + (photo_ids_at(catalogue, names, sites) if names else [])

    found = [Condition("s.species != '' AND instr(lower(s.species), ?)", (word,))]
    found += [Condition("s.side = ?", (word,))] if word in SIDES else []
    in_photos = _among(catalogue, ("word", word), photo_ids)
    return found if in_photos.values == ("[]",) else [in_photos, *found]


def _among(catalogue: Catalogue, key: tuple[str, str], photo_ids: Callable[[], list[int]]) -> Condition:
    listed = memoize(catalogue, key, SITES_COME_FROM, lambda: as_list(photo_ids()))
    return Condition("s.photo_id IN (SELECT value FROM json_each(?))", (listed,))


def _taken(sign: str, moment: str) -> Condition:
    """Asked of each sighting in turn, which costs little once a site or an animal has narrowed them down."""
    return Condition(f"(SELECT taken_at FROM photo WHERE id = s.photo_id) {sign} ?", (moment,))


def _photos(inner: Condition) -> Condition:
    return Condition(f"+s.photo_id IN (SELECT id FROM photo WHERE {inner.sql})", inner.values)


def _animals(inner: Condition) -> Condition:
    return Condition(f"ifnull(s.individual_id, 0) IN (SELECT id FROM individual WHERE {inner.sql})", inner.values)


def _with_status(inner: Condition, status: str) -> Condition:
    has_it = Condition("s.is_seed") if status == "seed" else Condition("s.status = ?", (status,))
    return _all([inner, has_it]) if status else inner


def _all(parts: Sequence[Condition]) -> Condition:
    return _joined(" AND ", parts)


def _any(parts: Iterable[Condition]) -> Condition:
    return _joined(" OR ", list(parts))


def _joined(word: str, parts: Sequence[Condition]) -> Condition:
    sql = word.join(f"({each.sql})" for each in parts) or "1"
    return Condition(f"({sql})", tuple(value for each in parts for value in each.values))
