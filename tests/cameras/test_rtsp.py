import itertools
import shutil
import subprocess
import threading
import zipfile

import pytest
from PIL import Image

import piebald
from piebald import home
from piebald.catalogue import reading
from piebald.catalogue.storage import backups, locks
from piebald.photos.synthetic import draw_cow
from piebald.workflows import herd as decisions
from piebald.workflows import review, rolls
from tests.cameras.servers import RtspServer, http_server, until
from tests.helpers import COMMAND, command

RATE, SECRET = 8, "m00s3cret"


def lane(coat, go):
    """Empty until `go` is set; then one cow walks through."""
    empty, cow = Image.new("RGB", (640, 288), (120, 130, 100)), draw_cow(coat, 60)
    cow.thumbnail((380, 260))
    while not go.is_set():
        yield empty
    for left in range(-cow.width, empty.width, 30):
        (picture := empty.copy()).paste(cow, (left, 14))
        yield picture
    yield from itertools.repeat(empty)


@pytest.mark.skipif(not shutil.which("mediamtx"), reason="needs the RTSP server mediamtx")
def test_the_command_outlasts_a_killed_server_and_a_restore_and_tells_no_password(herd_folder, tmp_path):
    server, said = RtspServer(tmp_path, SECRET), tmp_path / "said.txt"

    def today():
        with piebald.Catalogue(herd_folder, read_only=True) as catalogue:
            return rolls.register(catalogue)

    def seen():
        return [each.animal.name for each in today().having(rolls.SEEN)]

    with http_server(lambda request: request.begin()) as (host, messages), said.open("w") as log:
        server.start()
        server.film(lane(0, first := threading.Event()), RATE)
        address = f"rtsp://farmer:{SECRET}@127.0.0.1:{server.port}/lane"
        options = "--name", "Lane", "--message", f"json://me:{SECRET}@{host}", "--message-at", "00:00"
        watcher = subprocess.Popen([*COMMAND, "watch", herd_folder, address, *options], stdout=log, stderr=log)
        try:
            until(lambda: "Watching the camera Lane." in said.read_text() and messages)
            with piebald.Catalogue(herd_folder) as catalogue:
                first.set()
                decisions.add_individual(catalogue, "Calf")
                until(lambda: "Took in 1 pass" in said.read_text())
                assert seen() == ["Bella"]
                assert review.queue(catalogue) == [] and len(reading.seeds(catalogue)) == 12

            server.kill()
            until(lambda: today().alarms)
            printed = command("roll-call", herd_folder).stdout
            assert "The camera Lane has been silent" in printed and "not seen" not in printed.lower()

            server.start()
            server.film(lane(1, second := threading.Event()), RATE)
            until(lambda: "Watching the camera Lane again." in said.read_text())
            with locks.turn(herd_folder):
                second.set()
                until(lambda: list(herd_folder.glob("cameras/*/passes/[0-9]*")))
                backups.put_back(backups.list_backups(herd_folder)[-1], herd_folder / "catalogue.sqlite")
            until(lambda: seen() == ["Clover"])
            assert today().alarms == ()
        finally:
            watcher.terminate()
            server.kill()
            watcher.wait(60)
    assert (watcher.returncode, len(messages)) == (0, 1), said.read_text()
    with piebald.Catalogue(herd_folder, read_only=True) as catalogue:
        piebald.export(catalogue, "archive", tmp_path / "herd.zip")
    with zipfile.ZipFile(tmp_path / "herd.zip") as archive:
        assert not any(f":{server.port}".encode() in archive.read(each) for each in archive.namelist())
    for each in (said, home.home() / "piebald.log", *herd_folder.rglob("*.*")):
        assert not each.is_file() or SECRET.encode() not in each.read_bytes(), each
