"""The probe and the priors, fitted with or without each photo set. Every step is kept in the results folder."""

import json
import os
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from unittest import mock

import numpy as np

from piebald.features import finder
from piebald.matching.learning.replay import Case
from piebald.matching.linking.rows import Row
from piebald.matching.presets import Stage
from piebald.matching.priors import Priors
from tests.benchmark.common import RESULTS
from tests.fitting import cases, priors, probe, vouching
from tests.photo_sets import ALL_SETS, SPECIES_SETS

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
    return next((each for each in ALL_SETS if name.startswith(each)), None)


_labelled_tokens = cache(probe.labelled_tokens)


def probe_without(name):
    name = name if name in SPECIES_SETS else None
    return kept(f"probe-without-{name}", lambda: probe.fit(_labelled_tokens(), [name]).astype(float).round(3))


@contextmanager
def using_probe_for(name):
    """The shipped one, unless PIEBALD_HOLD_OUT_PROBE is set: that takes a fit, and new features, for each set."""
    is_held_out = os.environ.get("PIEBALD_HOLD_OUT_PROBE")
    fitted = finder.Probe(np.array(probe_without(name), np.float32)) if is_held_out else finder.shipped_probe()
    with mock.patch.object(finder, "shipped_probe", lambda: fitted):
        yield


@cache
def studies_of(name):
    def measure():
        with using_probe_for(name):
            found = cases.studies(name, catalogue_folder(name) / "cache")
        return [[[case.packed() for case in part] for part in (each.replayed, each.asked)] for each in found]

    saved = kept(f"cases-{name}", measure)
    return [cases.Study(*([Case.unpacked(case) for case in part] for part in each)) for each in saved]


def rows_among_queries(name):
    def measure():
        with using_probe_for(name):
            rows = cases.rows_among_queries(name, catalogue_folder(name) / "cache")
        return [(place, row.others, row.values, row.among) for place, row in rows.items()]

    saved = kept(f"query-rows-{name}", measure)
    return {n: Row(np.array(others, int), np.array(values), among, True) for n, others, values, among in saved}


def closer_looks_at(name):
    def measure():
        fusion, _ = priors.ranking_for([studies_of(each) for each in ALL_SETS if each != name], Stage.FINE)
        with using_probe_for(name):
            found = cases.closer_looks(name, catalogue_folder(name) / "cache", studies_of(name)[0], fusion)
        return [each.packed() for each in found]

    return list(map(Case.unpacked, kept(f"closer-cases-{name}", measure)))


def priors_without(name):
    def fit():
        names = [each for each in ALL_SETS if each != name]
        fitted = priors.fit([studies_of(n) for n in names], [c for n in names for c in closer_looks_at(n)])
        with priors.using(fitted):
            batches = [vouching.batch_of(studies_of(n)[0], rows_among_queries(n)) for n in names]
        return asdict(fitted) | {"vouching": vouching.fit(batches)}

    return kept(f"priors-without-{name}", fit)


@contextmanager
def held_out(name):
    """Piebald with priors that never saw that photo set."""
    with using_probe_for(species_set(name)), priors.using(Priors(**priors_without(species_set(name)))):
        yield
