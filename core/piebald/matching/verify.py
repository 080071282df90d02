"""One query against many seeds at once: which matches are scenery, and which agree on a pose."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial import cKDTree

from piebald.features import views
from piebald.features.keypoints import Keypoints
from piebald.features.outline import Outline
from piebald.matching.nearest import Neighbours
from piebald.matching.poses import MATCH, Agreement
from piebald.matching.presets import VERIFYING

_SAME_SPOT = 0.012
"""In units."""


class Pairs(NamedTuple):
    """Matches, seed after seed."""

    owner: np.ndarray
    """(M,) which seed."""
    rows: np.ndarray
    """Which of the query's keypoints."""
    columns: np.ndarray
    """Which of that seed's."""

    def only(self, kept: np.ndarray) -> "Pairs":
        return Pairs(self.owner[kept], self.rows[kept], self.columns[kept])


class Lineup:
    """A query's keypoints beside those of several seeds. Places are complex numbers here."""

    def __init__(self, query: Keypoints, outline: Outline, seeds: Sequence[tuple[Keypoints, Outline | None]]) -> None:
        """A seed has no outline if it is the query itself, in which everything sits still."""
        self._query, self._outline, self._count = query, outline, len(seeds)
        self._starts = np.cumsum([0, *(len(points) for points, _ in seeds)])
        self._xy, self._frames, self._animal = (
            np.concatenate([getattr(points, part) for points, _ in seeds]) for part in ("xy", "frames", "animal")
        )
        frame, outlines = outline.frame.tolist(), [each for _, each in seeds]
        self._may_share_scene = np.array([bool(each and each.frame.tolist() == frame) for each in outlines])
        self._is_unfound = np.array([not (each or outline).shows_animal for each in outlines])
        self._is_unfound |= not outline.shows_animal
        self._to_frames = np.array([(each or outline).unit_to_frame for each in outlines])

    def is_scenery(self, pairs: Pairs) -> np.ndarray:
        """Which matches sit still between two frames of one size, as a fixed camera's ground and info bar do.

        Those well inside the animal are spared, because she may have stood still too.
        """
        scenery = np.zeros(len(pairs.rows), bool)
        if self._may_share_scene.any():
            columns = self._starts[pairs.owner] + pairs.columns
            animal = np.minimum(self._query.animal[pairs.rows], self._animal[columns])
            open_to_doubt = np.flatnonzero(self._may_share_scene[pairs.owner] & (animal < VERIFYING.surely_animal))
            ours = views.transform(self._outline.unit_to_frame, self._query.xy[pairs.rows[open_to_doubt]])
            to_frame, xy = self._to_frames[pairs.owner[open_to_doubt]], self._xy[columns[open_to_doubt]]
            theirs = to_frame[:, :, 0] * xy[:, :1] + to_frame[:, :, 1] * xy[:, 1:] + to_frame[:, :, 2]
            scenery[open_to_doubt] = np.abs(_complex(ours - theirs)) < VERIFYING.still
        return scenery

    def in_same_scene(self, found: Neighbours) -> np.ndarray:
        """Which seeds share their ground with the query, with nothing to tell it from the animal in one of the two."""
        if not (suspects := self._may_share_scene & self._is_unfound).any():
            return suspects
        pairs = _chosen(found, found.mutual & suspects[:, None])
        still = np.bincount(pairs.owner, self.is_scenery(pairs), self._count)
        return still >= np.maximum(VERIFYING.still_in_one_scene * found.mutual.sum(axis=1), VERIFYING.enough_neighbours)

    def agreements(self, found: Neighbours, ordinary: np.ndarray, nearest_other: np.ndarray) -> dict[int, Agreement]:
        """By each seed's place. A match earns what it beats `ordinary` by: how near that keypoint comes to other
        animals anyway. That and `nearest_other` are distances, of the shape of `found`'s.
        """
        margins = ordinary - found.distance
        pairs = _chosen(found, (margins > 0) & found.mutual)
        pairs = pairs.only(~self.is_scenery(pairs))
        # No margin exceeds 2, so this sorts by seed and then by margin.
        pairs = pairs.only(np.argsort(4.0 * pairs.owner - margins[pairs.owner, pairs.rows], kind="stable"))
        rank = np.arange(len(pairs.owner)) - np.searchsorted(pairs.owner, np.arange(self._count))[pairs.owner]
        pairs = pairs.only(rank < VERIFYING.most_matches)
        places = pairs.owner, pairs.rows
        on_animal = np.sqrt(self._query.animal[pairs.rows] * self._animal[self._starts[pairs.owner] + pairs.columns])
        return self.fitted(pairs, on_animal, margins[places], nearest_other[places] - found.distance[places])

    def fitted(
        self, pairs: Pairs, inlier_weight: np.ndarray, margin: np.ndarray, lead: np.ndarray
    ) -> dict[int, Agreement]:
        """What is left of these matches' trust, and so of their credit, after geometry has had its say."""
        owner, columns = pairs.owner, self._starts[pairs.owner] + pairs.columns
        here, there = _complex(self._query.xy)[pairs.rows], _complex(self._xy)[columns]
        if len(self._query.frames):
            local_maps = _complex(self._frames)[columns] / _complex(self._query.frames)[pairs.rows]
            support = geometric_support(owner, here, there, local_maps)
            zoom, shift = self._poses(*(each[support > 0] for each in (owner, here, there)))
        else:
            zoom, shift = self._poses(owner, here, there)
            support = geometric_support(owner, here, there, zoom[owner])
        slip = np.abs(here * zoom[owner] + shift[owner] - there)
        inlier_weight = inlier_weight * support * (zoom != 0)[owner] / (1 + (slip / VERIFYING.bend) ** 2)
        kept = np.flatnonzero(inlier_weight > 0)
        matches, owner = np.empty(len(kept), MATCH), owner[kept]
        parts = pairs.rows, _real(here), _real(there), inlier_weight * margin, inlier_weight, lead
        for name, part in zip(MATCH.names or (), parts, strict=True):
            matches[name] = part[kept]
        bounds = np.searchsorted(owner, np.arange(self._count + 1)).tolist()
        strengths = np.bincount(owner, matches["score"], self._count).tolist()
        poses = np.array([[zoom.real, -zoom.imag, shift.real], [zoom.imag, zoom.real, shift.imag]]).transpose(2, 0, 1)
        angles = np.angle(zoom.conj(), deg=True).tolist()
        return {
            place: Agreement(matches[bounds[place] : bounds[place + 1]], strength, poses[place], angles[place])
            for place, strength in enumerate(strengths)
            if strength
        }

    def _poses(self, owner: np.ndarray, here: np.ndarray, there: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each seed's similarity, as a complex factor and shift. The factor is 0 if none is plausible."""
        bounds = np.searchsorted(owner, np.arange(self._count + 1)).tolist()
        poses, query_xy, seed_xy = np.zeros((self._count, 2, 3)), _real(here), _real(there)
        for place, own in enumerate(map(slice, bounds, bounds[1:])):
            if own.stop - own.start >= 3:
                pose, _ = cv2.estimateAffinePartial2D(
                    query_xy[own],
                    seed_xy[own],
                    ransacReprojThreshold=VERIFYING.pose_tolerance,
                    maxIters=300,
                    refineIters=0,
                )
                poses[place] = 0 if pose is None else pose
        zoom, shift = _complex(poses[:, :, 0]), _complex(poses[:, :, 2])
        is_plausible = (np.abs(zoom) > 1 / VERIFYING.largest_zoom) & (np.abs(zoom) < VERIFYING.largest_zoom)
        return np.where(is_plausible, zoom, 0), np.where(is_plausible, shift, 0)


def geometric_support(owner: np.ndarray, here: np.ndarray, there: np.ndarray, local_maps: np.ndarray) -> np.ndarray:
    """0 to 1 for each match: a body bends, so what counts is moving with its neighbours on the same seed.

    `local_maps` say how each match scales and turns its surroundings.
    """
    tree = cKDTree(np.column_stack([_real(here), owner]), balanced_tree=False, compact_nodes=False)
    one, other = np.ascontiguousarray(tree.query_pairs(VERIFYING.neighbourhood, output_type="ndarray").T)
    steps, seed_steps = here.take(one) - here.take(other), there.take(one) - there.take(other)
    miss = np.maximum(*(np.abs(seed_steps - steps * local_maps.take(each)) for each in (one, other)))
    together = np.flatnonzero(
        (miss < VERIFYING.stretch * np.abs(seed_steps) + _SAME_SPOT / 2) & (np.abs(steps) > _SAME_SPOT)
    )
    friends = np.bincount(np.concatenate([one.take(together), other.take(together)]), minlength=len(here))
    return np.minimum(friends / np.float32(VERIFYING.enough_neighbours), 1, dtype=np.float32)


def _chosen(found: Neighbours, among: np.ndarray) -> Pairs:
    owner, rows = np.nonzero(among)
    return Pairs(owner, rows, found.column[owner, rows])


def _complex(xy: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(xy, np.float32).view(np.complex64)[:, 0]


def _real(places: np.ndarray) -> np.ndarray:
    return places.view(np.float32).reshape(-1, 2)
