import json
import random
import shutil
import time
from dataclasses import replace
from datetime import date, datetime, timedelta

import pytest

import piebald
from piebald.cameras import settings
from piebald.catalogue import arrivals, reading, waiting
from piebald.catalogue.files import pictures
from piebald.catalogue.records import NEW, UNSURE
from piebald.workflows import arriving, herd, morning, review, roll_words, rolls, watching
from piebald_app.cli import main
from tests.cameras.servers import http_server
from tests.helpers import id_of, rows_of

YESTERDAY = date.today() - timedelta(days=1)


def marks(catalogue, day=None):
    return {each.animal.name: each.marks[-1].status for each in rolls.register(catalogue, day).lines}


def test_a_sure_pass_counts_and_only_the_doubtful_wait(farm):
    catalogue, lane = farm.catalogue, farm.camera("Lane")
    sure, doubtful = farm.passes("Ada", lane), farm.passes("Bo", lane, verdict=UNSURE, confidence=0.6)
    faint = farm.passes("Cleo", lane, verdict=UNSURE, confidence=0.3)
    rolls.tick(catalogue, id_of(catalogue, "Dot"))
    assert marks(catalogue) == {"Ada": "seen", "Bo": "probably seen", "Cleo": "not seen", "Dot": "seen"}
    assert [roll_words.last_seen(each)[1] for each in rolls.register(catalogue).lines] == [
        "Lane · recognised by Piebald",
        "Lane · waits for your check",
        "in a confirmed photo",
        "ticked by Tester",
    ]
    assert [each.ids for each in review.queue(catalogue)] == [[doubtful], [faint]]
    assert (reading.sighting(catalogue, sure).name, len(reading.seeds(catalogue))) == (None, 4)
    assert {each.last_seen[:4] for each in reading.individuals(catalogue)} == {"2020"}
    assert [each.animal.name for each in herd.roll_call(catalogue, 0.5) if each.seen_within(1)] == ["Ada", "Dot"]


def test_a_sure_pass_follows_what_people_decide(farm):
    catalogue, lane = farm.catalogue, farm.camera("Lane")
    first, second, _ = (farm.passes(name, lane) for name in ("Ada", "Bo", "Cleo"))
    herd.merge(catalogue, id_of(catalogue, "Cleo"), id_of(catalogue, "Dot"))
    (kept,) = {"Cleo", "Dot"} & set(reading.names(catalogue))
    arrivals.ask_about(catalogue, first)
    assert [each.ids for each in review.queue(catalogue)] == [[first]]
    review.confirm(catalogue, [first], "Bo")
    review.reject(catalogue, [second], id_of(catalogue, "Bo"))
    assert marks(catalogue) == {"Ada": "not seen", "Bo": "seen", kept: "seen"}
    assert [each.ids for each in review.queue(catalogue)] == [[second]]


def test_fresher_seeds_are_offered_once_for_an_animal_whose_own_are_old(farm):
    catalogue, lane = farm.catalogue, farm.camera("Lane")
    catalogue.db.execute("UPDATE sighting SET decided_at = '2020-01-01' WHERE id = 1")
    ids = [farm.passes(name, lane) for name in ("Ada", "Ada", "Bo")]
    assert waiting.offered_as_seeds(catalogue, ids) == {ids[0]}
    review.mark_unusable(catalogue, ids[:1])
    farm.passes("Ada", lane)
    assert (review.queue(catalogue), marks(catalogue)["Ada"]) == ([], "seen")


def test_a_silent_camera_is_an_alarm_and_nobody_is_missing_for_it(farm):
    catalogue, lane, pen = farm.catalogue, farm.camera("Lane"), farm.camera("Pen")
    for name, camera in (("Ada", lane), ("Bo", lane), ("Cleo", pen), ("Dot", pen)):
        farm.passes(name, camera, datetime.now() - timedelta(days=1))
    assert set(marks(catalogue).values()) == {"unknown"}
    farm.passes("Ada", lane)
    pen.failed("it does not answer", time.time())
    assert marks(catalogue) == {"Ada": "seen", "Bo": "not seen", "Cleo": "unknown", "Dot": "unknown"}
    overview = rolls.overview(catalogue)
    assert [each.name for each in overview.not_seen] == ["Bo"]
    assert "The camera Pen has been silent" in overview.alarms[0] and len(overview.alarms) == 1
    assert lane.status.fault(time.time() + 3600).endswith("nothing is watching it")
    lane.heard(later := time.time() + 2 * 86400)
    assert lane.status.fault(later).endswith("no animal has passed it")
    assert lane.status.was_silent(date.today() + timedelta(days=1), later)


