"""A drawn herd to try Piebald on. The pictures are synthetic; everything done with them is the real thing."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from PIL import ExifTags, Image

from piebald.catalogue.store import Catalogue
from piebald.files import replacing
from piebald.home import home
from piebald.metrics import NEW_INDIVIDUAL
from piebald.photos.synthetic import draw_cow
from piebald.progress import Progress
from piebald.workflows import review
from piebald.workflows.enrolling import enrol
from piebald.workflows.identifying import Result, identify

NAMES = ("Bella", "Clover", "Daisy", "Hazel", "Maple", "Olive", "Poppy", "Willow")
SYNTHETIC = "This demo herd is synthetic: Piebald drew the cows itself, then identified them as it would real photos."
_SEEDS_EACH = 3
_QUERY_COATS = (2, 0, 9, 5, 1, 7, 8, 3, 9, 4, 6, 0)


@dataclass(frozen=True)
class DemoResult:
    result: Result
    truth: str


def demo_folder() -> Path:
    return home() / "Demo herd (synthetic)"


def draw_herd(folder: Path, progress: Progress) -> dict[Path, str]:
    """Seeds go to `folder/known/NAME`, and queries to `folder/today`. Returns each query's true answer."""
    morning = datetime.now().replace(hour=6, minute=0, second=0, microsecond=0)
    seeds = {
        folder / "known" / name / f"{shot + 1}.jpg": (coat, shot, morning - timedelta(days=2 + 9 * shot + coat))
        for coat, name in enumerate(NAMES)
        for shot in range(_SEEDS_EACH)
    }
    queries = {
        folder / "today" / f"IMG_{101 + n}.jpg": (coat, 100 + n, morning + timedelta(minutes=7 * n))
        for n, coat in enumerate(_QUERY_COATS)
    }
    todo = {path: what for path, what in (seeds | queries).items() if not path.exists()}
    for path, (coat, shot, taken_at) in progress.track("Drawing the demo herd", todo.items(), len(todo)):
        exif = Image.Exif()
        exif[ExifTags.Base.DateTime] = f"{taken_at:%Y:%m:%d %H:%M:%S}"
        with replacing(path) as scratch:
            draw_cow(coat, shot).save(scratch, quality=90, exif=exif)
    return {path: NAMES[coat] if coat < len(NAMES) else NEW_INDIVIDUAL for path, (coat, _, _) in queries.items()}


def run_demo(catalogue: Catalogue, *, device: str | None = None, progress: Progress | None = None) -> list[DemoResult]:
    """Enrol the herd, and identify today's photos into the queue. Run again, it keeps what the person has done
    since.
    """
    progress = progress or Progress()
    folder = catalogue.folder / "photos"
    truths = draw_herd(folder, progress)
    if not review.encounters_waiting(catalogue):
        enrol(catalogue, folder / "known", device=device, progress=progress)
    results = identify(catalogue, list(truths), queue=True, device=device, progress=progress)
    return [DemoResult(result, truth) for result, truth in zip(results, truths.values(), strict=True)]
