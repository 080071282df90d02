"""Who is meant by a name. A thing is known by its present, former and other names, in any letter case."""

import json
import sqlite3
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from piebald.catalogue import fields
from piebald.catalogue.kinds import KINDS
from piebald.catalogue.places import site_names
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError
from piebald.wording import natural_order

_PRESENT = "another spelling"
_ALIASES = {"former_names": "a former name", "other_names": "another name"}
_MERGED_AWAY = """SELECT before FROM change
    WHERE kind = 'individual' AND after IS NULL AND json_extract(before, '$._into') IS NOT NULL"""


class AmbiguousName(PiebaldError):
    """Only a person can say who is meant."""


@dataclass(frozen=True)
class Match:
    given: str
    id: int
    name: str
    """The present one."""
    relation: str = ""
    """What `given` is of that name, in words; empty if it is that very name."""

    def __str__(self) -> str:
        return f"“{self.given}” is {self.relation or 'the name'} of {self.name}"


class Directory:
    """All names of a catalogue's animals, or of another named kind, at one moment."""

    def __init__(self, catalogue: Catalogue | None, table: str = "individual") -> None:
        self._table = table
        self._holders: defaultdict[str, list[Match]] = defaultdict(list)
        for row in catalogue.rows(f"SELECT * FROM {table}") if catalogue else ():
            for name, relation in ({row["name"]: _PRESENT} | aliases_of(table, row)).items():
                self._holders[spelling(table, name)].append(Match(name, row["id"], row["name"], relation))

    def __contains__(self, name: str) -> bool:
        return spelling(self._table, name) in self._holders

    def find(self, name: str) -> Match | None:
        """None if nobody is known by it. Raises `AmbiguousName` where two could be meant."""
        found = self.candidates(name)
        if len(found) > 1:
            raise AmbiguousName(f"“{name}” could be {' or '.join(each.name for each in found)}.")
        return found[0] if found else None

    def candidates(self, name: str) -> list[Match]:
        """Whoever has the name now comes before those who had it, or also go by it."""
        holders = self._holders.get(spelling(self._table, name), [])
        if exact := [each for each in holders if each.name == name]:
            return [Match(name, exact[0].id, name)]
        if any(each.relation == _PRESENT for each in holders):
            holders = [each for each in holders if each.relation == _PRESENT or each.given == name]
        found = {each.id: Match(name, each.id, each.name, each.relation) for each in reversed(holders)}
        return sorted(found.values(), key=lambda each: natural_order(each.name))

    def namesake(self, name: str, but: int | None = None) -> str | None:
        """The present name that differs from this one in spelling at most. No two things may be given such names."""
        holders = self._holders.get(spelling(self._table, name), ())
        return next((each.name for each in holders if each.relation == _PRESENT and each.id != but), None)


def find(catalogue: Catalogue, name: str) -> Match | None:
    """An animal, as by `Directory.find`."""
    return Directory(catalogue).find(name)


def former_names(catalogue: Catalogue, individual_id: int) -> list[str]:
    """Oldest first."""
    rows = catalogue.rows("SELECT name, former_names FROM individual WHERE id = ?", individual_id)
    return [each for name, former in rows for each in former.splitlines() if each != name]


def births_merged_away(catalogue: Catalogue) -> set[tuple[str, str]]:
    """Each name, with the birth date, of each animal that became part of another, who kept her own date."""
    return {
        (spelling("individual", name), row.get("born_on"))
        for row in map(json.loads, catalogue.column(_MERGED_AWAY))
        for name in (row["name"], *aliases_of("individual", dict.fromkeys(_ALIASES, "") | row))
    }


def aliases_of(table: str, row: Mapping[str, Any] | sqlite3.Row) -> dict[str, str]:
    """Each name besides the present one, with what it is in words."""
    cells = KINDS[table].cell
    return {
        name: relation
        for column, relation in _ALIASES.items()
        if column in cells
        for name in fields.items_of(row[column], cells[column].separator)
        if name != row["name"]
    }


def remembering(table: str, row: Mapping[str, Any], former: Iterable[str]) -> dict[str, str]:
    """The column to write so that a row is also known by these names. Empty for a kind that keeps none."""
    column = next((each for each in _ALIASES if each in KINDS[table].cell), None)
    return {column: fields.joined([row[column], *former], "\n")} if column else {}


def spelling(table: str, name: str) -> str:
    """Equal for two ways to write one name."""
    return _SPELLINGS.get(table, _folded)(name)


def _folded(name: str) -> str:
    """Zeros and marks count, since 007 and 7, or 1-12 and 11-2, are two tags."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


_SPELLINGS: dict[str, Callable[[str], str]] = {"site": site_names.folded, "field": fields.squeezed}
