"""How evidence looks, the same on screen and in a picture."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageOps

if TYPE_CHECKING:
    from piebald.matching.evidence.matches import Evidence, Lines

BACKDROP = (28, 32, 36)
RING_COLOUR = (255, 214, 90)
STRAY_COLOUR = (204, 121, 167)
SHADES = {"agree": (0, 158, 115), "differ": (230, 60, 150), "unseen or unclear": (150, 150, 150)}
"""The key. "Differ" is hatched too, for those who see little colour."""
SPOT_REACH = 0.08
"""Half the side of an enlarged spot, against the root of its photo's area."""
_DARK, _LIFTED = 0.3, 0.38
_DAYLIGHT = 0.55
_STEEPEST_LIFT, _STEEPEST_BY_DAY = 0.35, 0.75
"""Gammas. Beside bright parts, what is dark may be a black coat, which should stay black."""
_MOST_STEPS = 6
_HATCH = 10
_EVENED = 0.6
"""How far an enlarged spot is brought to full contrast, so that one in shade can be held against one in sun."""


@dataclass(frozen=True)
class Tone:
    """A person's own steps, on top of the lift that a dark photo gets by itself."""

    brightness: int = 0
    contrast: int = 0

    def stepped(self, brightness: int = 0, contrast: int = 0) -> "Tone":
        steps = np.clip([self.brightness + brightness, self.contrast + contrast], -_MOST_STEPS, _MOST_STEPS)
        return Tone(*steps.tolist())

    def applied(self, pixels: np.ndarray, like: np.ndarray | None = None) -> np.ndarray:
        """RGB. The lift is that which `like` needs, so that two renderings of one photo look the same."""
        middle, brightest = _greys(pixels if like is None else like)
        steepest = _STEEPEST_BY_DAY if brightest > _DAYLIGHT else _STEEPEST_LIFT
        lift = max(np.log(_LIFTED) / np.log(middle), steepest) if middle < _DARK else 1.0
        gamma = lift * 0.85**self.brightness
        if gamma == 1 and not self.contrast:
            return pixels
        levels, pivot = np.linspace(0, 1, 256) ** gamma, middle**gamma
        table = (255 * (pivot + (levels - pivot) * 1.2**self.contrast)).round().clip(0, 255)
        return np.asarray(Image.fromarray(pixels).point(table.astype(int).tolist() * 3))


def shading(evidence: "Evidence") -> np.ndarray | None:
    """RGBA, to lay over the query."""
    if evidence.overlaid is None:
        return None
    from piebald.matching.evidence.overlay import AGREE, DIFFER, UNSEEN

    height, width = evidence.query.shape[:2]
    findings = np.asarray(Image.fromarray(evidence.overlaid.findings).resize((width, height), Image.Resampling.NEAREST))
    palette = np.zeros((4, 4), np.uint8)
    palette[[AGREE, DIFFER, UNSEEN]] = [(*c, alpha) for c, alpha in zip(SHADES.values(), (120, 35, 150), strict=True)]
    shaded = palette[findings]
    period = max(round(_HATCH * (width * height) ** 0.5 / 400), 4)
    shaded[(findings == DIFFER) & (np.add.outer(np.arange(height), np.arange(width)) % period < period / 4), 3] = 190
    return shaded


def spread_out(lines: "Lines", apart: float, most: int) -> list[int]:
    """The strongest that lie at least `apart` pixels from each other in the query, strongest first."""
    chosen: list[int] = []
    free = np.ones(len(lines), bool)
    for place in np.argsort(-lines.strength, kind="stable").tolist():
        if free[place] and len(chosen) < most:
            chosen.append(place)
            free &= np.hypot(*(lines.query_xy - lines.query_xy[place]).T) >= apart
    return chosen


def joined_by_lines(evidence: "Evidence", lines: "Lines") -> list[int]:
    """Every match gets its two dots. Only these get a line as well, or lines would hide the animal."""
    return spread_out(lines, 0.06 * _unit(evidence.query), 24)


def telling_spots(evidence: "Evidence", lines: "Lines", most: int) -> list[int]:
    """The places in `lines` of the strongest matches that show different markings."""
    return spread_out(lines, 2 * SPOT_REACH * _unit(evidence.query), most)


def spot_pairs(evidence: "Evidence", lines: "Lines", most: int, side: int) -> list[tuple[int, np.ndarray, np.ndarray]]:
    """The most telling spots: each one's place in `lines`, and both patches, turned to lie alike."""
    reach = SPOT_REACH * _unit(evidence.query)
    to_seed = np.eye(2) if evidence.to_seed is None else evidence.to_seed[:, :2]

    def patch(pixels: np.ndarray, centre: np.ndarray, linear: np.ndarray) -> np.ndarray:
        steps = linear * 2 * reach / side
        matrix = np.column_stack([steps, centre + 0.5 - steps @ [side / 2, side / 2]]).ravel().tolist()
        cut = Image.fromarray(pixels).transform((side, side), Image.Transform.AFFINE, matrix, Image.Resampling.BICUBIC)
        return np.asarray(Image.blend(cut, ImageOps.autocontrast(cut, 1, preserve_tone=True), _EVENED))

    return [
        (n, patch(evidence.query, lines.query_xy[n], np.eye(2)), patch(evidence.seed, lines.seed_xy[n], to_seed))
        for n in telling_spots(evidence, lines, most)
    ]


def _unit(pixels: np.ndarray) -> float:
    return float(np.sqrt(pixels.shape[0] * pixels.shape[1]))


def _greys(pixels: np.ndarray) -> tuple[float, float]:
    """0 to 1: the usual and the brightest in the middle of the picture, where the animal is."""
    height, width = pixels.shape[:2]
    middle = pixels[height // 6 : height - height // 6 : 4, width // 6 : width - width // 6 : 4].mean(axis=2)
    usual, brightest = (np.percentile(middle, [60, 97]) / 255).clip(0.01, 0.99).tolist()
    return usual, brightest
