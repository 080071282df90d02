"""A crop's features: each computed when first needed, then cached by content, box and model."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from piebald.features import keypoints, views, weights
from piebald.features.cache import Arrays, FeatureCache
from piebald.features.keypoints import ALIKED, DISK, NO_KEYPOINTS, PATCHES, SIFT, Keypoints
from piebald.features.networks import Networks, embedding_id
from piebald.features.outline import Outline, outline_of
from piebald.parallel import batches, read_ahead
from piebald.photos.crop import Crop
from piebald.progress import Progress
from piebald.recent import Recent

VERSION = 1
"""Part of every cache key. Raise it when any feature is computed differently."""
OUTLINE, EMBEDDING = "outline", "embedding"
FIRST_LOOK = (OUTLINE, EMBEDDING, SIFT, PATCHES)
LEARNED = (DISK, ALIKED)
SQUARE = {DISK: "disk-square", ALIKED: "aliked-square"}
"""WildFusion's keypoints: the 256 strongest of the whole crop, squeezed to 256 × 256."""
_LEARNED_COUNT = 512
BATCH = 8


class Describer:
    """Crops are named by key. `read_crop` supplies the catalogue's own; `lend` supplies any other."""

    def __init__(
        self,
        networks: Networks,
        embedding: str,
        cache: FeatureCache,
        read_crop: Callable[[str], Crop],
        progress: Progress,
    ) -> None:
        self.networks, self.cache = networks, cache
        self.embedder = networks.embedder(embedding, progress)
        self.embedding_id = embedding_id(embedding)
        # Outlines always come from DINOv2, so keypoints stay valid when the embedding is switched.
        self._outliner = networks.embedder(weights.DEFAULT_EMBEDDING, progress)
        self._read_crop = read_crop
        self._lent: Recent[Crop] = Recent(512)
        self._views: Recent[tuple[views.View, np.ndarray]] = Recent(4 * BATCH)
        self._features: Recent[Any] = Recent(1200)

    @property
    def signature(self) -> str:
        """Whatever was learned from features holds only while this stays the same."""
        return f"{self.cache_name(OUTLINE)} {self.cache_name(EMBEDDING) if self.embedder else 'no-embedding'}"

    def shortfalls(self) -> list[str]:
        """Why each network that this describer would use is missing."""
        return [
            reason
            for name, reason in self.networks.missing.items()
            if name in weights.KNOWN or name == self.embedding_id
        ]

    def can(self, kind: str, progress: Progress | None = None) -> bool:
        if kind in LEARNED:
            return self.networks.extractor(kind, progress or Progress()) is not None
        return kind != EMBEDDING or self.embedder is not None

    def lend(self, crop: Crop) -> str:
        self._lent.put(crop.key, Crop(crop.key, crop.jpeg))
        return crop.key

    def crop(self, key: str) -> Crop:
        lent = self._lent.get(key)
        return Crop(key, lent.jpeg) if lent else self._read_crop(key)

    def outline(self, key: str) -> Outline:
        return self.get([key], OUTLINE)[0]

    def embedding(self, key: str, turn: float = 0) -> np.ndarray:
        return self.get([key], EMBEDDING, turn)[0]

    def keypoints(self, key: str, kind: str, turn: float = 0) -> Keypoints:
        return self.get([key], kind, turn)[0]

    def prepare(
        self, keys: Sequence[str], kinds: Sequence[str], progress: Progress, label: str = "Studying photos"
    ) -> None:
        """Fill the cache ahead of need, in batches."""
        usable = [kind for kind in kinds if kind in SQUARE.values() or self.can(kind, progress)]
        todo = [key for key in keys if not all(self.cache.has(key, self.cache_name(kind)) for kind in usable)]
        if todo:
            progress.start(label, len(todo))
        for batch in batches(todo, BATCH):
            for kind in usable:
                progress.check()
                self.get(batch, kind)
            progress.advance(len(batch))

    def ahead_of(self, keys: Sequence[str], *, wildfusion: bool = False) -> None:
        """What every query needs. Optional, but several at once are quicker than one by one."""
        for kind in filter(self.can, (OUTLINE, EMBEDDING, *SQUARE.values()) if wildfusion else FIRST_LOOK):
            self.get(keys, kind)

    def get(self, keys: Sequence[str], kind: str, turn: float = 0) -> list[Any]:
        found = {key: self._recall(key, kind, turn) for key in keys}
        for batch in batches([key for key, value in found.items() if value is None], BATCH):
            computed = self._compute(batch, kind, turn)
            self._keep(batch, kind, turn, computed)
            found.update(zip(batch, computed, strict=True))
        return [found[key] for key in keys]

    def cache_name(self, kind: str, turn: float = 0) -> str:
        model = self.embedding_id if kind == EMBEDDING else "outlined" if self._outliner else "centred"
        return f"{VERSION}/{kind}/{model}/{turn:g}"

    def _recall(self, key: str, kind: str, turn: float) -> Any:
        value = self._features.get((key, kind, turn))
        if value is None and (arrays := self.cache.get(key, self.cache_name(kind, turn))):
            value = arrays["vector"] if kind == EMBEDDING else (Outline if kind == OUTLINE else Keypoints)(**arrays)
            self._features.put((key, kind, turn), value)
        return value

    def _keep(self, keys: Sequence[str], kind: str, turn: float, values: Sequence[Any]) -> None:
        def arrays(value: Any) -> Arrays:
            return (
                {"vector": value}
                if kind == EMBEDDING
                else {part.name: getattr(value, part.name) for part in fields(value)}
            )

        for key, value in zip(keys, values, strict=True):
            self._features.put((key, kind, turn), value)
        if kind != PATCHES or not turn:  # Turned patches are quicker to make than to store.
            self.cache.put(
                (key, self.cache_name(kind, turn), arrays(value)) for key, value in zip(keys, values, strict=True)
            )

    def _base(self, key: str) -> tuple[views.View, np.ndarray]:
        return self._views.get_or_make(key, lambda: views.base_view(self.crop(key).pixels))

    def _compute(self, keys: list[str], kind: str, turn: float) -> list[Any]:
        bases = [self._base(key)[0] for key in keys]
        if kind == OUTLINE:
            return self._outlines(keys, bases)
        if kind == EMBEDDING:
            assert self.embedder
            return self.embedder.embed([(views.fitted(base, 256, turn) if turn else base).pixels for base in bases])
        outlines = self.get(keys, OUTLINE)
        pairs = list(zip(bases, outlines, strict=True))
        if kind == SIFT:
            found = list(read_ahead(lambda pair: keypoints.root_sift(*pair), pairs))
        elif kind == PATCHES:
            found = [keypoints.patches(base, outline, turn) for base, outline in pairs]
        else:
            found = self._learned(bases, outlines, kind, turn)
        return [NO_KEYPOINTS if outline.is_blank else each for each, outline in zip(found, outlines, strict=True)]

    def _outlines(self, keys: list[str], bases: list[views.View]) -> list[Outline]:
        tokens: Sequence[np.ndarray | None] = [None] * len(keys)
        if self._outliner:
            vectors, tokens = zip(*self._outliner.embed_with_tokens([base.pixels for base in bases]), strict=True)
            if self.embedder is self._outliner:
                self._keep(keys, EMBEDDING, 0, vectors)
        return [outline_of(*self._base(key), each) for key, each in zip(keys, tokens, strict=True)]

    def _learned(self, bases: list[views.View], outlines: list[Outline], kind: str, turn: float) -> list[Keypoints]:
        squeezed = kind not in LEARNED
        extractor = self.networks.extractor(kind.removesuffix("-square"), Progress())
        assert extractor
        shown = [
            views.resized(base, 256, 256) if squeezed else views.fitted(base, extractor.side, turn, extractor.multiple)
            for base in bases
        ]
        found = []
        for view, outline, detected in zip(
            shown, outlines, extractor.extract([view.pixels for view in shown]), strict=True
        ):
            if squeezed:
                xy = views.transform(views.centred(256, 256), detected.xy[:256])
                found.append(keypoints.pack(xy, np.ones(len(xy)), detected.descriptors[:256]))
                continue
            xy = view.unit(detected.xy)
            animal = outline.animal_at(xy)
            kept = keypoints.best_on_animal((animal + 0.2) * np.linspace(1, 0.3, len(xy)), animal, _LEARNED_COUNT)
            found.append(keypoints.pack(xy[kept], animal[kept], detected.descriptors[kept]))
        return found
