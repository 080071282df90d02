"""Passes in a catalogue. The probe is stood in for, so these need no model."""

import os
from dataclasses import replace
from datetime import datetime, timedelta

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st

import piebald
from piebald.catalogue import history, passes, reading
from piebald.errors import PiebaldError
from piebald.exchange.formats.archive import unpack
from piebald.photos import video
from piebald.photos.box import Box
from piebald.photos.entry import Entry, by_pass, with_file_times
from piebald.photos.stretch import shared_out
from piebald.progress import Progress
from piebald.tracking.clips import load_passes
from piebald.tracking.tracker import Tracker
from piebald.workflows import annotating, herd, loading, review, walks
from piebald.workflows import passes as editing
from tests.tracking.stage import animal_map, in_file, scene, write_clip

START = datetime(2025, 3, 31, 6, 0, 10)


@pytest.fixture(autouse=True)
def stand_in(monkeypatch):
    monkeypatch.setattr(loading, "new_tracker", lambda *_, region=None: Tracker(animal_map, region))


@pytest.fixture(scope="module")
def lane(tmp_path_factory):
    """Two that are in view at once, and a third well behind."""
    clip = write_clip(tmp_path_factory.mktemp("lane") / "lane.mp4", in_file([40, 420], 18), date=START.isoformat())
    frames = load_passes(Entry(clip, str(clip)), Tracker(animal_map), Progress())
    return [walks.Walker((tuple(frames[place] for place in each),)) for each in by_pass(frames)]


def enrolled(catalogue, walkers, tags):
    walks.enrol_walk(catalogue, walkers, tags, study=False)
    return [reading.sighting_with_crop(catalogue, each.frames[0].crop.key).id for each in walkers]


def encounters(catalogue):
    found = {}
    for each in reading.sightings(catalogue):
        found.setdefault(each.encounter_id, []).append((each.photo.frame_ms, each.name))
    return sorted(map(sorted, found.values()))


