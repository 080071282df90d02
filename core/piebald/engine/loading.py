"""Loading the networks."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from piebald.errors import WeightsUnavailable
from piebald.features import weights
from piebald.matching.presets import Preset
from piebald.photos.close_up import Picture
from piebald.progress import Progress

if TYPE_CHECKING:
    from piebald.features.describer import Describer
    from piebald.features.finder import Finder


def make_describer(
    embedding: str, device: str | None, cache: Path, read_picture: Callable[[str], Picture], progress: Progress
) -> "Describer":
    """Downloads what is missing, and says so plainly if it cannot."""
    progress.start("Starting up")
    from piebald.features.cache import FeatureCache
    from piebald.features.describer import Describer
    from piebald.features.device import why_no_gpu
    from piebald.features.networks import networks_on

    networks = networks_on(device)
    if device in (None, "auto") and (fault := why_no_gpu()):
        progress.notice(f"The graphics card cannot be used ({fault}), so Piebald goes on with the CPU.")
    describer = Describer(networks, embedding, FeatureCache(cache), read_picture, progress)
    _warn(describer.shortfalls([weights.DEFAULT_EMBEDDING, describer.embedding_id]), progress)
    return describer


def fetch_weights(describer: "Describer", preset: Preset, progress: Progress) -> None:
    """The keypoint networks that `preset` runs, and no others."""
    untried = [each for each in preset.weights if each not in describer.networks.missing]
    describer.networks.fetch(untried, progress)
    _warn(describer.shortfalls(untried), progress)


def _warn(reasons: list[str], progress: Progress) -> None:
    if reasons:
        progress.notice(
            "Some weights are missing, so Piebald goes on with the signals it has, "
            f"less accurately. {' '.join(reasons)} {weights.HOW_TO_GET}"
        )


def animal_finder(device: str | None, progress: Progress) -> "Finder":
    """Every animal in a picture, of any species."""
    from piebald.features import finder
    from piebald.features.networks import networks_on

    networks = networks_on(device)
    dinov2 = networks.embedder(weights.DEFAULT_EMBEDDING, progress)
    if dinov2 is None:
        reason = networks.missing[weights.DEFAULT_EMBEDDING]
        raise WeightsUnavailable(f"The animals cannot be found. {reason} {weights.HOW_TO_GET}")
    return finder.Finder(dinov2, finder.shipped_probe())
