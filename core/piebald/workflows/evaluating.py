"""Measure accuracy on a catalogue or any source."""

import os
from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from piebald.catalogue.files import outputs
from piebald.catalogue.storage.store import Catalogue
from piebald.engine.engine import engine_for
from piebald.engine.loading import fetch_weights, make_describer
from piebald.errors import PiebaldError, WeightsUnavailable
from piebald.evaluation.report import GoesBy, Report
from piebald.exchange.source import ReadOptions
from piebald.exchange.sources import Sources, read_sources
from piebald.matching.learning.threshold import Replay
from piebald.matching.presets import DEFAULT_PRESET, WILDFUSION, checked_preset, preset_named
from piebald.photos.close_up import Picture
from piebald.progress import Progress
from piebald.training.dataset import Dataset, Sample
from piebald.training.recipes import QUICK, recipe_named
from piebald.wording import count
from piebald.workflows.datasets import catalogue_at, opened

if TYPE_CHECKING:
    from piebald.evaluation.cow_paper import CowProtocol
    from piebald.features.describer import Describer

PROTOCOLS = ("open-set", "fusion", "cows")


def evaluate(
    source: Catalogue | Sources,
    out: str | os.PathLike[str],
    *,
    protocol: str = "open-set",
    preset: str | None = None,
    embedding: str | None = None,
    recipe: str | None = None,
    settings: Mapping[str, Any] | None = None,
    cows: "CowProtocol | None" = None,
    other_farm: Sources | None = None,
    seed: int = 0,
    how: ReadOptions | None = None,
    device: str | None = None,
    progress: Progress | None = None,
) -> Report:
    """Writes `report.html` and `metrics.json` into `out`, and `submission.csv` for an AnimalCLEF table with queries.

    With `recipe`, the papers' protocols first train on the seeds of each split; the models are kept in `out`, so that
    an interrupted run goes on.
    """
    from piebald.evaluation import cow_paper, fusion_paper, open_set

    progress, folder = progress or Progress(), Path(out)
    if protocol not in PROTOCOLS:
        raise PiebaldError(f"“{protocol}” is not a protocol; choose one of {', '.join(PROTOCOLS)}.")
    if folder.is_file():
        raise PiebaldError(f"{folder} is a file; give a folder for the report.")
    preset = checked_preset(preset or (WILDFUSION if protocol == "fusion" else DEFAULT_PRESET))
    with ExitStack() as stack:
        catalogue = stack.enter_context(catalogue_at(source))
        if not (catalogue and folder.is_relative_to(catalogue.folder / "cache")):
            for name in ("report.html", "metrics.json", "submission.csv"):
                outputs.check(folder / name, catalogue)
        dataset, own_embedding = stack.enter_context(opened(catalogue or source, how, progress))
        is_contest = any(each.entry.split == "query" and each.entry.image_id for each in dataset.samples)
        if recipe and protocol == "open-set":
            raise PiebaldError(
                "A recipe goes with --protocol fusion or cows; otherwise `piebald train` shows what training brings."
            )
        away = stack.enter_context(opened(other_farm, how, progress))[0] if other_farm else None
        away_keys = {each.key for each in away.samples} if away else set()
        base = embedding or own_embedding

        def read_picture(key: str) -> Picture:
            return (away if away and key in away_keys else dataset).read_picture(key)

        def describer_for(training: list[Sample], run: str) -> "Describer":
            model = (
                _trained(dataset, training, recipe, base, settings, folder / "models" / run, device, progress)
                if recipe
                else base
            )
            describer = make_describer(model, device, dataset.cache, read_picture, progress)
            stack.enter_context(closing(describer.cache))
            fetch_weights(describer, preset_named(preset), progress)
            if describer.embedder is None and protocol != "open-set":
                raise WeightsUnavailable(describer.networks.missing[describer.embedding_id])
            return describer

        if protocol == "cows":
            report = cow_paper.evaluate_cows(
                dataset, away, describer_for, cows or cow_paper.CowProtocol(), preset, seed, progress
            )
        elif protocol == "fusion":
            report = fusion_paper.evaluate_fusion(dataset, describer_for, preset, seed, progress)
        else:
            is_as_used = catalogue and base == own_embedding and preset == DEFAULT_PRESET
            in_use = _threshold_in_use(catalogue, device, progress) if catalogue and is_as_used else None
            report = open_set.evaluate_open_set(dataset, describer_for([], ""), preset, seed, progress, in_use)
            report.warnings += _seen_in_training(base, dataset)
        if protocol != "cows" and is_contest:
            assert not isinstance(source, Catalogue)
            describer = describer_for([each for each in dataset.named if each.entry.split != "query"], "whole-database")
            rows = fusion_paper.write_submission(
                read_sources(source, how).entries, dataset, describer, preset, folder / "submission.csv", progress
            )
            report.summary.append(f"submission.csv answers {count(rows, 'query', 'queries')}.")
    report.write(folder)
    for warning in report.warnings:
        progress.notice(warning)
    return report


def goes_by(catalogue: Catalogue, progress: Progress | None = None) -> GoesBy:
    """What tells this catalogue's animals apart, in plain words. It learns first, if it has not yet."""
    from piebald.evaluation.goes_by import goes_by_of

    progress = progress or Progress()
    return goes_by_of(engine_for(catalogue, progress=progress).learn(progress).calibration)


def _threshold_in_use(catalogue: Catalogue, device: str | None, progress: Progress) -> tuple[Replay, float]:
    """What the Threshold screen shows."""
    matcher = engine_for(catalogue, device, progress).learn(progress)
    return matcher.calibration.replay, catalogue.setting("threshold", matcher.threshold())


def _trained(
    dataset: Dataset,
    samples: list[Sample],
    name: str,
    base: str,
    settings: Mapping[str, Any] | None,
    stem: Path,
    device: str | None,
    progress: Progress,
) -> str:
    from piebald.training.fit import fit
    from piebald.training.loop import job_name

    recipe = recipe_named(name, settings)
    recipe = replace(recipe, backbone=recipe.backbone or base) if name == QUICK else recipe
    path = stem.with_name(f"{stem.name}-{job_name(recipe, samples)[:8]}.safetensors")
    return str(path if path.exists() else fit(dataset, samples, recipe, path, device=device, progress=progress).path)


def _seen_in_training(embedding: str, dataset: Dataset) -> list[str]:
    from piebald.training.fit import trained_on

    seen = trained_on(embedding)
    overlap = sum(each.key[:8] in seen for each in dataset.named)
    return (
        [
            f"The embedding was trained on {count(overlap, 'of these photos', 'of these photos')}, "
            "so the figures are too good."
        ]
        if overlap
        else []
    )
