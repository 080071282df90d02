"""What a merge took for one thing, or could not tell, in words."""

from collections.abc import Iterator

from piebald.catalogue import names
from piebald.catalogue.kinds import EXISTS, KINDS
from piebald.catalogue.kinds.declaration import Row
from piebald.catalogue.merge.plan import Plan
from piebald.catalogue.merge.thing import Thing
from piebald.wording import count, natural_order

_NAMES_LISTED = 10
_IF_NOT = "If not, undo the merge, rename yours, and merge again."


def about(plan: Plan) -> Iterator[str]:
    for kind in (each for each in KINDS.values() if each.is_named):
        alike, unlike = [], list(_places_matched(plan) if kind.table == "site" else ())
        for thing in (each for each in plan.things.values() if each.kind is kind and each.their_row):
            theirs, here = (thing.their_row or {})["name"], plan.things[plan.successor(thing.root)]
            if _meet_now(thing) and here.is_alive and here.our_row:
                ours = here.our_row["name"]
                alike += [ours] * (ours == theirs)
                unlike += [f"their “{theirs}” is your {ours}"] * (ours != theirs)
        for thing in (each for each in plan.things.values() if each.kind is kind and not each.is_alive):
            there = plan.things[plan.successor(thing.root)]
            if thing.our_row and _meet_now(thing) and there.is_alive and not thing.their_row:  # They merged it away.
                unlike.append(f"their “{there.shown['name'][0]}” is your {thing.our_row['name']}")
            yield from _merged_two_ways(plan, thing)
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


def _merged_two_ways(plan: Plan, thing: Thing) -> Iterator[str]:
    """It has no row on either side, and so can have no conflict."""
    fates = {head.value for head in thing.heads[EXISTS]}
    into = {plan.things.get(plan.successor(fate)) for (fate,) in fates if isinstance(fate, str)}
    called = sorted(each.shown["name"][0] for each in into if each and each.is_alive)
    last = next((each.last for each in thing.pair.ours + thing.pair.theirs if each.last), None)
    is_news = not all(plan.ours.knows(head.stamp) for head in thing.heads[EXISTS])
    if len(called) > 1 and last and is_news:
        yield f"{last['name']} was merged into {' and, by somebody else, into '.join(called)}. Check which is right."


def _doubts(things: list[Thing]) -> Iterator[str]:
    """One that arrives, or gains a name, shares it with one of ours, and yet nothing showed them to be one."""
    holders: dict[str, list[Thing]] = {}
    for thing in things:
        for name in _called(thing, thing.values()) if thing.our_row else ():
            holders.setdefault(name, []).append(thing)
    for thing in things:
        own = names.spelling(thing.kind.table, name := thing.shown["name"][0])
        others = {
            other.shown["name"][0]
            for each in _called(thing, thing.values()) - _called(thing, thing.our_row)
            for other in holders.get(each, ())
            if each in (own, names.spelling(other.kind.table, other.shown["name"][0]))
            and other is not thing
            and not (thing.our_row and other.their_row)
        }
        if others:
            yield f"Their {name} could be your {' or '.join(sorted(others))}, going by the names; merge them if so."


def _called(thing: Thing, row: Row | None) -> set[str]:
    table = thing.kind.table
    return {names.spelling(table, each) for each in (row["name"], *names.aliases_of(table, row))} if row else set()


def _places_matched(plan: Plan) -> set[str]:
    """Where they have only written a place on their photos, and stored no site."""
    places = (
        (each.their_row["location"], each.shown["location"][0])
        for each in plan.alive("photo")
        if each.their_row and not (each.our_row or each.their_row["site_id"])
    )
    return {f"their “{theirs}” is your {ours}" for theirs, ours in places if theirs != ours}


def _some(items: list[str]) -> str:
    return ", ".join(sorted(items, key=natural_order)[:_NAMES_LISTED]) + "…" * (len(items) > _NAMES_LISTED)
