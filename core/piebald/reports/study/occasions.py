"""Animals by occasions, as a grid."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from piebald.errors import PiebaldError
from piebald.reports.study.drawing import Drawing, Look, Mark, shortened
from piebald.reports.study.view import NO_DATES, Sheet, View, mark_of
from piebald.study.occasions import histories, occasions_of
from piebald.study.schedule import Schedule
from piebald.study.survey import Survey
from piebald.wording import count

_ROW = 14
"""Pixels that a row needs to have its name."""
_LARGEST_CELL = 34
_PAGE = 900


class OccasionsView(View):
    title = "Occasions"

    def __init__(self, survey: Survey, schedule: Schedule | None = None) -> None:
        super().__init__(survey)
        headings = ("Animal", "First seen", "Last seen", "Occasions", "Recaptures")
        self.summary = NO_DATES
        try:
            occasions = occasions_of(survey, schedule)
        except PiebaldError as error:
            occasions, self.summary = None, str(error)
        if not occasions:
            self.has_chart, self.sheet = False, Sheet(headings, [], self._row_mark)
            return
        self.histories = found = histories(survey, occasions)
        self._animals = list(found.seen)
        self.has_chart = bool(found.seen)
        rows = [
            (self.name(animal), f"{hers[min(hers)][0].at:%Y-%m-%d}", f"{hers[max(hers)][-1].at:%Y-%m-%d}", n, n - 1)
            for animal, hers in found.seen.items()
            if (n := len(hers))
        ]
        self.sheet = Sheet(headings, rows, self._row_mark)
        again = sum(len(each) > 1 for each in found.seen.values())
        length = count(occasions.days, "day") if occasions.unit == "days" else f"one {occasions.unit}"
        length += f" from {occasions.hour:02}:00" * bool(occasions.hour)
        self.caption = (
            f"Capture histories of {count(len(found.seen), 'animal')}, in the order first seen, on "
            f"{count(len(occasions), 'occasion')} of {length}, {occasions.first} to {occasions.last}."
        )
        self.summary = (
            f"{count(found.captures, 'capture')} on {count(len(occasions), 'occasion')} of {length}: "
            f"{len(found.seen):,} first, and {count(found.recaptures, 'recapture')}. "
            f"{again:,} of {count(len(found.seen), 'animal')} {'was' if again == 1 else 'were'} recaptured."
        )

    def height_at(self, width: float) -> int:
        """A row for each name if they fit on a page."""
        named = 100 + (_ROW + 1) * len(self._animals)
        return max(named, 200) if named <= _PAGE else round(min(width * 1.2, _PAGE))

    def table(self) -> tuple[Sequence[str], Iterable[Sequence[Any]]]:
        if not self.has_chart:
            return super().table()
        occasions = self.histories.occasions
        rows = zip(self.sheet.rows, map(self.histories.of, self._animals), strict=True)
        days = [str(occasions.start_of(each)) for each in range(len(occasions))]
        return [*self.sheet.headings, *days], ([*row, *map(int, history)] for row, history in rows)

    def draw(self, look: Look) -> Drawing:
        drawing, found, names = Drawing(look), self.histories, list(map(self.name, self._animals))
        margin = max(drawing.room_for(names), 48)
        width, height = look.width - margin - 40, min(look.height - 100, _LARGEST_CELL * len(names))
        axes = drawing.axes(margin, 34, 40, look.height - 34 - height)
        wanted = look.limits or (-0.5, len(found.occasions), len(names), -0.5)
        left, right = _within(wanted[0], wanted[1], len(found.occasions), width / _ROW / 1.5)
        top, bottom = _within(wanted[3], wanted[2], len(names), height / _ROW / 1.5)
        axes.set(xlim=(left, right), ylim=(bottom, top))
        across, down = width / (right - left), height / (bottom - top)
        if look.limits or min(across, down) < _ROW:
            drawing.zoomable = axes
        rows = range(math.ceil(top), math.floor(bottom) + 1)
        seen = [(each, row, n) for row in rows for n, each in enumerate(found.seen[self._animals[row]])]
        cells = np.array([each for each in seen if left <= each[0] <= right], int).reshape(-1, 3)
        points = max(min(across, down, _LARGEST_CELL) * 0.6, 1)
        for marker, colour, label in (("s", look.accent, "Recapture"), ("o", look.caution, "First capture")):
            some = cells[(cells[:, 2] == 0) == (marker == "o")]
            axes.plot(some[:, 0], some[:, 1], marker, markersize=points, markeredgewidth=0, color=colour)
            axes.plot([], [], marker, color=colour, label=label)
        drawing.legend(axes)
        named = rows if down >= _ROW else ()
        axes.set_yticks(named, [shortened(names[row]) for row in named], **drawing.words)
        axes.grid(axis="y", color=look.line, linewidth=0.5)
        if not named:
            axes.set_ylabel(f"Animals {rows[0] + 1:,} to {rows[-1] + 1:,}, in the order first seen", **drawing.words)
        ticks = range(math.ceil(left), math.floor(right) + 1, math.ceil(88 / across))
        axes.set_xticks(ticks, [f"{each + 1}\n{found.occasions.start_of(each)}" for each in ticks])
        axes.set_xlabel("Occasion, and its first day", **drawing.words)
        drawing.offer(axes, cells[:, :2], lambda place: self._cell_mark(*cells[place, :2]), max(points * 0.9, 5))
        return drawing

    def _cell_mark(self, occasion: int, row: int) -> Mark:
        animal, day = self._animals[row], self.histories.occasions.start_of(int(occasion))
        return mark_of(f"{self.name(animal)} on occasion {occasion + 1} ({day})", self.histories.seen[animal][occasion])

    def _row_mark(self, row: int) -> Mark:
        return mark_of(self.name(self._animals[row]), self.survey.by_animal[self._animals[row]])


def _within(low: float, high: float, cells: int, fewest: float) -> tuple[float, float]:
    """A range that shows at least `fewest` cells, and nothing beyond the grid."""
    span = min(max(high - low, fewest, 1), cells)
    start = min(max((low + high - span) / 2, -0.5), cells - 0.5 - span)
    return start, start + span
