"""The keypoint matches behind a suggestion, in each crop's own pixels."""

from dataclasses import dataclass

import cv2
import numpy as np

from piebald.features import views
from piebald.features.describer import LEARNED, Describer
from piebald.features.keypoints import PATCHES, SIFT, Keypoints
from piebald.matching import overlay, verify
from piebald.matching.examination import glue_side, snapped_turn
from piebald.matching.whitening import DescriptorSpace
from piebald.progress import Progress

_GLUED_KEYPOINTS = 384
_INLIER_SUPPORT = 0.25


@dataclass(frozen=True)
class Lines:
    query_xy: np.ndarray
    """(M, 2)"""
    seed_xy: np.ndarray
    strength: np.ndarray
    """(M,) 0 to 1."""
    inlier: np.ndarray
    """(M,) whether the match agrees with the pose of the rest."""


@dataclass(frozen=True)
class Evidence:
    query: np.ndarray
    """(height, width, 3) RGB."""
    seed: np.ndarray
    lines: dict[str, Lines]
    """By kind of keypoint; a kind whose weights are missing is absent."""
    aligned_seed: np.ndarray | None
    """The seed warped onto the query; None if no pose was found."""
    overlay: float
    to_seed: np.ndarray | None = None
    """(2, 3), from the query's pixels to the seed's."""


def evidence_for(describer: Describer, query_key: str, seed_key: str, progress: Progress) -> Evidence:
    """Needs no index, so any two crops can be compared, beside any running job."""
    outlines = describer.outline(query_key), describer.outline(seed_key)
    lines: dict[str, Lines] = {}
    agreements: list[verify.Agreement] = []
    turn = 0.0
    for kind in (SIFT, PATCHES, *LEARNED):
        progress.check()
        if not describer.can(kind, progress):
            continue
        ours, theirs = describer.keypoints(query_key, kind, turn), describer.keypoints(seed_key, kind)
        glue = describer.networks.glue(kind, progress) if kind in LEARNED else None
        if glue:
            glued = glue.match([(glue_side(ours, turn, _GLUED_KEYPOINTS), glue_side(theirs, 0, _GLUED_KEYPOINTS))])[0]
            pairs, strength = glued.pairs, glued.confidence
        else:
            pairs, strength = _mutual(ours, theirs)
        query_xy, seed_xy = ours.xy[pairs[:, 0]], theirs.xy[pairs[:, 1]]
        support = np.zeros(len(pairs))
        if (pose := verify.fit_pose(query_xy, seed_xy)) is not None:
            support = verify.geometric_support(views.transform(pose, query_xy), seed_xy)
            agreements.append(verify.Agreement(query_xy, seed_xy, strength * support, pose))
            if kind == SIFT and np.sum(support > _INLIER_SUPPORT) >= 8:
                turn = snapped_turn(agreements[0].turn)
        if kind != PATCHES:
            ends = (
                views.transform(views.invert(o.crop_to_unit), xy)
                for o, xy in zip(outlines, (query_xy, seed_xy), strict=True)
            )
            lines[kind] = Lines(next(ends), next(ends), strength, support > _INLIER_SUPPORT)
    query, seed = describer.crop(query_key).pixels, describer.crop(seed_key).pixels
    if not agreements:
        return Evidence(query, seed, lines, None, 0.0)
    likeness, pose = overlay.best_fit(*outlines, agreements)
    to_seed = views.compose(views.invert(outlines[1].crop_to_unit), views.compose(pose, outlines[0].crop_to_unit))
    aligned = cv2.warpAffine(seed, to_seed, query.shape[1::-1], flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    return Evidence(query, seed, lines, aligned, likeness, to_seed)


def _mutual(ours: Keypoints, theirs: Keypoints) -> tuple[np.ndarray, np.ndarray]:
    space = DescriptorSpace.fit(np.concatenate([ours.vectors(), theirs.vectors()]))
    first, second = (verify.as_matrix(space.project(each.vectors())) for each in (ours, theirs))
    found = verify.neighbours(first, len(ours), second, len(theirs))
    rows = np.flatnonzero(found.mutual)
    rows = rows[np.argsort(found.distance[rows])[:150]]
    return np.column_stack([rows, found.index[rows]]), (1.2 - found.distance[rows]).clip(0.05, 1)
