"""Three people, each with a catalogue, who decide, undo and merge at random. The benchmark runs it for longer."""

import random
import re
import shutil
from collections import Counter, defaultdict
from contextlib import ExitStack, contextmanager
from datetime import date, timedelta
from itertools import permutations

import piebald
from piebald.catalogue import conflicts, history, reading
from piebald.catalogue.decisions import editing
from piebald.catalogue.kinds import KINDS
from piebald.photos.box import Box
from piebald.workflows import annotating, herd, review
from tests.helpers import contents, tiny_photo, write_table

NAMES = ["a", "b", "c", "d", "e", "'; --"]
_REFUSALS = re.compile(
    "no longer in the catalogue|already an animal called|cannot both be|merged with itself|Only a confirmed|very box"
    "|do not all have the same name|cannot be one encounter|Later decisions build on|descended from"
    "|keep this side|could be"
)


@contextmanager
def refusals_expected():
    try:
        yield
    except piebald.PiebaldError as error:
        if not _REFUSALS.search(str(error)):
            raise


def check_rules(catalogue):
    assert not catalogue.rows("PRAGMA foreign_key_check")
    for broken in (
        "sighting GROUP BY encounter_id HAVING count(DISTINCT ifnull(individual_id, 0)) > 1",
        "sighting WHERE individual_id GROUP BY photo_id, individual_id HAVING count(*) > 1",
        "encounter WHERE id NOT IN (SELECT encounter_id FROM sighting)",
        "photo WHERE id NOT IN (SELECT photo_id FROM sighting)",
        "detail GROUP BY individual_id, field_id HAVING count(*) > 1",
        "individual a JOIN individual b ON b.id = a.mother_id WHERE b.mother_id = a.id",
    ):
        assert not catalogue.rows(f"SELECT 1 FROM {broken}"), broken


def meaning(catalogue):
    """What it holds, without the ids and paths that each catalogue has for itself."""

    def told(table, row_id, *, briefly=False):
        kind, row = KINDS[table], catalogue.rows(f"SELECT * FROM {table} WHERE id = ?", row_id)[0]
        every = {*kind.fixed, *(column for cell in kind.cells for column in cell.columns)}
        columns = (kind.key or ["name"]) if briefly else sorted(every - {"encounter_id", "path", "relative_path"})
        return repr(
            [told(kind.refers[c], row[c], briefly=True) if c in kind.refers and row[c] else row[c] for c in columns]
        )

    encounters = defaultdict(list)
    for each in reading.sightings(catalogue):
        encounters[each.encounter_id, each.encounter_label].append(each.crop_key)
    found = {
        table: sorted(told(table, each) for each in catalogue.column(f"SELECT id FROM {table}")) for table in KINDS
    }
    return found | {"encounter": sorted((label, sorted(keys)) for (_, label), keys in encounters.items())}


def settle_all(catalogue, choose):
    while still_open := conflicts.open_conflicts(catalogue):
        for take in (first := choose(), not first):
            with refusals_expected():
                herd.settle_conflict(catalogue, still_open[0].id, take=take)
                break
        else:
            raise AssertionError(f"Neither side can be chosen: {still_open[0]}")
        check_rules(catalogue)