def test_the_day_on_which_a_camera_fell_silent_stays_in_doubt_when_it_is_back(farm):
    lane, then = farm.camera("Lane", since_hours=200), datetime.now() - timedelta(days=4)
    farm.passes("Ada", lane, then)
    lane.arrived(then.timestamp())
    for _ in range(2):
        register = rolls.register(farm.catalogue, then.date())
        assert (register.having("not seen"), len(register.alarms)) == ([], 1)
        lane.arrived(time.time())
    assert "was silent" in morning.compose(farm.catalogue, datetime.now())[1]


def test_two_animals_in_view_at_once_are_not_both_surely_her(farm, monkeypatch):
    lane = farm.camera("Lane")
    first = farm.passes("Ada", lane)
    monkeypatch.setattr(arriving.passes, "in_view_together", lambda _catalogue, ids: {(first, ids[0])})
    _, second = farm.passes("Bo", lane), farm.passes("Ada", lane)
    assert [each.ids for each in review.queue(farm.catalogue)] == [[first], [second]]


def test_a_vanished_folder_is_an_alarm(farm, tmp_path):
    (tmp_path / "barn").mkdir()
    watching.save_camera(farm.catalogue, settings.camera_for(str(tmp_path / "barn")))
    assert rolls.overview(farm.catalogue).alarms == []
    (tmp_path / "barn").rmdir()
    overview = rolls.overview(farm.catalogue)
    assert (overview.not_seen, "has vanished" in overview.alarms[0]) == ([], True)


def test_ticks_are_undone_merged_and_archived(farm, tmp_path):
    ours = farm.catalogue
    piebald.export(ours, "archive", tmp_path / "before.zip")
    shutil.unpack_archive(tmp_path / "before.zip", tmp_path / "theirs")
    with piebald.Catalogue(tmp_path / "theirs", person="Other") as theirs:
        for catalogue, names in ((ours, ("Ada", "Ada", "Cleo")), (theirs, ("Ada", "Bo"))):
            for name in names:
                rolls.tick(catalogue, id_of(catalogue, name), YESTERDAY)
        piebald.export(theirs, "archive", tmp_path / "theirs.zip")
    assert piebald.undo(ours).summary == f"Saw Cleo on {YESTERDAY}"
    assert piebald.merge_catalogue(ours, tmp_path / "theirs.zip").conflicts == []
    assert marks(ours, YESTERDAY) == {"Ada": "seen", "Bo": "seen", "Cleo": "not seen", "Dot": "not seen"}
    assert ours.value("SELECT count(*) FROM tick") == 2
    with pytest.raises(piebald.PiebaldError, match="has not come yet"):
        rolls.tick(ours, 1, date.today() + timedelta(days=1))


@pytest.mark.parametrize("seed", range(3))
def test_the_allowance_never_costs_a_confirmed_pass_or_a_days_mark(farm, seed):
    catalogue, lane, chance = farm.catalogue, farm.camera("Lane"), random.Random(seed)
    kinds = {"sure": [], "doubtful": [], "confirmed": []}
    for kind in chance.sample([*kinds] * 4, 12):
        verdict = UNSURE if kind == "doubtful" else "known"
        kinds[kind].append(farm.passes("Ada" if kind == "sure" else "Bo", lane, verdict=verdict))
    review.confirm(catalogue, kinds["confirmed"], "Bo")
    before, used = marks(catalogue), arrivals.bytes_used(catalogue)

    def left():
        return {kind: len(reading.sightings(catalogue, ids)) for kind, ids in kinds.items()}

    def on_disk():
        own = {pictures.crop_path(catalogue, each.crop_key) for each in reading.sightings(catalogue, range(1, 5))}
        files = {*catalogue.folder.glob("photos/*/*"), *catalogue.folder.glob("crops/*/*")} - own
        return sum(each.stat().st_size for each in files)

    assert used == on_disk()
    assert arriving.keep_within(catalogue, 0.85 * used) and on_disk() <= 0.85 * used
    assert 0 < left()["sure"] < 4 and left()["doubtful"] == 4
    assert not arriving.keep_within(catalogue, 1)
    assert left() == {"sure": 0, "doubtful": 0, "confirmed": 4}
    assert (marks(catalogue), arrivals.bytes_used(catalogue)) == (before, on_disk())
    assert piebald.info(catalogue)["missing_photos"] == 0 and len(list(farm.folder.iterdir())) == 16
    assert piebald.undo(catalogue).action == "confirm"


