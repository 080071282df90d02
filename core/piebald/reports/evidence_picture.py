"""Evidence as one picture, for a file or a report."""

import textwrap
from collections.abc import Sequence
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from piebald.matching.evidence.matches import Evidence, Lines
from piebald.matching.terms import DECIDING_KIND, LINE_COLOURS
from piebald.reports import evidence_style as style
from piebald.reports import evidence_words as words

_WIDTH, _TALLEST, _GAP, _ROW, _SPOT = 1280, 480, 16, 28, 140
_PANE = (_WIDTH - 3 * _GAP) // 2
_SPOTS = 4
_LETTERS_IN_A_ROW = 125
_SMOOTHING = 2
"""Pillow draws lines without anti-aliasing, so they are drawn this much larger."""


def draw_evidence(
    evidence: Evidence,
    kind: str = DECIDING_KIND,
    captions: Sequence[str] = ("", ""),
    heading: str = "",
    *,
    everything: bool = False,
    tone: style.Tone | None = None,
) -> Image.Image:
    """The two photos with their matches; below, the shading with its key, and the most telling spots enlarged."""
    lines, tone = (evidence.lines if everything else evidence.telling)[kind], tone or style.Tone()
    photos = [Image.fromarray(tone.applied(each)) for each in (evidence.query, evidence.seed)]
    spots = style.spot_pairs(evidence, evidence.telling[kind], _SPOTS, _SPOT)
    numbered = [] if everything else [place for place, *_ in spots]
    summary = words.all_matches(evidence, kind) if everything else words.telling_in_context(evidence, kind)
    rows = [
        *_sentences(heading),
        _texts(captions),
        _side_by_side(evidence, photos, lines, kind, numbered),
        *_sentences(summary),
        _shading_and_spots(evidence, photos[0], spots, tone),
        *_sentences(words.shares_of_coat(evidence)),
    ]
    picture, top = _blank(_WIDTH, sum(each.height for each in rows) + _GAP), _GAP // 2
    for each in rows:
        picture.paste(each, (0, top))
        top += each.height
    return picture


def _side_by_side(
    evidence: Evidence, photos: list[Image.Image], lines: Lines, kind: str, numbered: list[int]
) -> Image.Image:
    fitted = [_fitted(each, _PANE * _SMOOTHING, _TALLEST * _SMOOTHING) for each in photos]
    picture, ends = _blank(_WIDTH * _SMOOTHING, max(each.height for each in fitted) + _GAP), []
    for side, (photo, shown, xy) in enumerate(zip(photos, fitted, (lines.query_xy, lines.seed_xy), strict=True)):
        left = (_left_of(side) + _PANE // 2) * _SMOOTHING - shown.width // 2
        picture.paste(shown, (left, 0))
        ends.append(((xy + 0.5) * shown.width / photo.width + (left, 0)).tolist())
    pen = ImageDraw.Draw(picture, "RGBA")
    colours = [LINE_COLOURS[kind] if fits else style.STRAY_COLOUR for fits in lines.inlier]
    for place in style.joined_by_lines(evidence, lines):
        pen.line([*ends[0][place], *ends[1][place]], (0, 0, 0, 110), 7)
        pen.line([*ends[0][place], *ends[1][place]], colours[place], 3)
    for points in ends:
        for point, colour in zip(points, colours, strict=True):
            pen.circle(point, 7, colour, "black", 2)
        for number, place in enumerate(numbered, 1):
            pen.circle(points[place], 22, "white", "black", 3)
            pen.text(points[place], str(number), "black", _font(30), "mm")
    return picture.reduce(_SMOOTHING)


def _shading_and_spots(
    evidence: Evidence, query: Image.Image, spots: list[tuple[int, np.ndarray, np.ndarray]], tone: style.Tone
) -> Image.Image:
    shading = style.shading(evidence)
    if shading is None and not spots:
        return _blank(_WIDTH, 0)
    tall = 2 * _SPOT + 4
    picture = _blank(_WIDTH, tall + _ROW + _GAP)
    pen = ImageDraw.Draw(picture)
    if shading is not None:
        shown = _fitted(Image.alpha_composite(query.convert("RGBA"), Image.fromarray(shading)), _PANE, tall)
        picture.paste(shown, (_GAP + (_PANE - shown.width) // 2, _ROW))
        left = _GAP + 130
        for name, colour in style.SHADES.items():
            pen.rectangle((left, 6, left + 14, 20), colour)
            pen.text((left + 20, 13), name, "white", _font(16), "lm")
            left += 44 + round(pen.textlength(name, _font(16)))
    for column, (_, *patches) in enumerate(spots):
        left = _left_of(1) + column * (_PANE // _SPOTS)
        pen.text((left + _SPOT // 2, 13), f"spot {column + 1}", "white", _font(16), "mm")
        for row, patch in enumerate(patches):
            picture.paste(Image.fromarray(tone.applied(patch)), (left, _ROW + row * (_SPOT + 4)))
    return picture


def _sentences(text: str) -> list[Image.Image]:
    return [_texts([each], _WIDTH - 2 * _GAP) for each in textwrap.wrap(text, _LETTERS_IN_A_ROW)]


def _texts(texts: Sequence[str], width: int = _PANE) -> Image.Image:
    picture = _blank(_WIDTH, _ROW if any(texts) else 0)
    for side, text in enumerate(texts):
        cell, text = _blank(width, _ROW), " ".join(text.split())
        start = max((width - _font(17).getlength(text)) / 2, 0)
        ImageDraw.Draw(cell).text((start, _ROW / 2), text, "white", _font(17), "lm")
        picture.paste(cell, (_left_of(side), 0))
    return picture


def _left_of(side: int) -> int:
    return _GAP + side * (_PANE + _GAP)


def _fitted(image: Image.Image, width: int, height: int) -> Image.Image:
    scale = min(width / image.width, height / image.height)
    size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
    return image.resize(size, Image.Resampling.LANCZOS)


def _blank(width: int, height: int) -> Image.Image:
    return Image.new("RGB", (width, height), style.BACKDROP)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """Matplotlib's DejaVu Sans has the letters of most names, which Pillow's own font lacks."""
    import matplotlib

    return ImageFont.truetype(f"{matplotlib.get_data_path()}/fonts/ttf/DejaVuSans.ttf", size)
