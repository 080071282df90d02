"""The priors, moved toward what a catalogue's replay and a person's decisions show."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from piebald.matching import priors
from piebald.matching.cache_files import DAMAGED, save_arrays
from piebald.matching.fusion import IS_LEARNED, Fusion
from piebald.matching.learning.regression import conditional_logit, logistic
from piebald.matching.learning.replay import Case
from piebald.matching.learning.threshold import Replay, Trials
from piebald.matching.presets import LEARNING, Stage
from piebald.matching.signals import NAMES, SIGNALS
from piebald.matching.terms import USUAL_STRANGER_SHARE

CALIBRATION_FILE = "calibration.npz"
REPLAYED_STAGES = (Stage.COARSE, Stage.FINE)
_RIGHT_PRIOR_SD = np.array([0.3, 0.15, 0.15, 0.01, 0.01])


def prior_fusion(stage: Stage) -> Fusion:
    return Fusion.from_named(_prior(stage))


def prior_sd(stage: Stage) -> np.ndarray:
    """How far species differ in each signal's coefficient."""
    return np.array([_prior(stage)["prior_sd"].get(name, 1) for name in NAMES])


@dataclass(frozen=True)
class Calibration:
    fusions: dict[str, Fusion] = field(default_factory=dict)
    """By stage and species; a blank species is fitted on all seeds."""
    replay: Replay = field(default_factory=Replay)
    threshold: float = field(default_factory=lambda: priors.shipped().threshold)
    learned_from: str = ""
    """A fingerprint of the seeds."""
    replayed: list[Case] = field(default_factory=list)
    closer: list[Case] | None = None
    """Those that the learned networks saw too; None until a preset has asked for that."""
    skipped: tuple[str, ...] = ()
    """The signals that were left out of the replay, and so are of every query."""
    decisions: int = 0
    taught_by: str = ""
    """How many of a person's decisions it learned from, and their fingerprint."""

    @property
    def telling(self) -> list[tuple[str, bool, Sequence[int]]]:
        """Of each replayed case: its species, whether it was a stranger, and its telling matches."""
        return [(each.species, each.is_stranger, each.telling) for each in self.replayed if each.telling]

    def fusion(self, stage: Stage = Stage.FINE, species: str = "") -> Fusion:
        keys = (_key(min(stage, Stage.FINE), each) for each in (species.casefold(), ""))
        return next((self.fusions[key] for key in keys if key in self.fusions), None) or prior_fusion(stage)

    def refuted(self) -> tuple[str, ...]:
        """The optional signals that the replay took nearly all say from, for every species."""
        if self.replay.known.right.sum() < LEARNING.enough_to_refute:
            return ()
        prior = prior_fusion(Stage.FINE).coefficients
        own = (fusion for key, fusion in self.fusions.items() if key.startswith(_key(Stage.FINE, "")))
        has_say = np.any([each.coefficients >= LEARNING.refuted_below * prior for each in own], axis=0)
        return tuple(each.name for each in compress(SIGNALS, ~has_say) if each.is_optional)

    def refitted(self, decided: Sequence[tuple[Stage, Case]], closer: list[Case] | None) -> "Calibration":
        fitted = calibrate(self.replayed, decided, closer)
        return replace(fitted, learned_from=self.learned_from, skipped=self.skipped)

    def save(self, path: Path, signature: str) -> None:
        saved = vars(self) | {
            "fusions": {key: each.named() for key, each in self.fusions.items()},
            "replay": asdict(self.replay),
            "replayed": [each.packed() for each in self.replayed],
            "closer": None if self.closer is None else [each.packed() for each in self.closer],
            "signature": signature,
        }
        save_arrays(path, {"json": np.frombuffer(json.dumps(saved, default=np.ndarray.tolist).encode(), np.uint8)})

    @classmethod
    def load(cls, path: Path, signature: str) -> "Calibration":
        with suppress(*DAMAGED), np.load(path) as file:
            saved = json.loads(file["json"].tobytes())
            known, strangers = (
                Trials(np.array(each["individuals"], int), np.array(each["confidence"]), np.array(each["right"], bool))
                for each in saved["replay"].values()
            )
            if saved["signature"] == signature:
                return replace(
                    cls(*(saved[part.name] for part in fields(cls))),
                    fusions={key: Fusion.from_named(each) for key, each in saved["fusions"].items()},
                    replay=Replay(known, strangers),
                    replayed=list(map(Case.unpacked, saved["replayed"])),
                    closer=saved["closer"] and list(map(Case.unpacked, saved["closer"])),
                    skipped=tuple(saved["skipped"]),
                )
        return cls()


