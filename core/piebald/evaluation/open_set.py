"""How good is it on my animals, and how many photos do I need?"""

import numpy as np

from piebald.errors import PiebaldError
from piebald.evaluation import plots, sections, splits
from piebald.evaluation.report import Report, Section
from piebald.evaluation.trials import Answer, Trial, at_threshold, first_candidates
from piebald.features.describer import Describer
from piebald.matching.learning.threshold import ENOUGH, Replay
from piebald.metrics import Outcome, calibration_error, open_set_scores
from piebald.progress import Progress
from piebald.training.dataset import Dataset, Sample, by_individual, occasions, without_occasions
from piebald.wording import count

_SEED_COUNTS = (1, 2, 3, 5, 10, 20)
_ENOUGH_QUERIES = 150
_MOST_QUERIES = 400


def evaluate_open_set(
    dataset: Dataset,
    describer: Describer,
    preset: str,
    seed: int,
    progress: Progress,
    in_use: tuple[Replay, float] | None = None,
) -> Report:
    """`in_use` is a catalogue's own replay and threshold. What that threshold costs is then taken from them."""
    samples, random = dataset.named, np.random.default_rng(seed)
    report = Report(f"How well Piebald knows {dataset.name}", warnings=splits.leak_warnings(samples))
    if all(len(occasions(own)) == 1 for own in by_individual(samples).values()):
        samples = _as_separate_photos(dataset, report)
    rounds = _rounds(samples, seed)
    answers: list[Answer] = []
    decided: list[Outcome] = []
    thresholds = []
    for number, split in enumerate(rounds, 1):
        trial = Trial(describer, split.seeds, preset, progress)
        answered = trial.run(split.queries, progress, f"Testing, round {number} of {len(rounds)}")
        thresholds.append(trial.threshold)
        answers += answered
        decided += [at_threshold(each.outcome, trial.threshold, 1.0) for each in answered]
    outcomes = [each.outcome for each in answers]
    known = sum(each.enrolled for each in outcomes)
    if not known:
        raise PiebaldError(
            f"{dataset.name} has too few photos to test on: some animals need photos from two encounters."
        )
    scores = open_set_scores(decided, 1.0)
    scores["calibration_error"] = calibration_error(
        [each.confidence for each in outcomes], [each.right for each in outcomes]
    )
    curve = _seed_curve(describer, rounds, preset, random, progress)
    swept, threshold = sections.sweep([outcomes]), float(np.mean(thresholds))
    replay, own_threshold = in_use or (Replay(), threshold)
    measured = {"baks": replay.baks, "baus": replay.baus, "score": replay.score}
    cases = {
        "baks": len(replay.known),
        "baus": len(replay.strangers),
        "score": min(len(replay.known), len(replay.strangers)),
    }
    if in_use:
        threshold = own_threshold
        plain = open_set_scores(outcomes, threshold)
        for name, at in measured.items():
            scores[name] = at(threshold) if cases[name] >= ENOUGH else plain[name]
            swept[name] = {each: at(each) for each in swept[name]} if cases[name] >= ENOUGH else swept[name]
        scores["score"] = float(np.sqrt(scores["baks"] * scores["baus"]))
    margin = 1.96 * np.sqrt(max(scores["top1"] * (1 - scores["top1"]), 1 / known) / known)
    report.metrics = scores | {
        "threshold": threshold,
        "known_queries": known,
        "stranger_queries": len(outcomes) - known,
        "top1_by_seeds": curve,
        "photos_needed": sections.photos_needed(curve),
        "threshold_sweep": swept,
        "embedding": describer.embedding_id,
        "preset": preset,
    }
    report.summary = [
        f"For a new photo of a known animal, the right one is on top {scores['top1']:.0%} of the time "
        f"(give or take {margin * 100:.0f} points), and among the top five {scores['top5']:.0%}.",
        f"Left to decide alone at a threshold of {threshold:.0%}, "
        f"Piebald names {scores['baks']:.0%} of known animals' photos right, "
        f"and gives a known name to {1 - scores['baus']:.0%} of strangers.",
        sections.photos_needed_sentence(curve),
    ]
    method = (
        f"{count(known, 'photo')} of known animals and {len(outcomes) - known} of strangers, "
        f"in {count(len(rounds), 'round')}. In each, a fifth of the "
        "animals were left out to play strangers, and whole encounters of the rest were held out as new photos. "
        f"Embedding: {describer.embedding_id}; preset: {preset}."
        + (" What the threshold costs comes from the seeds' own replay, as on the Threshold screen." if in_use else "")
    )
    figures = [
        ["Top-1", "Top-5", "BAKS", "BAUS", "Score"],
        [f"{scores[name]:.3f}" for name in ("top1", "top5", "baks", "baus", "score")],
    ]
    report.sections = [
        Section(
            "How many photos per animal",
            pictures=[("", plots.curves({"Right animal on top": curve}, "Photos per animal", "Top-1", counts=True))],
        ),
        sections.threshold_section(swept, threshold),
        sections.confusion_section(describer, answers),
        *sections.map_sections(describer, samples),
        Section("How this was measured", method, figures),
    ]
    return report


def _rounds(samples: list[Sample], seed: int) -> list[splits.Split]:
    """As many as it takes to have enough queries."""
    rounds: list[splits.Split] = []
    for split in splits.open_set_splits(samples, 3, seed):
        if sum(len(each.queries) for each in rounds) < _ENOUGH_QUERIES:
            rounds.append(splits.Split(split.seeds, sorted(split.queries, key=lambda each: each.key)[:_MOST_QUERIES]))
    return rounds


def _as_separate_photos(dataset: Dataset, report: Report) -> list[Sample]:
    report.warnings.append(
        "Every animal was seen in one encounter only, "
        "so the test photos had to come from the same encounters as the seeds. "
        "Near-duplicates make these figures too good: expect much less on another day."
    )
    return without_occasions(dataset.named)


def _seed_curve(
    describer: Describer, rounds: list[splits.Split], preset: str, random: np.random.Generator, progress: Progress
) -> dict[int, float]:
    most = max(len(own) for split in rounds for own in by_individual(split.seeds).values())
    counts = sorted({min(each, most) for each in _SEED_COUNTS})
    curve = {}
    for seeds in progress.track("Trying fewer photos per animal", counts, len(counts)):
        right: list[bool] = []
        for split in rounds:
            enrolled = split.enrolled
            known = [each for each in split.queries if each.identity in enrolled][: _ENOUGH_QUERIES - len(right)]
            if known:
                said = first_candidates(describer, splits.at_most(split.seeds, seeds, random), known, preset, progress)
                right += [name == each.identity for name, each in zip(said, known, strict=True)]
        curve[seeds] = float(np.mean(right))
    return curve
