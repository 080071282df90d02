"""The probe and the priors, fitted with or without each photo set. Every step is kept in the results folder."""

import json
from contextlib import contextmanager
from dataclasses import asdict, astuple
from functools import cache
from unittest import mock

import numpy as np

from piebald.features import finder
from piebald.matching import priors as shipped_priors
from piebald.matching.learning.replay import Case
from piebald.matching.measures import Measures, Traits
from piebald.matching.presets import Stage
from tests.benchmark.common import RESULTS
from tests.fitting import cases, priors, probe
from tests.photo_sets import SPECIES_SETS

FOLDER = RESULTS / "fitting"


def kept(name, make):
    path = FOLDER / f"{name}.json"
    if not path.exists():
        print(f"Fitting: {name}", flush=True)
        text = json.dumps(make(), default=lambda value: value.tolist())
        FOLDER.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return json.loads(path.read_text())


def catalogue_folder(name):
    """Shared with the benchmark, so that each photo is described once."""
    return RESULTS / "held-out" / name


def species_set(name):
    """The set to leave out when `name` is scored."""
    return next((each for each in SPECIES_SETS if name.startswith(each)), None)


_labelled_tokens = cache(probe.labelled_tokens)


def probe_without(name):
    return kept(f"probe-without-{name}", lambda: probe.fit(_labelled_tokens(), [name]).astype(float).round(3))


@contextmanager
def using_probe_without(name):
    fitted = finder.Probe(np.array(probe_without(name), np.float32))
    with mock.patch.object(finder, "shipped_probe", lambda: fitted):
        yield


def as_cases(saved):
    return [Case(Measures(np.array(m[0]), np.array(m[1]), Traits(*m[2])), *rest) for m, *rest in saved]


@cache
def studies_of(name):
    with using_probe_without(name):
        folder = catalogue_folder(name) / "cache"
        saved = kept(f"studies-{name}", lambda: [astuple(each) for each in cases.studies(name, folder)])
    return [cases.Study(*map(as_cases, each)) for each in saved]


def closer_looks_at(name):
    def measure():
        fusion, _ = priors.ranking_for([studies_of(each) for each in SPECIES_SETS if each != name], Stage.FINE)
        with using_probe_without(name):
            found = cases.closer_looks(name, catalogue_folder(name) / "cache", studies_of(name)[0], fusion)
        return [astuple(each) for each in found]

    return as_cases(kept(f"closer-looks-{name}", measure))


def priors_without(name):
    def fit():
        names = [each for each in SPECIES_SETS if each != name]
        return asdict(priors.fit([studies_of(n) for n in names], [c for n in names for c in closer_looks_at(n)]))

    return kept(f"priors-without-{name}", fit)


@contextmanager
def held_out(name):
    """Piebald as it would be if that photo set had never been seen."""
    fitted = shipped_priors.Priors(**priors_without(species_set(name)))
    with using_probe_without(species_set(name)), mock.patch.object(shipped_priors, "shipped", lambda: fitted):
        yield
