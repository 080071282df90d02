"""Stored groups and bursts. No model is loaded: the proposals are given."""

import random
import shutil
from contextlib import suppress
from datetime import datetime, timedelta

import pytest
from PIL import ExifTags, Image

import piebald
from piebald.catalogue import conflicts, groups, history, reading
from piebald.exchange.formats import archive
from piebald.exchange.source import ReadOptions
from piebald.photos.entry import Entry
from piebald.workflows import annotating, bursts, grouping, herd, review, sides, sorting
from tests.helpers import contents, group_sizes, tiny_photo, write_table
from tests.linking.rows import EVEN, measured

DAWN = datetime(2025, 5, 1, 6)


def shot(path, number, second):
    exif = Image.Exif()
    exif[ExifTags.Base.DateTime] = f"{DAWN + timedelta(seconds=second):%Y:%m:%d %H:%M:%S}"
    Image.open(tiny_photo(path, number)).copy().save(path, exif=exif)
    return path


def bring(catalogue, source, **options):
    piebald.enrol(catalogue, source, how=ReadOptions(folder_names=False), queue_unnamed=True, study=False, **options)


def propose(catalogue, *clusters):
    grouping.store(catalogue, clusters)


def parts(catalogue):
    """By the number in each photo's name, which is the same in every catalogue."""
    found = {}
    for each in groups.members(catalogue):
        found.setdefault(each.label, []).append(int(reading.sighting(catalogue, each.id).photo.path[-6:-4]))
    return sorted(map(sorted, found.values()))


def label_of(catalogue, sighting_id):
    return groups.labels_of(catalogue, [sighting_id])[sighting_id]


def encounter_sizes(catalogue):
    return [len(each.sightings) for each in review.queue(catalogue)]


@pytest.fixture
def season(empty, tmp_path):
    """Nine photos in three groups. Photos 1 and 2 are a burst."""
    bring(empty, [shot(tmp_path / "card" / f"{n:02}.jpg", n, 2 if n == 2 else 600 * (n - 1)) for n in range(1, 10)])
    propose(empty, [1, 2, 3, 4], [5, 6, 7], [8, 9])
    return empty


def test_undo_after_a_split_undoes_only_the_split(season):
    before = contents(season)
    sorting.move(season, [1])
    assert parts(season) == [[1, 2], [3, 4], [5, 6, 7], [8, 9]]
    assert history.undo(season).summary == "Split 2 photos off Group 1 as Group 4"
    assert contents(season) == before
    history.redo(season)
    assert group_sizes(season) == [2, 3, 2, 2]


def test_a_burst_is_parted_only_when_asked(season):
    sorting.move(season, [3, 4])
    with pytest.raises(piebald.PiebaldError, match="untick"):
        sorting.move(season, [1])
    sorting.move(season, [1], whole_bursts=False)
    assert max(encounter_sizes(season)) == 1


def test_regrouping_keeps_what_was_sorted(season):
    sorting.move(season, [4])
    third = label_of(season, 8)
    propose(season, [1, 2, 3, 4, 5], [8, 9, 7], [6])
    assert parts(season) == [[1, 2, 3], [4], [5], [6], [7, 8, 9]]
    assert label_of(season, 7) == third
    propose(season, [1, 2, 3, 5], [4, 6], [7, 8, 9])
    assert parts(season) == [[1, 2, 3, 5], [4, 6], [7, 8, 9]]
    revision = season.revision
    propose(season, [1, 2, 3, 5], [4, 6], [7, 8, 9])
    assert season.revision == revision


def test_two_peoples_sorting_meets_through_an_archive(season, tmp_path):
    piebald.export(season, "archive", tmp_path / "season.zip")
    with piebald.Catalogue(archive.unpack(tmp_path / "season.zip", tmp_path / "theirs", piebald.Progress())) as theirs:
        assert parts(theirs) == parts(season)
        sorting.move(season, [3])
        sorting.move(theirs, [4])
        propose(theirs, [1, 2, 3], [4], [5, 6], [7, 8, 9])
        sorting.keep(season, label_of(season, 5))
        assert not piebald.merge_catalogue(season, theirs.folder).conflicts
        piebald.merge_catalogue(theirs, season.folder)
        assert parts(season) == parts(theirs) == [[1, 2], [3], [4], [5, 6, 7], [8, 9]]
        sorting.move(season, [9], label_of(season, 1))
        sorting.move(theirs, [9], label_of(theirs, 5))
        piebald.merge_catalogue(season, theirs.folder)
    (conflict,) = conflicts.open_conflicts(season)
    assert (conflict.ours, conflict.theirs) == ("Group 1", "Group 2")
    herd.settle_conflict(season, conflict.id, take=True)
    assert [5, 6, 7, 9] in parts(season)


