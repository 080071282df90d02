"""Every photo set, with the priors fitted without it."""

import json
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace
from unittest import mock

import numpy as np
from PIL import Image

import piebald
from piebald.exchange.source import Source
from piebald.exchange.tables import sheets
from piebald.matching import cascade
from piebald.matching.fusion import IS_LEARNED
from piebald.matching.learning.calibration import calibrate, is_right, with_learned_networks
from piebald.matching.learning.replay import Case
from piebald.matching.signals import NAMES, Aliked, Disk, LightGlue
from piebald.matching.signals.learned import learned_keypoints
from piebald.metrics import calibration_error
from piebald.photos.entry import Entry
from piebald.workflows.identifying import HEADER
from tests.benchmark.common import RESULTS, rows_of, scores
from tests.fitting import scenery
from tests.fitting.cases import NETWORKS, PhotoSet
from tests.fitting.held_out import catalogue_folder, held_out, studies_of
from tests.fitting.links import using_model_without
from tests.photo_sets import ALL_SETS, SPECIES_SETS, folder_of, table_of

SETS = (*ALL_SETS, "whales-2000")
STATIONS, SEEDS_EACH, QUERIES_EACH, STRANGERS, EMPTY_FRAMES = 12, 3, 2, 10, 4
FULL_DETAIL = 384
ANIMAL_PIXELS = 400
"""The long side of a pasted crop, in a frame of 1024 × 768."""


def results_of(name, preset="balanced", alone=False):
    path = RESULTS / "sets" / f"{name}-{preset}{'-alone' * alone}.csv"
    if not path.exists():
        with held_out(name), using_model_without(name), piebald.Catalogue(catalogue_folder(name)) as catalogue:
            piebald.enrol(catalogue, folder_of(name) / "database.csv")
            results = piebald.identify(catalogue, folder_of(name) / "queries.csv", preset=preset, alone=alone)
        rows = [[*r.row(), json.dumps([(c.name, c.confidence, c.telling) for c in r.candidates])] for r in results]
        sheets.write_rows(path, (*HEADER, "candidates"), rows)
    return rows_of(path)


def sets(_folder):
    for name in (*SETS, "seal-scenes"):
        alone = scores(name, results_of(name, alone=True))
        yield {"set": name} | scores(name, results_of(name)) | {f"{n}, alone": alone[n] for n in ("top1", "score")}


def verdicts(_folder):
    pairs = [pair for name in SETS for pair in zip(table_of(name, "answers"), results_of(name), strict=True)]
    stranger = np.array([truth["enrolled"] == "no" for truth, _ in pairs])
    right = np.array([truth["identity"] == row["candidate_1"] for truth, row in pairs])
    for verdict, column, is_so, among in (
        ("known", "confidence", right, ~stranger),
        ("new", "p_new", stranger, stranger),
    ):
        said = np.array([row["verdict"] == verdict for _, row in pairs])
        yield {
            "verdict": verdict,
            "how often right": is_so[said].mean(),
            "covers": said[among].mean(),
            "calibration error": calibration_error([float(row[column]) for _, row in pairs], is_so),
        }


def stations_of(name):
    """(seeds, queries), each a (photo, identity, station). A query is always at another animal's station."""
    random, seeds, known = np.random.default_rng(0), defaultdict(list), defaultdict(list)
    for row in table_of(name, "database"):
        seeds[row["identity"]].append(row["path"])
    answers = table_of(name, "answers")
    for row in answers:
        known[row["identity"]].append(row["path"])
    herd = random.permutation(sorted(seeds.keys() & known.keys()))[:STATIONS].tolist()
    strangers = random.permutation([row["path"] for row in answers if row["enrolled"] == "no"])[:STRANGERS]
    queries = [(path, each, (n + 1) % len(herd)) for n, each in enumerate(herd) for path in known[each][:QUERIES_EACH]]
    queries += [(str(path), "", n) for n, path in enumerate(strangers)] + [("", "", n) for n in range(EMPTY_FRAMES)]
    return [(path, each, n) for n, each in enumerate(herd) for path in seeds[each][:SEEDS_EACH]], queries


