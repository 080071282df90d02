"""A catalogue or any source as a dataset, for training, evaluating and grouping."""

import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from piebald.catalogue import reading
from piebald.catalogue.files import close_ups, pictures
from piebald.catalogue.records import CONFIRMED
from piebald.catalogue.storage.store import DATABASE, Catalogue
from piebald.engine.engine import embedding_of
from piebald.errors import writing_to
from piebald.exchange.source import ReadOptions, Source
from piebald.exchange.sources import Sources, read_sources
from piebald.features.weights import DEFAULT_EMBEDDING
from piebald.photos.close_up import Picture, Scene
from piebald.photos.crop import Crop
from piebald.progress import Progress
from piebald.training.dataset import Dataset, Sample
from piebald.workflows.loading import Skipped, announce, load_each, nothing_usable


@contextmanager
def opened(
    source: Catalogue | Sources, how: ReadOptions | None, progress: Progress, cache: Path | None = None
) -> Iterator[tuple[Dataset, str]]:
    """The dataset, and the embedding that goes with it."""
    with catalogue_at(source) as catalogue:
        if catalogue:
            yield _of_catalogue(catalogue), embedding_of(catalogue)
        else:
            assert not isinstance(source, Catalogue)
            with opened_source(source, how, progress, cache=cache) as (dataset, _):
                yield dataset, DEFAULT_EMBEDDING


@contextmanager
def catalogue_at(source: Catalogue | Sources) -> Iterator[Catalogue | None]:
    """None for a source that is no catalogue."""
    if isinstance(source, str | os.PathLike) and Path(source, DATABASE).is_file():
        with Catalogue(source, read_only=True) as catalogue:
            yield catalogue
    else:
        yield source if isinstance(source, Catalogue) else None


@contextmanager
def opened_source(
    source: Sources,
    how: ReadOptions | None,
    progress: Progress,
    *,
    detect: bool | str = False,
    device: str | None = None,
    cache: Path | None = None,
) -> Iterator[tuple[Dataset, dict[int, Skipped]]]:
    """Crops go to a scratch folder, so memory does not grow with the source. Skipped entries are keyed by their
    place.
    """
    entries = announce(read_sources(source, how), progress)
    with tempfile.TemporaryDirectory(prefix="piebald-", ignore_cleanup_errors=True) as scratch:
        samples, skipped = [], {}
        for place, item in enumerate(
            progress.track("Reading photos", load_each(entries, progress, detect, device), len(entries))
        ):
            if isinstance(item, Skipped):
                skipped[place] = item
                continue
            for animal in item:
                with writing_to(Path(scratch)):
                    Path(scratch, animal.crop.key).write_bytes(animal.crop.jpeg)
                samples.append(
                    Sample(animal.crop.key, animal.entry, f"{animal.photo_hash} {animal.entry.frame_ms}", place)
                )
        if not samples:
            raise nothing_usable(list(skipped.values()))
        name = (
            Path(source).name
            if isinstance(source, str | os.PathLike)
            else source.kind
            if isinstance(source, Source)
            else "photos"
        )
        entry_of = {each.key: each.entry for each in samples}

        def read_picture(key: str) -> Picture:
            entry = entry_of[key]
            return Picture(Crop(key, Path(scratch, key).read_bytes()), None if entry.box else Scene(lambda: entry))

        yield Dataset(name, samples, read_picture, cache or Path(scratch, "cache")), skipped


def _of_catalogue(catalogue: Catalogue) -> Dataset:
    confirmed = reading.with_status(catalogue, CONFIRMED)
    sizes = Counter(each.encounter_id for each in confirmed)
    samples = []
    for place, each in enumerate(confirmed):
        label = each.encounter_label or (f"encounter {each.encounter_id}" if sizes[each.encounter_id] > 1 else "")
        samples.append(
            Sample(
                each.crop_key, replace(pictures.entry_of(catalogue, each), encounter=label), str(each.photo.id), place
            )
        )
    return Dataset(catalogue.name, samples, partial(close_ups.picture, catalogue), catalogue.folder / "cache")
