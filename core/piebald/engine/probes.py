"""A catalogue's own probe. It is fitted once, and lies outside the cache, so that no answer depends on that."""

import heapq
import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from piebald.catalogue import seeds
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import UnreadablePhoto
from piebald.features.settings import ADAPTING
from piebald.files import write_atomically
from piebald.progress import Progress

if TYPE_CHECKING:
    from piebald.features.describer import Describer


def saved(catalogue: Catalogue) -> list[float]:
    """Its coefficients; none if the shipped probe is in use."""
    with suppress(OSError, ValueError, TypeError):
        return list(map(float, json.loads(_path(catalogue).read_bytes())))
    return []


def adapt(catalogue: Catalogue, describer: "Describer", progress: Progress) -> list[float]:
    """Fits and saves one if the seeds need it, unless they are too many to describe anew."""
    from piebald.features.own_probe import adapted

    if already := saved(catalogue):
        return already
    is_boxed = seeds.boxed(catalogue)
    if catalogue.read_only or not describer.finder or not ADAPTING.fewest_seeds <= len(is_boxed) <= ADAPTING.most_seeds:
        return []
    sample = heapq.nsmallest(ADAPTING.sample, is_boxed)
    with suppress(UnreadablePhoto):
        if probe := adapted(describer, sample, [key for key in sample if is_boxed[key]], progress):
            write_atomically(_path(catalogue), json.dumps(probe.coefficients.tolist()).encode())
    return saved(catalogue)


def _path(catalogue: Catalogue) -> Path:
    return catalogue.folder / "models" / "probe.json"
