import io
import itertools
import os
import random
import stat
import time
from contextlib import suppress

import av
import pytest
from PIL import Image

import piebald
from piebald import home
from piebald.cameras import addresses, preview, settings, stream
from piebald_app.cli import main
from tests.cameras.servers import encode, http_server, send_mjpeg

GREYS = [Image.new("RGB", (64, 48), (10 * n,) * 3) for n in range(20)]


def read(address):
    """Each frame's time and brightness, and why they ended."""
    found = []
    with pytest.raises(stream.CameraSilent) as ended:
        for ms, frame in stream.frames(address, lambda: False):
            found.append((ms, round(frame.to_ndarray(format="rgb24").mean() / 10)))
    return found, str(ended.value)


def test_motion_jpeg_behind_a_password_comes_with_true_times():
    def answer(request):
        if "response=" in request.headers.get("Authorization", ""):
            send_mjpeg(request, GREYS)
        else:
            request.begin(401, WWW_Authenticate='Digest realm="camera", nonce="1", qop="auth"', Content_Length="0")

    with http_server(answer) as (host, requests):
        found, _ = read(addresses.with_login(f"http://{host}/video", "farmer", "p@ss/word"))
        assert read(f"http://{host}/video") == ([], "it refused the user name or password")
    assert [grey for _, grey in found] == list(range(20))
    assert abs(found[0][0] / 1000 - time.time()) < 60 and all(b[0] > a[0] for a, b in itertools.pairwise(found))
    assert not any("Basic" in each.headers.get("Authorization", "") for each in requests)


def test_a_transport_stream_keeps_its_own_pace():
    with av.open(clip := io.BytesIO(), "w", "mpegts") as container:
        encode(container, GREYS, 5)
    with http_server(lambda request: (request.begin(), request.wfile.write(clip.getvalue()))) as (host, _):
        found, cause = read(f"http://{host}/live.ts")
    assert (len(found), cause) == (20, "the stream ended")
    assert all(198 <= b[0] - a[0] <= 202 for a, b in itertools.pairwise(found))


@pytest.mark.parametrize("path", ["moved", "list.m3u8", "list.ffconcat"])
def test_no_other_address_is_opened(path):
    def answer(request):
        other = f"http://{elsewhere}/part.ts"
        if path == "moved":
            return request.begin(302, Location=other)
        request.begin(Content_Type="application/vnd.apple.mpegurl")
        playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:2,\n{other}\n#EXT-X-ENDLIST\n"
        request.wfile.write((playlist if "m3u8" in path else f"ffconcat version 1.0\nfile '{other}'\n").encode())

    with http_server(lambda request: request.begin()) as (elsewhere, strayed), http_server(answer) as (host, _):
        found, cause = read(f"http://farmer:s3cret@{host}/{path}?token=s3cret")
    assert (found, strayed, "s3cret" in cause) == ([], [], False)


def test_the_clock_stays_with_the_computers_through_drift_and_jumps():
    clock, chance, stated, worst = stream.Clock(), random.Random(0), 0.0, 0
    for now in range(0, 6 * 3600 * 1000, 200):
        stated += 200 * 1.001 + (chance.choice([-1, 1]) * 10**8 if chance.random() < 1e-4 else 0)
        worst = max(worst, abs(clock.at(round(stated), now + chance.randrange(100)) - now))
    assert worst < 200


@pytest.mark.parametrize(
    "typed", ["rtsp://me:s3c/ret@camera/1", "rtsp://me:3#s3c@camera", "rtmp://me:s3c@camera", "rtsp:/me:s3c@camera"]
)
def test_a_slip_in_an_address_is_refused_without_repeating_it(typed):
    with pytest.raises(piebald.PiebaldError) as refusal:
        settings.camera_for(typed)
    assert "s3c" not in str(refusal.value)


def test_a_password_is_kept_only_in_the_persons_own_folder(tmp_path):
    camera = settings.camera_for("rtsp://me:s3cret@camera:554/live?pwd=s3cret&channel=1")
    assert camera.key == settings.camera_for("rtsp://me:other@camera:554/live?pwd=other&channel=1").key
    assert camera.key != settings.camera_for("rtsp://me:s3cret@camera:554/live?pwd=s3cret&channel=2").key
    setup = settings.Setup((camera,), 3.0, "json://me:s3cret@host")
    settings.save(tmp_path, setup)
    assert (settings.load(tmp_path), settings.load(tmp_path / "a copy")) == (setup, settings.Setup())
    assert (camera.name, "s3cret" in repr(setup), list(tmp_path.iterdir())) == ("camera:554", False, [])
    assert os.name == "nt" or stat.S_IMODE((home.home() / "cameras").stat().st_mode) == 0o700


@pytest.mark.parametrize(
    "typed",
    ["{cat} --name L rtsp://u:s3c@camera/1 --list", "rtsp://u:s3c@camera/1", "{cat} camera/v.cgi?pwd=s3c",
     "{cat} --allowance rtsp://u:s3c@camera", "{cat} --mesage=json://u:s3c@host"],
)  # fmt: skip
def test_the_command_repeats_no_password(empty, capsys, typed):
    with suppress(SystemExit):
        main(["watch", *(each.format(cat=empty.folder) for each in typed.split())])
    said = "".join(capsys.readouterr())
    assert said and "s3c" not in said and ("--list" not in typed or said == "There is no camera.\n")


def test_a_folder_of_clips_has_a_preview(tmp_path):
    with av.open(tmp_path / "1.mp4", "w") as container:
        encode(container, GREYS, 5)
    assert [each.size for each in preview.pictures(settings.camera_for(str(tmp_path)), lambda: False)] == [(64, 48)]
