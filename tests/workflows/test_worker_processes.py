import logging
import os
import shutil
import subprocess
import sys
import threading
import time
from functools import partial

import psutil
import pytest
from PIL import Image

import piebald
from piebald.catalogue import reading
from piebald.catalogue.files import close_ups
from piebald.engine import worker_processes
from piebald.engine.engine import engine_for
from piebald.engine.worker_processes import WorkerProcesses
from piebald.workflows import examining
from piebald.workflows.identifying import identify_each
from tests.helpers import cow_photo, frame

EVALUATING = partial(partial, eval)


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.1)
    pytest.fail("it never happened")


def ready(crew):
    for _, briefing in crew._hired:
        briefing.join()
    return crew


@pytest.fixture
def helped(monkeypatch):
    """Every job gets a helper, which is ready for its first photo. The list gets what that gave back."""
    given, attempt = [], WorkerProcesses.attempt
    monkeypatch.setattr(examining, "WORKER_PROCESSES_FROM", 1)
    monkeypatch.setattr(examining, "WORKERS", 2)
    monkeypatch.setattr("piebald.workflows.identifying.read_ahead", lambda work, items: (work(each) for each in items))
    monkeypatch.setattr(
        WorkerProcesses, "attempt", lambda crew, item: given.append(attempt(ready(crew), item)) or given[-1]
    )
    return given


@pytest.fixture
def photos(drawn, tmp_path):
    folder = shutil.copytree(drawn / "new", tmp_path / "photos")
    (folder / "broken.jpg").write_bytes(b"no photo")
    frame(folder / "scene.jpg", 0, 1, 50)
    return folder


@pytest.mark.parametrize("preset", ["fast", "balanced"])
def test_a_helper_gives_the_very_answers_of_its_parent(herd, studied_herd, photos, tmp_path, request, listener, preset):
    with piebald.Catalogue(shutil.copytree(studied_herd, tmp_path / "alone")) as alone:
        expected = piebald.identify(alone, photos, preset=preset, queue=True)
    given = request.getfixturevalue("helped")
    results = piebald.identify(herd, photos, preset=preset, queue=True, progress=listener)
    assert len(given) == 7 and None not in given
    assert results == expected
    assert [each for each in listener.notices if "broken.jpg" in each] == listener.notices != []
    scene = next(each for each in results if "scene" in each.path)
    assert close_ups.box_of(herd, reading.sighting(herd, scene.sighting_id)) == scene.bbox is not None
    assert not [each for each in psutil.Process().children() if worker_processes.__name__ in each.cmdline()]


def test_a_helper_follows_decisions_and_its_death_loses_nothing(herd, tmp_path, helped):
    paths = [cow_photo(tmp_path / f"{shot}.jpg", 8, shot) for shot in range(60, 63)]
    results = identify_each(herd, paths)
    assert next(results).identity == piebald.NEW_INDIVIDUAL
    piebald.enrol(herd, [cow_photo(tmp_path / f"seed {n}.jpg", 8, n) for n in range(2)], name="Ivy", study=False)
    assert next(results).candidates[0].name == "Ivy"
    for each in psutil.Process().children():
        if worker_processes.__name__ in each.cmdline():
            each.kill()
    assert [each.candidates[0].name for each in results] == ["Ivy"]
    assert [each is None for each in helped] == [False, False, True]


def test_a_huge_photo_is_left_to_the_parent_and_so_is_all_after_a_new_calibration(herd, tmp_path, helped):
    Image.new("RGB", (9000, 9000)).save(tmp_path / "0.png", compress_level=1)
    results = identify_each(herd, [tmp_path / "0.png", *(cow_photo(tmp_path / f"{n}.jpg", 8, n) for n in (1, 2))])
    assert not next(results).error and not next(results).error
    piebald.enrol(herd, cow_photo(tmp_path / "seed.jpg", 8, 9), name="Ivy")
    assert next(results).candidates[0].name == "Ivy"
    assert [each is None for each in helped] == [True, False]


def test_stopping_reaches_a_helper_that_never_answers():
    progress = piebald.Progress()
    with WorkerProcesses(1, EVALUATING, {}, progress) as crew:
        assert ready(crew).attempt("6 * 7") == 42
        threading.Timer(0.1, progress.cancel).start()
        assert crew.attempt("__import__('time').sleep(600) or 1") is None


def test_a_helper_with_other_models_is_not_used(herd, drawn, helped, caplog):
    engine_for(herd).describer.networks.missing["aliked"] = "gone"
    try:
        with caplog.at_level(logging.WARNING):
            assert piebald.identify(herd, drawn / "new" / "Daisy.jpg", preset="thorough")[0].identity == "Daisy"
    finally:
        del engine_for(herd).describer.networks.missing["aliked"]
    assert helped == [None] and "other models" in caplog.text


@pytest.mark.parametrize("bundled", [False, True])
def test_printing_does_not_garble_a_helper_and_an_error_ends_it(monkeypatch, bundled):
    if bundled:
        popen = subprocess.Popen
        monkeypatch.setattr(sys, "frozen", True, raising=False)
        monkeypatch.setattr(subprocess, "Popen", lambda a, **k: popen([a[0], "-m", "piebald_app", *a[1:]], **k))
    with WorkerProcesses(1, EVALUATING, {}, piebald.Progress()) as crew:
        asked = "print('noise', flush=True) or 6 * 7", "1 / 0", "6 * 7"
        assert [ready(crew).attempt(each) for each in asked] == [42, None, None]


def test_no_helper_outlives_a_killed_parent():
    code = """if True:
        import functools, os, piebald
        from piebald.engine.worker_processes import WorkerProcesses
        crew = WorkerProcesses(1, functools.partial(functools.partial, eval), {}, piebald.Progress())
        while not (helper := crew.attempt("__import__('os').getpid()")): pass
        print(helper, flush=True)
        os._exit(0)"""
    helper = int(subprocess.check_output([sys.executable, "-c", code]))
    assert helper != os.getpid()
    wait_until(
        lambda: not any(p.pid == helper and p.info["status"] != "zombie" for p in psutil.process_iter(["status"]))
    )
