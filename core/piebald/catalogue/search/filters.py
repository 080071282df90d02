"""The one filter. Screens, the study and every export ask the same question of the catalogue."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from difflib import get_close_matches
from typing import Any

from piebald import limits
from piebald.catalogue import fields, reading
from piebald.catalogue.fields import ANIMAL, DATE, NUMBER, Field
from piebald.catalogue.places.sites import photo_ids_at, sites_of
from piebald.catalogue.reading import ORDERS, sightings_where
from piebald.catalogue.records import SIDES, Sighting
from piebald.catalogue.search.conditions import Condition, all_of, among_photos, any_of, listed, of_animals, of_photos
from piebald.catalogue.search.word_search import (
    animal_says,
    animals_called,
    photo_says,
    words_in,
)
from piebald.catalogue.storage.store import Catalogue, as_list
from piebald.errors import PiebaldError

_OF_A_PHOTO = ("site", "side")
_OTHER_WORDS = {"location": "site", "place": "site", "flank": "side", "identity": "name", "tag": "name"}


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
    """In any order, in an animal's names, notes and details, or in a photo's file name, side or place. A word that is
    an animal's name counts only whole: F1 is not F10.
    """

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


def condition(catalogue: Catalogue, wanted: Filter) -> Condition:
    """Holds for the sightings that pass, of any status. It needs only `sighting s` in the query."""
    parts = []
    if wanted.since:
        parts.append(_taken(">=", wanted.since.isoformat()))
    if wanted.until:
        parts.append(_taken("<", f"{wanted.until.isoformat()}~"))  # After any time of day.
    parts += [_sighting_has(catalogue, name, values) for name, values in _asked(wanted).items()]
    for word in words_in(catalogue, wanted.words):
        parts.append(any_of([of_animals(animal_says(catalogue, word)), *photo_says(catalogue, word)]))
    return all_of(parts)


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
    sql, values = _with_status(all_of([rest, of_photos(Condition("taken_at IS NULL"))]), status)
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
        asked = [_animal_has(catalogue, name, values) for name, values in _asked(wanted).items()]
        sql, values = all_of([*asked, *(animal_says(catalogue, word) for word in words_in(catalogue, wanted.words))])
        found.update(catalogue.column(f"SELECT id FROM individual WHERE {sql}", *values))
    return {each for each in found if each}


def check(catalogue: Catalogue, wanted: Filter) -> None:
    """Refuses what can only be a slip. To `condition`, such a filter just matches nothing."""
    if wanted.since and wanted.until and wanted.since > wanted.until:
        raise PiebaldError(f"The first day, {wanted.since}, is after the last, {wanted.until}.")
    if re.search(r"[\ud800-\udfff]", str(wanted)):
        raise PiebaldError("The filter has a letter that is not UTF-8; set the terminal to UTF-8 and type it again.")
    known = fields.all_fields(catalogue)
    words_in(catalogue, wanted.words)
    for name, values in _asked(wanted).items():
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
            if name == "site" and value:
                sites_of(catalogue).require(value)
            if name == "name" and value and not animals_called(catalogue, [value]):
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


def _asked(wanted: Filter) -> dict[str, list[str]]:
    asked = {name: list(dict.fromkeys(values)) for name, values in wanted.pairs.items()}
    if (given := sum(map(len, asked.values()))) > limits.VALUES_PER_FILTER:
        raise PiebaldError(f"A filter takes up to {limits.VALUES_PER_FILTER:,} values, and this has {given:,}.")
    return asked


def _sighting_has(catalogue: Catalogue, name: str, values: Sequence[str]) -> Condition:
    folded = {each.casefold() for each in values}
    if name == "side":
        return listed("s.side", folded)
    if name == "site":
        sites = tuple(filter(None, values))
        there = [among_photos(catalogue, ("site", sites), lambda: photo_ids_at(catalogue, sites))] if sites else []
        nowhere = of_photos(Condition("site_id IS NULL AND location = '' AND latitude IS NULL"))
        return any_of(there + [nowhere] * ("" in values))
    hers = of_animals(_animal_has(catalogue, name, values))
    if name != "species":
        return hers
    # An animal's species overrules that of her photos.
    spellings = [
        each for each in catalogue.column("SELECT DISTINCT species FROM sighting") if each.casefold() in folded
    ]
    its_own = Condition(
        """s.species IN (SELECT value FROM json_each(?))
           AND ifnull(s.individual_id, 0) NOT IN (SELECT id FROM individual WHERE species != '')""",
        (as_list(spellings),),
    )
    return any_of([all_of([hers, of_animals(Condition("species != ''"))]), its_own])


def _animal_has(catalogue: Catalogue, name: str, values: Sequence[str]) -> Condition:
    field = fields.called(fields.all_fields(catalogue), name)
    if field is None:
        return listed("id", animals_called(catalogue, values) if name == "name" else ())
    column = (
        f"(SELECT value FROM detail WHERE individual_id = individual.id AND field_id = {field.id:d})"
        if field.id
        else field.name
    )
    given = [each.casefold() for each in values if each]
    ways = [Condition(f"ifnull({column}, '') = ''")] * ("" in values)
    if field.name == "sex":
        ways.append(listed("fold(sex)", (spelling for each in given for spelling in fields.spellings_of_sex(each))))
    elif field.type == ANIMAL:
        ways.append(listed(column, animals_called(catalogue, values)))
    elif field.name == "other_names":
        rows, sought = catalogue.tuples("SELECT id, fold(other_names) FROM individual"), set(given)
        ways.append(listed("id", (each for each, text in rows if sought & {*fields.items_of(text, field.separator)})))
    elif field.type in (NUMBER, DATE):
        ways += [_within(field, column, each) for each in given]
    elif field.separator:
        ways += [Condition(f"instr(fold({column}), ?)", (each,)) for each in given]
    else:
        ways.append(listed(f"fold({column})", given))
    return any_of(ways)


def _within(field: Field, column: str, value: str) -> Condition:
    try:
        low, high = _bounds(field, value)
    except PiebaldError:
        return Condition("0")
    column = f"CAST(nullif({column}, '') AS REAL)" if field.type == NUMBER else f"nullif({column}, '')"
    return all_of([Condition(f"{column} {sign} ?", (end,)) for sign, end in ((">=", low), ("<=", high)) if end != ""])


def _bounds(field: Field, value: str) -> tuple[Any, Any]:
    """Blank for an open end. A year alone is the whole year."""
    low, is_range, high = (each.strip() for each in value.partition(".."))
    high = high if is_range else low
    if field.type == NUMBER:
        return low and float(field.stored(low)), high and float(field.stored(high))
    low, high = (each + day * bool(re.fullmatch(r"\d{4}", each)) for each, day in ((low, "-01-01"), (high, "-12-31")))
    return low and field.stored(low), high and field.stored(high)


def _taken(sign: str, moment: str) -> Condition:
    """Asked of each sighting in turn, which costs little once a site or an animal has narrowed them down."""
    return Condition(f"(SELECT taken_at FROM photo WHERE id = s.photo_id) {sign} ?", (moment,))


def _with_status(inner: Condition, status: str) -> Condition:
    has_it = Condition("s.is_seed") if status == "seed" else Condition("s.status = ?", (status,))
    return all_of([inner, has_it]) if status else inner
