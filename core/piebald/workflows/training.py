"""Train an embedding, see what it brings, and switch a catalogue to it or back."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from piebald.catalogue import seeds as stored_seeds
from piebald.catalogue.decisions import editing
from piebald.catalogue.files import outputs
from piebald.catalogue.history import decide
from piebald.catalogue.storage.store import Catalogue
from piebald.engine.engine import embedding_of
from piebald.engine.loading import make_describer
from piebald.errors import PiebaldError, WeightsUnavailable
from piebald.exchange.source import ReadOptions
from piebald.exchange.sources import Sources
from piebald.features.weights import DEFAULT_EMBEDDING, EMBEDDINGS, canonical
from piebald.files import copy_atomically, sha256_of
from piebald.progress import Progress
from piebald.training.dataset import Dataset, Sample, by_individual, hold_out, occasions
from piebald.training.recipes import QUICK, Epoch, recipe_named
from piebald.wording import count
from piebald.workflows.datasets import opened

if TYPE_CHECKING:
    from piebald.training.fit import Trained

_COMPARED_PHOTOS = 200


def candidate_path(catalogue: Catalogue, recipe: str) -> Path:
    """Where a model trained on this catalogue waits to be chosen. Not in the cache: it may have taken hours."""
    return catalogue.folder / "trained" / f"{recipe}.safetensors"


def train(
    source: Catalogue | Sources,
    out: str | os.PathLike[str],
    *,
    recipe: str = QUICK,
    settings: Mapping[str, Any] | None = None,
    how: ReadOptions | None = None,
    device: str | None = None,
    progress: Progress | None = None,
    on_epoch: Callable[[Epoch], None] = lambda _epoch: None,
) -> "Trained":
    """Writes a safetensors file and changes no catalogue. Photos that the source marks as test or query are left
    out.
    """
    from piebald.training.fit import fit

    progress, chosen, path = progress or Progress(), recipe_named(recipe, settings), Path(out)
    if path.is_dir() or (path.exists() and path.suffix != ".safetensors"):
        raise PiebaldError(f"{path} is something else already; name a new file, such as model.safetensors.")
    outputs.check_outside_catalogues(path)
    with opened(source, how, progress) as (dataset, own_embedding):
        if not chosen.backbone:
            chosen = replace(
                chosen,
                backbone=DEFAULT_EMBEDDING if os.path.exists(own_embedding.rpartition("=")[2]) else own_embedding,
            )
        samples = [each for each in dataset.named if each.entry.split not in ("test", "query")]
        return fit(dataset, samples, chosen, path, device=device, progress=progress, on_epoch=on_epoch)


@dataclass(frozen=True)
class Comparison:
    """Top-1 on the same held-out photos, before and after."""

    photos: int
    whole: tuple[float, float]
    embedding_alone: tuple[float, float]

    @property
    def helps(self) -> bool:
        return self.whole[1] > self.whole[0]

    def __str__(self) -> str:
        return (
            f"On {count(self.photos, 'held-out photo')}, "
            f"the right animal is on top for {self.whole[0]:.0%} before and {self.whole[1]:.0%} after "
            f"(by overall look alone: {self.embedding_alone[0]:.0%} before, {self.embedding_alone[1]:.0%} after)."
        )


def compare_embedding(
    source: Catalogue | Sources,
    embedding: str,
    *,
    how: ReadOptions | None = None,
    device: str | None = None,
    progress: Progress | None = None,
) -> Comparison | None:
    """The source's present embedding against `embedding`. None if no photo can be held out."""
    from piebald.evaluation.trials import Trial, nearest_neighbours

    progress = progress or Progress()
    with opened(source, how, progress) as (dataset, present):
        seeds, queries = _never_seen(dataset, embedding)
        if not queries:
            return None
        whole, alone = [], []
        for name, label in ((present, "Testing as it is now"), (embedding, "Testing the new model")):
            describer = make_describer(name, device, dataset.cache, dataset.read_picture, progress)
            if describer.embedder is None:
                raise WeightsUnavailable(describer.networks.missing[describer.embedding_id])
            answers = Trial(describer, seeds, "balanced", progress, learn=False).run(queries, progress, label)
            whole.append(float(np.mean([each.outcome.right for each in answers])))
            said = nearest_neighbours(describer, seeds, queries, k=1)
            alone.append(float(np.mean([name == each.identity for name, each in zip(said, queries, strict=True)])))
            describer.cache.close()
    return Comparison(len(queries), (whole[0], whole[1]), (alone[0], alone[1]))


