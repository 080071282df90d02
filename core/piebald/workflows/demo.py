"""A drawn herd to try Piebald on. The pictures are synthetic; everything done with them is the real thing."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import chain, repeat
from pathlib import Path
from typing import NamedTuple

from PIL import ExifTags, Image, ImageOps

from piebald.catalogue import fields, passes
from piebald.catalogue.storage.store import Catalogue
from piebald.exchange.source import Source
from piebald.exchange.tables.sheets import write_text
from piebald.files import replacing
from piebald.home import home
from piebald.metrics import NEW_INDIVIDUAL
from piebald.photos.entry import Entry
from piebald.photos.synthetic import draw_cow, film_walk
from piebald.progress import Progress
from piebald.workflows import herd_lists, review, sites
from piebald.workflows.enrolling import enrol
from piebald.workflows.identifying import Result, identify

NAMES = ("Bella", "Clover", "Daisy", "Hazel", "Maple", "Olive", "Poppy", "Willow")
SYNTHETIC = "This demo herd is synthetic: Piebald drew the cows itself, then identified them as it would real photos."
_SEEDS_EACH = 3
_QUERY_COATS = (2, 0, 9, 5, 1, 7, 8, 3, 9, 4, 6, 0)
_WALKERS = ("Bella", "Maple", "Clover", "Willow")
_CALF_COATS = {"Pip": 10, "Fern": 11, "Bramble": 12}
_LEFT_COATS = {
    "Bella": 104,
    "Clover": 106,
    "Daisy": 107,
    "Hazel": 108,
    "Maple": 100,
    "Olive": 113,
    "Poppy": 114,
    "Bramble": 101,
}
"""A cow's left side has other patches than her right, in the same colour."""
_SITES = {
    "Barn": (54.3010, -2.2010),
    "Low meadow": (54.2975, -2.1925),
    "Top field": (54.3072, -2.2065),
    "Water trough": (54.3048, -2.1950),
}
_VISITS = (
    (58, "Barn", "Bella Clover Daisy"),
    (51, "Low meadow", "Bella Clover Hazel"),
    (44, "Top field", "Daisy Maple Olive"),
    (37, "Water trough", "Bella Clover Hazel Pip"),
    (30, "Top field", "Daisy Maple Olive Poppy"),
    (23, "Low meadow", "Bella< Clover< Pip Willow"),
    (16, "Water trough", "Hazel Fern Maple Olive Poppy Willow"),
    (12, "Top field", "Daisy< Maple< Bramble<"),
    (9, "Barn", "Bella Pip Poppy Willow"),
    (2, "Low meadow", "Hazel< Fern Olive< Poppy<"),
)
"""Days ago, where, and who passed, a few minutes apart. One marked < faced left."""
_FAMILY = {"Pip": ("male", 40, "Bella"), "Fern": ("female", 21, "Hazel"), "Bramble": ("female", 14, "Daisy")}
"""Each calf's sex, age in days and mother."""
_MARKS = {"Clover": "Torn left ear", "Maple": "Scar on the right hock"}


class _Shot(NamedTuple):
    coat: int
    number: int
    taken_at: datetime
    faces_left: bool = False


@dataclass(frozen=True)
class DemoResult:
    result: Result
    truth: str


def demo_folder() -> Path:
    return home() / "Demo herd (synthetic)"