class Machine:
    def __init__(self, folder, seed):
        self.folder, self.chance, self.done = folder, random.Random(seed), Counter()
        self.photos = [tiny_photo(folder / f"{n}.png", n) for n in range(30)]

    def run(self, steps):
        with piebald.Catalogue(self.folder / "A") as first:
            self.enrol(first, range(8))
        shutil.copytree(self.folder / "A", self.folder / "B")  # A copy; C starts by itself.
        with ExitStack() as stack:
            people = [stack.enter_context(piebald.Catalogue(self.folder / name, person=name)) for name in "ABC"]
            for each in people:
                each.db.execute("PRAGMA synchronous = OFF")
            self.enrol(people[2], range(5, 11))
            starts = [(contents(each), history.next_undo(each).id) for each in people]
            for _ in range(steps):
                self.step(*self.chance.sample(people, 2))
            self.converge(people)
            for each, (start, line_id) in zip(people, starts, strict=True):
                while (line := history.next_undo(each)) and line.id > line_id:
                    history.undo(each)
                    check_rules(each)
                assert contents(each) == start
        return self.done

    def step(self, catalogue, other):
        what = self.chance.choices(["decide", "undo", "old undo", "redo", "merge", "job"], [14, 2, 3, 1, 4, 0.4])[0]
        before = contents(catalogue)
        own = [line for line in history.lines(catalogue) if line.can_undo][:-1]
        with refusals_expected():
            if what == "decide":
                self.decide(catalogue)
            elif what == "merge":
                piebald.merge_catalogue(catalogue, other.folder)
                after = contents(catalogue)
                piebald.merge_catalogue(catalogue, other.folder)
                assert contents(catalogue) == after
            elif what == "job":
                self.enrol(catalogue, self.chance.sample(range(30), 20), Meddler(self, catalogue))
            elif what == "redo":
                history.redo(catalogue)
            elif own:
                history.undo(catalogue, own[0].id if what == "undo" else self.chance.choice(own).id)
            self.done[what] += 1
            before = None
        if before:
            self.done["refused"] += 1
            assert contents(catalogue) == before
        check_rules(catalogue)

    def enrol(self, catalogue, numbers, progress=None):
        pick = self.chance.choice
        rows = [(self.photos[n], pick(["a", "b", "c", ""]), pick(["", "", "v1", "v2"]), "2025-03-31") for n in numbers]
        table = write_table(self.folder / "table.csv", "path identity encounter date", *rows)
        piebald.enrol(catalogue, table, queue_unnamed=True, study=False, progress=progress)

    def decide(self, c):
        pick = self.chance.choice
        ids = [each.id for each in reading.sightings(c)] or [0]
        s = self.chance.sample(ids, min(len(ids), pick([1, 1, 2, 3])))
        one, other = (pick([each.id for each in reading.individuals(c)] or [0]) for _ in range(2))
        name, box = pick(NAMES), Box(pick([0, 2, 30]), pick([0, 30]), 30, 30)
        open_ones = conflicts.open_conflicts(c)
        pick(
            [
                lambda: review.confirm(c, s, name),
                lambda: review.confirm(c, s, name),
                lambda: review.reject(c, s, one),
                lambda: review.mark_unusable(c, s),
                lambda: review.send_back(c, s),
                lambda: review.set_threshold(c, len(s) / 10),
                lambda: herd.add_individual(c, name),
                lambda: herd.rename(c, one, name),
                lambda: herd.merge(c, one, other),
                lambda: herd.split(c, s, name),
                lambda: herd.retire(c, one, pick([None, date(2025, 1, 1)])),
                lambda: herd.set_seed(c, s, pick([True, False])),
                lambda: herd.set_details(c, one, sex=pick(["", "male", "female"]), notes=f"{name}\n{pick(NAMES)}"),
                lambda: herd.set_details(c, one, mother_id=other, born_on=pick([None, "2020-02-02"])),
                lambda: herd.delete_sightings(c, s[:1]),
                lambda: herd.delete_individuals(c, [one]),
                lambda: herd.give_opinion(c, s[0], agrees=False, note=name),
                lambda: [herd.settle(c, each.id) for each in reading.open_disputes(c)[:1]],
                lambda: open_ones and herd.settle_conflict(c, pick(open_ones).id, take=pick([True, False])),
                lambda: annotating.add_box(c, s[0], box),
                lambda: annotating.move_box(c, s[0], box),
                lambda: annotating.delete_box(c, s[0]),
                lambda: annotating.set_side(c, s, pick(["left", "right", ""])),
                lambda: annotating.set_location(c, s, name),
                lambda: annotating.join_encounter(c, s),
                lambda: annotating.separate(c, s),
                lambda: annotating.shift_clock(c, s, timedelta(hours=1)),
                lambda: self.study(c, reading.sighting(c, s[0]), reading.individual(c, one).id, name),
            ]
        )()

    def study(self, catalogue, sighting, animal, name):
        with history.decide(catalogue, "site", "Described the study") as decision:
            site, field = (
                (decision.ids(table, name=name) or [decision.insert(table, name=name)])[0]
                for table in ("site", "field")
            )
            decision.update("photo", sighting.photo.id, site_id=site)
            editing.set_keyed(decision, "camera_period", {"site_id": site, "started_at": "2025"}, {"ended_at": name})
            editing.set_keyed(decision, "detail", {"individual_id": animal, "field_id": field}, {"value": str(site)})
            editing.set_keyed(decision, "cover", {"individual_id": animal, "side": ""}, {"sighting_id": sighting.id})

    def converge(self, people):
        for _ in range(8):
            revisions = [each.revision for each in people]
            for ours, theirs in self.chance.sample(list(permutations(people, 2)), 6):
                piebald.merge_catalogue(ours, theirs.folder)
                check_rules(ours)
                self.done["conflicts"] += len(conflicts.open_conflicts(ours))
                settle_all(ours, lambda: self.chance.random() < 0.5)
            if revisions == [each.revision for each in people]:
                break
        else:
            raise AssertionError("The catalogues never stop changing.")
        assert meaning(people[0]) == meaning(people[1]) == meaning(people[2])


class Meddler(piebald.Progress):
    """Decides or undoes between the batches of a job."""

    def __init__(self, machine, catalogue):
        super().__init__()
        self.machine, self.catalogue = machine, catalogue

    def changed(self):
        if self.done and self.machine.chance.random() < 0.5:
            with refusals_expected():
                self.machine.decide(self.catalogue)
        elif self.done and sum(line.can_undo for line in history.lines(self.catalogue)) > 1:
            try:
                with refusals_expected():
                    history.undo(self.catalogue)
            except piebald.PiebaldError as error:
                assert "still under way" in str(error)
