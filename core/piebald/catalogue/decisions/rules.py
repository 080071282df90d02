"""What must hold after every decision."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from piebald import limits
from piebald.catalogue import names, passes, validity
from piebald.catalogue.kinds import KINDS, REFERENCES
from piebald.catalogue.storage.store import Catalogue, as_list
from piebald.errors import PiebaldError
from piebald.metrics import NEW_INDIVIDUAL

_MAY_REPEAT = ("photo", "sighting", "rejection", "checked")
"""The first two have unique indexes. Of the others, older catalogues hold repeats, which say nothing new."""


class Culprit(NamedTuple):
    """A row, and the columns by which it stands in the way."""

    table: str
    row_id: int
    columns: tuple[str, ...]


class BrokenRule(PiebaldError):
    """The decision is rolled back whole."""

    def __init__(self, message: str, culprits: Iterable[Culprit] = ()) -> None:
        super().__init__(message)
        self.culprits = list(culprits)


def clean_name(text: str) -> str:
    # macOS spells accents in file names as two characters; a table spells them as one.
    name = unicodedata.normalize("NFC", text).strip()
    if not name:
        raise PiebaldError("An animal needs a name.")
    if name == NEW_INDIVIDUAL:
        raise PiebaldError(f"{NEW_INDIVIDUAL} is Piebald's word for an unknown animal, so it cannot be a name.")
    if len(name) > limits.CHARACTERS_PER_NAME:
        raise PiebaldError(f"A name can have at most {limits.CHARACTERS_PER_NAME} characters.")
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise PiebaldError(f"The name {name!r} has a line break or another invisible character in it.")
    return name


def check(catalogue: Catalogue, sighting_ids: Collection[int]) -> None:
    """Of sightings whose animal or encounter has changed."""
    if not sighting_ids:
        return
    twice = catalogue.rows(
        """SELECT i.name, p.path, b.id FROM sighting a
           JOIN sighting b ON b.photo_id = a.photo_id AND b.id != a.id AND +b.individual_id = a.individual_id
           JOIN individual i ON i.id = a.individual_id JOIN photo p ON p.id = a.photo_id
           WHERE a.id IN (SELECT value FROM json_each(?)) LIMIT 1""",
        as_list(list(sighting_ids)),
    )
    if twice:
        name, path, other = twice[0]
        culprit = Culprit("sighting", other, ("individual_id",))
        raise BrokenRule(f"Two animals in one photo cannot both be {name} ({path}).", [culprit])
    _check_encounters(catalogue, sighting_ids, "individual_id")


def check_descent(catalogue: Catalogue, individual_ids: Collection[int]) -> None:
    """Of animals whose mother has changed."""
    if individual_ids and (
        name := catalogue.value(
            """WITH RECURSIVE line (calf, ancestor) AS (
                   SELECT id, mother_id FROM individual WHERE id IN (SELECT value FROM json_each(?))
                   UNION SELECT calf, mother_id FROM line JOIN individual ON id = ancestor)
               SELECT name FROM line JOIN individual ON id = calf WHERE calf = ancestor""",
            as_list(individual_ids),
        )
    ):
        raise BrokenRule(f"{name} cannot be descended from herself.")


def check_rows(
    catalogue: Catalogue, changes: Iterable[tuple[str, int, dict[str, Any] | None, Any]], *, tidy: bool
) -> None:
    """For changes that are replayed, without the care that first made them. Each is table, id, before and after.

    SQLite would check references only at the commit. `tidy` adds what a catalogue of format 1 may lack.
    """
    written: defaultdict[str, set[int]] = defaultdict(set)
    deleted: defaultdict[str, set[int]] = defaultdict(set)
    left, moved = defaultdict(set), set()
    for table, row_id, before, after in changes:
        (written if after else deleted)[table].add(row_id)
        if table == "sighting":
            for owner in ("photo", "encounter"):
                left[owner].add((before or {}).get(f"{owner}_id"))
            if after and not after.keys().isdisjoint(("individual_id", "encounter_id")):
                moved.add(row_id)
    check(catalogue, moved)
    check_descent(catalogue, written["individual"])
    for table, column, target in REFERENCES:
        dangling = f"{column} IS NOT NULL AND NOT EXISTS (SELECT 1 FROM {target} t WHERE t.id = this.{column})"
        _refuse(catalogue, table, "id", written[table], dangling)
        _refuse(catalogue, table, column, deleted[target], dangling)
    for table, kind in KINDS.items():
        gone = f"kind = '{table}' AND NOT EXISTS (SELECT 1 FROM {table} t WHERE t.id = this.row_id)"
        _refuse(catalogue, "conflict", "id", written["conflict"], gone)
        _refuse(catalogue, "conflict", "row_id", deleted[table], gone)
        if kind.key and table not in _MAY_REPEAT:
            same = " AND ".join(f"t.{column} IS this.{column}" for column in kind.key)
            _refuse(catalogue, table, "id", written[table], f"(SELECT count(*) FROM {table} t WHERE {same}) > 1")
    if tidy:
        _check_encounters(catalogue, moved, "ifnull(individual_id, 0)")
        for owner, ids in left.items():
            _refuse(catalogue, owner, "id", ids, f"NOT EXISTS (SELECT 1 FROM sighting WHERE {owner}_id = this.id)")


def faults(catalogue: Catalogue, tables: Collection[str]) -> dict[tuple[Culprit, ...], str]:
    """What typing would have refused, as far as writing to these tables can cause it. An older catalogue may hold
    some already, so it is for comparing two moments.
    """
    found: dict[tuple[Culprit, ...], str] = {}
    for table in validity.TABLES & set(tables):
        for row in catalogue.rows(f"SELECT * FROM {table}"):
            if fault := validity.fault_of(table, dict(row)):
                found[(Culprit(table, row["id"], tuple(row.keys())),)] = fault
    for table in (each for each in tables if each in KINDS and KINDS[each].is_named):
        first: dict[str, int] = {}
        for row_id, name in catalogue.tuples(f"SELECT id, name FROM {table} ORDER BY id"):
            if (twin := first.setdefault(names.spelling(table, name), row_id)) != row_id:
                twins = tuple(Culprit(table, each, ("name",)) for each in (twin, row_id))
                found[twins] = f"There is already a {KINDS[table].noun} called {name}."
    if "field" in tables or "detail" in tables:
        for row in catalogue.rows(
            "SELECT d.id, field_id, value, name, type FROM detail d JOIN field f ON f.id = field_id"
        ):
            if fault := validity.misfit(dict(row), row["value"]):
                found[Culprit("detail", row["id"], ("value",)), Culprit("field", row["field_id"], ("type",))] = fault
    if "sighting" in tables or "individual" in tables:
        for name, *pair in passes.namesakes_in_view(catalogue):
            both = tuple(Culprit("sighting", int(each), ("individual_id",)) for each in pair)
            found[both] = f"Two animals that were in view at the same time would both be {name}."
    if "site" in tables:
        for photo_id, place in catalogue.tuples(
            "SELECT p.id, location FROM photo p JOIN site s ON s.id = site_id WHERE location NOT IN (s.name, '')"
        ):
            found[(Culprit("photo", photo_id, ("location",)),)] = f"A photo would be at {place}, and at another site."
    return found


def _check_encounters(catalogue: Catalogue, sighting_ids: Collection[int], animal: str) -> None:
    if sighting_ids and catalogue.value(
        f"""SELECT 1 FROM sighting WHERE encounter_id IN (
                SELECT encounter_id FROM sighting WHERE id IN (SELECT value FROM json_each(?)))
            GROUP BY encounter_id HAVING count(DISTINCT {animal}) > 1""",
        as_list(sighting_ids),
    ):
        raise BrokenRule("An encounter shows one animal, and this would put two in one.")


def _refuse(catalogue: Catalogue, table: str, column: str, ids: Collection[Any], fault: str) -> None:
    sql = f"SELECT id FROM {table} this WHERE {column} IN (SELECT value FROM json_each(?)) AND {fault}"
    if ids and (found := catalogue.column(sql, as_list(ids))):
        raise BrokenRule(
            f"This would leave a {table} that no longer fits the rest of the catalogue.",
            (Culprit(table, each, (column,)) for each in found if column != "id"),
        )