def test_two_catalogues_that_each_grouped_the_same_photos_do_not_conflict(empty, tmp_path):
    bring(empty, [shot(tmp_path / "card" / f"{n:02}.jpg", n, 600 * n) for n in range(1, 5)])
    empty.close()
    shutil.copytree(empty.folder, tmp_path / "theirs")
    with piebald.Catalogue(empty.folder) as ours, piebald.Catalogue(tmp_path / "theirs") as theirs:
        propose(ours, [1, 2], [3, 4])
        propose(theirs, [1, 2, 3], [4])
        sorting.move(theirs, [3])
        assert not piebald.merge_catalogue(ours, theirs.folder).conflicts
        assert parts(ours) == [[1, 2], [3], [4]]


def test_name_all_is_one_step_and_skips_taken_names(season):
    herd.add_individual(season, "T-10")
    labels = list(sorting.nameable(season, 0.5).encounters)
    assert sorting.name_all(season, labels, "T-09") == 3
    assert (reading.names(season), group_sizes(season)) == (["T-09", "T-10", "T-11", "T-12"], [])
    history.undo(season)
    assert (reading.names(season), group_sizes(season)) == (["T-10"], [4, 3, 2])


@pytest.mark.parametrize("large_from", [0, 100])
def test_the_weakest_link_and_the_likeliest_join(season, monkeypatch, large_from):
    monkeypatch.setattr("piebald.study.linkage._QUICK_TO_READ", large_from)
    measured(season, "AAABBBBCC", {(3, 4): 0.8 * EVEN, (3, 8): 1.5 * EVEN})
    group = sorting.group(season, label_of(season, 1), 0.5)
    assert (group.weakest.one, group.weakest.other, group.loose) == (4, 3, [4])
    assert group.weakest.chance < 0.5
    assert list(group.joins) == [label_of(season, 5), label_of(season, 8)]


def test_the_overview_follows_any_steps_and_all_of_them_undo(season):
    draw, overview, before = random.Random(0), groups.Overview(), contents(season)
    steps = [
        lambda ids: sorting.move(season, ids, whole_bursts=draw.random() < 0.5),
        lambda ids: sorting.move(season, ids, draw.choice([*overview.labels, "gone"])),
        lambda ids: review.confirm(season, ids[:1], draw.choice("AB")),
        lambda ids: review.send_back(season, ids),
        lambda ids: propose(season, ids),
        lambda ids: draw.random() < 0.2 and herd.delete_sightings(season, ids[:1]),
    ]
    for _ in range(60):
        with suppress(piebald.PiebaldError):
            draw.choice(steps)(draw.sample(range(1, 10), 2))
        overview.follow(season)
        members = groups.members(season)
        assert (overview.labels, overview.photos) == (sorted({each.label for each in members}), len(members))
    while history.next_undo(season).id > 2:
        history.undo(season)
    assert contents(season) == before


def test_a_burst_that_comes_in_two_parts_is_one_encounter(empty, tmp_path):
    bring(empty, [shot(tmp_path / "a" / f"{n}.jpg", n, s) for n, s in enumerate((0, 3, 100))], copy=True)
    bring(empty, [shot(tmp_path / "a" / "3.jpg", 3, 9), shot(tmp_path / "b" / "4.jpg", 4, 101)], copy=True)
    assert encounter_sizes(empty) == [3, 1, 1]
    annotating.separate(empty, [2])
    bring(empty, tmp_path / "a")
    assert encounter_sizes(empty) == [2, 1, 1, 1]


