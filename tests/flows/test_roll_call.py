import itertools
import json
from datetime import date, datetime, timedelta

from PySide6.QtCore import QPoint, Qt

from piebald.cameras import settings
from piebald.catalogue import reading
from piebald.catalogue.decisions import editing
from piebald.catalogue.history import decide
from piebald.catalogue.search.filters import Filter
from piebald.exchange.doubts import warnings_about_clocks
from piebald.photos.entry import Entry, load
from piebald.photos.synthetic import draw_cow
from piebald.workflows import rolls
from piebald_app.gui.dialogs.camera_form import CameraForm
from tests.cameras.farm import Farm
from tests.cameras.servers import http_server, send_mjpeg
from tests.helpers import id_of
from tests.tracking.stage import scene, write_clip


def test_ticking_moves_no_row_and_a_filters_dates_hide_no_absent_cow(person, tmp_path, no_models):
    person.open(tmp_path / "farm")
    farm, yesterday = Farm(person.catalogue, tmp_path / "photos"), date.today() - timedelta(days=1)
    farm.passes("Ada", farm.camera("Lane"), datetime.now() - timedelta(days=1))
    rolls.tick(person.catalogue, id_of(person.catalogue, "Bo"), yesterday)
    roll = person.go("herd")
    person.workspace.set_filter(Filter(since=yesterday, until=yesterday))
    person.until(lambda: roll.summary.text() == "2 of 4 seen yesterday · 2 not seen")
    assert [each.animal.name for each in roll.table.lines] == ["Cleo", "Dot", "Ada", "Bo"]
    roll.table.selectRow(0)
    roll.table.setFocus()
    person.press(Qt.Key.Key_Space)
    person.until(lambda: roll.table.words(0) == ("Cleo", "", "Yesterday", "ticked by Tester", "seen"))
    person.click(roll.saw)
    person.until(lambda: roll.table.words(0)[-1] == "not seen")
    person.click(roll.later)
    person.until(lambda: roll.summary.text() == "Nobody counted today")


def test_a_clip_without_a_date_is_given_its_files_time(person, tmp_path, no_models):
    person.open(tmp_path / "farm")
    Farm(catalogue := person.catalogue, tmp_path / "photos")
    clip = write_clip(tmp_path / "lane.avi", [scene({})] * 5, "mjpeg")
    (frame,) = load(Entry(clip, clip.name, frame_ms=0))
    with decide(catalogue, "queue", "Added a clip") as decision:
        added = editing.add_sighting(decision, frame, clip, decision.insert("encounter", label=""))
    roll = person.go("herd")
    roll.warn(*warnings_about_clocks([frame.entry]))
    assert "no date" in roll.alarm.text() and "--" not in person.window.banner.text.text()
    person.look("undated")
    person.click(roll.date_clips)
    person.until(lambda: not roll.date_clips.isVisible())
    assert reading.sighting(catalogue, added).photo.taken_at and "no date" not in roll.alarm.text()


def test_a_login_in_a_pasted_address_moves_to_its_own_fields(person, tmp_path, no_models):
    person.open(tmp_path / "farm")
    person.workspace.watcher.stop()
    person.click(person.go("cameras").add)
    form = person.dialog(CameraForm)
    with http_server(lambda request: request.begin()) as (host, _requests):
        person.qtbot.keyClicks(form.source, f"http://farmer:wrong@{host}/video")
        person.click(form.show_it)
        assert [each.text() for each in (form.source, form.user)] == [f"http://{host}/video", "farmer"]
        form.password.setText("right")
        person.click(form.go)
        person.settle()
    assert settings.load(person.catalogue.folder).cameras[0].address == f"http://farmer:right@{host}/video"


def test_a_camera_is_set_up_beside_its_picture_and_a_message_is_tested(person, tmp_path, no_models):
    def answer(request):
        if request.path == "/message":
            return request.begin()
        if "Authorization" not in request.headers:
            return request.begin(401, WWW_Authenticate="Basic", Content_Length="0")
        send_mjpeg(request, itertools.repeat(draw_cow(0, 0)), 0.1)

    person.open(tmp_path / "farm")
    person.workspace.watcher.stop()
    screen = person.go("cameras")
    person.click(screen.add)
    form = person.dialog(CameraForm)
    with http_server(answer) as (host, requests):
        person.qtbot.keyClicks(form.source, f"http://{host}/video")
        assert requests == []
        person.click(form.show_it)
        person.until(lambda: "refused the user name" in form.picture.words)
        for field, text in ((form.user, "farmer"), (form.password, "s3c/ret"), (form.name, "Lane")):
            person.qtbot.keyClicks(field, text)
        person.click(form.show_it)
        person.until(lambda: not form.picture.image.isNull())
        middle = form.picture.rect().center()
        person.qtbot.mousePress(form.picture, Qt.MouseButton.LeftButton, pos=middle)
        person.qtbot.mouseMove(form.picture, middle + QPoint(150, 100))
        person.qtbot.mouseRelease(form.picture, Qt.MouseButton.LeftButton, pos=middle + QPoint(150, 100))
        person.look("camera-form", form)
        person.click(form.go)
        person.until(lambda: screen.tiles.ids and screen.tiles.tile(0).title == "Lane" and host in screen.about.text())

        person.qtbot.keyClicks(screen.address, f"json://{host}/message")
        person.click(screen.test)
        person.until(lambda: "Sent" in screen.about_message.text())
        person.click(screen.keep)
        person.settle()
    assert json.loads(requests[-1].body)["title"] == "farm: a camera is silent"
    setup = settings.load(person.catalogue.folder)
    (camera,) = setup.cameras
    assert (camera.address, setup.message_address) == (
        f"http://farmer:s3c%2Fret@{host}/video",
        f"json://{host}/message",
    )
    assert abs(camera.region.x - 0.5) < 0.01 and camera.region.width > 0.1
    person.look("cameras")
    person.click(screen.remove)
    person.answer()
    person.until(lambda: not screen.tiles.ids)
