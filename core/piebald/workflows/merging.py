"""Take in a colleague's catalogue or archive."""

import os
import tempfile
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from piebald.catalogue import editing, history, pictures, reading
from piebald.catalogue.history import Decision
from piebald.catalogue.records import CONFIRMED, PENDING, Sighting
from piebald.catalogue.store import Catalogue
from piebald.errors import PiebaldError, UnreadablePhoto, writing_to
from piebald.exchange import archive
from piebald.parallel import batches
from piebald.photos.entry import Loaded
from piebald.progress import Progress
from piebald.wording import count


@dataclass
class Merged:
    added: int = 0
    already_there: int = 0
    conflicts: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return (
            f"{count(self.added, 'photo')} added, {self.already_there:,} already there, "
            f"{count(len(self.conflicts), 'conflict')} to settle."
        )


def merge_catalogue(catalogue: Catalogue, other: str | os.PathLike[str], *, progress: Progress | None = None) -> Merged:
    """One undo step. The same name is the same animal; where a photo is named differently ours stays, and a
    conflict is listed.
    """
    progress, path = progress or Progress(), Path(other)
    with ExitStack() as stack:
        is_packed = archive.is_archive(path)
        if is_packed:
            with writing_to(catalogue.folder):
                (catalogue.folder / "cache").mkdir(exist_ok=True)
                scratch = stack.enter_context(tempfile.TemporaryDirectory(dir=catalogue.folder / "cache"))
        theirs = stack.enter_context(
            Catalogue(archive.unpack(path, Path(scratch, "theirs"), progress) if is_packed else path, read_only=True)
        )
        if theirs.folder.resolve() == catalogue.folder.resolve():
            raise PiebaldError(f"{path} is this very catalogue.")
        return _Merge(catalogue, theirs, path.stem if is_packed else theirs.name, progress).run()


