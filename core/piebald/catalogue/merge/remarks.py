"""What a merge took for one thing, or could not tell, in words."""

from collections.abc import Iterator

from piebald.catalogue import names
from piebald.catalogue.kinds import KINDS
from piebald.catalogue.merge.plan import Plan
from piebald.catalogue.merge.thing import Thing
from piebald.wording import count, natural_order

_NAMES_LISTED = 10
_IF_NOT = "If not, undo the merge, rename yours, and merge again."


def about(plan: Plan) -> Iterator[str]:
    for kind in (each for each in KINDS.values() if each.is_named):
        alike, unlike = [], []
        for thing in (each for each in plan.things.values() if each.kind is kind and each.their_row):
            theirs, here = (thing.their_row or {})["name"], plan.things[plan.successor(thing.root)]
            if _meet_now(thing) and here.is_alive and here.our_row:
                ours = here.our_row["name"]
                alike += [ours] * (ours == theirs)
                unlike += [f"their “{theirs}” is your {ours}"] * (ours != theirs)
        if alike and kind.table == "individual":
            made = count(len(alike), kind.noun)
            yield f"Both catalogues had made {made} of one name, taken to be the same ({_some(alike)}). {_IF_NOT}"
        if unlike:
            yield f"Taken for one {kind.noun} by another name or spelling: {_some(unlike)}. {_IF_NOT}"
        yield from _doubts(plan.alive(kind.table))
    left_out = [
        each
        for each in plan.things.values()
        if each.kind.table in ("sighting", "individual") and not each.is_alive and each.their_row and _meet_now(each)
    ]
    for table in ("sighting", "individual"):
        if number := sum(each.kind.table == table and not each.pair.ours[0].fate for each in left_out):
            yield f"Left out, because you had it too and removed it: {count(number, KINDS[table].noun)}."


def _meet_now(thing: Thing) -> bool:
    if not (thing.pair.ours and thing.pair.theirs):
        return False
    ours, theirs = thing.pair.ours[0], thing.pair.theirs[0]
    return {ours.uid, *ours.aliases}.isdisjoint({theirs.uid, *theirs.aliases})


def _doubts(things: list[Thing]) -> Iterator[str]:
    """One that arrives shares a name with one of ours, and yet nothing showed them to be one."""
    holders: dict[str, list[Thing]] = {}
    for thing in things:
        for name in _called(thing) if thing.our_row else ():
            holders.setdefault(name, []).append(thing)
    for thing in (each for each in things if not each.our_row):
        own = names.spelling(thing.kind.table, name := thing.shown["name"][0])
        others = {
            other.shown["name"][0]
            for each in _called(thing)
            for other in holders.get(each, ())
            if each in (own, names.spelling(other.kind.table, other.shown["name"][0]))
        }
        if others:
            yield f"Their {name} could be your {' or '.join(sorted(others))}, going by the names; merge them if so."


def _called(thing: Thing) -> set[str]:
    table, row = thing.kind.table, thing.values()
    return {names.spelling(table, each) for each in (row["name"], *names.aliases_of(table, row))}


def _some(items: list[str]) -> str:
    return ", ".join(sorted(items, key=natural_order)[:_NAMES_LISTED]) + "…" * (len(items) > _NAMES_LISTED)
