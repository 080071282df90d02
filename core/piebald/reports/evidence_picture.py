"""Evidence as one picture, for a file or a report."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from piebald.matching.evidence import Evidence
from piebald.matching.terms import LINE_COLOURS

_HEIGHT, _GAP, _CAPTION = 480, 24, 44


def draw_evidence(
    evidence: Evidence, kinds: Sequence[str] = tuple(LINE_COLOURS), caption: str = "", outliers: bool = False
) -> Image.Image:
    scales = [min(_HEIGHT / each.shape[0], 900 / each.shape[1]) for each in (evidence.query, evidence.seed)]
    query, seed = (
        Image.fromarray(each).resize(
            (max(round(each.shape[1] * scale), 1), max(round(each.shape[0] * scale), 1)), Image.Resampling.LANCZOS
        )
        for each, scale in zip((evidence.query, evidence.seed), scales, strict=True)
    )
    size = max(query.width + _GAP + seed.width, 560), max(query.height, seed.height) + (_CAPTION if caption else 0)
    picture = Image.new("RGB", size, (28, 32, 36))
    picture.paste(query, (0, 0))
    picture.paste(seed, (query.width + _GAP, 0))
    pen = ImageDraw.Draw(picture, "RGBA")
    for kind in (kind for kind in kinds if kind in evidence.lines):
        lines = evidence.lines[kind]
        shown = np.flatnonzero(lines.inlier | outliers)
        for place in shown[np.argsort(lines.strength[shown])][-60:]:
            start = (lines.query_xy[place] + 0.5) * scales[0]
            end = (lines.seed_xy[place] + 0.5) * scales[1] + (query.width + _GAP, 0)
            pen.line([*start.tolist(), *end.tolist()], (*LINE_COLOURS[kind], int(50 + 170 * lines.strength[place])))
            for point in (start, end):
                pen.circle(point.tolist(), 2, LINE_COLOURS[kind])
    pen.text((12, size[1] - _CAPTION + 10), caption, "white", ImageFont.load_default(20))
    return picture
