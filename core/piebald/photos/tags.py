"""What a photo's EXIF, maker note, IPTC, XMP and sidecar say about it."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from PIL import ExifTags, Image, IptcImagePlugin

from piebald import limits
from piebald.files import open_regular
from piebald.photos.clock import LocalTime, time_in_name
from piebald.photos.gps import fix_of

Keyword = tuple[str, ...]
"""From the top of its tree: ("individual", "F01")."""

_TAG = ExifTags.Base
_KEYWORD_LISTS = {
    "{http://www.digikam.org/ns/1.0/}TagsList": "/",
    "{http://ns.adobe.com/lightroom/1.0/}hierarchicalSubject": "|",
    "{http://purl.org/dc/elements/1.1/}subject": "|",
}
_XMP_TIMES = (
    "{http://ns.adobe.com/exif/1.0/}DateTimeOriginal",
    "{http://ns.adobe.com/photoshop/1.0/}DateCreated",
    "{http://ns.adobe.com/xap/1.0/}CreateDate",
)
_XMP_GPS = "{http://ns.adobe.com/exif/1.0/}GPS"
_IPTC_KEYWORDS = (2, 25)
_RECONYX = {  # How each series' maker note starts, and where it has second, minute, hour, two more, and the year
    b"\x01\xf1": (22, "<6H", "month first"),
    b"RECONYXH2\0": (62, "<6H", "day first"),
    b"RECONYXUF\0": (59, "<5BH", "day first"),
}


@dataclass(frozen=True)
class PhotoFacts:
    """Width and height are those of the upright photo."""

    width: int
    height: int
    time: LocalTime | None = None
    latitude: float | None = None
    longitude: float | None = None
    keywords: tuple[Keyword, ...] = ()

    @property
    def taken_at(self) -> datetime | None:
        return self.time.clock if self.time else None


def facts_from_tags(
    path: Path,
    size: tuple[int, int],
    exif: Image.Exif,
    xmp: bytes | str = b"",
    stated: LocalTime | None = None,
    iptc: tuple[Keyword, ...] = (),
) -> PhotoFacts:
    """`stated` is a time of taking that was found elsewhere in the file."""
    sidecar, inside = sidecar_of(path), _parsed(xmp)
    packets = [packet for packet in (sidecar, inside) if packet is not None]
    camera = _directory(exif, ExifTags.IFD.Exif)
    taken = (
        _exif_time(camera.get(_TAG.DateTimeOriginal), camera.get(_TAG.OffsetTimeOriginal))
        or _exif_time(exif.get(_TAG.DateTimeOriginal), None)
        or _reconyx_time(camera.get(_TAG.MakerNote))
        or next(filter(None, map(xmp_time, packets)), None)
        or _exif_time(camera.get(_TAG.DateTimeDigitized), camera.get(_TAG.OffsetTimeDigitized))
        or stated
    )
    named, edited = time_in_name(path.stem), _exif_time(exif.get(_TAG.DateTime), camera.get(_TAG.OffsetTime))
    if named and edited and not named.has_time and named.clock.date() == edited.clock.date():
        named = edited
    # The sidecar is what the photo manager last wrote, so the keywords and the position inside may be stale.
    listed = [*map(keywords_in, packets), iptc]
    keywords = next((each for each in listed if any(len(keyword) > 1 for keyword in each)), sum(listed, ()))
    fixes = _xmp_position(sidecar), _position(exif), _xmp_position(inside)
    position = next((each for each in fixes if None not in each), (None, None))
    return PhotoFacts(*size, taken or named or edited, *position, tuple(dict.fromkeys(keywords)))


def sidecar_of(path: Path) -> ElementTree.Element | None:
    """digiKam writes a.jpg.xmp, and Lightroom a.xmp."""
    for name in (f"{stem}.{suffix}" for stem in (path.name, path.stem) for suffix in ("xmp", "XMP")):
        with suppress(OSError), open_regular(path.with_name(name)) as file:
            return _parsed(file.read(limits.BYTES_PER_SIDECAR))
    return None


def keywords_in(packet: ElementTree.Element) -> tuple[Keyword, ...]:
    found = (
        tuple(part.strip() for part in item.text.split(mark))
        for name, mark in _KEYWORD_LISTS.items()
        for keywords in packet.iter(name)
        for item in keywords.iter()
        if item.text and item.text.strip()
    )
    return tuple(dict.fromkeys(found))


def iptc_keywords(image: Any) -> tuple[Keyword, ...]:
    with suppress(OSError, SyntaxError, TypeError, ValueError, struct.error):  # Bad tags do not spoil a good picture.
        tags = IptcImagePlugin.getiptcinfo(image) or {}
        listed = tags.get(_IPTC_KEYWORDS) or []
        words = [_iptc_text(each) for each in ([listed] if isinstance(listed, bytes) else listed) if each]
        return tuple(tuple(part.strip() for part in each.split("|")) for each in words if each.strip())
    return ()


def _iptc_text(raw: bytes) -> str:
    """Older programs write Windows' Latin letters, and newer ones UTF-8, often without saying so."""
    with suppress(UnicodeDecodeError):
        return raw.decode().strip("\0")
    return raw.decode("cp1252", "replace").strip("\0")


