import json
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st

import piebald
from piebald.evaluation import splits, trials
from piebald.evaluation.cow_paper import CowProtocol, draw_known, variant_split
from piebald.photos.entry import Entry
from piebald.training import fit
from piebald.training.dataset import Sample, hold_out
from piebald.workflows.herd import rename
from tests.conftest import HERD
from tests.helpers import cow_photo, rows_of, write_table

PHOTOS = st.lists(
    st.tuples(st.sampled_from("abcd"), st.sampled_from(["", "x", "y", "z"]), st.none() | st.integers(1, 4)),
    min_size=2,
    max_size=30,
)


def samples_of(photos):
    return [
        Sample(str(n), Entry(Path(), "", name, label, day and datetime(2025, 1, day, n % 24)))
        for n, (name, label, day) in enumerate(photos)
    ]


@given(PHOTOS, st.integers(0, 99))
def test_no_encounter_or_day_lies_on_both_sides_of_a_split(photos, seed):
    assume(len({name for name, *_ in photos}) > 1)
    samples = samples_of(photos)

    def marks(side):
        return {
            (each.identity, mark)
            for each in side
            for mark in (each.key, each.entry.encounter, each.entry.date and each.entry.date.date())
            if mark
        }

    for split in [
        *splits.open_set_splits(samples, 3, seed),
        splits.Split(*hold_out(samples, 0.2, np.random.default_rng(seed))),
    ]:
        assert split.seeds
        assert marks(split.seeds).isdisjoint(marks(split.queries))


def test_the_variants_enrol_and_ask_about_the_right_cows():
    samples = samples_of([(name, "", None) for name in "abcd"])
    known = draw_known(list("abcd"), 50, 0)
    unknown, everyone = set("abcd") - known, set("abcd")
    for variant, expected in {1: (everyone, everyone), 2: (unknown, unknown), 3: (everyone, unknown)}.items():
        split = variant_split(variant, splits.Split(samples, samples), known)
        assert (split.enrolled, {each.identity for each in split.queries}) == expected


def contest_table(drawn, folder, answers):
    rows = [(name, drawn / "known" / name / f"{n}.jpg", "database", "cows") for name in HERD[:2] for n in (0, 1)]
    rows += [
        (name if answers else "", drawn / "new" / f"{name}.jpg", "query", "cows")
        for name in ("Clover", "stranger", "Bella", "missing")
    ]
    return write_table(
        folder / "metadata.csv",
        "image_id identity path split dataset",
        *((f"00{n}", *row) for n, row in enumerate(rows)),
    )


def test_an_animalclef_table_gives_a_submission(drawn, tmp_path):
    piebald.evaluate(contest_table(drawn, tmp_path, answers=False), tmp_path / "out")
    assert [tuple(row.values()) for row in rows_of(tmp_path / "out" / "submission.csv")] == [
        ("004", "Clover"), ("005", "new_individual"), ("006", "Bella"), ("007", "new_individual"),
    ]  # fmt: skip


def test_no_querys_label_reaches_training_or_calibration(drawn, tmp_path, monkeypatch):
    labelled = []
    real_fit, real_seeds = fit.fit, trials.as_seeds
    monkeypatch.setattr(
        fit, "fit", lambda dataset, samples, *a, **k: labelled.append(samples) or real_fit(dataset, samples, *a, **k)
    )
    monkeypatch.setattr(trials, "as_seeds", lambda samples: labelled.append(samples) or real_seeds(samples))
    table = contest_table(drawn, tmp_path, answers=True)
    report = piebald.evaluate(
        table, tmp_path / "out", protocol="fusion", preset="fast", recipe="quick", settings={"epochs": 1}
    )
    assert len(labelled) >= 3
    assert {each.entry.split for samples in labelled for each in samples} == {"database"}
    assert list(report.metrics["ablation"]) == [
        "embedding",
        "embedding + ALIKED",
        "embedding + ALIKED + DISK",
        "Piebald fast",
    ]
    assert report.metrics["datasets"]["cows"]["top1"] == 1


def test_the_report_stands_alone_and_warns_of_near_duplicates(herd, tmp_path):
    rename(herd, 1, "<script>$x$")
    piebald.evaluate(herd.folder, tmp_path / "out")
    metrics = json.loads((tmp_path / "out" / "metrics.json").read_text())
    assert all(0.7 <= metrics[name] <= 1 for name in ("top1", "top5", "baks", "baus", "score"))
    assert metrics["photos_needed"]["90%"] == 1
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "near-duplicates" in page
    assert page.count('src="data:image/png') == page.count("src=") == 3
    assert "<script>" not in page


def test_the_cow_protocol_runs_all_four_variants(drawn, tmp_path):
    for coat in (5, 6):
        for shot in range(3):
            cow_photo(tmp_path / "other" / f"2025-01-0{shot + 1}" / str(coat) / "1.jpg", coat, shot)
    protocol = replace(CowProtocol(), known_percents=[50], folds=2, seed_counts=[0])
    rows = piebald.evaluate(
        drawn / "known", tmp_path / "out", protocol="cows", preset="fast", cows=protocol, other_farm=tmp_path / "other"
    ).metrics["results"]
    assert {(row["variant"], row["method"], row["folds"]) for row in rows} == {
        (v, m, 2) for v in (1, 2, 3, 4) for m in ("cosine 5-NN", "Piebald")
    }
    assert all(row["macro_f1"] == {"mean": 1, "sd": 0} for row in rows if row["method"] == "Piebald")
