"""Pieces of a WHERE clause over `sighting s`, and ways to join them."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from piebald.catalogue.places.sites import SITES_COME_FROM
from piebald.catalogue.storage.memoize import memoize
from piebald.catalogue.storage.store import Catalogue, as_list

_WIDEST = 20


class Condition(NamedTuple):
    sql: str
    values: tuple[Any, ...] = ()


def listed(column: str, values: Iterable[Any]) -> Condition:
    return Condition(f"{column} IN (SELECT value FROM json_each(?))", (as_list(values),))


def among_photos(catalogue: Catalogue, key: Hashable, photo_ids: Callable[[], list[int]]) -> Condition:
    found = memoize(catalogue, key, SITES_COME_FROM, lambda: as_list(photo_ids()))
    return Condition("s.photo_id IN (SELECT value FROM json_each(?))", (found,))


def of_photos(inner: Condition) -> Condition:
    return Condition(f"+s.photo_id IN (SELECT id FROM photo WHERE {inner.sql})", inner.values)


def of_animals(inner: Condition) -> Condition:
    return Condition(f"ifnull(s.individual_id, 0) IN (SELECT id FROM individual WHERE {inner.sql})", inner.values)


def all_of(parts: Sequence[Condition]) -> Condition:
    return _joined(" AND ", parts)


def any_of(parts: Iterable[Condition]) -> Condition:
    return _joined(" OR ", list(parts))


def _joined(word: str, parts: Sequence[Condition]) -> Condition:
    if len(parts) > _WIDEST:  # SQLite nests a chain one level for each part, and stops at 1,000 levels.
        parts = [_joined(word, parts[start::_WIDEST]) for start in range(_WIDEST)]
    sql = word.join(f"({each.sql})" for each in parts) or "1"
    return Condition(f"({sql})", tuple(value for each in parts for value in each.values))
