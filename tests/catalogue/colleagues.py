"""People who each import the same lists, then correct, undo and merge at random, beside a record of who knew what."""

import random
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import count, permutations

import piebald
from piebald.catalogue import conflicts, history, names, reading
from piebald.catalogue.decisions import rules
from piebald.catalogue.kinds import KINDS
from piebald.catalogue.places.sites import Sites
from piebald.workflows import details, herd, herd_lists, review, sites
from tests.catalogue.machine import check_rules, meaning, settle_all
from tests.helpers import tiny_photo, write_table

TAGS, PLACES = ("K-1", "K-2"), ("Ridge", "Lick")


def import_lists(catalogue, folder, tags=TAGS):
    """Photos, a herd list and a site table. Each call makes the same files."""
    photos = [(tiny_photo(folder / f"{n}.png", n), tag, "2025-03-15", PLACES[n % 2]) for n, tag in enumerate(tags)]
    piebald.enrol(catalogue, write_table(folder / "photos.csv", "path identity date site", *photos), study=False)
    animals = [(tag, "female", "lame", 3000 + n) for n, tag in enumerate(tags)]
    herd_lists.import_herd_list(catalogue, write_table(folder / "herd.csv", "tag sex notes Weight", *animals))
    places = [(name, 1 + n, 36, "2025-03-01", "2025-06-30") for n, name in enumerate(PLACES)]
    sites.import_sites(catalogue, write_table(folder / "sites.csv", "site latitude longitude start end", *places))


def animal(catalogue, name):
    return reading.individual(catalogue, names.find(catalogue, name).id)


def edit_site(catalogue, called, **changes):
    site = Sites(catalogue).named(called)
    new = replace(site, **changes)
    sites.edit_site(catalogue, site.name, new.name, new.position, new.periods, new.notes)


def edit_period(catalogue, site, **changes):
    edit_site(catalogue, site, periods=[replace(Sites(catalogue).named(site).periods[0], **changes)])


def weight(catalogue, name):
    return "".join(reading.details(catalogue).get(animal(catalogue, name).id, {}).values())


def field_name(catalogue):
    return catalogue.value("SELECT name FROM field")


def _subjects():
    """By what is corrected: how to read it, how to correct it, and a value that nobody else gives, from a number."""

    def day(number):
        return (date(2025, 3, 2) + timedelta(number * 37 % 119)).isoformat()

    found = {"field": (field_name, lambda c, v: details.change_field(c, field_name(c), v, "number"), "Mass {}".format)}
    for n, tag in enumerate(TAGS):

        def photo(catalogue, n=n):
            return next(each for each in reading.sightings(catalogue) if each.photo.width == 80 + n)

        def setting(field, tag=tag):
            return lambda c, v: details.set_values(c, [animal(c, tag).id], {field or field_name(c): v})

        found |= {
            (tag, "name"): (
                lambda c, tag=tag: animal(c, tag).name,
                lambda c, v, tag=tag: herd.rename(c, animal(c, tag).id, v),
                "Cow {}.".format,
            ),
            (tag, "sex"): (lambda c, tag=tag: animal(c, tag).sex, setting("sex"), lambda n: f"sex {n}." * (n % 3 > 0)),
            (tag, "weight"): (lambda c, tag=tag: weight(c, tag), setting(""), lambda n: f"{7000 + n}" * (n % 3 > 0)),
            (tag, "photo"): (
                lambda c, photo=photo: photo(c).name,
                lambda c, v, photo=photo: review.confirm(c, [photo(c).id], v),
                "Other {}.".format,
            ),
        }
    for place in PLACES:

        def site(catalogue, place=place):
            return Sites(catalogue).named(place)

        found |= {
            (place, "name"): (
                lambda c, s=site: s(c).name,
                lambda c, v, p=place: edit_site(c, p, name=v),
                "Hill {}.".format,
            ),
            (place, "position"): (
                lambda c, s=site: str(s(c).position[1]),
                lambda c, v, p=place: edit_site(c, p, position=(1, float(v))),
                lambda n: f"{40 + n}.5",
            ),
        }
        for end in ("started_at", "ended_at"):
            found[place, end] = (
                lambda c, s=site, end=end: getattr(s(c).periods[0], end),
                lambda c, v, p=place, end=end: edit_period(c, p, **{end: v}),
                day,
            )
    return found


