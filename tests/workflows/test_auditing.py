import shutil
from datetime import date

import numpy as np
import pytest

import piebald
from piebald.catalogue import findings, history, reading
from piebald.errors import Cancelled
from piebald.matching import audit as checks
from piebald.matching.faults import faults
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
