"""What a catalogue teaches about itself, by replaying its seeds as if they were new photos."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit, logit

from piebald.matching import cascade
from piebald.matching.examination import Examination, Memo
from piebald.matching.fusion import PRIOR, Fusion, Signals, fit_handicaps, fit_trust, fit_weights
from piebald.matching.gallery import Gallery
from piebald.matching.index import DAMAGED, save_arrays
from piebald.matching.terms import DEFAULT_PRESET, PRIOR_THRESHOLD, STUDIED_CLOSELY_UP_TO, Query, Seed, effort_for
from piebald.matching.threshold import Replay, Trials
from piebald.matching.whitening import EmbeddingSpace
from piebald.progress import Progress

REPLAYED_SEEDS = 90
_STRANGER_SHARE = 0.25
_FOLDS = 6

Case = tuple[Signals, Seed]


@dataclass(frozen=True)
class Calibration:
    fusions: dict[str, Fusion] = field(default_factory=dict)
    """By species, in lower case; "" is fitted on all seeds."""
    replay: Replay = field(default_factory=Replay)
    threshold: float = PRIOR_THRESHOLD
    learned_from: frozenset[tuple[int, int, int]] = frozenset()
    """(seed, individual, encounter) of every seed at the time."""

    def fusion(self, species: str) -> Fusion:
        return self.fusions.get(species.casefold() if len(self.fusions) > 2 else "", PRIOR)

    def changes_left(self, gallery: Gallery) -> float:
        """How many more seeds may change before a replay is worth its time; negative once it is."""
        return 0.15 * len(self.learned_from) - len(self.learned_from ^ fingerprint(gallery))

    def save(self, path: Path, signature: str) -> None:
        saved = asdict(self) | {"learned_from": list(self.learned_from), "signature": signature}
        save_arrays(path, {"json": np.frombuffer(json.dumps(saved, default=np.ndarray.tolist).encode(), np.uint8)})

    @classmethod
    def load(cls, path: Path, signature: str) -> "Calibration":
        try:
            with np.load(path) as file:
                saved = json.loads(file["json"].tobytes())
            return cls._from_saved(saved) if saved["signature"] == signature else cls()
        except DAMAGED:
            return cls()

    @classmethod
    def _from_saved(cls, saved: dict[str, Any]) -> "Calibration":
        fusions = {
            species: Fusion(
                np.array(each["weights"]),
                np.array(each["trust"]),
                {int(individual): handicap for individual, handicap in each["handicaps"].items()},
            )
            for species, each in saved["fusions"].items()
        }
        known, strangers = (
            Trials(np.array(each["individuals"], int), np.array(each["confidence"]), np.array(each["right"], bool))
            for each in saved["replay"].values()
        )
        return cls(fusions, Replay(known, strangers), saved["threshold"], frozenset(map(tuple, saved["learned_from"])))


def embedding_space(gallery: Gallery, without: Sequence[int] = ()) -> EmbeddingSpace | None:
    """Fitted on at most 1,500 seeds, of whole individuals, `without` those encounters."""
    if not gallery.describer.embedder or not gallery.at_slot:
        return None
    individuals = gallery.table["individual"]
    slots = np.flatnonzero((individuals > 0) & ~np.isin(gallery.table["encounter"], without))
    slots = slots if len(slots) else np.flatnonzero(individuals > 0)
    slots = slots[np.argsort(individuals[slots], kind="stable")][-1500:]
    return EmbeddingSpace.fit(gallery.index.embeddings[slots], individuals[slots])


def calibrate(gallery: Gallery, progress: Progress) -> Calibration:
    by_species: dict[str, list[Seed]] = defaultdict(list)
    for seed in gallery.seeds.values():
        by_species[seed.species.casefold()].append(seed)
    each_species = max(REPLAYED_SEEDS // max(len(by_species), 1), 40)
    known, strangers = _replay(
        gallery, [seed for seeds in by_species.values() for seed in _spread(seeds, each_species)], progress
    )

    def of(species: str, cases: list[Case]) -> list[Case]:
        return [case for case in cases if species in ("", case[1].species.casefold())]

    fitted = Calibration({species: _fit(of(species, known), of(species, strangers)) for species in {"", *by_species}})
    replay = Replay(_trials(known, fitted), _trials(strangers, fitted))
    # Handicaps come last: the strangers that they were fitted on would flatter the probabilities and the threshold.
    fusions = {
        species: replace(fusion, handicaps=fit_handicaps([each for each, _ in of(species, strangers)], fusion.weights))
        for species, fusion in fitted.fusions.items()
    }
    return Calibration(fusions, replay, replay.best_balance(), fingerprint(gallery))


def as_query(seed: Seed, *, stranger: bool = False) -> Query:
    return Query(seed.key, seed.side, seed.species, frozenset([seed.individual] if stranger else []), seed.encounter)


def fingerprint(gallery: Gallery) -> frozenset[tuple[int, int, int]]:
    return frozenset((seed.id, seed.individual, seed.encounter) for seed in gallery.seeds.values())


def _spread(seeds: list[Seed], count: int) -> list[Seed]:
    """One seed of each individual, then a second of each, and so on. Keys are hashes, so the draw is fair and
    repeatable.
    """
    taken: dict[int, int] = defaultdict(int)
    rounds = []
    for seed in sorted(seeds, key=lambda seed: seed.key):
        taken[seed.individual] += 1
        rounds.append((taken[seed.individual], seed))
    return [seed for _, seed in sorted(rounds, key=lambda pair: pair[0])[:count]]


def _replay(gallery: Gallery, seeds: list[Seed], progress: Progress) -> tuple[list[Case], list[Case]]:
    # A seed must not have shaped the whitening that it is judged in, or the embedding would look better than it is.
    encounters = list(dict.fromkeys(seed.encounter for seed in sorted(seeds, key=lambda seed: seed.individual)))
    folds = [encounters[start::_FOLDS] for start in range(min(_FOLDS, len(encounters)))]
    space_of = {encounter: space for fold in folds for space in [embedding_space(gallery, fold)] for encounter in fold}
    effort = replace(effort_for(DEFAULT_PRESET, len(gallery.seeds)), lightglue=(1.0, 0.0))
    if len(gallery.seeds) <= STUDIED_CLOSELY_UP_TO:
        effort = replace(effort, learned_keypoints=(0.2, 0.8))  # More cases to learn their weights from.
    known: list[Case] = []
    strangers: list[Case] = []
    for seed in progress.track("Learning from the seeds", seeds, len(seeds)):
        memo: Memo = {}
        for cases in (strangers, known) if gallery.offers(as_query(seed), seed.individual) else (strangers,):
            photo = Examination(
                gallery, as_query(seed, stranger=cases is strangers), effort, space_of[seed.encounter], memo
            )
            if signals := cascade.examine([photo], PRIOR):
                cases.append((signals, seed))
    return known, strangers


def _fit(known: list[Case], strangers: list[Case]) -> Fusion:
    if not strangers:
        return PRIOR
    fusion = Fusion(fit_weights([(signals, seed.individual) for signals, seed in known]), PRIOR.trust)
    cues, right = _best(known + strangers, fusion)
    if len(known) >= len(strangers) / 3:
        stranger_say = _STRANGER_SHARE / (1 - _STRANGER_SHARE) * len(known) / len(strangers)
        return Fusion(
            fusion.weights, fit_trust(cues, right, np.array([1.0] * len(known) + [stranger_say] * len(strangers)))
        )
    # With no true pairs, the one thing to learn is whether strangers look more convincing here than usual.
    convincing = np.quantile(cues[len(known) :] @ PRIOR.trust, 0.85) - logit(PRIOR_THRESHOLD)
    shift = max(convincing, 0) * len(strangers) / (len(strangers) + 30)
    return Fusion(fusion.weights, PRIOR.trust - shift * np.eye(len(PRIOR.trust))[0])


def _best(cases: list[Case], fusion: Fusion) -> tuple[np.ndarray, np.ndarray]:
    rows = [fusion.ranking(signals)[0] for signals, _ in cases]
    cues = [fusion.cues(signals, row) for (signals, _), row in zip(cases, rows, strict=True)]
    return np.array(cues), np.array(
        [signals.individuals[row] == seed.individual for (signals, seed), row in zip(cases, rows, strict=True)]
    )


def _trials(cases: list[Case], calibration: Calibration) -> Trials:
    confidence, right = [], []
    for case in cases:
        fusion = calibration.fusion(case[1].species)
        cues, was_right = _best([case], fusion)
        confidence.append(expit(cues[0] @ fusion.trust))
        right.append(was_right[0])
    return Trials(np.array([seed.individual for _, seed in cases], int), np.array(confidence), np.array(right, bool))
