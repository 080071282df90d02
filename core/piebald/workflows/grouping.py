"""Start from nothing: unnamed photos into likely individuals."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from piebald.catalogue import groups, reading
from piebald.catalogue.history import Decision
from piebald.catalogue.records import PENDING, Sighting
from piebald.catalogue.storage.store import Catalogue
from piebald.engine.engine import engine_for
from piebald.engine.loading import make_describer
from piebald.errors import PiebaldError, UnreadablePhoto
from piebald.exchange.source import Reading
from piebald.exchange.sources import Sources
from piebald.features.weights import DEFAULT_EMBEDDING
from piebald.matching.terms import Seed
from piebald.parallel import batches
from piebald.photos.box import Box
from piebald.progress import Progress
from piebald.wording import count
from piebald.workflows import bursts
from piebald.workflows.datasets import opened_source

_WRITTEN_AT_ONCE = 200
_MEASURED_PER_ENCOUNTER = 2
_LIKENESSES_KEPT = 12


@dataclass(frozen=True)
class Grouped:
    path: str
    group: int | None
    """From 1, largest group first; None for a skipped photo."""
    bbox: Box | None = None
    error: str = ""


def group(
    source: Sources,
    *,
    how: Reading | None = None,
    detect: bool | str = False,
    thorough: bool = False,
    embedding: str = DEFAULT_EMBEDDING,
    device: str | None = None,
    progress: Progress | None = None,
) -> list[Grouped]:
    """In input order. Names and encounter labels in the source are not read; a clip or a burst stays together.

    Past 1,000 photos each gets less work, unless `thorough`.
    """
    from piebald.matching.linking import grouping

    progress = progress or Progress()
    how = (how or Reading()).ignoring("identity", "date", "encounter")
    with opened_source(source, how, progress, detect=detect, device=device) as (dataset, skipped):
        describer = make_describer(embedding, device, dataset.cache, dataset.read_picture, progress)
        burst_of = bursts.among([each.entry for each in dataset.samples])
        items = [
            grouping.Unnamed(
                each.key,
                each.photo,
                each.entry.encounter if each.entry.frame_ms is not None else burst_of.get(place, ""),
                each.entry.side,
                each.entry.species,
            )
            for place, each in enumerate(dataset.samples)
        ]
        if len(items) > grouping.MANY_PHOTOS and not thorough:
            progress.notice(
                f"With over {grouping.MANY_PHOTOS:,} photos, each gets a quicker look, which splits more animals over "
                "several groups. Thorough grouping takes several times as long."
            )
        numbers = grouping.group(describer, items, progress, allow_low_res=True, thorough=thorough)
        describer.cache.close()
    rows = [
        (each.place, Grouped(each.entry.given, number, each.entry.box))
        for each, number in zip(dataset.samples, numbers, strict=True)
    ]
    rows += [(place, Grouped(each.entry.given, None, error=each.reason)) for place, each in skipped.items()]
    return [row for _, row in sorted(rows, key=lambda pair: pair[0])]


class Groups:
    """Groups in memory, for a script to tidy before it names them. `sorting` edits the stored ones."""

    def __init__(self, groups: Sequence[Sequence[Sighting]] = ()) -> None:
        self.members = {number: list(each) for number, each in enumerate(groups, 1)}

    def move(self, sighting_ids: Collection[int], target: int | None = None) -> int:
        """With their whole encounters; into a new group if there is no `target`. Returns the group."""
        target = target or max(self.members, default=0) + 1
        everyone = [each for members in self.members.values() for each in members]
        encounters = {each.encounter_id for each in everyone if each.id in sighting_ids}
        joined = list(
            dict.fromkeys(self.members.get(target, []) + [each for each in everyone if each.encounter_id in encounters])
        )
        if len({each.photo.id for each in joined}) < len(joined):
            raise PiebaldError("Two animals in one photo cannot be the same individual.")
        self.members = {
            n: [each for each in members if each.encounter_id not in encounters] for n, members in self.members.items()
        }
        self.members = {n: members for n, members in (self.members | {target: joined}).items() if members}
        return target

    def among(self, waiting: Collection[int]) -> dict[int, list[Sighting]]:
        """Only the sightings that still wait; a group comes back if its naming is undone."""
        groups = {number: [each for each in members if each.id in waiting] for number, members in self.members.items()}
        return {number: members for number, members in groups.items() if members}


def group_queue(
    catalogue: Catalogue, progress: Progress | None = None, on_stored: Callable[[], object] | None = None
) -> list[list[Sighting]]:
    """The photos that wait for review, largest group first. Changes nothing, unless `on_stored` is given: then the
    groups are stored as one undo step, and it is called whenever there is more of them to read.

    A group that a person has sorted may gain photos but loses none, and two such are never stored as one.
    """
    from piebald.matching.linking import grouping

    progress = progress or Progress()
    with catalogue.snapshot():
        waiting, stored = reading.with_status(catalogue, PENDING), groups.members(catalogue)
    if not waiting:
        return []
    sorted_into = {each.id: each.label for each in stored if each.is_sorted}
    with_burst = {each.encounter_id: each.label for each in stored if each.is_sorted}
    items = [
        grouping.Unnamed(
            each.crop_key,
            str(each.photo.id),
            sorted_into.get(each.id) or with_burst.get(each.encounter_id) or str(each.encounter_id),
            each.side,
            each.species,
        )
        for each in waiting
    ]
    numbers = grouping.group(engine_for(catalogue, progress=progress).describer, items, progress)
    clusters = defaultdict(list)
    for each, number in zip(waiting, numbers, strict=True):
        clusters[number].append(each)
    proposed = [clusters[number] for number in sorted(clusters)]
    if on_stored is None:
        return proposed
    store(catalogue, proposed)
    on_stored()
    label_of, found = groups.labels_of(catalogue, [each.id for each in waiting]), defaultdict(list)
    for each in waiting:
        if each.id in label_of:
            found[label_of[each.id]].append(each)
    _measure_likenesses(catalogue, list(found.values()), progress, on_stored)
    return sorted(found.values(), key=len, reverse=True)


def store(catalogue: Catalogue, clusters: Sequence[Sequence[Sighting]]) -> None:
    """Piebald's proposal, around whatever people have sorted by now. Groups keep their numbers where they can."""
    stored = {each.id: each for each in groups.members(catalogue)}
    moves = [
        (each, label)
        for each, label in _proposals(clusters, stored, groups.new_labels(catalogue))
        if each not in stored or stored[each].label != label
    ]
    decision = Decision(catalogue, "group", f"Grouped {count(sum(map(len, clusters)), 'waiting photo')}")
    with decision.running():
        for batch in batches(moves, _WRITTEN_AT_ONCE):
            with decision.batch():
                for sighting_id, label in batch:
                    if decision.get("sighting", sighting_id):
                        groups.propose(decision, sighting_id, label)