def xmp_time(packet: ElementTree.Element) -> LocalTime | None:
    times = (
        LocalTime.from_iso(text) or _exif_time(text, None) for name in _XMP_TIMES for text in _values(packet, name)
    )
    return next(filter(None, times), None)


def _values(packet: ElementTree.Element, name: str) -> Iterator[str]:
    """XMP may spell a property as an element or as an attribute."""
    return filter(None, (each.text if each.tag == name else each.get(name) for each in packet.iter()))


def _xmp_position(packet: ElementTree.Element | None) -> tuple[float | None, float | None]:
    """XMP writes 36,49.314E or 36,49,19E; some programs write signed degrees."""

    def degrees(text: str) -> float:
        size = sum(float(part) / 60**place for place, part in enumerate(text.rstrip("NSEW").split(",")))
        return -size if text.endswith(("S", "W")) else size

    if packet is not None:
        with suppress(ValueError, OverflowError):
            texts = (next(_values(packet, _XMP_GPS + each), "").strip().upper() for each in ("Latitude", "Longitude"))
            return fix_of(*map(degrees, texts))
    return None, None


def _parsed(xmp: bytes | str) -> ElementTree.Element | None:
    with suppress(ElementTree.ParseError, ValueError, LookupError):
        return ElementTree.fromstring((xmp.encode() if isinstance(xmp, str) else xmp).strip(b"\0 \r\n\t"))
    return None


def _directory(exif: Image.Exif, which: int) -> dict[int, Any]:
    with suppress(KeyError, TypeError, ValueError, OSError, struct.error):  # Bad tags do not spoil a good picture.
        return exif.get_ifd(which)
    return {}


def _exif_time(stamp: object, offset: object) -> LocalTime | None:
    """Cameras with no clock write zeros or blanks."""
    zone = re.match(r"[+-][01]\d:[0-5]\d", str(offset))
    spelt = re.sub(r"^(\d{4})[:/.](\d\d)[:/.](\d\d)", r"\1-\2-\3", str(stamp)[:19])
    return LocalTime.from_iso(spelt + (zone[0] if zone and len(spelt) == 19 else ""))


def _reconyx_time(note: object) -> LocalTime | None:
    for start, (place, shape, order) in _RECONYX.items():
        if isinstance(note, bytes) and note.startswith(start):
            for byte_order in "<>":  # Some firmware writes these words alone big-endian.
                with suppress(ValueError, struct.error):
                    second, minute, hour, one, other, year = struct.unpack_from(byte_order + shape[1:], note, place)
                    month, day = (one, other) if order == "month first" else (other, one)
                    return LocalTime(datetime(year, month, day, hour, minute, second))
    return None


def _position(exif: Image.Exif) -> tuple[float | None, float | None]:
    gps = _directory(exif, ExifTags.IFD.GPSInfo)

    def degrees(value: int, hemisphere: int) -> float:
        size = sum(float(part) / 60**place for place, part in enumerate(gps[value]))
        return -size if gps.get(hemisphere) in ("S", "W") else size

    with suppress(KeyError, TypeError, ValueError, ZeroDivisionError):
        latitude = degrees(ExifTags.GPS.GPSLatitude, ExifTags.GPS.GPSLatitudeRef)
        longitude = degrees(ExifTags.GPS.GPSLongitude, ExifTags.GPS.GPSLongitudeRef)
        return fix_of(latitude, longitude)
    return None, None
