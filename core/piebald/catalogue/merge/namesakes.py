"""Which animals, sites or fields that two catalogues each made for themselves are one, by any of their names."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from piebald.catalogue import names
from piebald.catalogue.kinds import EXISTS, KINDS
from piebald.catalogue.merge.ledger import Ledger, Record

_MADE_UP = re.compile(r"animal \d+")
"""Piebald offers these in every catalogue, so that two animals once had the same one says nothing."""


@dataclass(eq=False)
class _Named:
    ledger: Ledger
    record: Record
    exact: str
    name: str
    former: set[str]
    other: set[str]
    crops: set[str] = field(default_factory=set)


_Clue = Callable[[_Named], Iterable[str]]


def pairs(
    table: str, ours: tuple[Ledger, list[Record]], theirs: tuple[Ledger, list[Record]], parted: Sequence[set[str]]
) -> Iterator[tuple[Record, Record]]:
    """The surest signs come first. Where a sign points at two, it joins none."""
    left, right = _named(table, *ours), _named(table, *theirs)
    apart: defaultdict[str, set[str]] = defaultdict(set)
    for uids in parted:
        for uid in uids:
            apart[uid] |= uids
    # Two people who each name a new animal T-14, as Piebald offers it, seldom mean the same one.
    coined = _coined(left) & _coined(right) if table == "individual" else set()

    def telling(called: Iterable[str]) -> list[str]:
        return [each for each in called if each not in coined and not _MADE_UP.fullmatch(each)]

    def take(found: list[tuple[_Named, _Named]]) -> Iterator[tuple[Record, Record]]:
        offers = Counter(each for pair in found for each in pair)
        for one, other in found:
            if offers[one] == offers[other] == 1:
                del left[one], right[other]
                yield one.record, other.record

    def sharing(our_clue: _Clue, their_clue: _Clue) -> list[tuple[_Named, _Named]]:
        holders = defaultdict(list)
        for other in right:
            for clue in their_clue(other):
                holders[clue].append(other)
        found = dict.fromkeys((one, other) for one in left for clue in our_clue(one) for other in holders[clue])
        return [
            (one, other)
            for one, other in found
            if may_be_one((one.ledger, one.record), (other.ledger, other.record))
            and (one.exact == other.exact or other.record.uid not in apart.get(one.record.uid, ()))
        ]

    def living(clue: _Clue) -> _Clue:
        return lambda each: clue(each) if each.record.row else ()

    def name(each: _Named) -> list[str]:
        return [each.name]

    def aliases(each: _Named) -> list[str]:
        return telling(each.former | each.other)

    def own_names(each: _Named) -> list[str]:
        """Two cows may share a nickname."""
        return telling((each.name, *each.former))

    def merged(each: _Named) -> list[str]:
        return own_names(each) if each.record.fate else []

    # Names may have been swapped or passed on, and then only their photos tell.
    had, was = living(lambda each: each.former), living(lambda each: {each.name, *each.former})
    renamed = dict.fromkeys(sharing(had, was) + sharing(was, had))
    yield from take([(a, b) for a, b in renamed if 2 * len(a.crops & b.crops) > min(len(a.crops), len(b.crops))])
    for clue in (living(lambda each: [each.exact]), living(name)):
        yield from take(sharing(clue, clue))
    for one, other in ((merged, living(own_names)), (living(name), living(aliases)), (living(own_names),) * 2):
        yield from take(list(dict.fromkeys(sharing(one, other) + sharing(other, one))))
    yield from take([(a, b) for a, b in sharing(name, name) if telling([a.name])])
    yield from take(sharing(own_names, own_names))


def may_be_one(one: tuple[Ledger, Record], other: tuple[Ledger, Record]) -> bool:
    """A deletion reaches only what came from a list. What a person made by hand, they meant."""
    for (ledger, kept), (_, gone) in ((one, other), (other, one)):
        if kept.row and not gone.row and not gone.fate:
            return _is_from_a_list(ledger, kept)
    return True


def _is_from_a_list(ledger: Ledger, record: Record) -> bool:
    writes = (record.writes.get(cell, ()) for cell in (EXISTS, *KINDS[record.table].cell))
    return any(stamp.step in ledger.imports for each in writes for write in each[:1] for stamp in write.stamps)


def _coined(side: Iterable[_Named]) -> set[str]:
    """The first name of each animal that a person named, and no list or folder."""
    return {
        names.spelling("individual", each.record.replaced.get("name", [(each.exact,)])[0][0])
        for each in side
        if not _is_from_a_list(each.ledger, each.record)
    }


def _named(table: str, ledger: Ledger, records: list[Record]) -> dict[_Named, None]:
    found = {}
    for record in records:
        if row := record.row or record.last:
            blanks = dict.fromkeys(KINDS[table].cell, "")
            former = {value[0] for value in record.replaced.get("name", ())}
            former |= set(row.get("former_names", "").splitlines())
            known = names.aliases_of(table, blanks | row)
            if table != "field":  # A name that a person has taken off it says nothing any more.
                former &= known.keys()
            spelt = ({names.spelling(table, name) for name in each} for each in (former, known))
            found[row.get("id", record.uid)] = _Named(
                ledger, record, row["name"], names.spelling(table, row["name"]), *spelt
            )
    for row in ledger.rows["sighting"].values() if table == "individual" else ():
        if row["individual_id"] in found:
            found[row["individual_id"]].crops.add(row["crop_key"])
    return dict.fromkeys(found.values())
