"""Take in a colleague's catalogue or archive."""

import os
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from piebald.catalogue import conflicts, reading
from piebald.catalogue.files import outputs, pictures
from piebald.catalogue.history import Decision, Row
from piebald.catalogue.merge import lineage, old_merges, records, retagged
from piebald.catalogue.merge.plan import Plan, Thing
from piebald.catalogue.merge.writing import Writer, in_order, key_of
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError, UnreadablePhoto, writing_to
from piebald.exchange.formats import archive
from piebald.parallel import batches
from piebald.progress import Progress
from piebald.wording import count

_BATCH = 32
_NAMES_LISTED = 10


@dataclass
class Merged:
    added: int = 0
    already_there: int = 0
    conflicts: list[str] = field(default_factory=list)
    """All that are open, in words."""
    changed: int = 0
    """Photos and animals of ours that their changes reached."""
    removed: int = 0

    def __str__(self) -> str:
        more = "".join(f"{n:,} {what}, " for n, what in ((self.changed, "changed"), (self.removed, "removed")) if n)
        return (
            f"{count(self.added, 'photo')} added, {self.already_there:,} already there, {more}"
            f"{count(len(self.conflicts), 'conflict')} to settle."
        )


def merge_catalogue(catalogue: Catalogue, other: str | os.PathLike[str], *, progress: Progress | None = None) -> Merged:
    """Take in each of their changes that has not arrived yet, as one undo step. Theirs is left untouched.

    Where both have changed the same thing, ours stays and a conflict is listed. Animals that meet for the first time
    are one animal if they have one name.
    """
    progress, path = progress or Progress(), Path(other)
    with ExitStack() as stack:
        is_packed = archive.is_archive(path)
        if is_packed:
            with writing_to(catalogue.folder):
                scratch = stack.enter_context(outputs.aside(catalogue.folder / "cache"))
        theirs = stack.enter_context(
            Catalogue(archive.unpack(path, scratch / "theirs", progress) if is_packed else path, untouched=True)
        )
        if theirs.folder.resolve() == catalogue.folder.resolve():
            raise PiebaldError(f"{path} is this very catalogue.")
        outputs.note_imported(catalogue, [path])
        stack.enter_context(theirs.snapshot())
        merge = _Merge(catalogue, theirs, path.stem if is_packed else theirs.name, progress)
        with merge.decision.running():
            return merge.run()


class _Merge:
    def __init__(self, ours: Catalogue, theirs: Catalogue, origin: str, progress: Progress) -> None:
        self.ours, self.theirs, self.origin, self.progress = ours, theirs, origin, progress
        self.decision = Decision(ours, "import", f"Merged in the catalogue {origin}", is_merge=True)
        self._their_ledger, self._their_lines = lineage.read(theirs), records.lines_of(theirs)
        self._places: dict[str, Row] = {}

    def run(self) -> Merged:
        """New photos come first, in batches that outlast a kill. All that touches our own work is one transaction."""
        with self.ours.snapshot():
            writer = self._writer()
        report, plan = _report(writer.plan), writer.plan
        self._say_who_met(plan)
        sightings = in_order(each for each in plan.alive("sighting") if each.their_row)
        in_batches = report.added > _BATCH
        self.progress.start("Merging", len(sightings))
        for batch in batches(sightings, _BATCH):
            for each in batch:
                self._take_files(plan, each)
            if in_batches:
                in_batches = self._add_early(writer, batch)
            self.progress.advance(len(batch))
        with self.decision.batch():
            if self.ours.revision != self._revision or self.decision.id:
                writer = self._writer()
            writer.write(in_order(writer.plan.things.values()))
            records.take_history(self.decision, writer.plan, self._our_lines, self._their_lines, self.origin)
            records.take_knowledge(self.decision, self._seen_before, writer.plan.ours.seen, self._their_ledger.seen)
        report.conflicts = [str(each) for each in conflicts.open_conflicts(self.ours)]
        return report

    def _writer(self) -> Writer:
        ours, theirs = lineage.read(self.ours), self._their_ledger
        self._our_lines, self._revision = records.lines_of(self.ours), self.ours.revision
        self._seen_before = dict(ours.seen)
        we = old_merges.Party(self.ours, ours, self._our_lines)
        they = old_merges.Party(self.theirs, theirs, self._their_lines)
        met = old_merges.credit(we, they) + old_merges.credit(they, we) + retagged.same_photos(we, they)
        plan = Plan(ours, theirs, lineage.Stamp(self.decision.uid, 0, lineage.DELIBERATE), met)
        signed = {line["uid"]: (line["who"], line["at"]) for line in self._our_lines + self._their_lines}
        return Writer(self.decision, plan, self._places, signed, self.origin)

    def _add_early(self, writer: Writer, sightings: list[Thing]) -> bool:
        """False once somebody else has written, because the plan is then out of date."""
        with self.decision.batch():
            if self.ours.revision != self._revision:
                return False
            writer.write(writer.plain_additions(sightings))
            self._revision = self.ours.revision
        return True

    def _take_files(self, plan: Plan, sighting: Thing) -> None:
        their_row, photo = sighting.their_row, plan.things[sighting.fixed["photo_id"]]
        assert their_row
        key = key_of(plan, sighting, their_row["box"])
        if not (sighting.our_row and pictures.crop_path(self.ours, key).exists()):
            try:
                pictures.save_crop(self.ours, replace(pictures.read_crop(self.theirs, their_row["crop_key"]), key=key))
            except UnreadablePhoto as error:
                self.progress.notice(f"{photo.fixed['path']} comes without its picture: {error}.")
        if not photo.our_row and photo.fixed["hash"] not in self._places:
            their = reading.sighting(self.theirs, their_row["id"]).photo
            original = pictures.original(self.theirs, their)
            if original and original.is_relative_to(self.theirs.folder):
                original = pictures.copy_inside(self.ours, original, their.hash)
            self._places[their.hash] = pictures.path_columns(self.ours, original or Path(their.path))

    def _say_who_met(self, plan: Plan) -> None:
        met = [
            each.shown["name"][0]
            for each in plan.alive("individual")
            if each.our_row and each.their_row and _are_strangers(each)
        ]
        if met:
            names = ", ".join(sorted(met, key=reading.natural_order)[:_NAMES_LISTED]) + "…" * (len(met) > _NAMES_LISTED)
            self.progress.notice(
                f"Both catalogues had made {count(len(met), 'animal')} of one name, taken to be the same ({names})."
                " If not, undo the merge, rename yours, and merge again."
            )


def _are_strangers(thing: Thing) -> bool:
    ours, theirs = thing.pair.ours[0], thing.pair.theirs[0]
    return {ours.uid, *ours.aliases}.isdisjoint({theirs.uid, *theirs.aliases})


def _report(plan: Plan) -> Merged:
    report = Merged()
    for thing in plan.things.values():
        if thing.kind.table == "sighting" and thing.is_alive and thing.their_row:
            report.added += not thing.our_row
            report.already_there += bool(thing.our_row)
        if thing.kind.table in ("sighting", "individual", "photo") and thing.our_row:
            report.removed += not thing.is_alive and thing.kind.table != "photo"
            report.changed += thing.is_alive and any(
                thing.shown[cell.name][: len(cell.blanks)] != (thing.former[cell.name] or ())[: len(cell.blanks)]
                for cell in thing.kind.cells
                if cell.name != "encounter_id"
            )
    return report