def _proposals(
    clusters: Sequence[Sequence[Sighting]], stored: dict[int, groups.Member], new_labels: Iterator[str]
) -> Iterator[tuple[int, str]]:
    held = {each.id: each.label for each in stored.values() if each.is_sorted}
    with_burst = {each.encounter_id: each.label for each in stored.values() if each.is_sorted}
    taken = set(held.values())
    for cluster in clusters:
        theirs = {held[each.id] for each in cluster if each.id in held}
        loose = [each for each in cluster if each.id not in held]
        yield from ((each.id, with_burst[each.encounter_id]) for each in loose if each.encounter_id in with_burst)
        if not (free := [each.id for each in loose if each.encounter_id not in with_burst]):
            continue
        # Where a person has parted what looks like one animal, which part the rest belong to is theirs to say too.
        former = Counter(stored[each].label for each in free if each in stored and stored[each].label not in taken)
        label = theirs.pop() if len(theirs) == 1 else former.most_common(1)[0][0] if former else next(new_labels)
        taken.add(label)
        yield from ((each, label) for each in free)


def _measure_likenesses(
    catalogue: Catalogue, found: Sequence[Sequence[Sighting]], progress: Progress, on_change: Callable[[], object]
) -> None:
    """What weakest links and likely joins are read from. Each photo is measured once, the largest groups first."""
    from piebald.matching.gallery import Gallery
    from piebald.matching.linking.audit import leads_of, mates_of

    taken: Counter[int] = Counter()
    seeds = []
    for number, members in enumerate(sorted(found, key=len, reverse=True), 1):
        for each in members:
            taken[each.encounter_id] += 1
            if taken[each.encounter_id] <= _MEASURED_PER_ENCOUNTER:
                seeds.append(Seed(each.id, each.crop_key, number, each.encounter_id, each.side, each.species))
    known = groups.likenesses(catalogue, [each.id for each in seeds])
    todo = [(seed, mates) for seed, mates in mates_of(seeds).items() if seed.id not in known]
    if not todo:
        return
    gallery = Gallery(engine_for(catalogue, progress=progress).describer)
    gallery.change(seeds)
    gallery.sync(progress)
    for batch in batches(progress.track("Finding the weakest links", todo, len(todo)), 16):
        rows = {}
        for seed, mates in batch:
            try:
                leads = leads_of(gallery, seed, mates)
            except UnreadablePhoto:  # Grouping has named it already.
                continue
            best = sorted(leads, key=leads.__getitem__, reverse=True)[:_LIKENESSES_KEPT]
            rows[seed.id, seed.key] = {each.id: leads[each] for each in (*best, *mates) if each in leads}
        groups.save_likenesses(catalogue, rows)
        on_change()
