"""The photos, with all that hangs on them, that a merge need not look at. In a large catalogue that is nearly all.

A row is alike if both catalogues hold the same values, neither has a conflict about it, and we have seen every step of
theirs that wrote it. Rules bind rows together, so one that differs brings along all that it is joined to.
"""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import compress

from piebald.catalogue.kinds import EXISTS, KINDS
from piebald.catalogue.merge import lineage
from piebald.catalogue.merge.ledger import PassedOver
from piebald.catalogue.passes import in_view_together
from piebald.catalogue.storage.store import Catalogue, as_list

_OWN_COLUMNS = ("path", "relative_path", "hash", "pixel_hash")
"""Two catalogues may hold one photo in different files."""
_UID = re.compile(r"[0-9a-f]{24}")


def _on_photos() -> dict[str, dict[str, str]]:
    """Each such table, with its columns that refer to another of them."""
    found: dict[str, dict[str, str]] = {"photo": {}}
    for kind in KINDS.values():
        if refers := {column: target for column, target in kind.refers.items() if target in found}:
            found[kind.table] = refers
    return found


_TABLES = _on_photos()


def passed_over(ours: Catalogue, theirs: Catalogue) -> tuple[PassedOver, PassedOver]:
    """Each inside a snapshot or a transaction."""
    root = _roots(ours, theirs)
    we, they = _Side(ours, root), _Side(theirs, root)
    differing = we.in_conflict | they.in_conflict | we.repeated | they.repeated
    differing |= {root.get(uid, uid) for uid in they.written_unseen(lineage.seen_by(ours))}
    for table in _TABLES:
        one, other = we.digests(table, differing), they.digests(table, differing)
        differing.update(each for each, _ in (one.items() ^ other.items() if one != other else ()))
    fresh, done = differing, set[str]()
    while fresh:
        done |= fresh
        fresh = {*we.joined_to(fresh), *they.joined_to(fresh)} - done
    uids = set[str]().union(*(we.ids[table] for table in _TABLES)) - done
    uids.update([uid for uid, its_root in root.items() if its_root in uids])
    return PassedOver(we.ids_outside(done), uids), PassedOver(they.ids_outside(done), uids)


def _roots(*catalogues: Catalogue) -> dict[str, str]:
    """One uid for all that earlier merges took to be one thing. It need not be complete: what it misses differs."""
    root: dict[str, str] = {}
    for catalogue in catalogues:
        for (aliases,) in catalogue.db.execute(
            f"""SELECT json_extract(record, '$.aliases') FROM lineage WHERE NOT instr(record, '"aliases":[]')
                AND history_id IN ({lineage.STANDING_LINES}) ORDER BY id"""
        ):
            uids = json.loads(aliases)
            root.update(dict.fromkeys(uids, min((root.get(each, each) for each in uids), default="")))
    return root


