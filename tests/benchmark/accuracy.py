"""Is the right animal on top, and can the number beside it be trusted?"""

from dataclasses import replace

import cv2
import numpy as np
from PIL import Image

import piebald
from piebald.exchange.source import Source
from piebald.exchange.sources import read_sources
from piebald.matching.learning.calibration import calibrate, is_right
from piebald.matching.presets import Stage
from piebald.matching.signals import SIGNALS
from piebald.metrics import closed_set_scores
from tests.benchmark.common import PHOTOS, SETS, enrolled, rows_of, scores
from tests.benchmark.field import results_of
from tests.fitting.held_out import held_out, studies_of
from tests.photo_sets import SPECIES_SETS


def fast(_folder):
    for name in SPECIES_SETS:
        yield {"set": name} | scores(name, results_of(name, "fast"))


def presets(_folder):
    """The baseline takes ten minutes a set."""
    for preset in ("thorough", "wildfusion"):
        for name in SETS:
            yield {"preset": preset, "set": name} | scores(name, results_of(name, preset))


def known_queries(name):
    return [each for each in rows_of(PHOTOS / name / "answers.csv") if each["enrolled"] == "yes"]


def signals(_folder):
    """Top-1 of the whole sets by each signal alone, and by all but that one, with the priors fitted without the set."""
    table = {name: {"signal": name} for name in ("all", *(each.name for each in SIGNALS if each.stage <= Stage.FINE))}
    for name in SPECIES_SETS:
        whole = studies_of(name)[0]
        with held_out(name):
            fusion = calibrate(whole.replayed).fusion()
        known = [each for each in whole.asked if not each.is_stranger]

        def top1(coefficients, fusion=fusion, known=known):
            ranked = replace(fusion, coefficients=coefficients)
            return f"{np.mean([is_right(each, ranked) for each in known]):.2f}"

        table["all"][name] = top1(fusion.coefficients)
        for signal, only in zip(SIGNALS, np.eye(len(SIGNALS)), strict=True):
            if signal.name in table:
                table[signal.name][name] = f"{top1(only)}, {top1(fusion.coefficients * (1 - only))}"
    return table.values()


def turn(image, degrees, corners):
    blank = image.rotate(degrees, Image.Resampling.BICUBIC, expand=True)
    if corners == "blank":
        return blank
    matrix = cv2.getRotationMatrix2D((image.width / 2, image.height / 2), degrees, 1)
    matrix[:, 2] += (np.array(blank.size) - image.size) / 2
    return Image.fromarray(
        cv2.warpAffine(np.asarray(image), matrix, blank.size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    )


def turned(folder):
    """Blank corners are what an editor leaves, and betray the angle. Smeared ones hide it."""
    for name in SETS:
        known = known_queries(name)
        row = {"set": name, "top-1 upright": scores(name, results_of(name, "balanced"))["top1"]}
        for corners in ("blank", "smeared"):
            angles = np.random.default_rng(0).uniform(0, 360, len(known))
            paths = [folder / f"{name}-{corners}-{place}.jpg" for place in range(len(known))]
            for path, each, angle in zip(paths, known, angles, strict=True):
                turn(Image.open(PHOTOS / name / each["path"]).convert("RGB"), angle, corners).save(path, quality=92)
            with enrolled(name) as catalogue:
                results = piebald.identify(catalogue, paths)
            right = [
                any(c.name == each["identity"] for c in result.candidates[:1])
                for result, each in zip(results, known, strict=True)
            ]
            row[f"turned, {corners} corners"] = float(np.mean(right))
        yield row


def few_seeds(folder):
    """OpenCows2020: one random draw of seeds from train/, and all of test/."""
    entries = read_sources(PHOTOS / "opencows2020").entries
    random, drawn = np.random.default_rng(0), {}
    for place in random.permutation(len(entries)):
        if entries[place].split == "train":
            drawn.setdefault(entries[place].identity, []).append(entries[place])
    queries = [each for each in entries if each.split == "test"]
    had = 0
    with piebald.Catalogue(folder / "catalogue") as catalogue:
        for seeds in (1, 3, 5, 10):
            piebald.enrol(
                catalogue, Source("draw", [each for own in drawn.values() for each in own[had:seeds]]), study=False
            )
            results = piebald.identify(catalogue, Source("test", [replace(each, identity="") for each in queries]))
            said = [each.candidates[0].name if each.candidates else "" for each in results]
            yield {
                "seeds per cow": seeds,
                "macro F1": 100 * closed_set_scores([each.identity for each in queries], said)["macro_f1"],
            }
            had = seeds
