"""Signals to a ranking, and the ranking to two probabilities: that the leader is right, and that the animal is new."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from scipy.special import expit

from piebald.matching.measures import Measures
from piebald.matching.presets import JUDGING, Stage
from piebald.matching.signals import NAMES, SIGNALS
from piebald.matching.terms import USUAL_STRANGER_SHARE

LEADS = ("lead", "local lead")
RIGHT_COVARIATES = ("intercept", *LEADS, "separation", "decoys")
NEW_COVARIATES = ("intercept", *LEADS, "separation", "decoys", "log miss rate")
_IS_LOCAL = np.array([each.is_local for each in SIGNALS])
IS_LEARNED = np.array([each.stage == Stage.LEARNED for each in SIGNALS])
_RIVALS = 5
"""Only so many count, so that a longer shortlist changes nothing but by finding a better one."""
_LOCAL_RIVALS, _LOCAL_SCALE = 3, 3
_NO_LEAD = 1e-9
_NEW_IF_UNFINDABLE = 0.5
"""The most that p_new can be for a photo in which a known animal would be missed too."""


@dataclass(frozen=True)
class Fusion:
    coefficients: np.ndarray
    """One per signal: they rank the candidates."""
    right: np.ndarray
    """One per RIGHT_COVARIATES: log odds that a candidate is right."""
    new: np.ndarray
    """One per NEW_COVARIATES: log odds that the animal is new, given that the leader is wrong."""
    stranger_leads: np.ndarray
    """One per LEADS: what the leader usually has when the photo shows a stranger."""
    miss_rate: float
    """How often a known animal is not on top."""
    known_lead: float
    """What the leader usually has when it is right. The more that is, the less a middling lead proves."""

    def named(self) -> dict[str, Any]:
        return {
            part.name: dict(zip(names, getattr(self, part.name).tolist(), strict=True))
            if names
            else getattr(self, part.name)
            for part, names in zip(fields(self), _NAMED, strict=False)
        }

    @classmethod
    def from_named(cls, named: dict[str, Any]) -> "Fusion":
        """A signal without a prior has no say until the priors are refitted."""
        parts: list[Any] = [
            np.array([named[part.name].get(name, 0.0) for name in names]) if names else named[part.name]
            for part, names in zip(fields(cls), _NAMED, strict=False)
        ]
        return cls(*parts)

    def with_networks_of(self, other: "Fusion") -> "Fusion":
        return replace(self, coefficients=np.where(IS_LEARNED, other.coefficients, self.coefficients))

    def scores(self, measures: Measures) -> np.ndarray:
        return measures.standing @ self.coefficients

    def ranking(self, measures: Measures) -> np.ndarray:
        """Rows of the real individuals, best first."""
        order = np.argsort(-self.scores(measures), kind="stable")
        return order[measures.individuals[order] > 0]

    def leads(self, measures: Measures, rows: np.ndarray | int) -> np.ndarray:
        """(..., LEADS) over the rivals, by all signals and by markings alone: a picture's look follows the light."""
        scores, local = self.scores(measures), measures.standing @ (self.coefficients * _IS_LOCAL)
        is_itself = np.arange(len(scores)) == np.expand_dims(rows, -1)
        rivals, local_rivals = (np.sort(np.where(is_itself, -np.inf, each))[..., 1:] for each in (scores, local))
        lead = scores[rows] - np.logaddexp.reduce(rivals[..., -_RIVALS:], axis=-1)
        local_lead = local[rows] - local_rivals[..., -_LOCAL_RIVALS:].mean(axis=-1)
        return np.arcsinh([lead, local_lead / _LOCAL_SCALE]).T

    def right_covariates(self, measures: Measures, rows: np.ndarray | int) -> np.ndarray:
        """(..., RIGHT_COVARIATES)"""
        leads, separation = self.leads(measures, rows) - self.stranger_leads, self.known_lead - self.stranger_leads[0]
        return np.array(np.broadcast_arrays(1, *leads.T, separation, np.mean(measures.individuals < 0))).T

    def new_covariates(self, measures: Measures, row: int) -> np.ndarray:
        return np.append(self.right_covariates(measures, row), np.log(self.miss_rate))

    def probabilities(
        self, measures: Measures, rows: np.ndarray, stranger_share: float = USUAL_STRANGER_SHARE
    ) -> tuple[np.ndarray, float]:
        """That each of `rows`, best first, is right, and that the animal is new. They add up to at most 1."""
        traits = measures.traits
        right = np.minimum.accumulate(expit(self.right_covariates(measures, rows) @ self.right))
        # Animals that are known only from the other flank were not searched at all.
        unsearched = np.log1p(traits.unreachable / max(1 - traits.unreachable, 0.01) / self.miss_rate)
        if_wrong = expit(self.new_covariates(measures, rows[0]) @ self.new - unsearched)
        new = (1 - right[0]) * if_wrong
        right[1:] *= min((1 - right[0] - new) / (right[1:].sum() + 1e-12), 1)
        # Whoever knows only a few animals meets more strangers.
        stranger_share += (1 - stranger_share) * np.mean(measures.individuals < 0) ** 2
        # Bayes' rule, from the share of strangers that the coefficients were fitted at to this one.
        as_new, as_known = stranger_share / USUAL_STRANGER_SHARE, (1 - stranger_share) / (1 - USUAL_STRANGER_SHARE)
        total = new * as_new + (1 - new) * as_known
        is_findable = (
            traits.detail >= np.log(JUDGING.poor_detail)
            and traits.view >= JUDGING.odd_view
            and traits.unreachable <= JUDGING.few_unsearched
        )
        return right * as_known / total, float(min(new * as_new / total, 1 if is_findable else _NEW_IF_UNFINDABLE))

    def shares(self, measures: Measures, row: int) -> tuple[tuple[str, float], ...]:
        """Each signal's part in this candidate's lead over the others."""
        own = measures.standing[row]
        others = (measures.standing.sum(axis=0) - own) / (len(measures.values) - 1)
        lead = dict(zip(NAMES, ((own - others) * self.coefficients).tolist(), strict=True))
        total = sum(part for part in lead.values() if part > _NO_LEAD)
        return tuple((name, round(part / total, 3)) for name, part in lead.items() if part > _NO_LEAD)


_NAMED = (NAMES, RIGHT_COVARIATES, NEW_COVARIATES, LEADS, (), ())
