"""Lay a seed over the query, and see whether the whole coat lines up, not only the matched spots."""

from collections.abc import Sequence

import cv2
import numpy as np

from piebald.features import views
from piebald.features.outline import Outline
from piebald.matching.verify import Agreement

_STIFFNESS = np.diag([0.01, 0.01, 1e-4])


def best_fit(query: Outline, seed: Outline, agreements: Sequence[Agreement]) -> tuple[float, np.ndarray]:
    """How alike the two look, 0 to 1, under the (2, 3) map from query to seed that the matches give."""
    pose = _refined_pose(agreements)
    return _likeness(query, seed, pose), pose


def _refined_pose(agreements: Sequence[Agreement]) -> np.ndarray:
    """The strongest pose, loosened to an affine map that fits every kind of match."""
    query_xy = np.concatenate([each.query_xy for each in agreements])
    seed_xy = np.concatenate([each.seed_xy for each in agreements])
    points = np.column_stack([query_xy, np.ones(len(query_xy))])
    pose = max(agreements, key=lambda each: each.strength).pose.T
    for reach in (0.1, 0.07):
        weighted = points.T * np.exp(-((points @ pose - seed_xy) ** 2).sum(1) / reach**2)
        pose = np.linalg.solve(weighted @ points + _STIFFNESS, weighted @ seed_xy + _STIFFNESS @ pose)
    return pose.T


def _likeness(query: Outline, seed: Outline, pose: np.ndarray) -> float:
    """Correlation of local contrast where both show animal, 0 to 1, less for a small overlap."""
    to_seed = views.compose(views.invert(seed.miniature_to_unit), views.compose(pose, query.miniature_to_unit))
    laid = cv2.warpAffine(
        seed.layers, to_seed, query.miniature.shape[::-1], flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    )
    ours, theirs = query.layers[..., 0].ravel(), laid[..., 0].ravel()
    weight = np.sqrt(query.layers[..., 1] * laid[..., 1]).ravel()
    total = weight.sum() + 1e-6
    ours, theirs = ours - weight @ ours / total, theirs - weight @ theirs / total
    correlation = (weight * ours) @ theirs / np.sqrt((weight * ours) @ ours * ((weight * theirs) @ theirs) + 1e-6)
    return max(float(correlation * np.sqrt(min(total / query.layers[..., 1].sum(), 1))), 0.0)
