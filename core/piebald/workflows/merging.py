"""Take in a colleague's catalogue or archive."""

import os
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from piebald.catalogue import conflicts
from piebald.catalogue.files import outputs
from piebald.catalogue.history import Decision
from piebald.catalogue.merge import alike, lineage, old_merges, records, remarks, retagged
from piebald.catalogue.merge.belongings import Belongings
from piebald.catalogue.merge.ledger import DELIBERATE, Ledger, PassedOver, Stamp
from piebald.catalogue.merge.plan import Plan
from piebald.catalogue.merge.thing import Thing
from piebald.catalogue.merge.writing import Writer, in_order
from piebald.catalogue.storage import locks
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError, writing_to
from piebald.exchange.formats import archive
from piebald.parallel import batches
from piebald.progress import Progress
from piebald.wording import count

_BATCH = 32


@dataclass
class Merged:
    added: int = 0
    already_there: int = 0
    conflicts: list[str] = field(default_factory=list)
    """All that are open, in words."""
    changed: int = 0
    """Photos and animals of ours that their changes reached."""
    removed: int = 0
    originals: int = 0
    """Of photos that were already there, but missing."""

    def __str__(self) -> str:
        counts = (self.changed, "changed"), (self.removed, "removed"), (self.originals, "no longer missing")
        more = "".join(f"{n:,} {what}, " for n, what in counts if n)
        return (
            f"{count(self.added, 'photo')} added, {self.already_there:,} already there, {more}"
            f"{count(len(self.conflicts), 'conflict')} to settle."
        )


def merge_catalogue(catalogue: Catalogue, other: str | os.PathLike[str], *, progress: Progress | None = None) -> Merged:
    """Take in each of their changes that has not arrived yet, as one undo step. Theirs is left untouched.

    Where both have changed the same thing, ours stays and a conflict is listed. Animals that meet for the first time
    are one animal if they share a name, be it a former or other one.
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
        stack.enter_context(locks.turn(catalogue.folder, progress.check))
        stack.enter_context(theirs.snapshot())
        merge = _Merge(
            catalogue, theirs, path.stem.encode(errors="replace").decode() if is_packed else theirs.name, progress
        )
        with merge.decision.running():
            return merge.run()


class _Merge:
    def __init__(self, ours: Catalogue, theirs: Catalogue, origin: str, progress: Progress) -> None:
        self.ours, self.theirs, self.origin, self.progress = ours, theirs, origin, progress
        self.decision = Decision(ours, "import", f"Merged in the catalogue {origin}", is_merge=True)
        self._their_lines = records.lines_of(theirs)
        self._their_reading: tuple[PassedOver, Ledger] | None = None
        self._belongings = Belongings(ours, theirs, progress)

    def run(self) -> Merged:
        """New photos come first, in batches that outlast a kill. All that touches our own work is one transaction."""
        with self.ours.snapshot():
            writer = self._writer()
        report, plan = _report(writer.plan), writer.plan
        report.already_there += self._sightings_alike
        for remark in remarks.about(plan):
            self.progress.notice(remark)
        self._belongings.take_lost_crops()
        found_again = self._belongings.take_missing_originals(plan)
        sightings = in_order(each for each in plan.alive("sighting") if each.their_row)
        in_batches = report.added > _BATCH
        self.progress.start("Merging", len(sightings))
        for batch in batches(sightings, _BATCH):
            for each in batch:
                self._belongings.take_for(plan, each)
            if in_batches:
                in_batches = self._add_early(writer, batch)
            self.progress.advance(len(batch))
        with self.decision.batch():
            if self.ours.revision != self._revision or self.decision.id:
                writer = self._writer()
            writer.write(in_order(writer.plan.things.values()))
            for photo_id, columns in found_again.items():
                if self.decision.get("photo", photo_id):
                    self.decision.update("photo", photo_id, **columns)
                    report.originals += 1
            records.take_history(self.decision, writer.plan, self._our_lines, self._their_lines, self.origin)
            records.take_knowledge(self.decision, self._seen_before, writer.plan.ours.seen, writer.plan.theirs.seen)
        report.conflicts = [str(each) for each in conflicts.open_conflicts(self.ours)]
        return report

    def _writer(self) -> Writer:
        of_ours, of_theirs = alike.passed_over(self.ours, self.theirs)
        if not self._their_reading or self._their_reading[0] != of_theirs:
            self._their_reading = of_theirs, lineage.read(self.theirs, of_theirs)
        ours, theirs = lineage.read(self.ours, of_ours), self._their_reading[1]
        self._sightings_alike = len(of_ours.ids["sighting"])
        self._our_lines, self._revision = records.lines_of(self.ours), self.ours.revision
        self._seen_before = dict(ours.seen)
        we = old_merges.Party(self.ours, ours, self._our_lines)
        they = old_merges.Party(self.theirs, theirs, self._their_lines)
        met = old_merges.credit(we, they) + old_merges.credit(they, we) + retagged.same_photos(we, they)
        parted = lineage.parted(self.ours) + lineage.parted(self.theirs)
        plan = Plan(ours, theirs, Stamp(self.decision.uid, 0, DELIBERATE), met, parted)
        signed = {line["uid"]: (line["who"], line["at"]) for line in self._our_lines + self._their_lines}
        return Writer(self.decision, plan, self._belongings.places, signed, self.origin)

    def _add_early(self, writer: Writer, sightings: list[Thing]) -> bool:
        """False once somebody else has written, because the plan is then out of date."""
        with self.decision.batch():
            if self.ours.revision != self._revision:
                return False
            writer.write(writer.plain_additions(sightings))
            self._revision = self.ours.revision
        return True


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
