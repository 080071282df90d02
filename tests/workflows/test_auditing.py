import shutil
from datetime import date
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest

import piebald
from piebald.catalogue import findings, history, reading
from piebald.errors import Cancelled
from piebald.matching.linking.faults import faults
from piebald.matching.linking.neighbours import Pool
from piebald.matching.terms import Seed
from piebald.study import impossible
from piebald.workflows import auditing, review
from piebald.workflows import herd as animals
from tests.benchmark import planting
from tests.helpers import id_of, photos_of, tiny_photo, write_table
from tests.linking.rows import rows_for


def odds_for(truth, draw=0):
    random, pairs = np.random.default_rng(draw), combinations(range(len(truth)), 2)
    return {(a, b): random.normal(3, 1.5) if truth[a] == truth[b] else random.normal(-5, 0.7) for a, b in pairs}


def seeds_named(names, sides=None):
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names), 1)}
    return [Seed(n, f"{n:04}", numbers[name], n, sides[n] if sides else "") for n, name in enumerate(names)]


@pytest.mark.parametrize("draw", range(2))
def test_each_planted_fault_gives_one_row_above_all_others(draw):
    truth = [str(n // 4) for n in range(160)]
    names, planted = planting.planted(truth, draw)
    found = faults(seeds_named(names), odds_for(truth, draw))[:15]
    rows = [(each.fault, each.sighting_id, names[each.sighting_id], names[each.other_id]) for each in found]
    assert planting.found_first(planted, rows) == {"mislabel": 5, "duplicate": 5, "lumped": 5}


def test_a_name_whose_photos_do_not_match_is_flagged():
    truth, names = [n // 2 for n in range(40)] + [50, 51], [n // 2 for n in range(42)]
    (found,) = faults(seeds_named(names), odds_for(truth))
    assert (found.fault, {found.sighting_id, found.other_id}) == ("lumped", {40, 41})


def test_two_flanks_are_not_two_animals():
    flanks, names = [n // 3 for n in range(60)], [n // 6 for n in range(60)]
    sided = seeds_named(names, [("left", "right")[each % 2] for each in flanks])
    assert "lumped" not in [each.fault for each in faults(sided, odds_for(flanks))]
    assert all(each.confidence < 0.5 for each in faults(seeds_named(names), odds_for(flanks)))


@pytest.mark.parametrize("truth", [[], [1], [1, 1, 1, 1], [1, 2, 3]])
def test_tiny_catalogues_have_no_faults(truth):
    assert [each for each in faults(seeds_named(truth), odds_for(truth)) if each.confidence > 0.5] == []


def test_findings_and_answers_are_kept_undone_and_merged(empty, tmp_path):
    rows = [(tiny_photo(tmp_path / f"{n}.jpg", n), name, "2025-03-31") for n, name in enumerate("AABC")]
    piebald.enrol(empty, write_table(tmp_path / "t.csv", "path identity date", *rows), study=False)
    found = [findings.Finding("duplicate", 0.9, 3, 2, 1, 1), findings.Finding("mislabel", 0.6, 2, 1, 4, 3)]
    findings.save(empty, found, 4, 4)
    animals.retire(empty, 3, date(2025, 1, 1))
    empty.close()
    shutil.copytree(empty.folder, tmp_path / "theirs")
    with piebald.Catalogue(empty.folder) as ours, piebald.Catalogue(tmp_path / "theirs") as theirs:
        assert findings.standing(ours) == found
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
    progress = piebald.Progress()
    progress.changed = lambda: progress.label == "Comparing photos" and progress.done == 4 and progress.cancel()
    with pytest.raises(Cancelled):
        piebald.audit(herd, progress=progress)
    assert findings.last_audit(herd).checked == 5
    measured, measure = [], Pool.rows
    monkeypatch.setattr(Pool, "rows", lambda pool, ids, progress: measured.append(ids) or measure(pool, ids, progress))
    worst = piebald.audit(herd)[0]
    assert len(measured[0]) == 7
    assert (worst.kind, worst.sighting.name) == ("lumped", "Daisy")
    assert hazel in [[each.id for each in part] for part in auditing.second_animal(herd, worst)]
    auditing.mark_right(herd, worst)
    assert "lumped" not in [each.kind for each in piebald.audit(herd)]


@pytest.fixture
def acts():
    """What happens after the first seed is measured."""
    return []


@pytest.fixture
def blind(empty, tmp_path, monkeypatch, acts):
    """Three animals with four seeds each, and an engine that knows the truth in place of a model."""
    rows = [(tiny_photo(tmp_path / f"{n}.jpg", n), name) for n, name in enumerate("AAAABBBBCCCB")]
    piebald.enrol(empty, write_table(tmp_path / "t.csv", "path identity", *rows), study=False)
    rows = rows_for("AAAABBBBCCCC")

    def measure(pool, ids, progress):
        for each in progress.track("", ids, len(ids)):
            yield each, rows[each]
            if acts:
                acts.pop()()

    monkeypatch.setattr(auditing, "engine_for", lambda *_: SimpleNamespace(describer=None))
    monkeypatch.setattr(Pool, "__init__", lambda *_, **__: None)
    monkeypatch.setattr(Pool, "rows", measure)
    return empty


def test_a_stopped_audit_keeps_earlier_findings_that_it_did_not_reach(blind, acts):
    (doubt,) = piebald.audit(blind)
    assert (doubt.sighting.id, doubt.suggested, "%" in doubt.reason) == (12, "C", False)
    with blind.transaction() as db:
        db.execute("DELETE FROM neighbours")
    progress = piebald.Progress()
    acts.append(progress.cancel)
    with pytest.raises(Cancelled):
        piebald.audit(blind, progress=progress)
    assert auditing.kept_doubts(blind) == [doubt]


def test_seeds_may_go_or_change_name_while_the_audit_runs(blind, acts):
    acts.append(lambda: (animals.delete_sightings(blind, [6]), review.confirm(blind, [12], "C")))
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
