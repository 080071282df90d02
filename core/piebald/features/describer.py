"""A crop's features: each computed when first needed, then cached by content, box and model."""

import copy
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, fields
from typing import Any, Generic, TypeVar

import numpy as np

from piebald.errors import UnreadablePhoto
from piebald.features import finder, views, weights
from piebald.features.cache import Arrays, FeatureCache
from piebald.features.embedding import Embedder
from piebald.features.networks import Networks, embedding_id
from piebald.features.outline import Outline, look_at, look_in_low_res
from piebald.features.settings import DESCRIBING
from piebald.lru_cache import LruCache
from piebald.parallel import WORKERS, batches, read_ahead
from piebald.photos.close_up import CloseUp, Picture
from piebald.photos.crop import Crop
from piebald.photos.quality import sharpness
from piebald.progress import Progress

BATCH = 8

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Feature(Generic[T]):
    """One way to describe a crop."""

    name: str
    record: type[T]
    """An array, or a dataclass of arrays."""
    compute: Callable[["Describer", list[str], float], Sequence[T]]
    """For these keys, each picture turned by so many degrees."""
    is_available: Callable[["Describer", Progress], bool] = lambda _describer, _progress: True


def per_picture(name: str, record: type[T], describe: Callable[[views.View, Outline, float], T]) -> Feature[T]:
    """A feature that needs no network."""

    def compute(describer: "Describer", keys: list[str], angle: float) -> list[T]:
        return [describe(describer.view(key), describer.outline(key), angle) for key in keys]

    return Feature(name, record, compute)


def _embeddings(describer: "Describer", keys: list[str], angle: float) -> list[np.ndarray]:
    assert describer.embedder
    shown = [describer.view(key) for key in keys]
    return describer.embedder.embed([(views.fitted(each, 256, angle) if angle else each).pixels for each in shown])


OUTLINE = Feature("outline", Outline, lambda describer, keys, _angle: [describer.look(key) for key in keys])
EMBEDDING = Feature("embedding", np.ndarray, _embeddings, lambda describer, _progress: describer.embedder is not None)
SHARPNESS = per_picture(
    "sharpness",
    np.ndarray,
    lambda view, _outline, _angle: np.array([sharpness(views.fitted(view.in_grey, 200).pixels)]),
)
"""At one size for all, so that a tiny picture counts as blurred."""