class _Side:
    def __init__(self, catalogue: Catalogue, root: dict[str, str]) -> None:
        self._catalogue = catalogue
        self._roots: dict[str, dict[int, str]] = {}
        self.ids: dict[str, dict[str, int]] = {}
        """By table and root."""
        self.repeated: set[str] = set()
        """Two rows here are one thing."""
        for table in KINDS:
            rows = catalogue.tuples(f"SELECT id, uid FROM {table}")
            roots = self._roots[table] = {row_id: root.get(uid, uid) for row_id, uid in rows} if root else dict(rows)
            ids = self.ids[table] = dict(zip(roots.values(), roots, strict=True))
            if len(ids) < len(roots):
                self.repeated |= {each for row_id, each in roots.items() if ids[each] != row_id}
        self.in_conflict: set[str] = set()
        self._at_stake = set(self.repeated)
        """Animals and sites that may go, unless something needs them."""
        for table, row_id, cell, value in catalogue.tuples("SELECT kind, row_id, cell, value FROM conflict"):
            subject = self._roots[table].get(row_id, "")
            self.in_conflict |= {subject, *(root.get(uid, uid) for uid in _UID.findall(value))}
            if cell == EXISTS or table == "site":
                self._at_stake.add(subject)

    def digests(self, table: str, differing: set[str]) -> dict[str, int]:
        """Of each row's values, by root. Adds to `differing` those that refer to something at stake."""
        kind, roots = KINDS[table], self._roots[table]
        every = (*kind.fixed, *(column for cell in kind.cells for column in cell.columns))
        plain = [f"t.{each}" for each in every if each not in (*_OWN_COLUMNS, *kind.refers, "encounter_id")]
        source = f"{table} t"
        if table == "sighting":
            plain, source = [*plain, "e.uid", "e.label"], f"{source} JOIN encounter e ON e.id = t.encounter_id"
        columns = ", ".join(["t.id", f"json_array({', '.join(plain)})", *(f"t.{each}" for each in kind.refers)])
        if not (rows := self._catalogue.tuples(f"SELECT {columns} FROM {source}")):
            return {}
        # Column by column, so that no line of Python runs for each row.
        ids, values, *references = zip(*rows, strict=True)
        own = list(map(roots.__getitem__, ids))
        targets = [
            list(map(self._roots[t].get, each)) for t, each in zip(kind.refers.values(), references, strict=True)
        ]
        for each in targets if self._at_stake else ():
            differing.update(compress(own, map(self._at_stake.__contains__, each)))
        return dict(zip(own, map(hash, zip(values, *targets, strict=True)), strict=True))

    def written_unseen(self, seen: dict[str, int]) -> Iterator[str]:
        """The uids of what this side has from steps that are not in `seen`."""
        catalogue = self._catalogue
        learned = dict(catalogue.tuples("SELECT history_id, steps FROM learned"))
        merges: dict[int, str] = {}  # Each with a text that a record must hold to be worth reading.
        for line_id, uid, is_merge, last in catalogue.tuples(
            """SELECT id, uid, is_merge, (SELECT max(id) FROM change WHERE history_id = line.id) FROM history line
               WHERE origin = '' OR id IN (SELECT history_id FROM learned)"""
        ):
            if is_merge or last is None:
                if uid not in seen or not is_merge:
                    steps = json.loads(learned.get(line_id, "{}"))
                    is_old_news = steps and all(number <= seen.get(step, -1) for step, number in steps.items())
                    merges[line_id] = uid if is_old_news and is_merge else ""
            elif last > seen.get(uid, -1):
                sql = "SELECT kind, row_id FROM change WHERE history_id = ? AND id > ?"
                for table, row_id in catalogue.tuples(sql, line_id, seen.get(uid, -1)):
                    yield self._roots.get(table, {}).get(row_id, "")
        for line_id, uid, record in catalogue.db.execute(
            "SELECT history_id, uid, record FROM lineage WHERE history_id IN (SELECT value FROM json_each(?))",
            [as_list(merges)],
        ):
            stamps = json.loads(record)["stamps"].values() if merges[line_id] in record else ()
            if any(number > seen.get(step, -1) for each in stamps for step, number, _ in each):
                yield uid

    def joined_to(self, roots: set[str]) -> Iterator[str]:
        """What these refer to, what refers to them, what was in view with them, and the rest of their encounters.

        An encounter's uid and label count as roots here, since the other side may have them on other sightings.
        """
        ids = self.ids_among(roots)
        for table, refers in _TABLES.items():
            for column, target in refers.items():
                yield from self._select(target, f"SELECT {column} FROM {table} WHERE id", ids[table])
                yield from self._select(table, f"SELECT id FROM {table} WHERE {column}", ids[target])
        for pair in in_view_together(self._catalogue, ids["sighting"]):
            yield from (self._roots["sighting"][each] for each in pair)
        encounters = "sighting s JOIN encounter e ON e.id = s.encounter_id"
        for column in ("uid", "label"):  # One animal has one encounter to a label.
            sql = f"SELECT e.{column} FROM {encounters} WHERE s.id IN (SELECT value FROM json_each(?))"
            yield from self._catalogue.column(sql, as_list(ids["sighting"]))
            yield from self._select("sighting", f"SELECT s.id FROM {encounters} WHERE e.{column}", roots - {""})

    def ids_among(self, roots: set[str]) -> dict[str, list[int]]:
        return {table: [self.ids[table][each] for each in self.ids[table].keys() & roots] for table in _TABLES}

    def ids_outside(self, roots: set[str]) -> dict[str, set[int]]:
        return {table: set(self.ids[table].values()).difference(ids) for table, ids in self.ids_among(roots).items()}

    def _select(self, table: str, sql: str, values: Iterable[object]) -> Iterator[str]:
        found = self._catalogue.column(f"{sql} IN (SELECT value FROM json_each(?))", as_list(values))
        return filter(None, map(self._roots[table].get, found))
