"""The networks of one device, each loaded when first needed and shared by every catalogue."""

import os
import threading
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from piebald.errors import WeightsUnavailable
from piebald.features import weights
from piebald.features.device import CPU, choose_device, tune_process
from piebald.features.embedding import Embedder
from piebald.features.keypoints import ALIKED
from piebald.files import sha256_of
from piebald.progress import Progress

if TYPE_CHECKING:
    from piebald.features.learned_keypoints import Extractor
    from piebald.features.lightglue import Glue


class Networks:
    """A network whose weights cannot be had is None, and `missing` says why."""

    def __init__(self, device: str | None) -> None:
        tune_process()
        self.device = choose_device(device)
        self.missing: dict[str, str] = {}
        self._loaded: dict[str, Any] = {}
        self._loading = threading.RLock()

    def fetch(self, names: Sequence[str], progress: Progress) -> None:
        """Ahead of need, so that no download starts unannounced in the middle of a job."""
        for name in names:
            self._get(f"{name} file", partial(weights.obtain, weights.KNOWN[name], progress), name)

    def embedder(self, name: str, progress: Progress) -> Embedder | None:
        return self._get(embedding_id(name), partial(self._load_embedder, name, progress))

    def extractor(self, kind: str, progress: Progress) -> "Extractor | None":
        from piebald.features.learned_keypoints import Aliked, Disk

        build = Aliked if kind == ALIKED else Disk
        return self._get(kind, lambda: build(weights.obtain(weights.KNOWN[kind], progress), self.device))

    def glue(self, kind: str, progress: Progress) -> "Glue | None":
        from piebald.features.lightglue import Glue

        name = f"lightglue-{kind}"
        return self._get(name, lambda: Glue(weights.obtain(weights.KNOWN[name], progress), self.device))

    def _load_embedder(self, name: str, progress: Progress) -> Embedder:
        if self.device == CPU and weights.canonical(name) == weights.DEFAULT_EMBEDDING:
            from piebald.features.quick_dinov2 import QuickDinov2

            return QuickDinov2(weights.obtain(weights.KNOWN[weights.DEFAULT_EMBEDDING], progress))
        from piebald.features.backbones import load_backbone
        from piebald.features.torch_embedder import TorchEmbedder

        return TorchEmbedder(load_backbone(name, progress), self.device)

    def _get(self, name: str, load: Callable[[], Any], missing_as: str = "") -> Any:
        if name not in self._loaded:
            with self._loading:
                if name not in self._loaded and (missing_as or name) not in self.missing:
                    try:
                        self._loaded[name] = load()
                    except WeightsUnavailable as error:
                        self.missing[missing_as or name] = str(error)
        return self._loaded.get(name)


@cache
def networks_on(device: str | None) -> Networks:
    return Networks(device)


def embedding_id(name: str) -> str:
    """A file is known by its content, so features of different models are never mixed, whatever the files are
    called.
    """
    file = name if os.path.isfile(name) else name.partition("=")[2]
    return f"file-{sha256_of(Path(file))[:16]}" if os.path.isfile(file) else weights.canonical(name)