class _Merge:
    def __init__(self, ours: Catalogue, theirs: Catalogue, origin: str, progress: Progress) -> None:
        self.ours, self.theirs, self.origin, self.progress = ours, theirs, origin, progress
        self.decision = Decision(ours, "import", f"Merged in the catalogue {origin}")
        self.report = Merged()
        self.individuals: dict[int | None, int] = {}
        self.encounters: dict[int, int] = {}

    def run(self) -> Merged:
        sightings = reading.sightings(self.theirs)
        with self.decision.batch():
            self._take_individuals()
        self.progress.start("Merging", len(sightings))
        for batch in batches(sightings, 32):
            files = [self._take_files(each) for each in batch]
            with self.decision.batch():
                for each, loaded in zip(batch, files, strict=True):
                    if loaded:
                        self._take_sighting(each, loaded)
            self.progress.advance(len(batch))
        self._take_history()
        return self.report

    def _take_individuals(self) -> None:
        for each in reading.individuals(self.theirs):
            details = {"sex": each.sex, "species": each.species, "notes": each.notes, "other_names": each.other_names}
            self.individuals[each.id] = editing.individual_for(
                self.decision, each.name, **details, **({"retired_on": each.retired_on} if each.retired_on else {})
            )
            kept = self.decision.require("individual", self.individuals[each.id])
            if each.notes not in kept["notes"]:
                self.decision.update("individual", kept["id"], notes=f"{kept['notes']}\n{each.notes}")
            for detail in ("sex", "species"):
                if details[detail] and details[detail].casefold() != kept[detail].casefold():
                    self.report.conflicts.append(
                        f"{each.name}: the {detail} is {kept[detail]} here, but {details[detail]} in {self.origin}."
                    )

    def _take_files(self, sighting: Sighting) -> Loaded | None:
        photo = sighting.photo
        try:
            crop = pictures.read_crop(self.theirs, sighting.crop_key)
        except UnreadablePhoto as error:
            self.progress.notice(f"Skipped {photo.path}: {error}.")
            return None
        pictures.save_crop(self.ours, crop)
        entry = pictures.entry_of(self.theirs, sighting)
        is_new = not self.ours.value("SELECT 1 FROM photo WHERE hash = ?", photo.hash)
        if is_new and entry.path.is_file() and entry.path.is_relative_to(self.theirs.folder):
            entry = replace(entry, path=pictures.copy_inside(self.ours, entry.path, photo.hash))
        return Loaded(entry, photo.hash, photo.width, photo.height, crop)

    def _take_sighting(self, their: Sighting, loaded: Loaded) -> None:
        our = reading.sighting_with_crop(self.ours, their.crop_key)
        in_photo = reading.sightings_where(
            self.ours, "p.hash = ? AND p.frame_ms IS ?", their.photo.hash, their.photo.frame_ms
        )
        our = our or next((each for each in in_photo if _same_animal(each, their)), None)
        name_is_taken = their.name is not None and any(each.name == their.name and each != our for each in in_photo)
        individual_id = None if name_is_taken else self.individuals.get(their.individual_id)
        decided = {"status": PENDING} if name_is_taken else {
            "status": their.status, "individual_id": individual_id, "is_seed": int(their.is_seed),
            "decided_by": their.decided_by, "decided_at": their.decided_at, "confidence": their.confidence,
        }  # fmt: skip
        if our is None:
            our = reading.sighting(
                self.ours,
                editing.add_sighting(
                    self.decision, loaded, loaded.entry.path, self._encounter(their, individual_id), **decided
                ),
            )
            self.report.added += 1
        else:
            self.report.already_there += 1
            if our.status == PENDING and decided["status"] != PENDING:
                editing.move_to_encounter(self.decision, [our.id], self._encounter(their, individual_id))
                self.decision.update("sighting", our.id, **decided)
                our = reading.sighting(self.ours, our.id)
            if our.name == their.name:
                self.encounters.setdefault(their.encounter_id, our.encounter_id)
        if their.status != PENDING and (our.status, our.name) != (their.status, their.name):
            self._note_conflict(our, their)
        self._take_remarks(our, their)

    def _encounter(self, their: Sighting, individual_id: int | None) -> int:
        if their.status == CONFIRMED and individual_id is None:
            return self.decision.insert("encounter", label="")
        if their.encounter_id not in self.encounters:
            self.encounters[their.encounter_id] = editing.encounter_for(
                self.decision, individual_id, their.encounter_label
            )
        return self.encounters[their.encounter_id]

    def _note_conflict(self, our: Sighting, their: Sighting) -> None:
        who, name = their.decided_by or self.origin, their.name or ""
        note = f"It is {their.name or 'marked unusable'} in {self.origin}."
        if not any(
            (each.who, each.other_name) == (who, name) and each.settled for each in reading.opinions(self.ours, our.id)
        ):
            self.report.conflicts.append(f"{our.photo.path} is {our.name or our.status} here. {note}")
        self._add_once(
            "opinion",
            sighting_id=our.id,
            who=who,
            at=their.decided_at or "",
            about_name=our.name or "",
            agrees=0,
            note=note,
            other_name=name,
        )

    def _take_remarks(self, our: Sighting, their: Sighting) -> None:
        for each in reading.opinions(self.theirs, their.id):
            fields = {
                "who": each.who,
                "at": each.at,
                "about_name": each.about_name,
                "agrees": each.agrees,
                "note": each.note,
            }
            if row_id := self._add_once("opinion", sighting_id=our.id, other_name=each.other_name, **fields):
                self.decision.update("opinion", row_id, settled=each.settled)
        for individual_id in self.theirs.column("SELECT individual_id FROM rejection WHERE sighting_id = ?", their.id):
            self._add_once("rejection", sighting_id=our.id, individual_id=self.individuals[individual_id])

    def _add_once(self, table: str, **values: object) -> int | None:
        exists = self.ours.value(
            f"SELECT 1 FROM {table} WHERE {' AND '.join(f'{column} IS ?' for column in values)}", *values.values()
        )
        return None if exists else self.decision.insert(table, **values)

    def _take_history(self) -> None:
        """As a record only: their decisions are undone by undoing the merge."""
        have = Counter((line.at, line.who, line.summary) for line in history.lines(self.ours))
        with self.ours.transaction() as db:
            for line in reversed(history.lines(self.theirs)):
                have[line.at, line.who, line.summary] -= 1
                if have[line.at, line.who, line.summary] < 0:
                    db.execute(
                        "INSERT INTO history (at, who, action, summary, "
                        "models, confidence, origin) VALUES (?,?,?,?,?,?,?)",
                        (
                            line.at,
                            line.who,
                            line.action,
                            line.summary,
                            line.models,
                            line.confidence,
                            line.origin or self.origin,
                        ),
                    )


def _same_animal(our: Sighting, their: Sighting) -> bool:
    """Two people never draw quite the same box."""
    return our.box is not None and their.box is not None and our.box.overlap(their.box) > 0.7
