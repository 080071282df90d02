import shutil
from contextlib import contextmanager
from datetime import date
from types import SimpleNamespace

import numpy as np
import pytest

import piebald
from piebald.catalogue import findings, history, reading
from piebald.errors import Cancelled
from piebald.matching.linking import audit as checks
from piebald.matching.linking.faults import faults
from piebald.matching.terms import Seed
from piebald.study import impossible
from piebald.workflows import auditing, review
from piebald.workflows import herd as animals
from tests.benchmark import planting
from tests.helpers import id_of, photos_of, tiny_photo, write_table


def leads_for(truth, draw=0):
    random = np.random.default_rng(draw)
    return {
        a: {b: random.normal(12, 3) if one == other else random.normal() for b, other in enumerate(truth) if a != b}
        for a, one in enumerate(truth)
    }


def seeds_named(names, sides=None):
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names), 1)}
    return [Seed(n, f"{n:04}", numbers[name], n, sides[n] if sides else "") for n, name in enumerate(names)]


@pytest.mark.parametrize("draw", range(2))
def test_each_planted_fault_gives_one_row_above_all_others(draw):
    truth = [str(n // 4) for n in range(160)]
    names, planted = planting.planted(truth, draw)
    found = faults(seeds_named(names), leads_for(truth, draw))[:15]
    rows = [(each.fault, each.sighting_id, names[each.sighting_id], names[each.other_id]) for each in found]
    assert planting.found_first(planted, rows) == {"mislabel": 5, "duplicate": 5, "lumped": 5}


def test_two_flanks_are_not_two_animals():
    flanks, names = [n // 3 for n in range(60)], [n // 6 for n in range(60)]
    sided = seeds_named(names, [("left", "right")[each % 2] for each in flanks])
    assert "lumped" not in [each.fault for each in faults(sided, leads_for(flanks))]
    assert all(each.confidence < 0.5 for each in faults(seeds_named(names), leads_for(flanks)))


@pytest.mark.parametrize("truth", [[], [1], [1, 1, 1, 1], [1, 2, 3]])
def test_tiny_catalogues_have_no_faults(truth):
    assert [each for each in faults(seeds_named(truth), leads_for(truth)) if each.confidence > 0.5] == []


def test_findings_and_answers_are_kept_undone_and_merged(empty, tmp_path):
    rows = [(tiny_photo(tmp_path / f"{n}.jpg", n), name, "2025-03-31") for n, name in enumerate("AABC")]
    piebald.enrol(empty, write_table(tmp_path / "t.csv", "path identity date", *rows), study=False)
    found = [findings.Finding("duplicate", 0.9, 3, 2, 1, 1), findings.Finding("mislabel", 0.6, 2, 1, 4, 3)]
    findings.save(empty, found, 4, 4)
    animals.retire(empty, 3, date(2025, 1, 1))
    empty.close()
    shutil.copytree(empty.folder, tmp_path / "theirs")
    with piebald.Catalogue(empty.folder) as ours, piebald.Catalogue(tmp_path / "theirs") as theirs:
        assert findings.likely_duplicates(ours) == [(2, 1, 0.9)]
        (too_late,) = auditing.impossibilities(theirs, impossible.in_catalogue(theirs))
        for doubt in (auditing.kept_doubts(theirs)[0], too_late):
            auditing.mark_right(theirs, doubt)
        piebald.merge_catalogue(ours, theirs.folder)
        assert [each.kind for each in auditing.kept_doubts(ours)] == ["mislabel"]
        assert auditing.impossibilities(ours, impossible.in_catalogue(ours)) == []
        history.undo(ours)
        review.confirm(ours, [2], "C")
        assert [each.kind for each in auditing.kept_doubts(ours)] == ["duplicate"]
        animals.merge(theirs, 2, 1)
        animals.delete_individuals(theirs, [1, 3])
        assert reading.names(theirs) == []


def test_a_stopped_audit_goes_on_where_it_was(herd, monkeypatch):
    hazel = photos_of(herd, "Hazel")
    animals.merge(herd, id_of(herd, "Hazel"), id_of(herd, "Daisy"))
    progress, measured, measure = piebald.Progress(), [], checks.leads_of

    def counted(gallery, seed, mates):
        measured.append(seed.id)
        if len(measured) == 5:
            progress.cancel()
        return measure(gallery, seed, mates)

    monkeypatch.setattr(checks, "leads_of", counted)
    with pytest.raises(Cancelled):
        piebald.audit(herd, progress=progress)
    assert findings.last_audit(herd).checked == 5
    worst = piebald.audit(herd)[0]
    assert len(measured) == len(set(measured)) == 12
    assert (worst.kind, worst.sighting.name) == ("lumped", "Daisy")
    assert hazel in [[each.id for each in part] for part in auditing.second_animal(herd, worst)]
    auditing.mark_right(herd, worst)
    assert "lumped" not in [each.kind for each in piebald.audit(herd)]


@pytest.fixture
def blind(empty, tmp_path, monkeypatch):
    """Three animals with four seeds each, and an engine that knows the truth in place of a model."""
    rows = [(tiny_photo(tmp_path / f"{n}.jpg", n), name) for n, name in enumerate("AAAABBBBCCCB")]
    piebald.enrol(empty, write_table(tmp_path / "t.csv", "path identity", *rows), study=False)
    leads = leads_for("-AAAABBBBCCCC")

    @contextmanager
    def matcher(_progress):
        seeds = {each.id: Seed(each.id, each.crop_key, each.individual_id, each.id) for each in reading.seeds(empty)}
        yield SimpleNamespace(gallery=SimpleNamespace(seeds=seeds))

    def measure(gallery, seed, mates):
        assert {seed, *mates} <= set(gallery.seeds.values())
        return {each: leads[seed.id][each.id] for each in gallery.seeds.values() if each != seed}

    engine = SimpleNamespace(matcher=matcher, describer=SimpleNamespace(signature=""))
    monkeypatch.setattr(auditing, "engine_for", lambda *_: engine)
    monkeypatch.setattr(checks, "leads_of", measure)
    return empty


def after_first_seed(monkeypatch, act):
    measure, acts = checks.leads_of, [act]
    monkeypatch.setattr(checks, "leads_of", lambda *given: (measure(*given), acts and acts.pop()())[0])


def test_a_stopped_audit_keeps_earlier_findings_that_it_did_not_reach(blind, monkeypatch):
    (doubt,) = piebald.audit(blind)
    assert (doubt.sighting.id, doubt.suggested, "%" in doubt.reason) == (12, "C", False)
    (blind.folder / "cache" / "audit.sqlite").unlink()
    progress = piebald.Progress()
    after_first_seed(monkeypatch, progress.cancel)
    with pytest.raises(Cancelled):
        piebald.audit(blind, progress=progress)
    assert auditing.kept_doubts(blind) == [doubt]


def test_seeds_may_go_or_change_name_while_the_audit_runs(blind, monkeypatch):
    after_first_seed(monkeypatch, lambda: (animals.delete_sightings(blind, [6]), review.confirm(blind, [12], "C")))
    assert piebald.audit(blind) == []


def test_a_reader_audits_beside_a_writer(blind):
    notices = []
    progress = piebald.Progress()
    progress.notice = notices.append
    with piebald.Catalogue(blind.folder, read_only=True) as reader:
        assert [each.kind for each in piebald.audit(reader, progress=progress)] == ["mislabel"]
    assert "were not kept" in notices[0]


def test_all_one_animal_does_not_vouch_for_a_later_merge(blind):
    lump = findings.Finding("lumped", 0.9, 1, 1, 3, 1, (1, 2))
    findings.save(blind, [lump], 12, 12)
    auditing.mark_right(blind, auditing.kept_doubts(blind)[0])
    animals.merge(blind, 2, 1)
    assert not findings.Answers(blind).cover(lump)
    history.undo(blind)
    assert findings.Answers(blind).cover(lump)
