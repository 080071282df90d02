"""A chart on a matplotlib figure, which knows what photos lie behind each of its marks."""

import io
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

Limits = tuple[float, float, float, float]
"""Left, right, bottom and top, in a chart's own units."""
_DPI = 100
_FALLBACK_FONTS = (
    "Noto Sans CJK JP",
    "Microsoft YaHei",
    "Yu Gothic",
    "Malgun Gothic",
    "Arial Unicode MS",
    "Nirmala UI",
)


@dataclass(frozen=True)
class Mark:
    title: str
    sightings: Callable[[], Sequence[int]]
    """Their ids, worked out only when asked for."""
    is_pair: bool = False
    """Two photos to compare."""


@dataclass(frozen=True)
class Look:
    """Sizes are in a screen's logical pixels. The colours are those for paper."""

    width: int = 900
    height: int = 480
    scale: float = 2
    surface: str = "#ffffff"
    text: str = "#1d2529"
    quiet: str = "#5b686f"
    line: str = "#d6dde0"
    accent: str = "#0b6b96"
    caution: str = "#c66a00"
    limits: Limits | None = None
    """The part to show, of a chart that zooms."""


@dataclass(frozen=True)
class _Targets:
    starts: np.ndarray
    ends: np.ndarray
    """Both (n, 2), in logical pixels from the top left. A point ends where it starts."""
    reach: float | np.ndarray
    mark: Callable[[int], Mark]


class Drawing:
    """It uses no global state of matplotlib, so any thread may draw one."""

    def __init__(self, look: Look) -> None:
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure

        self.look = look
        self.figure = Figure((look.width / _DPI, look.height / _DPI), _DPI * look.scale, facecolor=look.surface)
        self._canvas = FigureCanvasAgg(self.figure)
        self.zoomable: Any = None
        """The axes that a wheel zooms and a drag pans, if any."""
        self.words = {"parse_math": False, "fontfamily": _fonts(), "fontsize": 9, "color": look.text}
        """How to write a person's text, in which $ is only a dollar."""
        self._targets: list[_Targets] = []

    def axes(self, left: float, top: float, right: float, bottom: float) -> Any:
        """Inside these margins. Fixed ones spare the second drawing that an automatic layout costs."""
        width, height = self.look.width, self.look.height
        inner = max(width - left - right, 10) / width, max(height - top - bottom, 10) / height
        axes = self.figure.add_axes((left / width, bottom / height, *inner), facecolor="none")
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(self.look.line)
        axes.tick_params(color=self.look.line, labelcolor=self.look.quiet, labelsize=9)
        return axes

    def legend(self, axes: Any, columns: int = 2) -> None:
        place = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0.2, "handlelength": 1}
        axes.legend(ncols=columns, frameon=False, fontsize=9, labelcolor=self.look.text, **place)

    def offer(self, axes: Any, starts: Any, mark: Callable[[int], Mark], reach: Any = 9, ends: Any = None) -> None:
        """Makes points, or lines, clickable, once the axes have their limits. What is offered first lies on top."""
        if len(starts):
            one = self._pixels(axes, starts)
            self._targets.append(_Targets(one, one if ends is None else self._pixels(axes, ends), reach, mark))

    def mark_at(self, x: float, y: float) -> Mark | None:
        for each in self._targets:
            along, towards = each.ends - each.starts, (x, y) - each.starts
            share = np.clip((along * towards).sum(1) / np.maximum((along**2).sum(1), 1e-9), 0, 1)
            misses = np.hypot(*(towards - share[:, None] * along).T)
            if (within := np.flatnonzero(misses <= each.reach)).size:
                return each.mark(int(within[misses[within].argmin()]))
        return None

    def marks(self) -> list[tuple[Mark, float, float]]:
        """Each with its middle."""
        middles = ((each, (each.starts + each.ends) / 2) for each in self._targets)
        return [(each.mark(place), x, y) for each, points in middles for place, (x, y) in enumerate(points.tolist())]

    def moved(self, x: float, y: float, zoom: float = 1, shift: tuple[float, float] = (0, 0)) -> Limits:
        """The limits after zooming in about a pixel, and dragging by some."""
        box, scale = self.zoomable.bbox, self.look.scale
        about, drag = np.array([x, self.look.height - y]) * scale, np.array([shift[0], -shift[1]]) * scale
        corners = about + (np.array([box.p0, box.p1]) - about) / zoom - drag
        (left, bottom), (right, top) = self.zoomable.transData.inverted().transform(corners).tolist()
        return left, right, bottom, top

    def pixels(self) -> np.ndarray:
        """(height, width, 4) RGBA."""
        self._canvas.draw()
        return np.asarray(self._canvas.buffer_rgba())

    def encoded(self, kind: str = "png") -> bytes:
        file = io.BytesIO()
        self.figure.savefig(file, format=kind, dpi="figure", facecolor=self.look.surface)
        return file.getvalue()

    def _pixels(self, axes: Any, points: Any) -> np.ndarray:
        x, y = axes.transData.transform(np.asarray(points, float)).T / self.look.scale
        return np.stack([x, self.look.height - y], 1)


def shortened(name: str, most: int = 18) -> str:
    return name if len(name) <= most else f"{name[: most // 2]}…{name[-(most - most // 2 - 1) :]}"


def room_for(names: Sequence[str]) -> int:
    """Pixels."""
    return 14 + round(7.6 * max((len(shortened(each)) for each in names), default=0))


@cache
def _fonts() -> list[str]:
    from matplotlib.font_manager import fontManager

    warnings.filterwarnings("ignore", "Glyph .* missing from")  # The table beside the chart spells the name.
    installed = {each.name for each in fontManager.ttflist}
    return ["DejaVu Sans", *(each for each in _FALLBACK_FONTS if each in installed)]
