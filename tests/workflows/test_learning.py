"""What the engine learns and keeps, and that nobody waits for it."""

import shutil
import threading
from dataclasses import replace

import numpy as np

import piebald
from piebald.catalogue import suggestions
from piebald.engine.engine import Engine, engine_for
from piebald.engine.suggesting import refresh_queue
from piebald.features.describer import Describer
from piebald.matching import gallery, presets
from piebald.matching.index.seed_index import SeedIndex
from piebald.matching.terms import Query
from piebald.workflows import review
from piebald.workflows.enrolling import study_seeds
from piebald.workflows.evaluating import goes_by
from tests.helpers import cow_photo


def test_a_decision_teaches_until_it_is_undone_and_outlasts_the_cache(herd, drawn):
    (result,) = piebald.identify(herd, drawn / "new" / "Bella.jpg", queue=True)
    review.confirm(herd, [result.sighting_id], "Clover")
    taught = study_seeds(herd)
    assert not np.allclose(taught.fusion().right, taught.refitted([], None).fusion().right)
    said = goes_by(herd)
    assert said.learned_from == "Learned from 13 seeds and 1 of your decisions."
    assert said.shares[0][0] in said.sentence and np.isclose(sum(share for _, share in said.shares), 1)

    (herd.folder / "cache" / "calibration.npz").unlink()
    again = Engine(herd, None, piebald.Progress())
    assert again.learn(piebald.Progress()).calibration.fusion().named() == taught.fusion().named()
    again.close()
    piebald.undo(herd)
    assert suggestions.decided(herd) == []


def test_a_suggestion_does_not_outlive_its_matcher(herd, drawn, monkeypatch):
    piebald.identify(herd, drawn / "new" / "Bella.jpg", preset="fast", queue=True)
    assert refresh_queue(herd, preset="fast") == 0
    monkeypatch.setitem(presets.PRESETS, "fast", replace(presets.FAST, ordinary_rank=3))
    assert (refresh_queue(herd, preset="fast"), refresh_queue(herd, preset="fast")) == (1, 0)


def test_what_was_learned_from_other_seeds_is_learned_anew(herd, empty, drawn):
    shutil.copytree(herd.folder / "cache", empty.folder / "cache")
    for name in ("Hazel", "Bella"):
        piebald.enrol(empty, drawn / "known" / name, study=False)
    replayed = study_seeds(empty).replayed
    assert {(each.truth, each.key) for each in replayed} == {
        (each.individual, each.key) for each in engine_for(empty).matcher(piebald.Progress()).gallery.seeds.values()
    }


def test_a_reader_goes_on_while_a_job_takes_in_seeds(herd, tmp_path, monkeypatch):
    engine, progress = engine_for(herd), piebald.Progress()
    before, begun, go_on, prepare = engine.matcher(progress), threading.Event(), threading.Event(), Describer.prepare
    monkeypatch.setattr(Describer, "prepare", lambda *given: (begun.set(), go_on.wait(60), prepare(*given)))
    piebald.enrol(herd, cow_photo(tmp_path / "Olive" / "1.jpg", 5, 0), study=False)
    job = threading.Thread(target=engine.matcher, args=(progress,))
    job.start()
    assert begun.wait(60) and engine.matcher(progress, wait=False) is before
    go_on.set()
    job.join()
    assert (len(before.gallery.seeds), len(engine.matcher(progress).gallery.seeds)) == (12, 13)
    seed = before.gallery.seeds[1]
    assert before.identify(Query(seed.key, hide_itself=True), "fast").matches[0].individual == seed.individual


def test_a_large_index_is_retrained_in_idle_time_and_never_for_one_more_seed(herd, tmp_path, monkeypatch):
    engine, progress, trained, train = engine_for(herd), piebald.Progress(), [], SeedIndex.trained_on
    index = engine.matcher(progress).gallery.index
    index.basis = (4, index.basis[1])
    monkeypatch.setattr(gallery, "FEW_SEEDS", 8)
    monkeypatch.setattr(gallery, "_INDEXED_WHILE_ONE_IS_DESCRIBED", 10)
    monkeypatch.setattr(SeedIndex, "trained_on", lambda *given: trained.append(1) or train(*given))
    monkeypatch.setattr("piebald.matching.matcher.replay", lambda *_: [])
    piebald.enrol(herd, cow_photo(tmp_path / "Olive" / "1.jpg", 5, 0))
    assert not trained and engine.matcher(progress).gallery.has_outgrown_index
    engine.reindex(progress)
    assert trained == [1] and not engine.matcher(progress).gallery.has_outgrown_index