@pytest.mark.parametrize("name", ["", "Bella"])
@pytest.mark.parametrize(("column", "encounters"), [("notes", 2), ("encounter", 3)])
def test_a_tables_times_make_bursts_unless_it_lists_encounters(empty, tmp_path, name, column, encounters):
    times = ("2025-05-01 06:00:00", "2025-05-01 06:00:04", "2025-05-01 07:00:00")
    rows = [(tiny_photo(tmp_path / f"{n}.jpg", n), name, at, "") for n, at in enumerate(times)]
    table = write_table(tmp_path / "t.csv", f"path identity date {column}", *rows)
    piebald.enrol(empty, table, queue_unnamed=True, study=False)
    assert reading.counts(empty)["encounters"] == encounters


def test_bursts_among_photos_of_no_catalogue(tmp_path):
    seen = [("a", 0), ("b", 1), ("a", 8), ("a", 30)]
    entries = [Entry(tmp_path / f / f"{s}.jpg", "", date=DAWN + timedelta(seconds=s)) for f, s in seen]
    assert bursts.among(entries) == {0: "burst 0", 2: "burst 0"}


def table_of(tmp_path, header, *rows):
    rows = [(tiny_photo(tmp_path / f"{n}.jpg", n), *row) for n, row in enumerate(rows)]
    return write_table(tmp_path / "t.csv", f"path {header}", *rows)


@pytest.mark.parametrize("name", ["", "Bella"])
@pytest.mark.parametrize(
    ("header", "one", "other"),
    [
        ("date", ["2025-05-01"], ["2025-05-01"]),
        ("date", ["2025-05-01"], ["2025-05-01 00:00:04"]),
        ("date", ["2025-05-01 12:00"], ["2025-05-01 12:00"]),
        ("date location", ["2025-05-01 06:00:01", "Ford"], ["2025-05-01 06:00:04", "Ridge"]),
        ("date latitude longitude", ["2025-05-01 06:00:01", 10, 20], ["2025-05-01 06:00:04", 10.1, 20]),
    ],
)
def test_rough_times_and_different_places_make_no_burst(empty, tmp_path, name, header, one, other):
    table = table_of(tmp_path, f"identity {header}", (name, *one), (name, *other))
    piebald.enrol(empty, table, queue_unnamed=True, study=False)
    assert reading.counts(empty)["encounters"] == 2


def test_two_cameras_in_one_folder_make_no_burst(empty, tmp_path):
    rows = [(f"2025-05-01 06:00:0{n + 1}", camera) for n, camera in enumerate("ABA")]
    bring(empty, table_of(tmp_path, "date camera", *rows))
    assert encounter_sizes(empty) == [2, 1]


def test_a_steady_stream_of_animals_is_not_one_encounter(empty, tmp_path):
    seconds = [9 * cow + frame for cow in range(8) for frame in (1, 2)]
    bring(empty, [shot(tmp_path / f"{n}.jpg", n, second) for n, second in enumerate(seconds)])
    assert encounter_sizes(empty) == [2] * 8
    entries = [Entry(tmp_path / f"{s}.jpg", "", date=DAWN + timedelta(seconds=s)) for s in seconds]
    assert len(set(bursts.among(entries).values())) == 8


def test_importing_again_leaves_sorted_photos_in_their_encounters(empty, tmp_path):
    rows = [("2025-05-01 06:00:01", ""), ("2025-05-01 06:00:04", "")]
    bring(empty, table_of(tmp_path, "date encounter", *rows))
    propose(empty, [1, 2])
    sorting.move(empty, [2])
    bring(empty, table_of(tmp_path, "date notes", *rows))
    assert encounter_sizes(empty) == [1, 1]


def test_photos_sent_back_from_a_named_group_are_free_to_regroup(season):
    sorting.keep(season, label_of(season, 5))
    review.confirm(season, [5, 6, 7], "Bella")
    before = contents(season)
    review.send_back(season, [6, 7])
    propose(season, [1, 2, 3, 4, 6], [7, 8, 9])
    assert parts(season) == [[1, 2, 3, 4, 6], [7, 8, 9]]
    history.undo(season)
    history.undo(season)
    assert contents(season) == before


def test_a_suggested_side_never_replaces_one_set_meanwhile(season):
    suggested = dict.fromkeys(reading.sightings(season, [3, 4, 5]), "left")
    annotating.set_side(season, [3], "right")
    herd.delete_sightings(season, [5])
    sides.set_sides(season, suggested)
    assert [each.side for each in reading.sightings(season, [3, 4])] == ["right", "left"]