def test_a_walk_is_enrolled_in_order_with_true_times_and_undone_as_one(empty, lane):
    ids = enrolled(empty, lane, ["101", "", "007"])
    assert [each.name for each in reading.sightings(empty, ids)] == ["101", None, "007"]
    assert len(encounters(empty)) == 3
    for each in reading.sightings(empty):
        assert each.box and each.is_seed == bool(each.name)
        assert each.photo.taken_at == START + timedelta(seconds=each.photo.frame_ms // 1000)
    history.undo(empty)
    assert not reading.sightings(empty) and not empty.rows("SELECT * FROM stretch")


def test_animals_in_view_at_once_are_never_one(empty, lane):
    with pytest.raises(PiebaldError, match="in view at the same time"):
        enrolled(empty, lane, ["101", "101", ""])
    with pytest.raises(PiebaldError, match=r"3 animals walked past.* 2 tags are given"):
        enrolled(empty, lane, ["101", "102"])
    first, second, third = enrolled(empty, lane, ["101", "", ""])
    assert (first, second) in passes.in_view_together(empty, [second])
    assert not passes.in_view_together(empty, [third])
    assert passes.named_beside(empty, [second]) == {reading.individual_named(empty, "101")}
    with pytest.raises(PiebaldError, match="two animals"):
        editing.join(empty, first, second)
    with pytest.raises(PiebaldError, match=r"same time|one photo"):
        review.confirm(empty, passes.pass_of(empty, second).sighting_ids, "101")


def one_frame_each(lane):
    """Two in view at once that share no frame, so that only their times tell them apart."""
    first, second = lane[0].frames[0], lane[1].frames[-1]
    assert first.entry.frame_ms != second.entry.frame_ms
    whole = [
        replace(each, entry=replace(each.entry, stretch=replace(each.entry.stretch, way=way_of(walker))))
        for each, walker in ((first, lane[0]), (second, lane[1]))
    ]
    return [walks.Walker(((each,),)) for each in whole]


def way_of(walker):
    return tuple(sorted(dict(step for each in walker.frames for step in each.entry.stretch.way).items()))


def test_animals_in_view_at_once_cannot_be_merged(empty, lane):
    enrolled(empty, one_frame_each(lane), ["101", "102"])
    with pytest.raises(PiebaldError, match="101 was in view at the same time"):
        herd.merge(empty, *(reading.individual_named(empty, each) for each in ("102", "101")))


def test_an_old_undo_does_not_give_one_name_to_two_in_view_at_once(empty, lane):
    first, second = enrolled(empty, one_frame_each(lane), ["101", ""])
    review.confirm(empty, [first], "102")
    renaming = empty.value("SELECT max(id) FROM history")
    review.confirm(empty, [second], "101")
    with pytest.raises(PiebaldError, match="Later decisions build on"):
        history.undo(empty, renaming)
    assert [each.name for each in reading.sightings(empty, [first, second])] == ["102", "101"]


def test_their_merging_of_two_animals_that_we_saw_at_once_is_a_conflict(empty, lane, tmp_path):
    first, second, _ = enrolled(empty, [*one_frame_each(lane), lane[2]], ["", "101", "102"])
    piebald.export(empty, "archive", tmp_path / "sent.zip")
    unpack(tmp_path / "sent.zip", tmp_path / "theirs")
    with piebald.Catalogue(tmp_path / "theirs", person="Other") as theirs:
        herd.merge(theirs, *(reading.individual_named(theirs, each) for each in ("102", "101")))
    review.confirm(empty, [first], "102")
    for _ in range(2):
        piebald.merge_catalogue(empty, tmp_path / "theirs")
        assert [each.name for each in reading.sightings(empty, [first, second])] == [None, "101"]
        assert len(empty.column("SELECT id FROM conflict")) == 1


def test_two_people_who_give_one_name_to_two_in_view_at_once_get_a_conflict(empty, lane, tmp_path):
    first, second, _ = enrolled(empty, [*one_frame_each(lane), lane[2]], ["", "", "101"])
    piebald.export(empty, "archive", tmp_path / "sent.zip")
    unpack(tmp_path / "sent.zip", tmp_path / "theirs")
    with piebald.Catalogue(tmp_path / "theirs", person="Other") as theirs:
        review.confirm(theirs, [second], "101")
    review.confirm(empty, [first], "101")
    piebald.merge_catalogue(empty, tmp_path / "theirs")
    assert [each.name for each in reading.sightings(empty, [first, second])] == ["101", None]
    (conflict,) = empty.column("SELECT id FROM conflict")
    with pytest.raises(PiebaldError, match="in view at the same time"):
        herd.settle_conflict(empty, conflict, take=True)


def test_a_pass_is_split_anywhere_and_joined_again(empty, lane):
    (own,) = enrolled(empty, lane[2:], ["101"])
    before, whole = encounters(empty), passes.pass_of(empty, own)
    for at_ms in (whole.way[1][0], whole.parts[-1].at_ms, whole.end_ms):
        editing.split(empty, own, at_ms)
        one = passes.pass_of(empty, own)
        (other,) = passes.passes_near(empty, one, 10_000)
        assert sorted(one.way + other.way) == list(whole.way)
        assert {each[0][1] for each in encounters(empty)} == {"101", None}
        editing.join(empty, own, other.sighting_ids[0])
        assert passes.pass_of(empty, own).way == whole.way
        assert {each.name for each in reading.sightings(empty)} == {"101"}
        history.undo(empty), history.undo(empty)
        assert (encounters(empty), passes.pass_of(empty, own)) == (before, whole)
    with pytest.raises(PiebaldError, match="within the pass"):
        editing.split(empty, own, 0)


def test_a_split_travels_by_merge_and_by_archive(empty, lane, tmp_path):
    (own,) = enrolled(empty, lane[2:], ["101"])
    piebald.export(empty, "archive", tmp_path / "sent.zip")
    unpack(tmp_path / "sent.zip", tmp_path / "theirs")
    with piebald.Catalogue(tmp_path / "theirs", person="Other") as theirs:
        assert passes.pass_of(theirs, own) == passes.pass_of(empty, own)
        editing.split(theirs, own, passes.pass_of(theirs, own).parts[-1].at_ms)
        expected = encounters(theirs), passes.pass_of(theirs, own).way
    piebald.merge_catalogue(empty, tmp_path / "theirs")
    assert (encounters(empty), passes.pass_of(empty, own).way) == expected


def test_only_the_main_pass_of_a_named_clip_takes_the_name(empty, tmp_path, listener):
    pictures = (scene({1: (40 - 12 * n, 35), 0: (170 + 3 * n, 110)}) for n in range(20))
    piebald.enrol(empty, write_clip(tmp_path / "a.mp4", pictures), name="Bella", study=False, progress=listener)
    assert {(each.name, each.box.y > 60) for each in reading.sightings(empty)} == {("Bella", True), (None, False)}
    assert "1 other pass waits" in " ".join(listener.notices)


def test_bare_ground_is_no_seed(empty, tmp_path):
    with pytest.raises(PiebaldError, match="no animal was found"):
        piebald.enrol(empty, write_clip(tmp_path / "a.mp4", [scene({})] * 5), name="Bella", study=False)


@pytest.mark.parametrize("bad", [0, 3, 7])
def test_one_bad_frame_loses_only_itself(tmp_path, bad):
    path = write_clip(tmp_path / "a.avi", [scene({})] * 8, "mjpeg")
    with av.open(str(path)) as clip:
        start, size = [(each.pos, each.size) for each in clip.demux(video=0)][bad]
    data = bytearray(path.read_bytes())
    start = data.index(b"\xff\xd8", start)
    data[start : start + size] = bytes(size)
    path.write_bytes(data)
    assert [each.ms for each in video.frames(path)] == [100 * n for n in range(8) if n != bad]


def test_tags_that_are_not_utf8_are_borne(tmp_path):
    path = write_clip(tmp_path / "a.avi", [scene({})], "mjpeg", title="Prairie")
    path.write_bytes(path.read_bytes().replace(b"Prairie", b"Pr\xe9\xffrie"))
    assert video.read_facts(path).width == 320


def test_a_clip_without_a_date_says_so_and_can_take_its_files_time(empty, tmp_path, listener):
    path = write_clip(tmp_path / "a.avi", [scene({0: (160, 90)})] * 20, "mjpeg")
    os.utime(path, (START.timestamp() + 2,) * 2)
    assert with_file_times([Entry(path, "a.avi")])[0].date == START
    piebald.enrol(empty, path, name="Bella", study=False, progress=listener)
    assert "no date" in " ".join(listener.notices)
    annotating.date_by_files(empty, [1])
    assert reading.sighting(empty, 1).photo.taken_at == START


@pytest.mark.parametrize(
    "text", ["007\n-\nBig Ben\n", "007, - ,Big Ben", "007\t\tBig Ben", "007;;Big Ben", "007\tF\r\n\r\nBig Ben\tM\r\n"]
)
def test_tags_are_read_as_people_paste_them(text):
    assert walks.tags_in(text) == ["007", "", "Big Ben"]


def test_a_pasted_column_may_start_with_a_blank():
    assert walks.tags_in("\r\n102\r\n") == ["", "102"]


def test_a_detector_can_stand_in_for_the_probe(tmp_path):
    path = write_clip(tmp_path / "a.mp4", [scene({})] * 5)
    boxes = [Box(0.1, 0.3, 0.4, 0.4, relative=True), Box(0.49, 0.3, 0.4, 0.4, relative=True)]
    frames = loading.load_clip(Entry(path, "a.mp4"), None, Progress(), lambda _image: boxes)
    found = sorted((each.entry.box for each in frames), key=lambda box: box.x)
    assert all(a.overlap(b.within(320, 180)) > 0.85 for a, b in zip(found, boxes, strict=True))


@given(st.lists(st.integers(0, 60), min_size=1, unique=True), st.data())
def test_the_parts_of_a_way_leave_no_gap(times, data):
    way = tuple((ms, Box(0, 0, 1, 1, True)) for ms in sorted(times))
    moments = sorted(data.draw(st.lists(st.sampled_from(times), min_size=1, unique=True)))
    parts = shared_out(way, moments)
    assert all(part[0][0] <= ms <= part[-1][0] for part, ms in zip(parts, moments, strict=True))
    assert parts[0][:1] + tuple(step for part in parts for step in part[1:]) == way
