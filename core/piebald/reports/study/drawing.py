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
PIXELS_PER_INCH = 100
_NARROW = 480
_CAPTION_MARGIN = 6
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

    width: float = 900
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
    caption: str = ""
    """It goes under the chart, and adds to the height."""

    @property
    def is_narrow(self) -> bool:
        """As a journal's column is."""
        return self.width < _NARROW

    @property
    def points(self) -> float:
        """The size of text."""
        return 7.5 if self.is_narrow else 9


@dataclass(frozen=True)
class _Targets:
    starts: np.ndarray
    ends: np.ndarray
    """Both (n, 2), in logical pixels from the top left. A point ends where it starts."""
    reach: float | np.ndarray
    mark: Callable[[int], Mark]


class Drawing:
    """It uses none of pyplot's shared figures, so any thread may draw one."""

    def __init__(self, look: Look) -> None:
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure

        self.look = look
        self.figure = Figure(dpi=PIXELS_PER_INCH * look.scale, facecolor=look.surface)
        self._canvas = FigureCanvasAgg(self.figure)
        self.zoomable: Any = None
        """The axes that a wheel zooms and a drag pans, if any."""
        self.words = {"parse_math": False, "fontfamily": _fonts(), "fontsize": look.points, "color": look.text}
        """How to write a person's text, in which $ is only a dollar."""
        self._targets: list[_Targets] = []
        lines = self._wrapped(look.caption, look.width - 3 * _CAPTION_MARGIN)
        self._footer = round(len(lines) * look.points * 1.9) + 2 * _CAPTION_MARGIN if lines else 0
        self._height = look.height + self._footer
        # A hair over, because the canvas rounds its pixels down.
        self.figure.set_size_inches(np.array([look.width, self._height]) / PIXELS_PER_INCH + 1e-9)
        if lines:
            corner = _CAPTION_MARGIN / look.width, (self._footer - _CAPTION_MARGIN) / self._height
            self.figure.text(*corner, "\n".join(lines), va="top", linespacing=1.3, **self.words)

    def width_of(self, texts: Sequence[str]) -> float:
        """Pixels that the widest of them needs."""
        from matplotlib.font_manager import FontProperties

        font, renderer = FontProperties(family=_fonts(), size=self.look.points), self._canvas.get_renderer()
        widths = (renderer.get_text_width_height_descent(each, font, False)[0] for each in texts)
        return max(widths, default=0) / self.look.scale

    def room_for(self, names: Sequence[str]) -> float:
        """Pixels, for them as the labels of an axis."""
        return 14 + 1.05 * self.width_of(sorted(map(shortened, names), key=len)[-30:])

    def axes(self, left: float, top: float, right: float, bottom: float) -> Any:
        """Inside these margins. Fixed ones spare the second drawing that an automatic layout costs."""
        width, height, bottom = self.look.width, self._height, bottom + self._footer
        inner = max(width - left - right, 10) / width, max(height - top - bottom, 10) / height
        axes = self.figure.add_axes((left / width, bottom / height, *inner), facecolor="none")
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(self.look.line)
        axes.tick_params(color=self.look.line, labelcolor=self.look.quiet, labelsize=self.look.points)
        return axes

    def legend(self, axes: Any, columns: int = 2) -> None:
        """Above the axes; in a narrow figure, from its very edge."""
        box = axes.get_position()
        left = (4 / self.look.width - box.x0) / box.width if self.look.is_narrow else 0
        place = {"loc": "lower left", "bbox_to_anchor": (left, 1), "borderaxespad": 0.2}
        spacing = {"handlelength": 1, "handletextpad": 0.5, "columnspacing": 1.2}
        axes.legend(
            ncols=columns, frameon=False, fontsize=self.look.points, labelcolor=self.look.text, **place, **spacing
        )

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
        about, drag = np.array([x, self._height - y]) * scale, np.array([shift[0], -shift[1]]) * scale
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
        return np.stack([x, self._height - y], 1)

    def _wrapped(self, text: str, width: float) -> list[str]:
        lines: list[str] = []
        for word in text.split():
            if lines and self.width_of([longer := f"{lines[-1]} {word}"]) <= width:
                lines[-1] = longer
            else:
                lines.append(word)
        return lines


def shortened(name: str, most: int = 18) -> str:
    return name if len(name) <= most else f"{name[: most // 2]}…{name[-(most - most // 2 - 1) :]}"


@cache
def _fonts() -> list[str]:
    from matplotlib import rcParams
    from matplotlib.font_manager import fontManager

    rcParams["pdf.fonttype"] = 42  # TrueType. Publishers refuse the default, Type 3.
    warnings.filterwarnings("ignore", "Glyph .* missing from")  # The table beside the chart spells the name.
    installed = {each.name for each in fontManager.ttflist}
    return ["DejaVu Sans", *(each for each in _FALLBACK_FONTS if each in installed)]
