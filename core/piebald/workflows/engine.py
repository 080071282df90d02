"""A catalogue's matcher, kept in step with its seeds. Torch is first imported when an engine is made."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from piebald.catalogue import pictures
from piebald.catalogue.store import Catalogue, as_list
from piebald.features import weights
from piebald.matching.terms import Seed
from piebald.photos.crop import Crop
from piebald.progress import Progress

if TYPE_CHECKING:
    from piebald.features.describer import Describer
    from piebald.matching.matcher import Matcher

_SEEDS = """
    SELECT s.id, s.crop_key, s.individual_id, s.encounter_id, s.side, iif(i.species != '', i.species, s.species)
    FROM seed s JOIN individual i ON i.id = s.individual_id WHERE i.retired_on IS NULL
"""
_making = threading.Lock()


class Engine:
    def __init__(self, catalogue: Catalogue, device: str | None, progress: Progress) -> None:
        from piebald.features.device import device_name
        from piebald.matching.matcher import Matcher

        self.catalogue, self.device, self.embedding = catalogue, device, embedding_of(catalogue)
        cache = catalogue.folder / "cache"
        self.describer = make_describer(self.embedding, device, cache, partial(pictures.read_crop, catalogue), progress)
        self.device_name = device_name(self.describer.networks.device)
        self._matcher = Matcher(self.describer, folder=cache)
        self._revision: int | None = None
        self._turn = threading.RLock()

    @property
    def models(self) -> str:
        """What the history records beside a confirmed suggestion."""
        missing = self.describer.networks.missing
        networks = [
            file.title
            for name, file in weights.KNOWN.items()
            if name not in missing and name != weights.DEFAULT_EMBEDDING
        ]
        return ", ".join([self.describer.embedding_id] * bool(self.describer.embedder) + ["RootSIFT", *networks])

    @contextmanager
    def matcher(self, progress: Progress) -> Iterator["Matcher"]:
        """Up to date with every decision so far, and this thread's alone."""
        with self._turn:
            self._follow_decisions()
            self._matcher.sync(progress)
            yield self._matcher

    def close(self) -> None:
        self.describer.cache.close()

    def _follow_decisions(self) -> None:
        catalogue, gallery, revision = self.catalogue, self._matcher.gallery, self.catalogue.revision
        if self._revision is None:
            gallery.change(Seed(*row) for row in catalogue.db.execute(_SEEDS))
        elif revision != self._revision:
            touched = catalogue.column(
                """SELECT row_id FROM change WHERE id > ? AND kind = 'sighting'
                   UNION SELECT s.id FROM change c JOIN sighting s ON s.individual_id = c.row_id
                   WHERE c.id > ? AND c.kind = 'individual'""",
                self._revision,
                self._revision,
            )
            seeds = [
                Seed(*row)
                for row in catalogue.rows(f"{_SEEDS} AND s.id IN (SELECT value FROM json_each(?))", as_list(touched))
            ]
            gallery.change(seeds, removed=set(touched) - {seed.id for seed in seeds})
        self._revision = revision


def engine_for(catalogue: Catalogue, device: str | None = None, progress: Progress | None = None) -> Engine:
    """Without `device`, the one already in use, else the best there is."""
    with _making:
        engine: Engine | None = catalogue.services.get(Engine)
        if engine is None or engine.embedding != embedding_of(catalogue) or device not in (None, engine.device):
            device = device or (engine.device if engine else None)
            engine = catalogue.services[Engine] = Engine(catalogue, device, progress or Progress())
        return engine


def restart(catalogue: Catalogue) -> None:
    """After weights have arrived."""
    from piebald.features.networks import networks_on

    networks_on.cache_clear()
    catalogue.services.pop(Engine, None)


def embedding_of(catalogue: Catalogue) -> str:
    name = catalogue.setting("embedding", weights.DEFAULT_EMBEDDING)
    architecture, equals, file = name.rpartition("=")
    return f"{architecture}{equals}{catalogue.folder / file}" if file.startswith("models/") else name


def make_describer(
    embedding: str, device: str | None, cache: Path, read_crop: Callable[[str], Crop], progress: Progress
) -> "Describer":
    """Downloads what is missing, and says so plainly if it cannot."""
    progress.start("Starting up")
    from piebald.features.cache import FeatureCache
    from piebald.features.describer import Describer
    from piebald.features.networks import networks_on

    networks = networks_on(device)
    networks.fetch_keypoint_weights(progress)
    describer = Describer(networks, embedding, FeatureCache(cache), read_crop, progress)
    if reasons := describer.shortfalls():
        progress.notice(
            "Some weights are missing, so Piebald goes on with the signals it has, "
            f"less accurately. {' '.join(reasons)} {weights.HOW_TO_GET}"
        )
    return describer
