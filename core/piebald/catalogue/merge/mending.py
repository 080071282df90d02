"""Two changes that are each sound can break a rule together. Then something else is shown, and that is a conflict."""

import itertools
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from piebald.catalogue import names, validity
from piebald.catalogue.kinds import KINDS
from piebald.catalogue.merge.ledger import DELIBERATE, Value
from piebald.catalogue.merge.thing import Thing
from piebald.catalogue.records import CONFIRMED, PENDING

_WAITING = (PENDING, None, None, None, None)


@dataclass
class _Pass:
    sightings: list[Thing] = field(default_factory=list)
    times: list[int] = field(default_factory=list)

    def was_here(self, animal: Thing) -> bool:
        rows = filter(None, (each.our_row for each in self.sightings))
        return any(animal.our_row and row["individual_id"] == animal.our_row["id"] for row in rows)

    def overlaps(self, other: "_Pass") -> bool:
        return min(self.times) < max(other.times) and min(other.times) < max(self.times)


class Mender:
    def __init__(self, things: Mapping[str, Thing]) -> None:
        self.things = things
        self._alive = defaultdict(list)
        for each in things.values():
            if each.is_alive:
                self._alive[each.kind.table].append(each)

    def alive(self, table: str) -> list[Thing]:
        return self._alive[table]

    def mend(self) -> None:
        for table in (each.table for each in KINDS.values() if each.is_named):
            self._part_names(table)
        self._keep_types_that_fit()
        for thing in (each for table in validity.TABLES for each in self.alive(table)):
            _keep_cells_that_fit(thing)
        self._keep_values_that_fit()
        self._file_photos_by_site()
        self._part_animals_in_view_at_once()
        self._part_animals_in_one_photo()
        self._part_circles_of_mothers()

    def _part_names(self, table: str) -> None:
        things = sorted(self.alive(table), key=lambda each: (each.shown["name"] != each.former["name"], each.root))
        holders: defaultdict[str, list[Thing]] = defaultdict(list)

        def claim(thing: Thing, name: str) -> bool:
            rivals = holders[names.spelling(table, name)]
            if is_free := all(_were_told_apart(thing, name, each) for each in rivals):
                thing.shown["name"] = (name,)
                rivals.append(thing)
            return is_free

        for thing in [each for each in things if not claim(each, each.shown["name"][0])]:
            numbered = (f"{thing.shown['name'][0]} ({number})" for number in itertools.count(2))
            next(name for name in itertools.chain(thing.former["name"] or (), numbered) if claim(thing, name))

    def _keep_types_that_fit(self) -> None:
        for detail in self.alive("detail"):
            field = self.things[detail.fixed["field_id"]]
            if field.former["type"] and validity.misfit(field.values(), detail.shown["value"][0]):
                field.shown["type"] = field.former["type"]

    def _keep_values_that_fit(self) -> None:
        for detail in self.alive("detail"):
            field = self.things[detail.fixed["field_id"]].values()
            offered = filter(None, (detail.shown["value"], detail.former["value"], ("",)))
            detail.shown["value"] = next(each for each in offered if not validity.misfit(field, each[0]))

    def _file_photos_by_site(self) -> None:
        """A photo goes by its site's present name, whichever of its names it came under."""
        spelt: dict[str, set[str]] = {}
        owners = defaultdict(list)
        for site in self.alive("site"):
            rows = filter(None, (site.values(), site.our_row, site.their_row))
            called = {name for row in rows for name in (row["name"], *names.aliases_of("site", row))}
            spelt[site.root] = {names.spelling("site", name) for name in called}
            for name in {names.spelling("site", name) for name in names.aliases_of("site", site.values())}:
                owners[name].append(site.root)
        for site in self.alive("site"):
            owners.pop(names.spelling("site", site.shown["name"][0]), None)
        for photo in self.alive("photo") if spelt else ():
            (root,) = photo.shown["site_id"]
            if not root and not any(head.value[0] for head in photo.heads["site_id"]):
                meant = owners.get(names.spelling("site", photo.shown["location"][0]), ())
                if len(meant) == 1 and len({head.value for head in photo.heads["location"]}) == 1:
                    _rewrite(photo, "site_id", {None}, root := meant[0])
            if root in spelt:
                said = {photo.shown["location"][0], *(head.value[0] for head in photo.heads["location"])}
                its_own = {each for each in said if names.spelling("site", each) in spelt[root]}
                _rewrite(photo, "location", its_own, self.things[root].shown["name"][0])

    def _part_circles_of_mothers(self) -> None:
        sound: set[str] = set()
        for start in sorted(each.root for each in self.alive("individual")):
            while circle := self._circle_above(start, sound):
                calf = min(circle, key=lambda each: (each.shown["mother_id"] == each.former["mother_id"], each.root))
                (former,) = calf.former["mother_id"] or (None,)
                if (former,) == calf.shown["mother_id"]:  # Their merging of two animals closed it, so it is theirs.
                    former = calf.former["mother_id"] = None
                calf.shown["mother_id"] = (former if former and self.things[former].is_alive else None,)

    def _circle_above(self, root: str | None, sound: set[str]) -> list[Thing]:
        line: list[str] = []
        while root and root not in sound:
            if root in line:
                return [self.things[each] for each in line[line.index(root) :]]
            line.append(root)
            (root,) = self.things[root].shown["mother_id"]
        sound.update(line)
        return []

    def _part_animals_in_view_at_once(self) -> None:
        """Of two passes that would share a name, the one that had it here keeps it."""
        named: defaultdict[tuple[str, str], dict[Value, _Pass]] = defaultdict(dict)
        for stretch in self.alive("stretch"):
            sighting, (start_ms, end_ms, _) = self.things[stretch.fixed["sighting_id"]], stretch.shown["way"]
            if animal := sighting.shown["naming"][1]:
                own = named[animal, stretch.fixed["recording"]].setdefault(sighting.shown["encounter_id"], _Pass())
                own.sightings.append(sighting)
                own.times += start_ms, end_ms
        is_mended = False
        for (root, _), namesakes in named.items():
            holders: list[_Pass] = []
            for own in sorted(namesakes.values(), key=lambda e: (not e.was_here(self.things[root]), min(e.times))):
                if any(map(own.overlaps, holders)):
                    self._take_back_names(own.sightings)
                    is_mended = True
                else:
                    holders.append(own)
        if is_mended:  # A former name may have gone to a neighbour meanwhile.
            self._part_animals_in_view_at_once()

    def _take_back_names(self, encounter: list[Thing]) -> None:
        for each in encounter:
            if (each.former["naming"] or _WAITING)[1] == each.shown["naming"][1]:  # They merged the two animals.
                each.former["naming"] = None
        animals = {(each.former["naming"] or _WAITING)[1] for each in encounter}
        is_free = len(animals) == 1 and all(not each or self.things[each].is_alive for each in animals)
        for each in encounter:
            each.shown["naming"] = (is_free and each.former["naming"]) or _WAITING

    def _part_animals_in_one_photo(self) -> None:
        in_photo = defaultdict(list)
        for thing in self.alive("sighting"):
            in_photo[thing.fixed["photo_id"]].append(thing)
        for things in (each for each in in_photo.values() if len(each) > 1):
            things.sort(key=lambda each: (each.shown["naming"][:2] != (each.former["naming"] or ())[:2], each.root))
            holders: dict[str, Thing] = {}
            named = [each for each in things if each.shown["naming"][1]]
            for thing in [each for each in named if holders.setdefault(each.shown["naming"][1], each) is not each]:
                former = thing.former["naming"]
                is_free = former and (not former[1] or (former[1] not in holders and self.things[former[1]].is_alive))
                thing.shown["naming"] = former if former and is_free else _WAITING
                holders[thing.shown["naming"][1] or ""] = thing


