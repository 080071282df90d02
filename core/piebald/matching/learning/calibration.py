"""The priors, moved toward what a catalogue's replay shows."""

import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from piebald.matching import priors
from piebald.matching.cache_files import DAMAGED, save_arrays
from piebald.matching.fusion import Fusion
from piebald.matching.learning.regression import conditional_logit, logistic
from piebald.matching.learning.replay import Case
from piebald.matching.learning.threshold import Replay, Trials
from piebald.matching.presets import Stage
from piebald.matching.signals import NAMES, SIGNALS
from piebald.matching.terms import USUAL_STRANGER_SHARE

CALIBRATION_FILE = "calibration.npz"
REPLAYED_STAGES = (Stage.COARSE, Stage.FINE)
_PRIOR_CASES = 4
"""The weight of the prior's miss rate and usual leads, in replayed seeds."""
_BIAS_PRIOR_CASES = 10
_LARGEST_LEAD = 3
"""So that an animal enrolled under two names is not punished for matching itself."""
_ENOUGH_TO_REFUTE = 30
"""Replayed seeds whose own animal was found."""
_REFUTED_BELOW = 0.25
"""A coefficient, against its prior mean."""
_RIGHT_PRIOR_SD = np.array([0.3, 0.15, 0.15, 0.01, 0.01])


def prior_fusion(stage: Stage) -> Fusion:
    return Fusion.from_named(_prior(stage))


@dataclass(frozen=True)
class Calibration:
    fusions: dict[str, Fusion] = field(default_factory=dict)
    """By stage and species; a blank species is fitted on all seeds."""
    replay: Replay = field(default_factory=Replay)
    threshold: float = field(default_factory=lambda: priors.shipped().threshold)
    learned_from: str = ""
    """A fingerprint of the seeds."""
    telling: list[tuple[str, bool, Sequence[int]]] = field(default_factory=list)
    """Of each replayed case: its species, whether it was a stranger, and its telling matches."""
    skipped: tuple[str, ...] = ()
    """The signals that were left out of the replay, and so are of every query."""

    def fusion(self, stage: Stage = Stage.FINE, species: str = "") -> Fusion:
        keys = (_key(min(stage, Stage.FINE), each) for each in (species.casefold(), ""))
        return next((self.fusions[key] for key in keys if key in self.fusions), None) or prior_fusion(stage)

    def refuted(self) -> tuple[str, ...]:
        """The optional signals that the replay took nearly all say from, for every species.

        A replay that is too easy to need a signal leaves it at its prior, and so refutes nothing.
        """
        if self.replay.known.right.sum() < _ENOUGH_TO_REFUTE:
            return ()
        prior = prior_fusion(Stage.FINE).coefficients
        own = (fusion for key, fusion in self.fusions.items() if key.startswith(_key(Stage.FINE, "")))
        has_say = np.any([each.coefficients >= _REFUTED_BELOW * prior for each in own], axis=0)
        return tuple(each.name for each in compress(SIGNALS, ~has_say) if each.is_optional)

    def save(self, path: Path, signature: str) -> None:
        fusions = {key: each.named() | {"individual_bias": each.individual_bias} for key, each in self.fusions.items()}
        saved = asdict(self) | {"fusions": fusions}
        text = json.dumps(saved | {"signature": signature}, default=np.ndarray.tolist)
        save_arrays(path, {"json": np.frombuffer(text.encode(), np.uint8)})

    @classmethod
    def load(cls, path: Path, signature: str) -> "Calibration":
        try:
            with np.load(path) as file:
                saved = json.loads(file["json"].tobytes())
            if saved["signature"] != signature:
                return cls()
            fusions = {key: Fusion.from_named(each) for key, each in saved["fusions"].items()}
            known, strangers = (
                Trials(np.array(each["individuals"], int), np.array(each["confidence"]), np.array(each["right"], bool))
                for each in saved["replay"].values()
            )
            learned = saved["threshold"], saved["learned_from"], saved["telling"], tuple(saved["skipped"])
            return cls(fusions, Replay(known, strangers), *learned)
        except DAMAGED:
            return cls()


def saved_threshold(folder: Path) -> float | None:
    """As last learned, whatever the models were."""
    with suppress(*DAMAGED), np.load(folder / CALIBRATION_FILE) as file:
        return float(json.loads(file["json"].tobytes())["threshold"])
    return None


def calibrate(cases: Sequence[Case], learned_from: str = "") -> Calibration:
    species = {each.species for each in cases}
    fusions, handicapped = {}, {}
    for stage in REPLAYED_STAGES:
        sd = np.array([_prior(stage)["prior_sd"].get(name, 1.0) for name in NAMES])
        for each in {"", *species} if len(species - {""}) > 1 else {""}:
            own = [case.up_to(stage) for case in cases if each in ("", case.species)]
            fusion = fusions[_key(stage, each)] = with_own_odds(ranked_for(own, prior_fusion(stage), sd), own)
            handicapped[_key(stage, each)] = with_individual_bias(fusion, own)
    # Without handicaps: the strangers that those were fitted on would flatter the threshold.
    fitted = Calibration(fusions)
    replay = Replay(*(trials([each for each in cases if each.is_stranger == kind], fitted) for kind in (False, True)))
    telling = [(each.species, each.is_stranger, each.telling) for each in cases if each.telling]
    return Calibration(handicapped, replay, replay.best_balance(priors.shipped().threshold), learned_from, telling)