SUBJECTS = _subjects()


@dataclass(eq=False)
class Correction:
    subject: object
    value: str
    knew: frozenset
    is_undone: bool = False


class Colleagues:
    def __init__(self, folder, seed, people):
        self.folder, self.chance, self.size = folder, random.Random(seed), people
        self.subjects = self.chance.sample(list(SUBJECTS), 8)
        self.numbers, self.corrections = count(1), []

    def run(self, steps):
        """Returns how many corrections had to survive, and how many conflicts there were."""
        with ExitStack() as stack:
            people = [stack.enter_context(piebald.Catalogue(self.folder / name)) for name in "ABC"[: self.size]]
            self.known, self.lines = {each: set() for each in people}, {each: {} for each in people}
            for each in people:
                each.db.execute("PRAGMA synchronous = OFF")
                import_lists(each, self.folder)
            for _ in range(steps):
                act = self.chance.choices([self.correct, self.undo, self.merge], [8, 1, 2])[0]
                act(*self.chance.sample(people, 2))
            self.merge_all(people)
            claims = sum(self.check(each) for each in people)
            open_ones = len(conflicts.open_conflicts(people[0]))
            for each in people:
                settle_all(each, lambda: self.chance.random() < 0.5)
                self.merge_all(people)
            assert all(meaning(each) == meaning(people[0]) and not conflicts.open_conflicts(each) for each in people)
            assert [people[0].value(f"SELECT count(*) FROM {each}") for each in ("site", "camera_period")] == [2, 2]
        return claims, open_ones

    def correct(self, person, _other):
        subject = self.chance.choice(self.subjects)
        read, write, value_for = SUBJECTS[subject]
        if (value := value_for(next(self.numbers))) != read(person):
            try:
                write(person, value)
            except piebald.PiebaldError as error:
                assert "before it starts" in str(error)
                return
            self.corrections.append(correction := Correction(subject, value, frozenset(self.known[person])))
            self.known[person].add(correction)
            self.lines[person][history.next_undo(person).id] = correction

    def undo(self, person, _other):
        if standing := [line for line, each in self.lines[person].items() if not each.is_undone]:
            with suppress(piebald.PiebaldError):
                history.undo(person, line := self.chance.choice(standing))
                undone = self.lines[person][line]
                undone.is_undone = True
                self.corrections.append(Correction(undone.subject, "", frozenset(self.known[person]), True))
            self.obeys_the_rules(person)

    def merge(self, person, other):
        piebald.merge_catalogue(person, other.folder)
        self.known[person] |= self.known[other]
        self.obeys_the_rules(person)

    def merge_all(self, people):
        for _ in range(6):
            revisions = [each.revision for each in people]
            for pair in self.chance.sample(pairs := list(permutations(people, 2)), len(pairs)):
                self.merge(*pair)
            if revisions == [each.revision for each in people]:
                return
        raise AssertionError("The catalogues never stop changing.")

    def obeys_the_rules(self, person):
        check_rules(person)
        assert not rules.faults(person, KINDS)

    def check(self, person):
        """Each correction that nobody knowingly replaced is shown, or stands in a conflict."""
        listed, claims = " ".join(map(str, conflicts.open_conflicts(person))), 0
        for one in (each for each in self.corrections if not each.is_undone):
            rivals = [each for each in self.corrections if each.subject == one.subject and each is not one]
            if not any(one in each.knew or each.value == one.value == "" for each in rivals):
                is_listed = any(each in listed for each in ([one.value] if one.value else ["blank", "deleted"]))
                assert SUBJECTS[one.subject][0](person) == one.value or is_listed, (one.subject, one.value, listed)
                if not rivals and not one.subject[1].endswith("_at"):  # A period's two ends may cross.
                    assert SUBJECTS[one.subject][0](person) == one.value, (one.subject, one.value, listed)
                claims += 1
        return claims
