"""Start from nothing: unnamed photos into likely individuals."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from piebald.catalogue import reading
from piebald.catalogue.records import PENDING, Sighting
from piebald.catalogue.store import Catalogue
from piebald.engine.engine import engine_for
from piebald.engine.loading import make_describer
from piebald.errors import PiebaldError
from piebald.exchange.source import Reading
from piebald.exchange.sources import Sources
from piebald.features.weights import DEFAULT_EMBEDDING
from piebald.photos.box import Box
from piebald.progress import Progress
from piebald.workflows.datasets import opened_source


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
    embedding: str = DEFAULT_EMBEDDING,
    device: str | None = None,
    progress: Progress | None = None,
) -> list[Grouped]:
    """In input order. Names and encounter labels in the source are not read; a clip's frames stay together."""
    from piebald.matching import grouping

    progress = progress or Progress()
    how = (how or Reading()).ignoring("identity", "date", "encounter")
    with opened_source(source, how, progress, detect=detect, device=device) as (dataset, skipped):
        describer = make_describer(embedding, device, dataset.cache, dataset.read_picture, progress)
        items = [
            grouping.Unnamed(
                each.key,
                each.photo,
                each.entry.encounter if each.entry.frame_ms is not None else "",
                each.entry.side,
                each.entry.species,
            )
            for each in dataset.samples
        ]
        numbers = grouping.group(describer, items, progress)
        describer.cache.close()
    rows = [
        (each.place, Grouped(each.entry.given, number, each.entry.box))
        for each, number in zip(dataset.samples, numbers, strict=True)
    ]
    rows += [(place, Grouped(each.entry.given, None, error=each.reason)) for place, each in skipped.items()]
    return [row for _, row in sorted(rows, key=lambda pair: pair[0])]


class Groups:
    """Likely individuals while a person tidies them. Nothing is decided until a group is named."""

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


def group_queue(catalogue: Catalogue, progress: Progress | None = None) -> list[list[Sighting]]:
    """The photos that wait for review, largest group first. Changes nothing."""
    from piebald.matching import grouping

    progress = progress or Progress()
    waiting = reading.with_status(catalogue, PENDING)
    if not waiting:
        return []
    items = [
        grouping.Unnamed(each.crop_key, str(each.photo.id), str(each.encounter_id), each.side, each.species)
        for each in waiting
    ]
    groups = defaultdict(list)
    for each, number in zip(
        waiting, grouping.group(engine_for(catalogue, progress=progress).describer, items, progress), strict=True
    ):
        groups[number].append(each)
    return [groups[number] for number in sorted(groups)]