def pass_to_play(catalogue: Catalogue) -> int | None:
    """A sighting from the middle of the walk past the camera."""
    frames = passes.sighting_ids(catalogue)
    return frames[len(frames) // 2] if frames else None


def draw_herd(folder: Path, progress: Progress) -> dict[Path, str]:
    """Named photos go to `folder/known/NAME` and are listed in `known.csv`, and queries go to `folder/today`. Returns
    each query's true answer.
    """
    morning = datetime.now().replace(hour=6, minute=0, second=0, microsecond=0)
    coats, taken = {name: coat for coat, name in enumerate(NAMES)} | _CALF_COATS, Counter[str]()
    shots, rows = {}, []
    for days_ago, site, passers in _VISITS:
        for place, passer in enumerate(passers.split()):
            name, faces_left = passer.removesuffix("<"), passer.endswith("<")
            at, number = morning - timedelta(days=days_ago, minutes=-4 * place), taken[name]
            taken[name] += 1
            path = Path("known", name, f"{number + 1}.jpg")
            shots[folder / path] = _Shot((_LEFT_COATS if faces_left else coats)[name], number, at, faces_left)
            is_seed = number < (_SEEDS_EACH if name in NAMES else 1)
            rows.append(
                (path.as_posix(), name, at, "left" if faces_left else "right", site, "yes" if is_seed else "no")
            )
    queries = {
        folder / "today" / f"IMG_{101 + n}.jpg": _Shot(coat, 100 + n, morning + timedelta(minutes=7 * n))
        for n, coat in enumerate(_QUERY_COATS)
    }
    todo = {path: shot for path, shot in (shots | queries).items() if not path.exists()}
    for path, shot in progress.track("Drawing the demo herd", todo.items(), len(todo)):
        exif, cow = Image.Exif(), draw_cow(shot.coat, shot.number)
        exif[ExifTags.Base.DateTime] = f"{shot.taken_at:%Y:%m:%d %H:%M:%S}"
        if path in queries:
            exif[ExifTags.IFD.GPSInfo] = _gps_tags(*_SITES["Barn"])
        with replacing(path) as scratch:
            (ImageOps.mirror(cow) if shot.faces_left else cow).save(scratch, quality=90, exif=exif)
    if not (folder / "known.csv").exists():
        _write_lists(folder, morning.date())
        write_text(folder / "known.csv", ("path", "identity", "date", "side", "location", "seed"), rows)
    return {path: NAMES[shot.coat] if shot.coat < len(NAMES) else NEW_INDIVIDUAL for path, shot in queries.items()}


def _write_lists(folder: Path, today: date) -> None:
    """Such as a person would bring."""
    start = today - timedelta(days=_VISITS[0][0] + 2)
    places = [(name, *position, start) for name, position in _SITES.items()]
    write_text(folder / "sites.csv", ("site", "latitude", "longitude", "start"), places)
    cows = [
        (name, "female", today - timedelta(days=1000 + 173 * n), "adult", "", _MARKS.get(name, ""))
        for n, name in enumerate(NAMES)
    ]
    calves = [(name, sex, today - timedelta(days=age), "young", dam, "") for name, (sex, age, dam) in _FAMILY.items()]
    write_text(folder / "herd.csv", ("name", "sex", "born", "age class", "dam", "Marks"), [*cows, *calves])


def _gps_tags(north: float, east: float) -> dict[int, object]:
    tags = ExifTags.GPS
    return {
        tags.GPSLatitudeRef: "NS"[north < 0],
        tags.GPSLatitude: (abs(north), 0, 0),
        tags.GPSLongitudeRef: "EW"[east < 0],
        tags.GPSLongitude: (abs(east), 0, 0),
    }


def run_demo(catalogue: Catalogue, *, device: str | None = None, progress: Progress | None = None) -> list[DemoResult]:
    """Enrol the herd, and identify today's photos and a clip of the lane into the queue. Returns a result for each
    photo, and then for each pass. Run again, it keeps what the person has done since.
    """
    progress = progress or Progress()
    folder = catalogue.folder / "photos"
    truths = draw_herd(folder, progress)
    if is_new := not fields.own_fields(catalogue):
        sites.import_sites(catalogue, folder / "sites.csv")
        herd_lists.import_herd_list(catalogue, folder / "herd.csv")
    if is_new or not review.encounters_waiting(catalogue):
        enrol(catalogue, folder / "known.csv", device=device, progress=progress)
    results = identify(catalogue, list(truths), queue=True, device=device, progress=progress)
    photos = [DemoResult(result, truth) for result, truth in zip(results, truths.values(), strict=True)]
    return photos + _walk_past(catalogue, folder / "today" / "lane.mp4", device, progress)


def _walk_past(catalogue: Catalogue, clip: Path, device: str | None, progress: Progress) -> list[DemoResult]:
    if not clip.exists():
        progress.start("Filming the demo herd")
        start = datetime.now().replace(hour=7, minute=30, second=0, microsecond=0)
        with replacing(clip) as scratch:
            film_walk(scratch, [NAMES.index(name) for name in _WALKERS], start)
    source = Source("files", [Entry(clip, str(clip), location="Barn")])
    frames = identify(catalogue, source, queue=True, device=device, progress=progress)
    passes = {each.pass_number: each for each in frames}.values()
    return [DemoResult(result, truth) for result, truth in zip(passes, chain(_WALKERS, repeat("")), strict=False)]
