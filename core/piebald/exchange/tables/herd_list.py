"""A table with one row for each animal, and no photos. The animal columns of a table of photos are read here too."""

import json
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from piebald.catalogue import fields
from piebald.catalogue.decisions.rules import clean_name
from piebald.catalogue.fields import ANIMAL, ANIMAL_FIELDS, CHOICE, DATE, NUMBER, OWN_TYPES, TEXT, Field
from piebald.errors import PiebaldError
from piebald.exchange.source import HerdList, Listed, ReadOptions
from piebald.exchange.tables import cells, columns, dates, sheets
from piebald.photos.finding import is_media

TAG, NAME = "tag", "name"
FIELD_TYPES = "field_types"
"""A last column in Piebald's own tables. Its first cell says which columns are people's fields, and of what type."""

_TAGS = (
    "identity tag eartag eartagnumber eartagno tagnumber tagno tagid animalid cowid individualid individual "
    "animalnumber animalno cownumber cowno officialid officialtag visualid vid eid rfid"
)
_VAGUE_TAGS = "id animal cow number no"
_NAMES = "name animalname cowname individualname"
_RANKS = {
    TAG: {word: rank for rank, word in enumerate(f"{_TAGS} {_VAGUE_TAGS}".split())},
    NAME: {word: rank for rank, word in enumerate(_NAMES.split())},
}
_NUMBER = re.compile(r"[-+]?(0|[1-9][0-9]{0,8})([.,][0-9]+)?")
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9][0-9]{0,2},[0-9]{3}")
_THOUSANDS_BY_POINT = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}")
_DECIMAL_COMMA = re.compile(r"-?[0-9.]+,[0-9]{1,2}")
_GROUPED = re.compile(
    r"-?[1-9][0-9]{0,2}(?:(,)[0-9]{3})+\.[0-9]+|-?[1-9][0-9]{0,2}(?:([. \xa0\u202f])[0-9]{3})+,[0-9]+"
)
_SUM = re.compile(r"(grand |sub ?)?totals?\b.*", re.IGNORECASE)
_SAMPLE = 50


def is_herd_list(path: Path, how: ReadOptions | None = None) -> bool:
    """It names no photos, and has a heading that is about animals, or none that is about files."""
    if path.suffix.lower() not in sheets.SUFFIXES or not path.is_file():
        return False
    header, body = _sheet(path, how)
    stated, words = how.columns if how else {}, set(map(columns.squeezed, header))
    names_photos = any(heading and columns.field_called(word, ["path"]) for word, heading in stated.items())
    if names_photos or words & {"path", "filepath", "filename", "relativepath", "encountermediaasset0"}:
        return False
    if any(is_media(cell) for _, row in body[:_SAMPLE] for cell in row):
        return False
    return any(map(_meaning, header)) or (bool(body) and "path" not in columns.recognise(header))


def headings_of(path: Path) -> list[str]:
    return _sheet(path)[0]


def read_herd_list(path: Path, how: ReadOptions, known: Sequence[Field] = ()) -> HerdList:
    """`known` are the fields that people have defined already, whose types then hold."""
    header, body = _sheet(path, how)
    stated = _stated(path, header, how)
    tag, name = (_best(header, meaning, stated) for meaning in (TAG, NAME))
    found = HerdList(path, headings=header)
    if tag is not None and name is not None and TAG not in stated and _only_counts(header, body, tag):
        found.warnings.append(f"The column “{header[tag]}” only counts the rows, so it is not taken for tags.")
        tag = None
    if tag is None:
        tag, name = name, None
    if tag is None:
        has = ", ".join(filter(None, header))[:200] or "nothing"
        raise PiebaldError(
            f"{path} has no “path” column of photos, and no column of tags (its header has: {has}); "
            "say which column has the tags (--column tag=HEADING)."
        )
    found.columns = {meaning: header[place] for meaning, place in ((TAG, tag), (NAME, name)) if place is not None}
    ignored = [meaning for meaning, place in stated.items() if place is None]
    chosen = {place: each for meaning, place in stated.items() if place is not None and (each := _built_in(meaning))}
    rest = [place for place in range(len(header)) if place not in (tag, name, *chosen)]
    chosen |= built_in_columns(header, rest, without=[*ignored, *(each.name for each in chosen.values())])
    chosen |= own_columns(header, body, [place for place in rest if place not in chosen], known)
    found.warnings += [
        f"Left out column {place + 1}, which has no heading."
        for place, heading in enumerate(header)
        if not heading and any(row[place] for _, row in body)
    ]
    read_rows(found, body, chosen, how, {number: _named(number, row, tag, name, len(header)) for number, row in body})
    if all(each.problem for each in found.rows):
        why = f"; in row {found.rows[0].row}, {found.rows[0].problem}" if found.rows else ""
        raise PiebaldError(f"{path} has no usable animal{why}.")
    return found


