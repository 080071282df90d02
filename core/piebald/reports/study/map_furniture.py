"""What makes a map readable on paper: coordinates, a scale bar, a key, and names that do not cover each other.

A `size` is the width and height of the map's axes, in pixels.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from piebald.catalogue.places.positions import METRES_PER_DEGREE, Position
from piebald.reports.study.drawing import PIXELS_PER_INCH, Drawing

ROUTE_ALPHA = 0.6
_PIXELS_PER_POINT = PIXELS_PER_INCH / 72
_BETWEEN_TICKS = 90


def draw_coordinates(drawing: Drawing, axes: Any, size: tuple[float, float], origin: Position | None) -> None:
    """In degrees, where the axes' metres count from `origin`; without one, the metres themselves."""
    from matplotlib.ticker import MaxNLocator

    axes.spines[:].set(visible=True, color=drawing.look.quiet, linewidth=0.6)
    axes.tick_params(color=drawing.look.quiet, length=3, pad=2)
    for axis, pixels, is_up in ((axes.xaxis, size[0], False), (axes.yaxis, size[1], True)):
        zero, per_unit = 0.0, 1.0
        if origin:
            zero = origin.latitude if is_up else origin.longitude
            per_unit = METRES_PER_DEGREE * (1 if is_up else max(math.cos(math.radians(origin.latitude)), 1e-9))
        else:
            axis.set_label_text(f"{'North' if is_up else 'East'} (m)", **drawing.words)
        low, high = zero + axis.get_view_interval() / per_unit
        ticks = MaxNLocator(max(int(pixels / _BETWEEN_TICKS), 2) + 1, steps=[1, 2, 5, 10]).tick_values(low, high)
        places = max(-math.floor(math.log10(ticks[1] - ticks[0]) + 1e-6), 0)
        ticks = [each for each in ticks if low <= each <= high and not (origin and is_up and abs(each) > 90)]
        labels = [_degrees(each, places, is_up=is_up) if origin else f"{each:,.{places}f}" for each in ticks]
        turned = {"rotation": 90, "va": "center"} if is_up else {}
        axis.set_ticks([(each - zero) * per_unit for each in ticks], labels, **turned)


def draw_scale(drawing: Drawing, axes: Any, size: tuple[float, float], metres_across: float) -> None:
    power = 10 ** math.floor(math.log10(metres_across / 4))
    metres = max(step * power for step in (1, 2, 5) if step * power <= metres_across / 4 * 1.001)
    left, up, place = 14 / size[0], 9 / size[1], {"transform": axes.transAxes, "zorder": 6}
    ends = [left, left + metres / metres_across]
    axes.plot(ends, [up, up], "|-", color=drawing.look.text, linewidth=1.2, markeredgewidth=1.2, markersize=4, **place)
    said = f"{metres:g} m" if metres < 1000 else f"{metres / 1000:,g} km"
    axes.text(ends[1] + left / 2, up, said, va="center", **place, **drawing.words)
    axes.text(1 - left / 2, 1 - up, "N ↑", ha="right", va="top", **place, **drawing.words)


def draw_key(drawing: Drawing, axes: Any, dots: Mapping[int, float], lines: Mapping[int, float]) -> None:
    """`dots` and `lines` give the width in points that stands for each number of animals, and of moves."""
    look, words = drawing.look, drawing.words | {"va": "center"}
    axes.set_axis_off()
    axes.set(xlim=(0, look.width - 16), ylim=(0, 1))
    titles = "Animals seen", "Moves"
    start, step = drawing.width_of(titles) + 24, 66
    for title, widths, y in ((titles[0], dots, 0.68), (titles[1], lines, 0.22)):
        if widths:
            axes.text(0, y, title, **words)
        for place, (number, width) in enumerate(widths.items()):
            x = start + step * place
            if widths is dots:
                fill, edge = (look.accent, look.surface) if number else (look.surface, look.accent)
                axes.plot(x, y, "o", markersize=width, mfc=fill, mec=edge, clip_on=False)
            else:
                axes.plot(
                    [x - 12, x + 12], [y, y], lw=width, color=look.caution, alpha=ROUTE_ALPHA, solid_capstyle="butt"
                )
            axes.text(x + 18, y, f"{number:,}", **words)


def name_sites(drawing: Drawing, axes: Any, names: Sequence[str], points: np.ndarray, sizes: np.ndarray) -> None:
    """The busiest first, above its dot or else below. A name that would cover another, or a dot, is left out."""
    look = drawing.look
    middles, radii = axes.transData.transform(points) / look.scale, sizes / 2 * _PIXELS_PER_POINT
    taken = np.column_stack([middles, radii, radii])  # Each box as its middle, and half its width and height.
    half_height = look.points * _PIXELS_PER_POINT * 0.6
    paper = {"facecolor": look.surface, "alpha": 0.75, "linewidth": 0, "pad": 0.5}
    for each in np.argsort(-sizes, kind="stable"):
        half = drawing.width_of([names[each]]) / 2 + 2, half_height
        for rise in np.array([1, -1]) * (radii[each] + half_height + 1):
            middle = middles[each] + (0, rise)
            if (abs(taken[:, :2] - middle) >= taken[:, 2:] + half).any(1).all():
                taken = np.vstack([taken, [*middle, *half]])
                place = {"xytext": (0, rise / _PIXELS_PER_POINT), "textcoords": "offset points", "zorder": 5}
                axes.annotate(names[each], points[each], ha="center", va="center", bbox=paper, **place, **drawing.words)
                break


def _degrees(degrees: float, places: int, *, is_up: bool) -> str:
    degrees = round((degrees + 180) % 360 - 180, places)
    hemisphere = "" if degrees in (0, -180) else ("NS" if is_up else "EW")[int(degrees < 0)]
    return f"{abs(degrees):.{places}f}°{hemisphere}"
