"""The population estimators: against simulated truth, and against the clock."""

import time

import numpy as np

from piebald.study.estimators import assumptions, closed, density, survival
from piebald.study.estimators.choosing import Request, answer
from piebald.study.estimators.estimate import NoEstimate
from piebald.study.estimators.sample import sample_of
from tests.study import simulating

RUNS, DENSITY_RUNS, BY_TIME_RUNS = 1000, 300, 200
UNEVEN = [0.1, 0.35, 0.15, 0.3, 0.2, 0.4]


def coverage(_folder):
    """How often in 100 each 95% interval holds the truth. A refusal is counted apart."""
    for number, (design, runs, fit, truths) in enumerate(_designs()):
        chance, fits = np.random.default_rng(number), []
        for _ in range(runs):
            try:
                fits.append(fit(chance).estimates)
            except NoEstimate:
                continue
        for quantity, truth in truths.items():
            found = [
                (each, truth if np.isscalar(truth) else truth[each.occasion])
                for estimates in fits
                for each in estimates
                if each.quantity == quantity
            ]
            yield {
                "model": found[0][0].model,
                "design": design,
                "figure": quantity,
                "runs": runs,
                "refused": runs - len(fits),
                "held in 100": f"{100 * np.mean([each.low <= true <= each.high for each, true in found]):.1f}",
                "median / truth": float(np.median([each.value / true for each, true in found])),
            }


def _designs():
    def of_closed(model, animals, chances, spread=0):
        truths = {"abundance": animals}
        if not spread and model is not closed.mh:
            truths["capture probability"] = chances[0] if model is closed.m0 else chances
        design = f"{animals} animals, {len(chances)} occasions" + f", logit SD {spread}" * bool(spread)
        return design, RUNS, lambda chance: model(simulating.closed(chance, animals, chances, spread)), truths

    def of_open(design, model, runs, released, lives, seen, intervals):
        truths = {"survival": lives, "recapture": seen if np.isscalar(seen) else [None, *seen]}
        return design, runs, lambda c: model(simulating.open_population(c, released, lives, seen, intervals)), truths

    def of_spatial(design, across, per_hectare, detector, gaps):
        def fit(chance):
            sites = simulating.grid(across, 100)
            effort = chance.choice([0, 1 / 7, 0.5, 1, 1], (len(sites), 8)) if gaps else np.ones((len(sites), 6))
            return density.secr(simulating.spatial(chance, sites, per_hectare, 0.2, 70, effort, detector), detector)

        return design, DENSITY_RUNS, fit, {"density": per_hectare, "g0": 0.2, "sigma": 70}

    yield of_closed(closed.m0, 30, [0.2] * 6)
    yield of_closed(closed.m0, 200, [0.15] * 8)
    yield of_closed(closed.mt, 30, UNEVEN)
    yield of_closed(closed.mt, 200, UNEVEN)
    yield of_closed(closed.chapman, 60, [0.4, 0.5])
    yield of_closed(closed.chapman, 400, [0.25, 0.3])
    yield of_closed(closed.mh, 200, [0.15] * 8)
    yield of_closed(closed.mh, 200, [0.15] * 8, 0.5)
    yield of_closed(closed.mh, 200, [0.15] * 8, 1)
    yield of_open("10 new on each of 5 occasions", survival.cjs, RUNS, 10, 0.7, 0.6, [1] * 5)
    yield of_open("40 new, unequal intervals", survival.cjs, RUNS, 40, 0.8, 0.4, [1, 0.5, 2, 1, 3, 1])
    lives, seen = [0.8, 0.6, 0.7, 0.5, 0.7], [0.5, 0.7, 0.6, 0.5, 0.6]
    yield of_open("100 new, unequal intervals", survival.cjs_by_time, BY_TIME_RUNS, 100, lives, seen, [1, 1, 2, 1, 1])
    yield of_spatial("proximity, 25 sites", 5, 0.8, "proximity", gaps=False)
    yield of_spatial("proximity, 36 sites, broken effort", 6, 1.2, "proximity", gaps=True)
    yield of_spatial("multi-catch, 36 sites, broken effort", 6, 1.2, "multi", gaps=True)


def assumption_checks(_folder):
    """How often in 100 a study is refused as open, and how often Mh is the model quoted."""
    studies = {
        "closed, all alike": lambda c: simulating.closed(c, 100, [0.2] * 8),
        "closed, busy in the middle": lambda c: simulating.closed(c, 100, [0.03, 0.05, 0.1, 0.5, 0.5, 0.1, 0.05, 0.03]),
        "closed, logit SD 1": lambda c: simulating.closed(c, 100, [0.2] * 8, 1),
        "open, 30% replaced each time": lambda c: simulating.open_population(c, 25, 0.7, 0.5, [1] * 7).seen,
    }
    for number, (study, simulate) in enumerate(studies.items()):
        chance = np.random.default_rng(number)
        every = [simulate(chance) for _ in range(RUNS // 2)]
        kept = [each for each in every if not assumptions.is_plainly_open(each)]
        quoted = [answer(sample_of(each), Request()).quoted.main.model for each in kept]
        yield {
            "study": study,
            "refused as open": f"{100 - 100 * len(kept) / len(every):.1f}",
            "Mh quoted": f"{100 * quoted.count('Mh') / len(every):.1f}",
        }


def density_fit(_folder):
    """One whole fit, with the choice of its buffer. Effort differs from site to site and from week to week."""
    for across, per_hectare, detector in ((10, 0.035, "proximity"), (10, 0.035, "multi"), (20, 0.04, "proximity")):
        chance, sites = np.random.default_rng(0), simulating.grid(across, 500)
        effort = np.minimum(chance.integers(0, 20, (len(sites), 12)), 7) / 7
        sample = simulating.spatial(chance, sites, per_hectare, 0.1, 400, effort, detector)
        answer(simulating.spatial(chance, simulating.grid(4, 100), 2, 0.3, 70, np.ones((16, 5))), Request("density"))
        started, used = time.perf_counter(), time.process_time()
        answer(sample, Request("density", detector))
        yield {
            "detector": detector,
            "sites": len(sites),
            "animals": len(sample.animals),
            "detections": len(sample.detections),
            "wall s": time.perf_counter() - started,
            "CPU s": time.process_time() - used,
        }
