"""Both papers' recipes on half of OpenCows2020, tested on the other half (variant 2), cut down to suit a CPU."""

import json
import time

import piebald
from piebald.evaluation.cow_paper import CowProtocol
from tests.benchmark.common import PHOTOS, enrolled

SMALL = {"backbone": "resnet-18", "size": 128, "epochs": 6, "validation_share": 0.1}
GENTLE = {"optimiser": "adamw", "learning_rate": 3e-4, "margin": 0.2, "scale": 16, "batch_size": 32, "distortion": 0}
RUNS = {
    "triplet": {"recipe": "triplet", "settings": SMALL | {"learning_rate": 0.02}},
    "arcface": {"recipe": "arcface", "settings": SMALL | GENTLE},
    "untrained": {"embedding": "resnet-18"},
}
PROTOCOL = CowProtocol(variants=[2], known_percents=[50], folds=1, seed_counts=[1, 3, 5, 10], matcher=False)


def recipes(folder):
    for name, options in RUNS.items():
        if not (folder / name / "metrics.json").exists():
            piebald.evaluate(PHOTOS / "opencows2020", folder / name, protocol="cows", cows=PROTOCOL, **options)
        results = json.loads((folder / name / "metrics.json").read_text())["results"]
        yield {"ResNet-18": name} | {
            f"macro F1, {each['seeds']} seeds": 100 * each["macro_f1"]["mean"] for each in results
        }


def quick(folder):
    from piebald.workflows.training import compare_embedding

    with enrolled("cow-faces") as catalogue:
        started = time.monotonic()
        trained = piebald.train(catalogue, folder / "quick.safetensors")
        seconds = time.monotonic() - started
        yield {"seconds": seconds, "result": str(compare_embedding(catalogue, str(trained.path)))}