def test_the_command_prints_the_day(farm, capsys, tmp_path):
    folder, lane = str(farm.catalogue.folder), farm.camera("Lane")
    farm.passes("Ada", lane, datetime.combine(YESTERDAY, datetime.min.time()) + timedelta(hours=6, minutes=5))
    assert main(["roll-call", folder, "--day", "yesterday"]) == 0
    printed = capsys.readouterr().out
    assert "1 of 4 seen · 3 not seen" in printed and "Ada   Yesterday at 06:05, Lane" in printed
    main(["roll-call", folder, "--day", str(YESTERDAY), "--json"])
    found = json.loads(capsys.readouterr().out)
    assert (found["seen"], found["not_seen"], found["animals"][0]["by"]) == (["Ada"], ["Bo", "Cleo", "Dot"], "machine")
    lane.failed("it does not answer", time.time())
    main(["roll-call", folder, "--out", str(tmp_path / "roll.csv")])
    rows = rows_of(tmp_path / "roll.csv")
    assert {(each["status"], "silent" in each["alarm"]) for each in rows} == {("unknown", True)}


def test_no_message_is_owed_for_a_morning_before_it_was_asked_for(empty):
    asked = settings.Setup(message_address="json://127.0.0.1", message_at=datetime.min.time())
    settings.save(empty.folder, asked)
    saved = settings.load(empty.folder)
    days = (saved.message_since + timedelta(days=each) for each in (0, 1))
    assert [morning.is_due(empty.folder, saved, each) for each in days] == [False, True]
    settings.save(empty.folder, replace(saved, allowance_gb=5))
    assert settings.load(empty.folder).message_since == saved.message_since


def test_the_morning_message_goes_once_a_day_and_again_after_a_failure(farm):
    catalogue, lane, now = farm.catalogue, farm.camera("Lane"), datetime.now()
    for name in ("Ada", "Bo"):
        farm.passes(name, lane)
    farm.passes("Cleo", lane, verdict=NEW, confidence=0.1)
    farm.camera("Pen").failed("it does not answer", time.time())
    statuses = [500, 200]
    with http_server(lambda request: request.begin(statuses.pop(0))) as (host, requests):
        setup = settings.Setup(message_address=f"json://me:s3cret@{host}", message_at=datetime.min.time())
        assert not morning.is_due(catalogue.folder, settings.Setup(), now)
        with pytest.raises(piebald.PiebaldError) as refusal:
            morning.send_if_due(catalogue, setup, start := now.replace(hour=0, minute=0))
        tries = [morning.send_if_due(catalogue, setup, start + timedelta(minutes=each)) for each in (5, 11, 60)]
    assert tries == [False, True, False] and "s3cret" not in str(refusal.value)
    assert morning.is_due(catalogue.folder, setup, now + timedelta(days=1))
    message = json.loads(requests[-1].body)["message"]
    for part in ("camera Pen has been silent", "2 of 4 were seen", "New in the herd: Ada", "1 pass of an animal"):
        assert part in message
    assert "Not seen" not in message
    watching.remove_camera(catalogue, "pen")
    title, text = morning.compose(catalogue, now)
    assert (title, "Not seen: Cleo (last on 1 Jan), Dot" in text) == ("empty: 2 not seen", True)
