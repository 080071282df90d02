"""The multilevel fusion paper's protocol: BAKS and BAUS per dataset, the threshold sweep, and the ablation."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from piebald.evaluation import sections, splits
from piebald.evaluation.report import Report, Section
from piebald.evaluation.trials import Answer, Describers, Trial
from piebald.exchange.tables import sheets
from piebald.features.describer import Describer
from piebald.matching.presets import WILDFUSION, WILDFUSION_THRESHOLD
from piebald.metrics import NEW_INDIVIDUAL, open_set_scores
from piebald.photos.entry import Entry
from piebald.progress import Progress
from piebald.training.dataset import Dataset, Sample

ABLATION = ("embedding", "embedding + ALIKED", "embedding + ALIKED + DISK")
_MEASURES = ("top1", "top5", "baks", "baus", "score")


def evaluate_fusion(dataset: Dataset, describers: Describers, preset: str, seed: int, progress: Progress) -> Report:
    """The ablation is always WildFusion's; the headline figures are those of `preset`."""
    report = Report(f"The fusion paper's protocol on {dataset.name}", warnings=splits.leak_warnings(dataset.named))
    answers: dict[str, dict[str, list[Answer]]] = defaultdict(dict)
    thresholds: dict[tuple[str, str], float] = defaultdict(lambda: WILDFUSION_THRESHOLD)
    headline = ABLATION[-1] if preset == WILDFUSION else f"Piebald {preset}"
    by_name = {
        name: splits.stated_split(each) or splits.open_set_splits(each, 1, seed)[0]
        for name, each in _by_dataset(dataset.named).items()
    }
    describer = describers([each for split in by_name.values() for each in split.seeds], "test-split")
    for name, split in by_name.items():
        trial = Trial(describer, split.seeds, WILDFUSION, progress)
        baseline = trial.matcher.wildfusion
        compared = [
            baseline.compare(each.query())
            for each in progress.track(f"WildFusion on {name}", split.queries, len(split.queries))
        ]
        for parts, method in enumerate(ABLATION, 1):
            ranked = (baseline.rank(seeds, scores[:, :parts]) for seeds, scores in compared)
            answers[method][name] = [
                trial.answer(query, matches) for query, matches in zip(split.queries, ranked, strict=True)
            ]
        if preset != WILDFUSION:
            trial = Trial(describer, split.seeds, preset, progress)
            answers[headline][name], thresholds[headline, name] = trial.run(split.queries, progress), trial.threshold
    scores = {
        method: {
            name: open_set_scores([a.outcome for a in each], thresholds[method, name]) for name, each in by_name.items()
        }
        for method, by_name in answers.items()
    }
    means = {
        method: {m: float(np.mean([each[m] for each in by_name.values()])) for m in _MEASURES}
        for method, by_name in scores.items()
    }
    swept = sections.sweep([[a.outcome for a in each] for each in answers[headline].values()])
    report.metrics = means[headline] | {
        "datasets": scores[headline],
        "ablation": means,
        "threshold_sweep": swept,
        "embedding": describer.embedding_id,
    }
    report.summary = [
        f"{headline}, on the embedding {describer.embedding_id}, "
        f"scores {means[headline]['score']:.3f}: the mean over datasets of √(BAKS·BAUS)."
    ]
    report.sections = [
        Section("Each dataset", rows=_table("Dataset", scores[headline])),
        Section(
            "What each signal adds", "WildFusion's rows are at its fixed threshold of 0.4.", _table("Method", means)
        ),
        sections.threshold_section(swept, float(np.mean([thresholds[headline, name] for name in answers[headline]]))),
        sections.confusion_section(describer, [a for each in answers[headline].values() for a in each]),
        *sections.map_sections(describer, dataset.named),
    ]
    return report


def write_submission(
    entries: Sequence[Entry], dataset: Dataset, describer: Describer, preset: str, path: Path, progress: Progress
) -> int:
    """AnimalCLEF's file: every query row, in order. One that cannot be read is new, as the contest needs an answer."""
    asked = [entry for entry in entries if entry.split == "query"]
    said: dict[int, str] = {}
    for name, queries in _by_dataset([each for each in dataset.samples if each.entry.split == "query"]).items():
        seeds = _by_dataset([each for each in dataset.named if each.entry.split != "query"]).get(name, [])
        trial = Trial(describer, seeds, preset, progress)
        for answer in trial.run(queries, progress, f"Identifying {name}"):
            if answer.outcome.candidates and answer.outcome.confidence >= trial.threshold:
                said[answer.query.entry.row] = answer.outcome.candidates[0]
    sheets.write_text(
        path, ("image_id", "identity"), [(entry.image_id, said.get(entry.row, NEW_INDIVIDUAL)) for entry in asked]
    )
    return len(asked)


def _by_dataset(samples: Sequence[Sample]) -> dict[str, list[Sample]]:
    found = defaultdict(list)
    for each in samples:
        found[each.entry.dataset or "all"].append(each)
    return dict(sorted(found.items()))


def _table(heading: str, scores: dict[str, dict[str, float]]) -> list[list[str]]:
    return [
        [heading, "Top-1", "Top-5", "BAKS", "BAUS", "Score"],
        *([name, *(f"{each[m]:.3f}" for m in _MEASURES)] for name, each in scores.items()),
    ]