def built_in_columns(header: list[str], among: Sequence[int], without: Collection[str] = ()) -> dict[int, Field]:
    found: dict[int, Field] = {}
    for place in among:
        each = _built_in(header[place])
        if each and each.name not in without and each not in found.values():
            found[place] = each
    return found


def own_columns(
    header: list[str], body: sheets.Body, among: Sequence[int], known: Sequence[Field] = ()
) -> dict[int, Field]:
    """Each is a field that the catalogue has, or a new one of the type that its cells suggest."""
    declared, found = declared_fields(header, body), dict[int, Field]()
    for place in among:
        texts = [row[place] for _, row in body if not cells.is_blank(row[place])]
        if header[place] in ("", FIELD_TYPES) or not (texts or header[place] in declared):
            continue
        name = stem = fields.clean_name(header[place][: fields.LONGEST_NAME - 20])
        if fields.is_reserved(name) or fields.called(ANIMAL_FIELDS.values(), name):
            name = stem = f"{name} as listed"
        while fields.called(found.values(), name):
            name = f"{stem} {place + 1}" if name == stem else f"{name}+"
        found[place] = fields.called(known, name) or declared.get(name) or Field(name, name, _type_of(texts))
    return found


def declared_fields(header: list[str], body: sheets.Body) -> dict[str, Field]:
    if FIELD_TYPES in header:
        text = next(filter(None, (row[header.index(FIELD_TYPES)] for _, row in body)), "{}")
        with suppress(ValueError, TypeError, AttributeError, RecursionError):
            return {
                name: Field(name, name, CHOICE, choices=tuple(map(str, kind)))
                if isinstance(kind, list)
                else Field(name, name, kind if kind in OWN_TYPES else TEXT)
                for name, kind in json.loads(text).items()
            }
    return {}


def read_rows(
    found: HerdList, body: sheets.Body, chosen: Mapping[int, Field], how: ReadOptions, named: Mapping[int, Listed]
) -> None:
    """Gives the rows in `named`, by number, their values."""
    found.fields = list(chosen.values())
    found.columns |= {each.heading: found.headings[place] for place, each in chosen.items()}
    days = [(number, row[place]) for number, row in body for place, each in chosen.items() if each.type == DATE]
    day_first = dates.day_comes_first(days, found.path) if how.day_first is None else how.day_first
    with_commas = {place for place in chosen if any(_DECIMAL_COMMA.fullmatch(row[place]) for _, row in body)}
    for number, row in body:
        if (listed := named.get(number)) is None:
            continue
        values = {}
        for place, each in () if listed.problem else chosen.items():
            text = row[place]
            # "None" and "unknown" are answers in a field of words.
            if text and not (
                cells.is_blank(text) and (each.type != TEXT or each.name == "species") and text not in each.choices
            ):
                try:
                    if each.type == NUMBER and place in with_commas and _THOUSANDS_BY_POINT.fullmatch(text):
                        raise ValueError("beside decimal commas, its point could mark thousands or decimals")
                    values[each.name] = _value(each, text, day_first)
                except ValueError as error:
                    where = f"{found.path.name}, row {number}"
                    found.warnings.append(f"{where}: {each.label} “{text}” is left out, because {error}.")
        found.rows.append(replace(listed, values=values))


def _sheet(path: Path, how: ReadOptions | None = None) -> tuple[list[str], sheets.Body]:
    def fitness(row: list[str]) -> float:
        """A lone "Name" or "Cow" above the header is a title."""
        meanings = set(filter(None, map(_meaning, row)))
        return len(meanings) + 0.5 * (sum(map(bool, row)) > 1) + 20 * ("path" in row)

    return sheets.read_sheet(path, columns.favouring(fitness, how.columns.values() if how else ()))