def stations(folder):
    """Each animal is seeded at a fixed camera of its own. The same photos, as crops, are the yardstick."""
    for name in SPECIES_SETS:
        yield at_stations(folder / name, name)


def at_stations(folder, name):
    random, photos = np.random.default_rng(1000), scenery.photographs()
    grounds = [
        scenery.drawn(random) if n % 3 == 0 else scenery.window(photos[random.integers(len(photos))], random)
        for n in range(STATIONS)
    ]
    grounds = [scenery.with_info_bar(each, random) for each in grounds]
    folder.mkdir(parents=True, exist_ok=True)

    def in_scene(number, path, station):
        frame = grounds[station]
        if path:
            frame = scenery.pasted(frame, Image.open(folder_of(name) / path).convert("RGB"), ANIMAL_PIXELS, random)[0]
        scenery.as_filmed(frame, random).save(file := folder / f"{number}.jpg", quality=90)
        return file

    def identified(kind, files):
        entries = [Entry(file, str(file), each) for file, (_, each, _) in zip(files, seeds, strict=False)]
        with held_out(name), piebald.Catalogue(folder / kind) as catalogue:
            piebald.enrol(catalogue, Source("seeds", entries))
            return piebald.identify(catalogue, files[len(seeds) :])

    seeds, queries = stations_of(name)
    known = [each for _, each, _ in queries if each]
    crops = identified("crops", [folder_of(name) / path for path, each, _ in seeds + queries if each])
    scenes = identified("scenes", [in_scene(n, path, station) for n, (path, _, station) in enumerate(seeds + queries)])

    def top1(results):
        return float(np.mean([[c.name for c in r.candidates[:1]] == [n] for r, n in zip(results, known, strict=False)]))

    return {
        "set": name,
        "top-1, crops": top1(crops),
        "top-1, scenes": top1(scenes),
        f"of {STRANGERS} strangers, known": sum(r.verdict == "known" for r in scenes[len(known) : -EMPTY_FRAMES]),
        f"of {EMPTY_FRAMES} empty frames, empty": sum(r.verdict == "empty" for r in scenes[-EMPTY_FRAMES:]),
        "known": sum(r.verdict == "known" for r in scenes[-EMPTY_FRAMES:]),
        "animals called empty": sum(r.verdict == "empty" for r in scenes[:-EMPTY_FRAMES]),
    }


def learned(_folder):
    """ALIKED, DISK and LightGlue at the fine signals' detail, on the leaders, where markings are finest.

    Their coefficients are fitted on the very queries that are scored, which can only flatter them.
    """
    with ExitStack() as stack:
        for signal, network in ((Aliked, "aliked"), (Disk, "disk")):
            stack.enter_context(mock.patch.object(signal, "feature", learned_keypoints(network, FULL_DETAIL)))
        stack.enter_context(mock.patch.object(LightGlue, "feature", Disk.feature))
        for name in ("tigers", "nyala"):
            with held_out(name):
                fusion, found = calibrate(studies_of(name)[0].replayed).fusion(), []
                photos = PhotoSet(name, catalogue_folder(name) / "cache")
                for photo, truth, is_stranger in photos.examined(photos.seeds, photos.queries, NETWORKS)[1]:
                    if not is_stranger:
                        cascade.look_closer(photo, photo.look(), fusion)
                        found.append(Case(photo.measures(), truth, False))

            def top1(ranked_by, found=found):
                return float(np.mean([is_right(each, ranked_by) for each in found]))

            alone = {
                signal: top1(replace(fusion, coefficients=only))
                for signal, only in zip(NAMES, np.eye(len(NAMES)), strict=True)
                if signal in ("fine", "aliked", "disk", "lightglue")
            }
            without = replace(fusion, coefficients=fusion.coefficients * ~IS_LEARNED)
            yield (
                {"set": name} | alone | {"without": top1(without), "with": top1(with_learned_networks(without, found))}
            )
