import struct
from datetime import datetime

import av
import numpy as np
import pytest
from PIL import Image, TiffImagePlugin

from piebald import limits
from piebald.photos import video
from piebald.photos.clock import LocalTime, time_in_name
from piebald.photos.decode import decode
from piebald.photos.entry import Entry, facts_of, load
from piebald.photos.fingerprint import pixel_hash

TAKEN = datetime(2024, 3, 14, 21, 10, 30)
PICTURE = Image.radial_gradient("L").convert("RGB")
XMP = b'<a xmlns:e="http://ns.adobe.com/exif/1.0/" e:DateTimeOriginal="2024-03-14T21:10:30"/>'
RECONYX = b"\x01\xf1".ljust(22, b"\0") + struct.pack("<6H", 30, 10, 21, 3, 14, 2024)


@pytest.mark.parametrize(
    ("name", "note", "xmp"),
    [("a", RECONYX, b""), ("a", b"", XMP), ("IMG_20240314_211030", b"", b""), ("4-03142024211030-S1", b"", b"")],
)
def test_any_time_of_taking_beats_an_edit_time(tmp_path, name, note, xmp):
    exif = Image.Exif()
    exif[0x0132], exif[0x8769] = "2025:01:01 10:00:00", {0x927C: note or b"none"}
    PICTURE.save(tmp_path / f"{name}.jpg", exif=exif, xmp=xmp)
    assert facts_of(tmp_path / f"{name}.jpg").taken_at == TAKEN


@pytest.mark.parametrize("name", ["03042024", "998240000050839", "ab20240314ef", "00000001_2"])
def test_a_name_that_may_be_something_else_is_no_date(name):
    assert time_in_name(name) is None


def test_a_cameras_clock_gives_an_instant_its_zone():
    assert LocalTime.from_iso("2024-03-14T09:10:30Z").set_by(LocalTime(TAKEN)) == LocalTime(TAKEN, 720)


@pytest.mark.parametrize(("name", "codec"), [("a.mts", "libx264"), ("a.mpg", "mpeg2video"), ("a.mov", "mpeg4")])
def test_every_frame_of_a_clip_is_found_again(tmp_path, name, codec):
    with av.open(tmp_path / name, "w", options={"movflags": "use_metadata_tags"} if "mov" in name else {}) as clip:
        clip.metadata["com.apple.quicktime.creationdate"] = "2024-03-14T21:10:30+1200"
        clip.metadata["com.apple.quicktime.location.ISO6709"] = "-41.25+174.75+010.000/"
        stream = clip.add_stream(codec, 25, width=64, height=48, gop_size=12, options={"qmax": "2"})
        for number in range(30):
            clip.mux(stream.encode(av.VideoFrame.from_image(Image.new("RGB", (64, 48), (number * 8,) * 3))))
        clip.mux(stream.encode())
    for number in range(30):
        frame = video.frame_at(tmp_path / name, video.time_of_frame(tmp_path / name, number))
        assert np.mean(frame) == pytest.approx(number * 8, abs=3.9)
    if name == "a.mov":
        entry = load(Entry(tmp_path / name, name, frame_number=25))[0].entry
        assert (entry.time, entry.latitude, entry.frame_ms) == (LocalTime(TAKEN.replace(second=31), 720), -41.25, 1000)


def test_a_raw_file_is_developed_upright(tmp_path):
    tags = TiffImagePlugin.ImageFileDirectory_v2()
    for tag, kind, value in [(50706, 1, b"\1\4\0\0"), (33421, 3, (2, 2)), (33422, 1, b"\0\1\1\2"), (274, 3, 6)]:
        tags.tagtype[tag], tags[tag] = kind, value
    tags[262] = 32803  # a colour filter array
    Image.fromarray(np.tile(np.arange(300, dtype=np.uint16) * 200, (200, 1))).save(
        tmp_path / "a.dng", "TIFF", tiffinfo=tags
    )
    (animal,) = load(Entry(tmp_path / "a.dng", "a.dng"))
    assert (animal.width, animal.height) == (200, 300)
    assert animal.crop.pixels[:50].mean() + 50 < animal.crop.pixels[-50:].mean()


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".avif"])
def test_tags_do_not_change_the_fingerprint(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x010E] = "a caption"
    one, tagged, other = (tmp_path / f"{name}{suffix}" for name in "abc")
    PICTURE.save(one)
    PICTURE.save(tagged, exif=exif)
    PICTURE.point(lambda value: value // 2).save(other)
    assert load(Entry(one, ""))[0].pixel_hash == pixel_hash(tagged) != pixel_hash(other)


def test_a_huge_photo_is_decoded_at_half_size(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PIXELS_DECODED", 200 * 200)
    PICTURE.convert("RGBA").save(tmp_path / "a.png")
    assert np.array_equal(decode(tmp_path / "a.png"), PICTURE.reduce(2))