def _meaning(heading: str) -> str:
    if not heading or len(heading) > fields.LONGEST_NAME:
        return ""
    word, each = columns.squeezed(heading), _built_in(heading)
    return next((meaning for meaning, ranks in _RANKS.items() if word in ranks), each.name if each else "")


def _built_in(heading: str) -> Field | None:
    return fields.called(ANIMAL_FIELDS.values(), columns.squeezed(heading))


def _stated(path: Path, header: list[str], how: ReadOptions) -> dict[str, int | None]:
    """The columns that the person chose. None is a field to ignore."""
    named = {each.name if (each := _built_in(word)) else word: heading for word, heading in how.columns.items()}
    return columns.stated(path, header, named, [TAG, NAME, *ANIMAL_FIELDS], "of a list of animals")


def _best(header: list[str], meaning: str, stated: Mapping[str, int | None]) -> int | None:
    if meaning in stated:
        return stated[meaning]
    ranks, words = _RANKS[meaning], enumerate(map(columns.squeezed, header))
    found = [(ranks[word], place) for place, word in words if word in ranks and place not in stated.values()]
    return min(found)[1] if found else None


def _only_counts(header: list[str], body: sheets.Body, place: int) -> bool:
    numbers = [row[place] for _, row in body]
    is_vague = columns.squeezed(header[place]) in ("id", "number", "no")
    return is_vague and len(numbers) > 1 and numbers == [str(n + 1) for n in range(len(numbers))]


def _named(number: int, row: list[str], tag: int, name: int | None, width: int) -> Listed:
    called = "" if name is None or cells.is_blank(row[name]) else unicodedata.normalize("NFC", row[name])
    listed = Listed(number, row[tag], called)
    if any(row[width:]) or isinstance(row, sheets.StrayQuote):
        return replace(listed, problem="its cells may have slipped; put quotes around text with commas")
    try:
        text, doubt = cells.name_in({"identity": row[tag]}, (), na_is_name=True)
        if not text or doubt or _SUM.fullmatch(text):
            return replace(listed, problem=doubt or ("it is a total" if text else "it has no tag"))
        return replace(listed, tag=clean_name(text))
    except (ValueError, PiebaldError) as error:
        return replace(listed, problem=str(error).removesuffix("."))


def _type_of(texts: Sequence[str]) -> str:
    """007 is a code and no number, and 1,250 could be either of two."""
    if all(_NUMBER.fullmatch(_ungrouped(each)) and not _THOUSANDS_OR_DECIMALS.fullmatch(each) for each in texts):
        return NUMBER
    return DATE if all(_is_plainly_a_day(each) for each in texts) else TEXT


def _ungrouped(text: str) -> str:
    """Beside a decimal mark, the mark of thousands is plain to see: 1,480.25 and 1.480,25."""
    found = _GROUPED.fullmatch(text)
    return text.replace(found[1] or found[2], "") if found else text


def _is_plainly_a_day(text: str) -> bool:
    day = dates.parse_time(text) if len(text) >= 8 and not text.isdecimal() else None
    return day is not None and not day.has_time and 1900 < day.clock.year < 2100


def _value(each: Field, text: str, day_first: bool) -> str:
    """Raises ValueError with the reason."""
    if each.type == DATE:
        if (day := dates.parse_date(text, day_first)) is None:
            raise ValueError("it is not a whole date")
        return day.date().isoformat()
    if each.type == NUMBER:
        if _THOUSANDS_OR_DECIMALS.fullmatch(text):
            raise ValueError("its comma could mark thousands or decimals")
        try:
            return each.stored(_ungrouped(text).replace(",", "."))
        except PiebaldError as error:
            raise ValueError("it is not a number") from error
    if each.type == ANIMAL:
        name, doubt = cells.name_in({"identity": text}, (), na_is_name=True)
        try:
            if not doubt:
                return clean_name(name)
        except PiebaldError as error:
            doubt = str(error).removesuffix(".")
        raise ValueError(doubt)
    return each.stored(fields.plain_sex(text) if each.name == "sex" else text)
