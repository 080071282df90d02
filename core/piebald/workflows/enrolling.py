"""Add seeds to a catalogue."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from piebald.catalogue import reading
from piebald.catalogue.animals import set_cover
from piebald.catalogue.decisions import editing
from piebald.catalogue.decisions.rules import clean_name
from piebald.catalogue.files import outputs, pictures
from piebald.catalogue.history import Decision
from piebald.catalogue.records import Sighting
from piebald.catalogue.storage.store import Catalogue
from piebald.engine.engine import engine_for
from piebald.errors import PiebaldError
from piebald.exchange.doubts import (
    all_named,
    clips_of_one_animal,
    warnings_about,
    warnings_about_clocks,
    warnings_about_species,
)
from piebald.exchange.source import ReadOptions
from piebald.exchange.sources import Sources, read_sources
from piebald.photos.entry import Entry, Loaded
from piebald.progress import Progress
from piebald.wording import count
from piebald.workflows import bursts, herd_lists, naming, sites
from piebald.workflows.loading import Skipped, keep_files, load_each, nothing_usable

if TYPE_CHECKING:
    from piebald.matching.learning.calibration import Calibration

_BATCH = 16


@dataclass
class Enrolment:
    added: int = 0
    already_there: int = 0
    queued: int = 0
    skipped: list[Skipped] = field(default_factory=list)

    def __str__(self) -> str:
        rest = (
            (self.already_there, "already there"),
            (self.queued, "waiting for review"),
            (len(self.skipped), "skipped"),
        )
        return ", ".join([f"{count(self.added, 'photo')} enrolled", *(f"{n:,} {what}" for n, what in rest if n)]) + "."


def enrol(
    catalogue: Catalogue,
    source: Sources,
    *,
    name: str | None = None,
    how: ReadOptions | None = None,
    detect: bool | str = False,
    copy: bool | None = None,
    queue_unnamed: bool = False,
    study: bool = True,
    device: str | None = None,
    progress: Progress | None = None,
) -> Enrolment:
    """One undo step, committed in small batches; run again after an interruption, it goes on where it stopped.

    `copy` puts the originals into the catalogue; by default only those on a memory card. With `queue_unnamed`, photos
    without a name wait for review instead of being skipped. Without `study`, the seeds are studied when first needed.
    """
    progress = progress or Progress()
    read = read_sources(source, how if name is None else (how or ReadOptions()).ignoring("identity"))
    if name is not None:
        read = replace(read, entries=all_named(read.entries, clean_name(name)))
    resolved = naming.resolve(catalogue, read.entries)
    read = replace(read, entries=resolved.entries)
    warnings = resolved.remarks + warnings_about(read)
    warnings += warnings_about_species(read.entries, species_of_seeds(catalogue))
    for line in [*([*read.level_notes(), *read.notes] if name is None else ()), *read.left_out, *warnings]:
        progress.notice(line)
    entries = read.entries
    if not queue_unnamed:
        entries = named_only(entries)
    names = {entry.identity for entry in entries}
    # Without a count: the line is written with the first photo, and the job may be stopped or skip some.
    what = f"photos of {min(names)}" if len(names) == 1 and min(names) else "photos"
    decision = Decision(
        catalogue, *(("import", f"Imported {what}") if queue_unnamed else ("enrol", f"Enrolled {what}"))
    )
    resolved.record_in(decision)
    enroller = Enroller(decision, progress, copy, clips_of_one_animal(entries), is_labelled="encounter" in read.columns)
    report = enroller.report
    progress.start("Adding photos", len(entries))
    outputs.note_imported(catalogue, read.files)
    with decision.running():
        for batch in _batches(load_each(entries, progress, detect, device)):
            report.skipped += [each for each in batch if isinstance(each, Skipped)]
            enroller.add([each for item in batch if isinstance(item, list) for each in enroller.checked(item)])
            progress.advance(len(batch))
        bursts.gather(decision, enroller.arrivals, progress, look=study, device=device)
        if read.sites and (report.added or report.already_there or report.queued):
            with decision.batch():
                sites.take_in(decision, read.sites, progress)
        for listed in read.animals if name is None else ():
            with decision.batch():
                herd_lists.fill_in(decision, listed, progress)
    for warning in warnings_about_clocks(enroller.entries):
        progress.notice(warning)
    if not (report.added or report.already_there or report.queued):
        raise nothing_usable(report.skipped)
    if study:
        study_seeds(catalogue, device=device, progress=progress)
    return report


def study_seeds(catalogue: Catalogue, *, device: str | None = None, progress: Progress | None = None) -> "Calibration":
    """Describe, index and calibrate now, so that identifying does not pay for it. Quick when nothing has changed."""
    progress = progress or Progress()
    return engine_for(catalogue, device, progress).learn(progress).calibration


def species_of_seeds(catalogue: Catalogue) -> set[str]:
    return {each.species for each in reading.seeds(catalogue)}


def named_only(entries: list[Entry]) -> list[Entry]:
    """Those with a doubtful name stay, to wait for review."""
    if not any(entry.identity or entry.doubt or entry.problem for entry in entries):
        raise PiebaldError("No photo there has a name: add an “identity” column, or give one name for all with --name.")
    return [
        entry if entry.identity or entry.doubt or entry.problem else replace(entry, problem="it has no name")
        for entry in entries
        if entry.identity or entry.split != "query"
    ]


def _batches(items: Iterable[list[Loaded] | Skipped]) -> Iterator[list[list[Loaded] | Skipped]]:
    """A clip takes long to follow, so it ends its batch: a stop then loses no finished one."""
    batch = []
    for item in items:
        batch.append(item)
        if len(batch) == _BATCH or (isinstance(item, list) and item[0].pass_number):
            yield batch
            batch = []
    if batch:
        yield batch


@dataclass
class Enroller:
    """Writes loaded animals into one decision: those with a name as seeds, the others to wait for review."""

    decision: Decision
    progress: Progress
    copy: bool | None = None
    clips_of_one: set[Path] = field(default_factory=set)
    """Clips of which the source names single frames, all of one animal."""
    is_labelled: bool = False
    """The source has a column of encounters, in which a blank says that the photo is an encounter of its own."""
    report: Enrolment = field(default_factory=Enrolment)
    entries: list[Entry] = field(default_factory=list)
    arrivals: dict[str, Path] = field(default_factory=dict)
    """The waiting photos that may be in bursts, for `bursts.gather`."""
    _encounters: dict[tuple[Path, int | None], int] = field(default_factory=dict)

    def checked(self, animals: list[Loaded]) -> list[Loaded]:
        """Those of one entry. If a picture has several, nothing says which of them its name means."""
        entry, name = animals[0].entry, max(each.entry.identity for each in animals)
        if entry.stretch:
            if name and (others := len({each.pass_number for each in animals if not each.entry.identity})):
                self.progress.notice(
                    f"{entry.given}: the main animal is taken for {name}, and "
                    f"{count(others, 'other pass waits', 'other passes wait')} in the review queue."
                )
        elif len(animals) > 1:
            self.clips_of_one.discard(entry.path)
            if name:
                self.progress.notice(
                    f"{entry.given} shows several animals, so they wait in the review queue to be named."
                )
            return [replace(animal, entry=replace(animal.entry, identity="")) for animal in animals]
        return animals

    def add(self, loaded: list[Loaded]) -> None:
        """In one transaction."""
        catalogue = self.decision.catalogue
        animals = [pictures.recognised(catalogue, each) for each in loaded]
        self.entries += [each.entry for each in animals]
        paths = [keep_files(catalogue, each, self.copy) for each in animals]
        with self.decision.batch() as decision:
            for animal, path in zip(animals, paths, strict=True):
                existing = reading.sighting_with_crop(catalogue, animal.crop.key)
                if existing and pictures.original(catalogue, existing.photo) is None:
                    decision.update("photo", existing.photo.id, **pictures.path_columns(catalogue, path))
                if not animal.entry.identity:
                    self._queue(animal, path, existing)
                elif conflict := self._name(animal, path, existing):
                    self.report.skipped.append(Skipped(animal.entry, conflict))
                    self.progress.notice(str(self.report.skipped[-1]))

    def _queue(self, animal: Loaded, path: Path, existing: Sighting | None) -> None:
        entry, decision = animal.entry, self.decision
        if not entry.stretch and (entry.encounter or not self.is_labelled):
            self.arrivals[animal.crop.key] = bursts.origin(entry)
        if existing:
            self.report.already_there += 1
            return
        company = entry.path, animal.pass_number
        encounter_id = self._encounters.get(company) or decision.insert("encounter", label=entry.encounter)
        editing.add_sighting(decision, animal, path, encounter_id)
        if entry.stretch or entry.path in self.clips_of_one:
            self._encounters[company] = encounter_id
        self.report.queued += 1

    def _name(self, animal: Loaded, path: Path, existing: Sighting | None) -> str | None:
        """Returns the reason if it cannot be added."""
        decision, catalogue, entry = self.decision, self.decision.catalogue, animal.entry
        try:
            name = clean_name(entry.identity)
        except PiebaldError as error:
            return str(error)
        if existing and existing.name == name:
            self.report.already_there += 1
            return None
        if existing and existing.name:
            return (
                f"conflict: it is named {name} here, "
                f"but the same photo is already enrolled as {existing.name} ({existing.photo.path})"
            )
        if any(each.name == name for each in reading.sightings_of_picture(catalogue, animal)):
            return f"conflict: another box in this photo is already named {name}"

        details = {"sex": entry.sex, "notes": entry.notes, "other_names": entry.other_names} | (
            {"retired_on": entry.retired_on} if entry.retired_on else {}
        )
        individual_id = editing.individual_for(decision, name, **details)
        in_burst = (
            None
            if entry.encounter or (entry.row and self.is_labelled)
            else bursts.encounter_of_burst(catalogue, individual_id, entry)
        )
        encounter_id = in_burst or editing.encounter_for(decision, individual_id, entry.encounter)
        decided = editing.confirmed_as(decision, individual_id, seed=entry.seed)
        if existing:
            learned = {"side": entry.side or existing.side, "species": entry.species or existing.species}
            decision.update("sighting", existing.id, **learned, **decided)
            editing.move_to_encounter(decision, [existing.id], encounter_id)
        sighting_id = existing.id if existing else editing.add_sighting(decision, animal, path, encounter_id, **decided)
        if entry.is_cover:
            set_cover(decision, sighting_id)
        self.report.added += 1
        return None
