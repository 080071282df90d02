"""Parts that several protocols' reports share."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from piebald.evaluation import plots
from piebald.evaluation.report import Section
from piebald.evaluation.trials import Answer
from piebald.features.describer import EMBEDDING, Describer
from piebald.metrics import Outcome, open_set_scores
from piebald.training.dataset import Sample
from piebald.wording import count

THRESHOLDS = [round(0.05 * step, 2) for step in range(1, 20)]


def sweep(by_dataset: Sequence[Sequence[Outcome]]) -> dict[str, dict[float, float]]:
    """With several datasets, the root is taken for each and then averaged."""
    scores = {at: [open_set_scores(outcomes, at) for outcomes in by_dataset] for at in THRESHOLDS}
    return {
        measure: {at: float(np.mean([each[measure] for each in scores[at]])) for at in THRESHOLDS}
        for measure in ("baks", "baus", "score")
    }


def threshold_section(swept: Mapping[str, Mapping[float, float]], threshold: float) -> Section:
    lines = {
        "Known animals named right (BAKS)": swept["baks"],
        "Strangers given no name (BAUS)": swept["baus"],
        "Their geometric mean": swept["score"],
    }
    best = max(swept["score"], key=lambda at: swept["score"][at])
    text = (
        f"The threshold in use is {threshold:.2f}. With hindsight, "
        f"{best:.2f} would have scored best, at {swept['score'][best]:.0%}."
    )
    return Section(
        "What the threshold costs",
        text,
        pictures=[("", plots.curves(lines, "Threshold", "Share right", mark=threshold))],
    )


def photos_needed(curve: Mapping[int, float]) -> dict[str, int | None]:
    return {
        f"{goal:.0%}": next((seeds for seeds, share in curve.items() if share >= goal), None) for goal in (0.9, 0.95)
    }


def photos_needed_sentence(curve: Mapping[int, float]) -> str:
    most = max(curve)
    parts = [
        f"{goal} takes {count(seeds, 'photo')} per animal"
        if seeds
        else f"{goal} is not reached with up to {count(most, 'photo')} per animal"
        for goal, seeds in photos_needed(curve).items()
    ]
    return (
        f"Getting the right animal on top: {'; '.join(parts)}. "
        f"With {most}, it is on top for {curve[most]:.0%} of photos."
    )


def confusion_section(describer: Describer, answers: Sequence[Answer]) -> Section:
    wrong = [each for each in answers if each.outcome.enrolled and not each.outcome.right and each.best_seed]
    wrong.sort(key=lambda each: -each.outcome.confidence)
    pairs = Counter(frozenset((each.outcome.truth, each.outcome.candidates[0])) for each in wrong)
    pictures = []
    for pair, times in pairs.most_common(5):
        worst = next(each for each in wrong if {each.outcome.truth, each.outcome.candidates[0]} == pair)
        assert worst.best_seed
        strip = plots.side_by_side(describer.crop(worst.query.key).pixels, describer.crop(worst.best_seed.key).pixels)
        pictures.append(
            (
                f"{worst.outcome.truth} (left) was taken for {worst.best_seed.identity} (right). "
                f"Mixed up {count(times, 'time')}.",
                strip,
            )
        )
    return Section(
        "Animals most often mixed up", "" if pairs else "No known animal was taken for another.", pictures=pictures
    )


def map_sections(describer: Describer, samples: Sequence[Sample]) -> list[Section]:
    shown = samples[:800]
    if len(shown) < 5 or not describer.can(EMBEDDING):
        return []
    picture = plots.embedding_map(
        np.stack(describer.get([each.key for each in shown], EMBEDDING)), [each.identity for each in shown]
    )
    text = (
        "Each mark is a photo, placed by its embedding (t-SNE), "
        "with one colour and shape per animal. Where animals mingle, training may help."
    )
    return [Section("A map of the photos", text, pictures=[("", picture)])]
