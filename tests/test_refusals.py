"""Odd input gets a plain word, quickly, and never a traceback."""

import os
import sys

import pytest

import piebald
from piebald.catalogue import reading
from piebald_app.cli import main
from tests.helpers import tiny_photo, write_table

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs pipes, and file names that are not UTF-8")


@pytest.mark.parametrize("name", ["pipe.jpg", "pipe.nef", "pipe.mp4"])
def test_a_pipe_is_named_and_the_rest_goes_on(empty, tmp_path, listener, name):
    photo = tiny_photo(tmp_path / "photos" / "Ann" / "a.jpg", 1)
    os.mkfifo(pipe := photo.with_name(name))
    for source in (tmp_path / "photos", write_table(tmp_path / "t.csv", "path identity", (pipe, "Bo"), (photo, "Ann"))):
        listener.notices.clear()
        piebald.enrol(empty, source, study=False, progress=listener)
        assert reading.names(empty) == ["Ann"]
        assert any(name in each and "pipe or a device" in each for each in listener.notices)


def test_a_misplaced_address_is_not_repeated(capsys):
    with pytest.raises(SystemExit):
        main(["info", "herd", "rtsp://me:secret@camera.invalid/lane"])
    assert capsys.readouterr().err.endswith("unrecognized arguments: rtsp://…\n")


def test_a_catalogue_in_a_latin_1_folder_works_in_every_command(tmp_path, capsys):
    odd = tmp_path / os.fsdecode(b"caf\xe9")
    with piebald.Catalogue(odd) as catalogue:
        piebald.enrol(catalogue, tiny_photo(odd.with_suffix(".photos") / "a.jpg", 1), name="Ann", study=False)
    exports = [
        ("export", odd, "--format", each, "--out", odd.with_suffix(f".{each}{suffix}"))
        for each, suffix in (("csv", ".csv"), ("id-book", ".pdf"), ("archive", ".zip"), ("folders", ""))
    ]
    others = ("info", odd), ("roll-call", odd), ("restore", odd), ("merge", tmp_path / "other", odd), ("undo", odd)
    piebald.Catalogue(tmp_path / "other").close()
    for words in (*exports, ("unpack", odd.with_suffix(".archive.zip"), odd.with_suffix(".again")), *others):
        assert main(list(map(str, words))) == 0, (words[0], capsys.readouterr().err)
