"""Odd input gets a plain word, quickly, and never a traceback."""

import os
import sys

import pytest

import piebald
from piebald.catalogue import reading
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
