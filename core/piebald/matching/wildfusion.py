"""The baseline: embedding, ALIKED and DISK, each calibrated by itself, then averaged (Čermák et al., 2024)."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from scipy.interpolate import PchipInterpolator

from piebald.errors import WeightsUnavailable
from piebald.features import views
from piebald.features.describer import EMBEDDING, OUTLINE, Describer, Feature
from piebald.features.keypoints import ALIKED, DISK, NO_KEYPOINTS, Keypoints, pack
from piebald.features.weights import HOW_TO_GET
from piebald.matching.cache_files import DAMAGED, save_arrays
from piebald.matching.gallery import Gallery
from piebald.matching.signals.learned import keypoint_set
from piebald.matching.terms import CANDIDATES, Answer, Match, Query, Seed
from piebald.progress import Progress

NEAREST = 25
PARTS = (EMBEDDING.name, ALIKED, DISK)
_CALIBRATION_SEEDS = 24
_OTHERS_EACH = 24
_SIZE_PX = _KEYPOINTS = 256


def _of_the_square(network: str) -> Feature[Keypoints]:
    """The strongest keypoints of the whole crop, squeezed to a square."""

    def compute(describer: Describer, keys: list[str], _angle: float) -> list[Keypoints]:
        extractor = describer.networks.extractor(network, Progress())
        assert extractor
        found = extractor.extract([views.resized(describer.view(key), _SIZE_PX, _SIZE_PX).pixels for key in keys])
        places = [views.transform(views.centred(_SIZE_PX, _SIZE_PX), each.xy[:_KEYPOINTS]) for each in found]
        return [
            NO_KEYPOINTS if describer.outline(key).is_blank else pack(xy, np.ones(len(xy)), each.descriptors[: len(xy)])
            for key, xy, each in zip(keys, places, found, strict=True)
        ]

    return Feature(f"{network}-square", Keypoints, compute)


SQUARE = {network: _of_the_square(network) for network in (DISK, ALIKED)}
FEATURES: list[Feature] = [OUTLINE, EMBEDDING, *SQUARE.values()]


class WildFusion:
    def __init__(self, gallery: Gallery) -> None:
        self.gallery, self.describer = gallery, gallery.describer
        self._curves: list[PchipInterpolator] = []
        self._fitted_to = ""

    def calibrate(self, progress: Progress) -> None:
        networks = self.describer.networks
        if not self.describer.embedder or not all(
            networks.extractor(k, progress) and networks.glue(k, progress) for k in SQUARE
        ):
            raise WeightsUnavailable(f"The wildfusion preset needs every network, and some are missing. {HOW_TO_GET}")
        seeds = sorted(self.gallery.seeds.values(), key=lambda seed: seed.key)
        fingerprint = hashlib.sha256(
            repr((self.describer.signature, [(s.key, s.individual) for s in seeds])).encode()
        ).hexdigest()
        if fingerprint != self._fitted_to and seeds:
            self.describer.prepare([seed.key for seed in seeds], FEATURES, progress, "Studying seeds")
            scores, same = self._labelled_pairs(seeds, fingerprint, progress)
            self._curves, self._fitted_to = [_isotonic(column, same) for column in scores.T], fingerprint

    def identify(self, query: Query, stranger_share: float) -> Answer:
        """The method has no notion of a stranger, so `p_new` only takes half the known animals to be missed."""
        if self.describer.outline(query.key).is_blank:
            return Answer(p_new=0.0, is_empty=True)
        if not (matches := self.rank(*self.compare(query))):
            return Answer()
        return Answer(tuple(matches), (1 - matches[0].confidence) * 2 * stranger_share / (1 + stranger_share))

    def compare(self, query: Query) -> tuple[list[Seed], np.ndarray]:
        """The seeds nearest by cosine, and their (25, PARTS) calibrated scores."""
        slots = np.flatnonzero(self.gallery.allowed(query))
        if not len(slots) or self.describer.outline(query.key).is_blank:
            return [], np.zeros((0, len(PARTS)))
        cosine = self.gallery.index.embeddings[slots] @ self.describer.embedding(query.key)
        seeds = [self.gallery.at_slot[slot] for slot in slots[np.argsort(-cosine)[:NEAREST]]]
        raw = self._scores(query.key, seeds)
        # The tiny slope keeps raw order where a curve is flat.
        calibrated = [
            curve(column.clip(*curve.x[[0, -1]])) + 1e-9 * column
            for curve, column in zip(self._curves, raw.T, strict=True)
        ]
        return seeds, np.column_stack(calibrated)

    @staticmethod
    def rank(seeds: Sequence[Seed], calibrated: np.ndarray) -> list[Match]:
        """Pass fewer columns for an ablation."""
        fused = calibrated.mean(axis=1)
        best: dict[int, Match] = {}
        for row in np.argsort(-fused, kind="stable"):
            shares = tuple(
                zip(PARTS, (calibrated[row] / (calibrated[row].sum() + 1e-12)).round(3).tolist(), strict=False)
            )
            best.setdefault(
                seeds[row].individual,
                Match(seeds[row].individual, seeds[row].id, float(fused[row].clip(0, 1)), 0, shares),
            )
        return list(best.values())[:CANDIDATES]

    def _scores(self, key: str, seeds: Sequence[Seed]) -> np.ndarray:
        keys = [seed.key for seed in seeds]
        columns = [np.stack(self.describer.get(keys, EMBEDDING)) @ self.describer.embedding(key)]
        for kind in PARTS[1:]:
            glue = self.describer.networks.glue(kind, Progress())
            assert glue
            ours, *theirs = (
                keypoint_set(each, 0, _KEYPOINTS) for each in self.describer.get([key, *keys], SQUARE[kind])
            )
            columns.append([np.sum(found.confidence > 0.5) for found in glue.match([(ours, each) for each in theirs])])
        return np.column_stack(columns)

    def _labelled_pairs(self, seeds: list[Seed], fingerprint: str, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        """Some seeds, each against its own individual's and a draw of others'. Like the original, it ignores
        encounters.
        """
        path = self.gallery.folder and self.gallery.folder / "wildfusion.npz"
        if path:
            with suppress(*DAMAGED), np.load(path) as file:
                if file["fingerprint"] == fingerprint:
                    return file["scores"], file["same"]
        random = np.random.default_rng(0)
        scores, same = [], []
        chosen = seeds[:_CALIBRATION_SEEDS]
        for seed in progress.track("Calibrating WildFusion", chosen, len(chosen)):
            own = [each for each in seeds if each.individual == seed.individual and each != seed][:3] or [seed]
            others = [each for each in seeds if each.individual != seed.individual]
            others = [others[place] for place in random.permutation(len(others))[:_OTHERS_EACH]] or self.gallery.decoys(
                [seed], 3
            )
            scores.append(self._scores(seed.key, own + others))
            same += [True] * len(own) + [False] * len(others)
        if path:
            save_arrays(
                path, {"fingerprint": np.array(fingerprint), "scores": np.concatenate(scores), "same": np.array(same)}
            )
        return np.concatenate(scores), np.array(same)


def _isotonic(scores: np.ndarray, same: np.ndarray) -> PchipInterpolator:
    """Isotonic regression, with a smooth curve through its steps."""
    from sklearn.isotonic import IsotonicRegression

    steps = IsotonicRegression(out_of_bounds="clip").fit(scores, same)
    edges = steps.X_thresholds_
    knots = np.unique([edges[0], *(edges[1:] + edges[:-1]) / 2, edges[-1] + 1e-6])
    return PchipInterpolator(knots, steps.predict(knots))