class Describer:
    """Crops are named by key. `read_picture` supplies the catalogue's own; `lend` supplies any other."""

    def __init__(
        self,
        networks: Networks,
        embedding: str,
        cache: FeatureCache,
        read_picture: Callable[[str], Picture],
        progress: Progress,
    ) -> None:
        self.networks, self.cache = networks, cache
        self.embedder: Embedder | None = networks.embedder(embedding, progress)
        self.embedding_id = embedding_id(embedding)
        # Outlines always come from DINOv2, so keypoints stay valid when the embedding is switched.
        dinov2 = networks.embedder(weights.DEFAULT_EMBEDDING, progress)
        self._read_picture = read_picture
        self._lent: LruCache[Picture] = LruCache(512 + 128 * WORKERS)
        self._find_with(finder.Finder(dinov2, finder.shipped_probe()) if dinov2 else None)

    def with_probe(self, coefficients: Sequence[float]) -> "Describer":
        """One that finds animals with a catalogue's own probe, if that fits. What is lent to either is lent to both."""
        if not self.finder or len(coefficients) != len(self.finder.probe.coefficients):
            return self
        other = copy.copy(self)
        other._find_with(finder.Finder(self.finder.dinov2, finder.Probe(np.array(coefficients, np.float32))))
        return other

    def _find_with(self, animal_finder: finder.Finder | None) -> None:
        self.finder, self._outlined_by = animal_finder, animal_finder.probe.name if animal_finder else "centred"
        self._start_afresh(is_low_res=False)
        self._small: Describer | None = None
        if self.finder:
            small = self._small = copy.copy(self)
            small._start_afresh(is_low_res=True)
            small._outlined_by += f" at {DESCRIBING.low_res_px}"

    def _start_afresh(self, *, is_low_res: bool) -> None:
        self._is_low_res = is_low_res
        self._close_ups: LruCache[CloseUp] = LruCache(64 + WORKERS)
        self._views: LruCache[views.View] = LruCache((4 + WORKERS) * BATCH)
        self._features: LruCache[Any] = LruCache(600 if is_low_res else 2400)

    @property
    def signature(self) -> str:
        """Whatever was learned from features holds only while this stays the same."""
        return self.cache_name(EMBEDDING if self.embedder else OUTLINE)

    def shortfalls(self, networks: Sequence[str]) -> list[str]:
        """Why each of these that is missing is so."""
        return [self.networks.missing[name] for name in dict.fromkeys(networks) if name in self.networks.missing]

    def can(self, feature: Feature, progress: Progress | None = None) -> bool:
        return feature.is_available(self, progress or Progress())

    def lend(self, picture: Picture) -> str:
        self._lent.put(picture.crop.key, picture)
        return picture.crop.key

    def in_low_res(self) -> "Describer":
        """One for which DINOv2 takes a small look where the animal fills the picture. Its features are kept apart."""
        return self._small or self

    def crop(self, key: str) -> Crop:
        """The animal: its close-up if it was found in a scene."""
        close_up = self.close_up(key)
        return (close_up or self._picture(key)).crop

    def close_up(self, key: str) -> CloseUp | None:
        return self._close_up(self._picture(key)) if self.outline(key).box else None

    def keep_close_up(self, key: str) -> None:
        """For a photo that was described before it came into the catalogue."""
        if self.outline(key).box:
            with suppress(UnreadablePhoto):  # It is only lent.
                self._close_up(self._read_picture(key))

    def view(self, key: str) -> views.View:
        return self._views.get_or_make(key, lambda: views.base_view(self.crop(key).pixels)[0])

    def outline(self, key: str) -> Outline:
        return self.one(key, OUTLINE)

    def embedding(self, key: str, angle: float = 0) -> np.ndarray:
        return self.one(key, EMBEDDING, angle)

    def cached_likeness(self, key: str, embedding: np.ndarray) -> float:
        """The cosine, or 0 for a crop that has not been described."""
        recalled = (each._recall(key, EMBEDDING, 0) for each in (self, self.in_low_res()))
        return next((float(own @ embedding) for own in recalled if own is not None), 0.0)

    def has_seen(self, key: str) -> bool:
        return self.cache.has(key, self.cache_name(OUTLINE))

    def one(self, key: str, feature: Feature[T], angle: float = 0) -> T:
        at_hand = self._features.get((key, feature, angle))
        return self.get([key], feature, angle)[0] if at_hand is None else at_hand

    def prepare(
        self, keys: Sequence[str], features: Sequence[Feature], progress: Progress, label: str = "Studying photos"
    ) -> None:
        """Fill the cache ahead of need, on every core."""
        usable = [each for each in features if self.can(each, progress)]
        todo = [key for key in keys if not all(self.cache.has(key, self.cache_name(each)) for each in usable)]
        if todo:
            progress.start(label, len(todo))

        def describe(batch: list[str]) -> int:
            for feature in usable:
                progress.check()
                self.get(batch, feature)
            return len(batch)

        # Small batches while there are few, or some cores would get none.
        with closing(read_ahead(describe, batches(todo, min(len(todo) // (16 * WORKERS) + 1, BATCH)))) as described:
            for done in described:
                progress.advance(done)

    def get(self, keys: Sequence[str], feature: Feature[T], angle: float = 0) -> list[T]:
        found = {key: self._recall(key, feature, angle) for key in keys}
        for batch in batches([key for key, value in found.items() if value is None], BATCH):
            if feature is not OUTLINE:
                self.get(batch, OUTLINE)  # Which may give the embedding too.
                found.update((key, self._features.get((key, feature, angle))) for key in batch)
            if todo := [key for key in batch if found[key] is None]:
                computed = feature.compute(self, todo, angle)
                self._keep(todo, feature, angle, computed)
                found.update(zip(todo, computed, strict=True))
        return [found[key] for key in keys]

    def cache_name(self, feature: Feature, angle: float = 0) -> str:
        model = self.embedding_id if feature is EMBEDDING else ""
        return f"{DESCRIBING.version}/{feature.name}/{self._outlined_by}/{model}/{angle:g}"

    def look(self, key: str) -> Outline:
        picture = self._picture(key)
        look = look_in_low_res(picture, self.finder) if self._is_low_res and self.finder else None
        look = look or look_at(picture, self.finder)
        self._views.put(key, look.view)
        if look.close_up:
            self._close_ups.put(key, look.close_up)
            if picture.scene and not picture.scene.kept:
                picture.scene.keep(look.close_up)
        if self.finder and self.embedder is self.finder.dinov2:
            self._keep([key], EMBEDDING, 0, [look.vector])
        return look.outline

    def _picture(self, key: str) -> Picture:
        lent = self._lent.get(key)
        # A fresh crop, so that the lent one does not hold on to its decoded pixels.
        return Picture(Crop(key, lent.crop.jpeg), lent.scene) if lent else self._read_picture(key)

    def _close_up(self, picture: Picture) -> CloseUp | None:
        key, scene = picture.crop.key, picture.scene
        box = self.outline(key).box
        if box is None or scene is None:
            return None
        if scene.kept and scene.kept.box == box:
            return scene.kept
        close_up = self._close_ups.get_or_make(key, lambda: scene.close_up(picture.crop, box))
        scene.keep(close_up)
        return close_up

    def _recall(self, key: str, feature: Feature, angle: float) -> Any:
        value = self._features.get((key, feature, angle))
        if value is None and (arrays := self.cache.get(key, self.cache_name(feature, angle))):
            value = arrays["values"] if feature.record is np.ndarray else feature.record(**arrays)
            self._features.put((key, feature, angle), value)
        return value

    def _keep(self, keys: Sequence[str], feature: Feature, angle: float, values: Sequence[Any]) -> None:
        for key, value in zip(keys, values, strict=True):
            self._features.put((key, feature, angle), value)
        self.cache.put(
            (key, self.cache_name(feature, angle), as_arrays(value)) for key, value in zip(keys, values, strict=True)
        )


def as_arrays(value: Any) -> Arrays:
    if isinstance(value, np.ndarray):
        return {"values": value}
    return {part.name: getattr(value, part.name) for part in fields(value)}