def _were_told_apart(thing: Thing, name: str, other: Thing) -> bool:
    """An older catalogue may hold both Bella and bella, and a merge leaves that be."""
    wanted = name, other.shown["name"][0]
    rows = (thing.our_row, other.our_row), (thing.their_row, other.their_row)
    return any(one and two and (one["name"], two["name"]) == wanted for one, two in rows)


def _keep_cells_that_fit(thing: Thing) -> None:
    """As when one moves a period's start, and the other its end to before that."""
    table, row = thing.kind.table, thing.our_row
    if not row or validity.fault_of(table, row) or not validity.fault_of(table, thing.values()):
        return
    wanted = dict(thing.shown)
    thing.shown |= {
        each.name: thing.former[each.name] or wanted[each.name] for each in thing.kind.cells if each.name != "name"
    }
    for name, value in wanted.items():
        former, thing.shown[name] = thing.shown[name], value
        if validity.fault_of(table, thing.values()):
            thing.shown[name] = former


def _rewrite(thing: Thing, cell: str, values: set[str] | set[None], value: str) -> None:
    """These values are other ways to say that one, so no conflict comes of it."""
    thing.heads[cell] = [h._replace(value=(value,)) if h.value[0] in values else h for h in thing.heads[cell]]
    if thing.shown[cell][0] in values:
        thing.shown[cell] = (value,)


def keep_seed_with_its_name(sighting: Thing) -> None:
    """Taking a photo's name away stops its use as a seed, and that must not arrive while the name itself stays."""
    shown, former, heads = sighting.shown["naming"][:2], sighting.former, sighting.heads["is_seed"]
    if former["is_seed"] == (1,) and (former["naming"] or ())[:2] == shown:
        is_contested = sighting.their_row and sighting.their_row["status"] != CONFIRMED
        is_contested = is_contested or any(head.value[:2] != shown for head in sighting.heads["naming"])
        if is_contested and all(head.stamp.rank != DELIBERATE for head in heads):
            sighting.heads["is_seed"] = [head._replace(value=(1,)) for head in heads]
            sighting.shown["is_seed"] = (1,)