def saved_threshold(folder: Path) -> float | None:
    """As last learned, whatever the models were."""
    with suppress(*DAMAGED), np.load(folder / CALIBRATION_FILE) as file:
        return float(json.loads(file["json"].tobytes())["threshold"])
    return None


def calibrate(
    replayed: Sequence[Case], decided: Sequence[tuple[Stage, Case]] = (), closer: list[Case] | None = None
) -> Calibration:
    """Each decided case comes with the last stage that it was measured at."""
    species = {each.species for each in replayed}
    looked_closer = [*(closer or ()), *(case for reached, case in decided if reached == Stage.LEARNED)]
    fusions = {}
    for stage in REPLAYED_STAGES:
        taught = [case for reached, case in decided if reached >= stage]
        for each in {"", *species} if len(species - {""}) > 1 else {""}:
            parts = replayed, taught, looked_closer
            own, told, close = ([case for case in part if each in ("", case.species)] for part in parts)
            fusion = fusion_for(stage, own, told)
            fusions[_key(stage, each)] = with_learned_networks(fusion, close) if stage == Stage.FINE else fusion
    fitted = Calibration(fusions)
    replay = Replay(*(trials([e for e in replayed if e.is_stranger == kind], fitted) for kind in (False, True)))
    threshold = replay.best_balance(priors.shipped().threshold)
    return Calibration(fusions, replay, threshold, replayed=list(replayed), closer=closer, decisions=len(decided))


def fusion_for(
    stage: Stage, replayed: Sequence[Case], decided: Sequence[Case] = (), assumed: Sequence[Case] = ()
) -> Fusion:
    """The `assumed` cases were named by the matcher itself, and so teach only the ranking."""
    stage = min(stage, Stage.FINE)
    replayed, decided, assumed = ([each.up_to(stage) for each in part] for part in (replayed, decided, assumed))
    both = [*replayed, *decided]
    fusion = ranked_for(both, prior_fusion(stage), prior_sd(stage), len(decided), assumed)
    return with_own_odds(fusion, both)


def with_learned_networks(fusion: Fusion, cases: Sequence[Case]) -> Fusion:
    """They may only add to the other signals, whose coefficients stay."""
    sd = np.where(IS_LEARNED, prior_sd(Stage.FINE), 1e-3)
    fitted = conditional_logit(choices(cases), fusion.coefficients, sd)
    return fusion.with_networks_of(replace(fusion, coefficients=fitted))


def choices(cases: Sequence[Case]) -> list[tuple[np.ndarray, int]]:
    shortlisted = (each for each in cases if not each.is_stranger and each.truth in each.measures.individuals)
    return [(each.measures.standing, int(np.argmax(each.measures.individuals == each.truth))) for each in shortlisted]


def ranked_for(
    cases: Sequence[Case], prior: Fusion, sd: np.ndarray, decisions: int = 0, assumed: Sequence[Case] = ()
) -> Fusion:
    """With the catalogue's own ranking, and what strangers and known animals get under it.

    Seeds are not taken as new photos are, so a replay's misses mislead: they move the coefficients less than the misses
    of new photos do, whether a person's `decisions` named those or their names are `assumed`.
    """
    every, animals = [*cases, *assumed], len({each.truth for each in cases if not each.is_stranger})
    of_new_photos = (decisions + len(assumed)) / max(len(every), 1)
    freedom = min(LEARNING.replay_freedom * min(animals / LEARNING.enough_animals, 1) + of_new_photos, 1)
    fusion = replace(prior, coefficients=conditional_logit(choices(every), prior.coefficients, freedom * sd))
    stranger_leads, known_leads, misses = usual_outcomes(cases, fusion)

    def shrunk(seen: list[Any], prior_mean: Any) -> Any:
        return (sum(seen) + LEARNING.prior_cases * prior_mean) / (len(seen) + LEARNING.prior_cases)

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
