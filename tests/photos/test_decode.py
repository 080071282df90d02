import io
from datetime import datetime

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image, ImageFilter

from piebald import limits
from piebald.errors import UnreadablePhoto
from piebald.photos.box import Box
from piebald.photos.entry import Entry, load
from piebald.photos.finding import media_under
from piebald.photos.quality import flaw
from piebald.photos.synthetic import draw_cow

# Piebald's own HEIC library only decodes, so the tests borrow an encoder.
Image.register_save("HEIF", lambda image, file, _name: pillow_heif.from_pillow(image).save(file, **image.encoderinfo))
COW = draw_cow(0, 0)
T = Image.Transpose
STORED = {
    1: None,
    2: T.FLIP_LEFT_RIGHT,
    3: T.ROTATE_180,
    4: T.FLIP_TOP_BOTTOM,
    5: T.TRANSPOSE,
    6: T.ROTATE_90,
    7: T.TRANSVERSE,
    8: T.ROTATE_270,
}


def loaded(path, box=None):
    return load(Entry(path, path.name, box=box))[0]


def difference(pixels, image):
    return np.abs(np.asarray(Image.fromarray(pixels).convert("L"), float) - np.asarray(image.convert("L"))).mean()


@pytest.mark.parametrize(
    ("name", "mode"),
    [("a.JPG", "RGB"), ("grey.jpeg", "L"), ("cmyk.jpg", "CMYK"), ("牛 é.png", "P"), ("a.png", "RGBA"),
     ("a.png", "LA"), ("a.TIF", "RGB"), ("cmyk.tiff", "CMYK"), ("a.webp", "RGB"), ("a.bmp", "RGB"), ("a.HEIC", "RGB")],
)  # fmt: skip
def test_every_format_and_mode_gives_the_same_picture(tmp_path, name, mode):
    (COW.quantize() if mode == "P" else COW.convert(mode)).save(
        tmp_path / name, quality=90
    ) if "tif" not in name.lower() else COW.convert(mode).save(tmp_path / name)
    assert difference(loaded(tmp_path / name).crop.pixels, COW) < 4


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("bits", [12, 16])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_deep_photos_keep_their_tones(tmp_path, suffix, bits, mode):
    samples = np.asarray(COW.convert(mode)).astype(np.uint16) << (bits - 8)
    cv2.imwrite(str(tmp_path / f"deep{suffix}"), samples[..., ::-1] if mode == "RGB" else samples)
    assert difference(loaded(tmp_path / f"deep{suffix}").crop.pixels, COW) < 2.5


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".heic"])
@pytest.mark.parametrize("orientation", STORED)
def test_a_box_lands_where_the_person_sees_it(tmp_path, suffix, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    small = COW.resize((280, 190))
    (small if orientation == 1 else small.transpose(STORED[orientation])).save(
        tmp_path / f"a{suffix}", exif=exif.tobytes()
    )
    animal = loaded(tmp_path / f"a{suffix}", Box(40, 30, 150, 100))
    assert (animal.width, animal.height) == small.size
    assert difference(animal.crop.pixels, small.crop((40, 30, 190, 130))) < 6


def test_exif_gives_the_date_and_the_position(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2025:03:31 06:05:04"
    exif.get_ifd(ExifTags.IFD.GPSInfo).update({1: "S", 2: (1.0, 30.0, 0.0), 3: "E", 4: (36.0, 45.0, 0.0)})
    COW.save(tmp_path / "a.jpg", exif=exif)
    entry = loaded(tmp_path / "a.jpg").entry
    assert (entry.date, entry.latitude, entry.longitude) == (datetime(2025, 3, 31, 6, 5, 4), -1.5, 36.75)


def test_fifty_megapixels_are_read_and_the_limit_is_stated(tmp_path, monkeypatch):
    COW.resize((8600, 5836)).save(tmp_path / "a.jpg")
    assert loaded(tmp_path / "a.jpg").crop.pixels.shape == (543, 800, 3)
    monkeypatch.setattr(limits, "PIXELS_PER_PHOTO", 40_000_000)
    with pytest.raises(UnreadablePhoto, match="50 megapixels, over the limit of 40"):
        loaded(tmp_path / "a.jpg")


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".heic", ".mp4"])
@pytest.mark.parametrize("damage", ["empty", "cut", "fake"])
def test_a_bad_file_gives_its_reason(tmp_path, suffix, damage):
    whole = io.BytesIO()
    COW.save(whole, Image.registered_extensions().get(suffix, "PDF"))
    (tmp_path / f"a{suffix}").write_bytes(
        {"empty": b"", "cut": whole.getvalue()[: whole.tell() // 2], "fake": b"not a photo"}[damage]
    )
    with pytest.raises(UnreadablePhoto, match=r"empty|damaged|is not a"):
        loaded(tmp_path / f"a{suffix}")


def test_clutter_is_passed_over(tmp_path):
    for name in ("a.JPG", "deep/b.png", "._a.JPG", "Thumbs.db", ".DS_Store", "a.xmp", "a.JPG.json", "__MACOSX/c.jpg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert [each.name for each in media_under(tmp_path)] == ["a.JPG", "b.png"]


def test_small_and_blurred_photos_are_told_from_dark_ones():
    assert flaw(np.asarray(COW) // 4) is None
    assert flaw(np.asarray(COW.filter(ImageFilter.GaussianBlur(6)))) == "blurred"
    assert flaw(np.asarray(COW.resize((70, 48)))) == "too small"
