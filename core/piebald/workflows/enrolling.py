"""Add seeds to a catalogue."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from piebald.catalogue import reading
from piebald.catalogue.animals import set_cover
from piebald.catalogue.decisions import editing
from piebald.catalogue.decisions.rules import clean_name
from piebald.catalogue.files import outputs, pictures
from piebald.catalogue.history import Decision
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
from piebald.exchange.source import Reading
from piebald.exchange.sources import Sources, read_sources
from piebald.parallel import batches
from piebald.photos.entry import Entry, Loaded
from piebald.progress import Progress
from piebald.wording import count
from piebald.workflows import bursts, herd_lists, sites
from piebald.workflows.loading import Skipped, keep_files, load_each, nothing_usable

if TYPE_CHECKING:
    from piebald.matching.learning.calibration import Calibration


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
    how: Reading | None = None,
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
    read = read_sources(source, how if name is None else (how or Reading()).ignoring("identity"))
    if name is not None:
        read = replace(read, entries=all_named(read.entries, clean_name(name)))
    warnings = warnings_about(read) + warnings_about_species(read.entries, species_of_seeds(catalogue))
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
    report = Enrolment()
    progress.start("Adding photos", len(entries))
    dated: list[Entry] = []
    clips = clips_of_one_animal(entries)
    encounters: dict[Hashable, int] = {}
    arrivals: dict[str, Path] = {}
    is_labelled = "encounter" in read.columns  # Then a blank cell says that the photo is an encounter of its own.
    outputs.note_imported(catalogue, read.files)
    with decision.running():
        for batch in batches(load_each(entries, progress, detect, device), 16):
            report.skipped += [each for each in batch if isinstance(each, Skipped)]
            animals = [
                pictures.recognised(catalogue, animal)
                for each in batch
                if isinstance(each, list)
                for animal in _unnamed_if_several(each, progress)
            ]
            for each in batch:
                if isinstance(each, list) and _are_several(each):
                    clips.discard(each[0].entry.path)
            dated += [animal.entry for animal in animals]
            arrivals |= {
                each.crop.key: bursts.origin(each.entry)
                for each in animals
                if not (each.entry.identity or each.entry.stretch) and (each.entry.encounter or not is_labelled)
            }
            paths = [keep_files(catalogue, animal, copy) for animal in animals]
            with decision.batch():
                for animal, path in zip(animals, paths, strict=True):
                    _find_again(decision, animal, path)
                    if not animal.entry.identity:
                        is_new = _queue(decision, animal, path, encounters, _company(animal, clips))
                        report.queued += is_new
                        report.already_there += not is_new
                    elif conflict := _add(decision, animal, path, report, is_labelled):
                        report.skipped.append(Skipped(animal.entry, conflict))
                        progress.notice(str(report.skipped[-1]))
            progress.advance(len(batch))
        bursts.gather(decision, arrivals, progress, look=study, device=device)
        if read.sites and (report.added or report.already_there or report.queued):
            with decision.batch():
                sites.take_in(decision, read.sites, progress)
        for listed in read.animals if name is None else ():
            with decision.batch():
                herd_lists.fill_in(decision, listed, progress)
    for warning in warnings_about_clocks(dated):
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


def _are_several(animals: list[Loaded]) -> bool:
    """In one picture, with nothing to say which is meant. Of a clip's passes, the main one is."""
    return len(animals) > 1 and not animals[0].entry.stretch


def _unnamed_if_several(animals: list[Loaded], progress: Progress) -> list[Loaded]:
    entry, name = animals[0].entry, max(each.entry.identity for each in animals)
    if name and (others := len({each.pass_number for each in animals if not each.entry.identity})):
        progress.notice(
            f"{entry.given}: the main animal is taken for {name}, and "
            f"{count(others, 'other pass waits', 'other passes wait')} in the review queue."
        )
    if not entry.identity or not _are_several(animals):
        return animals
    progress.notice(f"{entry.given} shows several animals, so they wait in the review queue to be named.")
    return [replace(animal, entry=replace(animal.entry, identity="")) for animal in animals]


def _find_again(decision: Decision, animal: Loaded, path: Path) -> None:
    existing = reading.sighting_with_crop(decision.catalogue, animal.crop.key)
    if existing and pictures.original(decision.catalogue, existing.photo) is None:
        decision.update("photo", existing.photo.id, **pictures.path_columns(decision.catalogue, path))


def _company(animal: Loaded, clips_of_one: set[Path]) -> Hashable:
    """What the frames of one encounter have in common; None for a picture that stands alone."""
    path = animal.entry.path
    return (path, animal.pass_number) if animal.pass_number or path in clips_of_one else None


def _queue(decision: Decision, animal: Loaded, path: Path, encounters: dict[Hashable, int], company: Hashable) -> bool:
    """False if it is there already. `encounters` gets the one that each company shares."""
    if reading.sighting_with_crop(decision.catalogue, animal.crop.key):
        return False
    encounter_id = encounters.get(company) or decision.insert("encounter", label=animal.entry.encounter)
    editing.add_sighting(decision, animal, path, encounter_id)
    if company:
        encounters[company] = encounter_id
    return True


def _add(decision: Decision, animal: Loaded, path: Path, report: Enrolment, is_labelled: bool) -> str | None:
    """Returns the reason if it cannot be added."""
    catalogue, entry = decision.catalogue, animal.entry
    existing = reading.sighting_with_crop(catalogue, animal.crop.key)
    try:
        name = clean_name(entry.identity)
    except PiebaldError as error:
        return str(error)
    if existing and existing.name == name:
        report.already_there += 1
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
        if entry.encounter or (entry.row and is_labelled)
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
    report.added += 1
    return None
