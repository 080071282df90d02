"""What matching asks of a catalogue."""

from collections.abc import Collection, Iterable

from piebald.catalogue.storage.store import Catalogue, as_list

SeedRow = tuple[int, str, int, int, str, str]
"""Id, crop key, individual, encounter, side and species."""

_ACTIVE = """
    SELECT s.id, s.crop_key, s.individual_id, s.encounter_id, s.side, iif(i.species != '', i.species, s.species)
    FROM seed s JOIN individual i ON i.id = s.individual_id WHERE i.retired_on IS NULL
"""


def active(catalogue: Catalogue, among: Collection[int] | None = None) -> list[SeedRow]:
    """The seeds of animals that are not retired."""
    if among is None:
        return [tuple(row) for row in catalogue.rows(_ACTIVE)]
    rows = catalogue.rows(f"{_ACTIVE} AND s.id IN (SELECT value FROM json_each(?))", as_list(list(among)))
    return [tuple(row) for row in rows]


def has_any(catalogue: Catalogue) -> bool:
    return bool(catalogue.value("SELECT 1 FROM seed"))


def boxed(catalogue: Catalogue) -> dict[str, bool]:
    """By each seed's crop key: whether someone gave its box."""
    return {row[0]: bool(row[1]) for row in catalogue.rows("SELECT crop_key, box IS NOT NULL FROM seed")}


def keys_in_use(catalogue: Catalogue) -> set[str]:
    """The crops of seeds, and of photos that wait for review."""
    return set(catalogue.column("SELECT crop_key FROM sighting WHERE is_seed UNION SELECT crop_key FROM waiting"))


def names_of(catalogue: Catalogue, individual_ids: Iterable[int]) -> dict[int, str]:
    sql = "SELECT id, name FROM individual WHERE id IN (SELECT value FROM json_each(?))"
    return {row[0]: row[1] for row in catalogue.rows(sql, as_list(list(individual_ids)))}


def without_other_seeds(catalogue: Catalogue, seed_ids: Collection[int]) -> list[str]:
    """The crop keys of those of these seeds whose animal has none besides them."""
    ids = as_list(list(seed_ids))
    return catalogue.column(
        """SELECT crop_key FROM seed s WHERE id IN (SELECT value FROM json_each(?)) AND NOT EXISTS (
               SELECT 1 FROM seed o WHERE o.individual_id = s.individual_id
               AND +o.id NOT IN (SELECT value FROM json_each(?))) ORDER BY id""",
        ids,
        ids,
    )


def fingerprints(catalogue: Catalogue) -> dict[int, str]:
    """For each animal still in the herd, a value that changes when her seeds do."""
    rows = catalogue.rows(
        """SELECT i.id, ifnull(group_concat(s.crop_key || s.encounter_id || s.side), '') FROM individual i
           LEFT JOIN seed s ON s.individual_id = i.id WHERE i.retired_on IS NULL GROUP BY i.id"""
    )
    return {row[0]: row[1] for row in rows}
