"""The few-shot cow paper's protocol. Its "unknown" cow is enrolled but was not trained on; nobody is ever called
new.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from piebald.errors import PiebaldError
from piebald.evaluation import plots, sections, splits
from piebald.evaluation.report import Report, Section
from piebald.evaluation.trials import Describers, first_candidates, nearest_neighbours
from piebald.features.describer import EMBEDDING, Describer
from piebald.matching.presets import Stage
from piebald.matching.signals import features_up_to
from piebald.metrics import closed_set_scores
from piebald.progress import Progress
from piebald.training.dataset import Dataset, by_individual

VARIANTS = {1: "first deployment", 2: "new barn", 3: "adding cows", 4: "another farm"}
KNN, MATCHER = "cosine 5-NN", "Piebald"
ALL_SEEDS = 0
_SHOWN = ("micro_accuracy", "macro_accuracy", "macro_precision", "macro_recall", "macro_f1")


@dataclass(frozen=True)
class CowProtocol:
    """The defaults are the paper's."""

    variants: Sequence[int] = (1, 2, 3, 4)
    known_percents: Sequence[int] = (10, 20, 30, 40, 50, 67, 75, 83, 90)
    folds: int = 10
    seed_counts: Sequence[int] = (1, 2, 3, 5, 10, 15, 20, 30, 40, 50, 60, 70, 80, 90, ALL_SEEDS)
    matcher: bool = True
    """Also run Piebald's matcher, which takes far longer than the k-NN."""


def draw_known(names: Sequence[str], percent: int, fold: int, seed: int = 0) -> set[str]:
    size = min(max(round(len(names) * percent / 100), 1), len(names) - 1)
    return set(np.random.default_rng([seed, percent, fold]).permutation(sorted(names))[:size].tolist())


def variant_split(variant: int, split: splits.Split, known: set[str]) -> splits.Split:
    """Variants 1 to 3; the fourth is another farm's whole split."""
    seeds = [each for each in split.seeds if variant != 2 or each.identity not in known]
    return splits.Split(seeds, [each for each in split.queries if variant == 1 or each.identity not in known])


def evaluate_cows(
    dataset: Dataset,
    other_farm: Dataset | None,
    describers: Describers,
    protocol: CowProtocol,
    preset: str,
    seed: int,
    progress: Progress,
) -> Report:
    report = Report(f"The cow paper's protocol on {dataset.name}", warnings=splits.leak_warnings(dataset.named))
    if (
        not set(protocol.variants) <= set(VARIANTS)
        or not all(0 < each < 100 for each in protocol.known_percents)
        or protocol.folds < 1
    ):
        raise PiebaldError(
            "Variants go from 1 to 4, known shares from 1 to 99 percent, and there must be at least one fold."
        )
    home = splits.closed_split(dataset.named, seed)
    away = other_farm and splits.closed_split(other_farm.named, seed)
    variants = [each for each in protocol.variants if each != 4 or away]
    if len(variants) < len(protocol.variants):
        report.warnings.append("Variant 4 was not run: it needs a second farm's photos (--other-farm).")
    if not variants or len(home.enrolled) < 2 or not home.queries:
        raise PiebaldError(
            f"There is nothing to test: {dataset.name} needs two cows with several photos, "
            "and variant 4 needs --other-farm."
        )
    runs: dict[tuple[int, int, int, str], list[dict[str, float]]] = defaultdict(list)
    for percent in protocol.known_percents:
        for fold in range(protocol.folds):
            known = draw_known(sorted(home.enrolled), percent, fold, seed)
            describer = describers(
                [each for each in home.seeds if each.identity in known], f"known-{percent}-fold-{fold + 1}"
            )
            for variant in variants:
                split = away if variant == 4 and away else variant_split(variant, home, known)
                progress.start(f"{percent}% known, fold {fold + 1}, {VARIANTS[variant]}")
                for (seeds, method), scores in _measure(
                    describer, split, protocol, preset, [seed, fold], progress
                ).items():
                    runs[variant, percent, seeds, method].append(scores)
    rows = [
        {"variant": variant, "known_percent": percent, "seeds": seeds or "all", "method": method, "folds": len(folds)}
        | {
            measure: {
                "mean": float(np.mean([f[measure] for f in folds])),
                "sd": float(np.std([f[measure] for f in folds])),
            }
            for measure in folds[0]
        }
        for (variant, percent, seeds, method), folds in runs.items()
    ]
    report.metrics = {"results": rows, "preset": preset}
    _describe(report, runs, max(map(len, by_individual(home.seeds).values())))
    return report


def _measure(
    describer: Describer, split: splits.Split, protocol: CowProtocol, preset: str, draw: list[int], progress: Progress
) -> dict[tuple[int, str], dict[str, float]]:
    truth = [each.identity for each in split.queries]
    measured = {}
    for count in protocol.seed_counts if truth else ():
        # The same draw for every count, so that more seeds always include the fewer.
        seeds = splits.at_most(split.seeds, count or len(split.seeds), np.random.default_rng(draw))
        describer.prepare(
            [each.key for each in seeds + split.queries],
            features_up_to(Stage.FINE) if protocol.matcher else [EMBEDDING],
            progress,
        )
        measured[count, KNN] = closed_set_scores(truth, nearest_neighbours(describer, seeds, split.queries))
        if protocol.matcher:
            progress.start(f"Matching with {count or 'all'} seeds per cow")
            measured[count, MATCHER] = closed_set_scores(
                truth, first_candidates(describer, seeds, split.queries, preset, progress)
            )
    return measured


def _describe(report: Report, runs: dict[tuple[int, int, int, str], list[dict[str, float]]], most: int) -> None:
    for variant in dict.fromkeys(key[0] for key in runs):
        table: list[Sequence[object]] = [["Known", "Seeds", "Method", *(name.replace("_", " ") for name in _SHOWN)]]
        lines: dict[str, dict[float, float]] = defaultdict(dict)
        own = {key[1:]: folds for key, folds in runs.items() if key[0] == variant}
        middle = min((percent for percent, _, _ in own), key=lambda percent: abs(percent - 50))
        for (percent, seeds, method), folds in own.items():
            values = [[100 * fold[name] for fold in folds] for name in _SHOWN]
            table.append(
                [
                    f"{percent}%",
                    seeds or "all",
                    method,
                    *(f"{np.mean(each):.1f} ± {np.std(each):.1f}" for each in values),
                ]
            )
            if percent == middle:
                lines[method][seeds or most] = float(np.mean(values[0])) / 100
        for method, curve in lines.items():
            sentence = sections.photos_needed_sentence({int(seeds): share for seeds, share in sorted(curve.items())})
            report.summary.append(f"{VARIANTS[variant].capitalize()}, {middle}% known, {method}: {sentence}")
        picture = plots.curves(lines, "Seeds per cow", "Accuracy", counts=True)
        report.sections.append(
            Section(
                f"Variant {variant}: {VARIANTS[variant]}",
                "Mean ± sd over folds.",
                table,
                [(f"With {middle}% of the cows known.", picture)],
            )
        )
