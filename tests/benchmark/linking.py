"""From a heap of unnamed photos to the count, with the true names answering, and each set left out of the fit."""

import shutil
import time
from itertools import islice

import numpy as np
from scipy.special import expit
from sklearn.metrics import adjusted_rand_score

import piebald
from piebald.catalogue import links, reading
from piebald.matching.linking.doubts import Count
from piebald.matching.linking.rows import Row
from piebald.workflows import linking
from tests.benchmark.common import PHOTOS, RESULTS
from tests.fitting import heaps
from tests.fitting.links import Case, model_without, questioned
from tests.linking.rows import MATCH, STRANGERS

DRAWS = 400
PLOT = RESULTS / "count-by-questions.png"
WHOLE_SETS = ("zebras", "cows", "newts", "tigers", "seal-faces", "whales", "cow-faces", "turtles", "nyala")
SIZES, ANSWERS = (2_000, 20_000), 7


def counted(doubts):
    return Count.of([len(np.unique(each)) for each in doubts.draws(DRAWS)])


def outcome(case, model, most):
    states = [doubts for doubts, _ in islice(questioned(case, model), most + 1)]
    first, last, truth = states[0], states[-1], case.truth
    is_sure = expit(case.pairs.odds(model)) >= 0.9
    return {
        "photos": len(truth),
        "animals": len(set(truth)),
        "groups": len(set(first.groups)),
        "lumps": sum(len(set(truth[first.groups == each])) > 1 for each in set(first.groups)),
        "ARI before": adjusted_rand_score(truth, first.groups),
        "questions": len(states) - 1,
        "ARI after": adjusted_rand_score(truth, last.groups),
        "before": counted(first),
        "after": counted(last),
        "sure": int(is_sure.sum()),
        "sure and right": int(case.is_same[is_sure].sum()),
        "true pairs": sum(n * (n - 1) // 2 for n in np.bincount(truth).tolist()),
    }, states


def summary(name, rows):
    def total(column):
        return sum(each[column] for each in rows)

    row = {
        "set": name,
        "heaps": len(rows),
        "groups that hold two animals": total("lumps") / total("groups"),
        "ARI before": total("ARI before") / len(rows),
        "ARI after": total("ARI after") / len(rows),
        "questions a photo": total("questions") / total("photos"),
        "count within 2": sum(abs(each["after"].best - each["animals"]) <= 2 for each in rows),
    }
    for when in ("before", "after"):
        row[f"range holds, {when}"] = sum(each[when].low <= each["animals"] <= each[when].high for each in rows)
        row[f"median width, {when}"] = f"{np.median([each[when].high - each[when].low for each in rows]):g}"
    right = total("sure and right")
    return row | {"right at 0.9": right / max(total("sure"), 1), "of true pairs": right / total("true pairs")}


def surveys(_folder, kinds=heaps.SURVEYS):
    """Up to 18 animals with 1 to 6 photos each, and at most one question a photo."""
    every = []
    for name in heaps.HEAP_SETS:
        cases = [Case.of(heaps.heap(name, kind)) for kind in kinds]
        every += (rows := [outcome(each, model_without(name), len(each.ids))[0] for each in cases])
        yield summary(name, rows)
    yield summary("all", every)


def whole_sets(_folder, names=WHOLE_SETS):
    """Seeds and queries together, with one question for two photos."""
    courses = {}
    for name in names:
        case = Case.of(heaps.heap(name, heaps.WHOLE))
        row, states = outcome(case, model_without(name), len(case.ids) // 2)
        courses[name] = course(states), row["animals"]
        yield {"set": name} | {key: str(value) if isinstance(value, Count) else value for key, value in row.items()}
    plot(courses, PLOT)


def course(states):
    """(questions asked, groups, low, best, high) at a dozen moments."""
    moments = np.unique(np.linspace(0, len(states) - 1, 12).astype(int))
    return np.array([(asked, len(set(states[asked].groups)), *counted(states[asked])) for asked in moments])


def plot(courses, path):
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    figure = Figure((9, 0.6 + 2.1 * (rows := -(-len(courses) // 3))), layout="constrained")
    for place, (name, (moments, animals)) in enumerate(courses.items(), 1):
        axes, (asked, groups, low, best, high) = figure.add_subplot(rows, 3, place, title=name), moments.T
        axes.fill_between(asked, low, high, color="#0b6b96", alpha=0.2, linewidth=0, label="95% range")
        axes.plot(asked, best, color="#0b6b96", label="Count")
        axes.plot(asked, groups, ":", color="#5b686f", label="Groups")
        axes.axhline(animals, color="#c66a00", linestyle="--", label="True count")
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    figure.supxlabel("Questions answered", fontsize=10)
    figure.supylabel("Animals", fontsize=10)
    figure.savefig(path, dpi=100)


def scale(folder):
    """All but comparing the photos, on invented measures. CPU time, so that a busy machine matters less."""
    for size in SIZES:
        with piebald.Catalogue(folder / str(size)) as catalogue:
            waiting = invented(catalogue, size)
            row = {"photos": size, "grouping, s": _seconds(linking._group_the_waiting, catalogue)}
            row["count, s"] = _seconds(linking.count, catalogue)
            took = []
            for _ in range(ANSWERS):
                question = linking.next_question(catalogue)
                same = waiting[question.first] == waiting[question.second]
                answering = _seconds(linking.answer, catalogue, question, same)
                took.append((answering, _seconds(linking.next_question, catalogue)))
        shutil.rmtree(catalogue.folder)
        yield row | dict(zip(("answer, s", "next question, s"), np.median(took, axis=0), strict=True))


def invented(catalogue, size):
    """So many waiting photos, five of each animal, with 12 neighbours each. Returns each one's animal."""
    from unittest import mock

    from tests.benchmark import filler

    piebald.enrol(catalogue, sorted((PHOTOS / "cows" / "images").rglob("*.jpg"))[:5], name="Bella", study=False)
    with mock.patch("os.link"):
        filler.add_rows(catalogue, size, seeds=False)
    with catalogue.transaction() as db:
        db.execute("UPDATE sighting SET status = 'pending', individual_id = NULL, is_seed = 0")
        db.execute("DELETE FROM individual")
    return measure_by_decree(catalogue, reading.sightings(catalogue))


def measure_by_decree(catalogue, sightings):
    random, ids = np.random.default_rng(0), np.array([each.id for each in sightings])
    rows = []
    for place, each in enumerate(sightings):
        others = (place + np.array([-6, -5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 6])) % len(ids)
        alike = (others // 5 == place // 5) * random.uniform(0.2, 1) ** 2
        values = STRANGERS * random.uniform(0.8, 1.2, (len(others), 1)) + np.outer(alike, MATCH)
        rows.append((each.id, each.crop_key, *Row(ids[others], values, len(ids), True).stored()))
    links.save_neighbours(catalogue, rows)
    return {each: place // 5 for place, each in enumerate(ids.tolist())}


def _seconds(call, *arguments):
    started = time.process_time()
    call(*arguments)
    return time.process_time() - started
