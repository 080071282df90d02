"""Unnamed photos into likely individuals, without a catalogue; and storing a catalogue's groups."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from piebald.catalogue import groups
from piebald.catalogue.history import Decision
from piebald.catalogue.storage.store import Catalogue
from piebald.engine.loading import make_describer
from piebald.exchange.source import ReadOptions
from piebald.exchange.sources import Sources
from piebald.features.weights import DEFAULT_EMBEDDING
from piebald.matching.linking import pairs as pair_model
from piebald.matching.linking.graph import Graph, joined
from piebald.matching.linking.limits import Limits
from piebald.matching.linking.pairs import Pairs
from piebald.matching.terms import Seed
from piebald.parallel import batches
from piebald.photos.box import Box
from piebald.photos.entry import overlap_in_time
from piebald.progress import Progress
from piebald.study.linkage import numbered
from piebald.training.dataset import Sample
from piebald.wording import count
from piebald.workflows import bursts, measuring
from piebald.workflows.datasets import opened_source

if TYPE_CHECKING:
    from piebald.features.describer import Describer

_WRITTEN_AT_ONCE = 200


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
    how: ReadOptions | None = None,
    detect: bool | str = False,
    thorough: bool = False,
    embedding: str = DEFAULT_EMBEDDING,
    device: str | None = None,
    progress: Progress | None = None,
) -> list[Grouped]:
    """In input order. Names and encounter labels in the source are not read; a clip or a burst stays together.

    Only sure matches are joined, so one animal may be in several groups.
    Past 1,000 photos each gets less work, unless `thorough`.
    """
    progress = progress or Progress()
    how = (how or ReadOptions()).ignoring("identity", "date", "encounter")
    with opened_source(source, how, progress, detect=detect, device=device) as (dataset, skipped):
        describer = make_describer(embedding, device, dataset.cache, dataset.read_picture, progress)
        if quick := len(dataset.samples) > measuring.MANY_PHOTOS and not thorough:
            progress.notice(
                f"With over {measuring.MANY_PHOTOS:,} photos, each gets a quicker look, which splits more animals over "
                "several groups. Thorough grouping takes several times as long."
            )
        numbers = _groups_of(describer, dataset.samples, quick, progress)
        describer.cache.close()
    rows = [
        (each.place, Grouped(each.entry.given, number, each.entry.box))
        for each, number in zip(dataset.samples, numbers, strict=True)
    ]
    rows += [(place, Grouped(each.entry.given, None, error=each.reason)) for place, each in skipped.items()]
    return [row for _, row in sorted(rows, key=lambda pair: pair[0])]


def largest_first(groups: Sequence[int]) -> list[int]:
    """The same groups, numbered from 1."""
    number_of = {each: number for number, (each, _) in enumerate(Counter(groups).most_common(), 1)}
    return [number_of[each] for each in groups]


def _groups_of(describer: "Describer", samples: Sequence[Sample], quick: bool, progress: Progress) -> list[int]:
    """One for each sample. Those that are the very same crop are one photo here."""
    from piebald.matching.linking.neighbours import Pool

    burst_of = bursts.among([each.entry for each in samples])
    encounter_of = {
        each.key: (each.entry.encounter if each.entry.frame_ms is not None else burst_of.get(place)) or each.key
        for place, each in enumerate(samples)
    }
    unique = sorted({each.key: each for each in samples}.values(), key=lambda each: each.key)
    encounters = numbered(encounter_of[each.key] for each in unique)
    photos = measuring.few_of_each_encounter(
        Seed(place + 1, each.key, 0, int(encounters[place]), each.entry.side, each.entry.species)
        for place, each in enumerate(unique)
    )
    pool = Pool(describer.in_low_res() if quick else describer, photos, progress, quick=quick)
    pairs = Pairs(dict(pool.rows([each.id for each in photos], progress)))
    graph = Graph.of(pairs, np.arange(len(unique)) + 1, pair_model.shipped())
    limits = Limits(_in_view_together(unique), numbered(each.entry.species.casefold() or None for each in unique) + 1)
    group_of = dict(zip((each.key for each in unique), joined(graph, encounters, limits).tolist(), strict=True))
    return largest_first([group_of[each.key] for each in samples])


def _in_view_together(samples: Sequence[Sample]) -> np.ndarray:
    """(M, 2) places: in one photo, or in passes of one clip that overlap."""
    together = defaultdict(list)
    for place, each in enumerate(samples):
        together[each.entry.path if each.entry.stretch else each.photo].append(place)
    pairs = [
        (a, b)
        for places in together.values()
        for a, b in combinations(places, 2)
        if samples[a].photo == samples[b].photo or overlap_in_time(samples[a].entry, samples[b].entry)
    ]
    return np.array(pairs, int).reshape(-1, 2)


def store(catalogue: Catalogue, clusters: Sequence[Sequence[int]]) -> None:
    """Piebald's groups of sightings, around whatever people have sorted. They keep their numbers where they can."""
    stored = {each.id: each for each in groups.members(catalogue)}
    moves = [
        (each, label)
        for each, label in _proposals(clusters, stored, groups.new_labels(catalogue))
        if each not in stored or stored[each].label != label
    ]
    decision = Decision(catalogue, "group", f"Grouped {count(len(moves), 'waiting photo')}")
    with decision.running():
        for batch in batches(moves, _WRITTEN_AT_ONCE):
            with decision.batch():
                for sighting_id, label in batch:
                    if decision.get("sighting", sighting_id):
                        groups.propose(decision, sighting_id, label)


def _proposals(
    clusters: Sequence[Sequence[int]], stored: dict[int, groups.Member], new_labels: Iterator[str]
) -> Iterator[tuple[int, str]]:
    held = {each.id: each.label for each in stored.values() if each.is_sorted}
    taken = set(held.values())
    for cluster in clusters:
        theirs = {held[each] for each in cluster if each in held}
        if not (free := [each for each in cluster if each not in held]):
            continue
        # Where a person has parted what looks like one animal, which part the rest belong to is theirs to say too.
        former = Counter(stored[each].label for each in free if each in stored and stored[each].label not in taken)
        label = theirs.pop() if len(theirs) == 1 else former.most_common(1)[0][0] if former else next(new_labels)
        taken.add(label)
        yield from ((each, label) for each in free)