def use_embedding(
    catalogue: Catalogue, embedding: str, *, device: str | None = None, progress: Progress | None = None
) -> None:
    """One undo step. A model file is copied into the catalogue. Its seeds are described anew when next studied."""
    from piebald.features.networks import embedding_id, networks_on

    networks = networks_on(device)
    if networks.embedder(embedding, progress or Progress()) is None:
        raise WeightsUnavailable(networks.missing[embedding_id(embedding)])
    architecture, equals, file = ("", "", embedding) if os.path.exists(embedding) else embedding.rpartition("=")
    stored = os.path.abspath(file) if os.path.isdir(file) else canonical(embedding)
    if os.path.isfile(file):
        inside = f"models/{sha256_of(Path(file))[:16]}{Path(file).suffix}"
        copy_atomically(Path(file), catalogue.folder / inside)
        stored = f"{architecture}{equals}{inside}"
    _set_embedding(catalogue, stored, f"Switched to the model {Path(file).name}")


def start_with_embedding(
    catalogue: Catalogue, embedding: str, *, device: str | None = None, progress: Progress | None = None
) -> None:
    """For a catalogue without seeds. One that has them switches only after a comparison."""
    from piebald.features.networks import embedding_id

    if embedding_id(embedding) == embedding_id(embedding_of(catalogue)):
        return
    if stored_seeds.has_any(catalogue):
        raise PiebaldError(
            f"{catalogue.name} already uses another embedding; compare and switch with `piebald models use`."
        )
    use_embedding(catalogue, embedding, device=device, progress=progress)


def switch_back(catalogue: Catalogue) -> None:
    previous = catalogue.setting("previous_embedding")
    if previous is None:
        raise PiebaldError(f"{catalogue.name} has never used another model.")
    _set_embedding(catalogue, previous, "Switched back to the earlier model")


def embedding_title(catalogue: Catalogue) -> str:
    name = catalogue.setting("embedding", DEFAULT_EMBEDDING)
    return f"{EMBEDDINGS[name].title} ({EMBEDDINGS[name].licence})" if name in EMBEDDINGS else name


def _set_embedding(catalogue: Catalogue, name: str, summary: str) -> None:
    present = catalogue.setting("embedding", DEFAULT_EMBEDDING)
    if name != present:
        with decide(catalogue, "model", summary, models=name) as decision:
            editing.set_setting(decision, "previous_embedding", present)
            editing.set_setting(decision, "embedding", name)


def _never_seen(dataset: Dataset, embedding: str) -> tuple[list[Sample], list[Sample]]:
    """Seeds, and queries from occasions of which the model was trained on no photo."""
    from piebald.training.fit import trained_on

    seen, samples = trained_on(embedding), dataset.named
    if not any(each.key[:8] in seen for each in samples):
        seeds, queries = hold_out(samples, 0.2, np.random.default_rng(0))
    else:
        groups = [group for own in by_individual(samples).values() for group in occasions(own)]
        seeds = [each for group in groups if any(s.key[:8] in seen for s in group) for each in group]
        enrolled, keys = {each.identity for each in seeds}, {each.key for each in seeds}
        queries = [each for each in samples if each.key not in keys and each.identity in enrolled]
    few = [each for own in by_individual(seeds).values() for each in own[:10]]
    return few, sorted(queries, key=lambda each: each.key)[:_COMPARED_PHOTOS]
