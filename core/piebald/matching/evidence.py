"""The keypoint matches behind a suggestion, in each crop's own pixels."""

from dataclasses import astuple, dataclass

import cv2
import numpy as np

from piebald.features import views
from piebald.features.describer import Describer
from piebald.features.keypoints import Keypoints
from piebald.features.outline import Outline
from piebald.matching import nearest, verify
from piebald.matching.comparison import snapped_turn
from piebald.matching.signals import SIGNALS
from piebald.matching.signals.base import KeypointSignal
from piebald.matching.signals.learned import glue_side
from piebald.matching.signals.overlay import Overlay, likeness_under
from piebald.matching.terms import Stage
from piebald.matching.whitening import DescriptorSpace
from piebald.progress import Progress

_GLUED_KEYPOINTS = 384
_INLIER_SUPPORT = 0.25
_ENOUGH_TO_TURN = 8
_MOST_MUTUAL = 150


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
    for signal in SIGNALS:
        progress.check()
        if not isinstance(signal, KeypointSignal) or not describer.can(signal.feature, progress):
            continue
        ours = describer.one(query_key, signal.feature, turn if signal.minds_heading else 0)
        theirs = describer.one(seed_key, signal.feature)
        glue = describer.networks.glue(signal.name, progress) if signal.stage == Stage.LEARNED else None
        if glue:
            glued = glue.match([(glue_side(ours, turn, _GLUED_KEYPOINTS), glue_side(theirs, 0, _GLUED_KEYPOINTS))])[0]
            pairs, strength = glued.pairs, glued.confidence
        else:
            pairs, strength = _mutual(ours, theirs)
        counted = ~verify.is_scenery(ours, theirs, pairs[:, 0], pairs[:, 1], outlines)
        pairs, strength, inliers = pairs[counted], strength[counted], np.zeros(0, int)
        if agreed := verify.fitted(ours, theirs, pairs[:, 0], pairs[:, 1], np.ones(len(pairs))):
            agreements.append(agreed)
            inliers = agreed.rows[agreed.credit > _INLIER_SUPPORT]
            if not signal.minds_heading and len(inliers) >= _ENOUGH_TO_TURN:
                turn = snapped_turn(max(agreements, key=lambda each: each.strength).turn)
        if kind := signal.drawn_as:
            ends = _in_pixels(outlines[0], ours.xy[pairs[:, 0]]), _in_pixels(outlines[1], theirs.xy[pairs[:, 1]])
            parts = [*ends, strength, np.isin(pairs[:, 0], inliers)]
            if kind in lines:
                parts = [np.concatenate(both) for both in zip(astuple(lines[kind]), parts, strict=True)]
            lines[kind] = Lines(*parts)
    query, seed = describer.crop(query_key).pixels, describer.crop(seed_key).pixels
    if not agreements:
        return Evidence(query, seed, lines, None, 0.0)
    pose = verify.joint_pose(agreements)
    ours_laid, theirs_laid = describer.get([query_key, seed_key], Overlay.feature)
    likeness = likeness_under(ours_laid, theirs_laid, pose)
    to_seed = views.compose(views.invert(outlines[1].crop_to_unit), views.compose(pose, outlines[0].crop_to_unit))
    aligned = cv2.warpAffine(seed, to_seed, query.shape[1::-1], flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    return Evidence(query, seed, lines, aligned, likeness, to_seed)


def _in_pixels(outline: Outline, xy: np.ndarray) -> np.ndarray:
    return views.transform(views.invert(outline.crop_to_unit), xy)


def _mutual(ours: Keypoints, theirs: Keypoints) -> tuple[np.ndarray, np.ndarray]:
    space = DescriptorSpace.fit(np.concatenate([ours.vectors(), theirs.vectors()]))
    first, second = (nearest.as_matrix(space.project(each.vectors())) for each in (ours, theirs))
    (found,) = nearest.neighbours(first, [second])
    rows = np.flatnonzero(found.mutual)
    rows = rows[np.argsort(found.distance[rows])[:_MOST_MUTUAL]]
    return np.column_stack([rows, found.index[rows]]), (1.2 - found.distance[rows]).clip(0.05, 1)