def choices(cases: Sequence[Case]) -> list[tuple[np.ndarray, int]]:
    shortlisted = (each for each in cases if not each.is_stranger and each.truth in each.measures.individuals)
    return [(each.measures.values, int(np.argmax(each.measures.individuals == each.truth))) for each in shortlisted]


def ranked_for(cases: Sequence[Case], prior: Fusion, prior_sd: np.ndarray) -> Fusion:
    """With the catalogue's own ranking, and what strangers and known animals get under it.

    With one encounter per animal there are no true pairs, and only the strangers teach anything.
    """
    fusion = replace(prior, coefficients=conditional_logit(choices(cases), prior.coefficients, prior_sd))
    stranger_leads, known_leads, misses = usual_outcomes(cases, fusion)

    def shrunk(seen: list[Any], prior_mean: Any) -> Any:
        return (sum(seen) + _PRIOR_CASES * prior_mean) / (len(seen) + _PRIOR_CASES)

    return replace(
        fusion,
        stranger_leads=shrunk(stranger_leads, prior.stranger_leads),
        known_lead=float(shrunk(known_leads, prior.known_lead)),
        miss_rate=shrunk(misses, prior.miss_rate),
    )


def usual_outcomes(cases: Sequence[Case], fusion: Fusion) -> tuple[list[np.ndarray], list[float], list[bool]]:
    """The leader's leads for each stranger; its lead wherever it is right; and which known animals are missed."""
    led = [(each, fusion.leads(each.measures, fusion.ranking(each.measures)[0])) for each in cases]
    return (
        [leads for each, leads in led if each.is_stranger],
        [leads[0] for each, leads in led if is_right(each, fusion)],
        [not is_right(each, fusion) for each in cases if not each.is_stranger],
    )


def with_own_odds(fusion: Fusion, cases: Sequence[Case]) -> Fusion:
    strangers = sum(each.is_stranger for each in cases)
    if not 0 < strangers <= 3 * (len(cases) - strangers):
        return fusion
    covariates = np.array([fusion.right_covariates(each.measures, fusion.ranking(each.measures)[0]) for each in cases])
    right = np.array([is_right(each, fusion) for each in cases])
    return replace(fusion, right=logistic(covariates, right, sample_weights(cases), fusion.right, _RIGHT_PRIOR_SD))


def with_individual_bias(fusion: Fusion, cases: Sequence[Case]) -> Fusion:
    """Some coats look a little like everything. Each one's mean lead on strangers, shrunk while there are few."""
    leads = defaultdict(list)
    for measures in (each.measures for each in cases if each.is_stranger):
        real = measures.individuals > 0
        scores = fusion.scores(measures)[real]
        for individual, score in zip(measures.individuals[real].tolist(), scores - np.median(scores), strict=True):
            leads[individual].append(np.clip(score, -_LARGEST_LEAD, _LARGEST_LEAD))
    usual = np.concatenate(list(leads.values())).mean() if leads else 0
    shrunk = {n: float(sum(own) - usual * len(own)) / (len(own) + _BIAS_PRIOR_CASES) for n, own in leads.items()}
    return replace(fusion, individual_bias=shrunk)


def sample_weights(cases: Sequence[Case]) -> np.ndarray:
    """So that strangers make up their usual share."""
    is_stranger = np.array([each.is_stranger for each in cases])
    odds = USUAL_STRANGER_SHARE / (1 - USUAL_STRANGER_SHARE)
    return np.where(is_stranger, odds * np.sum(~is_stranger) / max(is_stranger.sum(), 1), 1.0)


def is_right(case: Case, fusion: Fusion) -> bool:
    return not case.is_stranger and case.measures.individuals[fusion.ranking(case.measures)[0]] == case.truth


def trials(cases: Sequence[Case], calibration: Calibration) -> Trials:
    pairs = [(each, calibration.fusion(Stage.FINE, each.species)) for each in cases]
    return Trials(
        np.array([each.truth for each in cases], int),
        np.array([own.probabilities(each.measures, own.ranking(each.measures)[:1])[0][0] for each, own in pairs]),
        np.array([is_right(*pair) for pair in pairs], bool),
    )


def _prior(stage: Stage) -> dict[str, Any]:
    return priors.shipped().stages[min(stage, Stage.FINE).name.lower()]


def _key(stage: Stage, species: str) -> str:
    return f"{stage.name.lower()} {species}"
