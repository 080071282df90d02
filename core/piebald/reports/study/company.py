"""Who is seen with whom, as a matrix of half-weight indices."""

import numpy as np

from piebald.reports.study.drawing import Drawing, Look, Mark, shortened
from piebald.reports.study.view import NO_DATES, Sheet, View
from piebald.study.company import USUAL_MINUTES, meetings, ties, together_means
from piebald.study.survey import Survey
from piebald.wording import count

_ROW = 14
"""Pixels that a row needs to have its name."""
_LARGEST_CELL, _ROOM_FOR_A_NUMBER, _KEY = 64, 32, 80


class CompanyView(View):
    title = "Company"

    def __init__(self, survey: Survey, minutes: int = USUAL_MINUTES, hour: int = 0) -> None:
        super().__init__(survey)
        self.minutes, self.hour, self.ties = minutes, hour, ties(survey, minutes, hour)
        self.has_chart = bool(self.ties)
        rows = [(self.name(e.one), self.name(e.other), round(e.half_weight, 3), *e[2:]) for e in self.ties]
        headings = ("Animal", "With", "Index", "Days together", "First's days", "Second's days")
        self.sheet = Sheet(headings, rows, self._mark)
        self.summary = (
            f"{count(len(rows), 'pair was', 'pairs were')} seen together, which means {together_means(minutes)}. "
            "The half-weight index runs from 0, never together, to 1, together on every day that either was seen."
            if survey.dated
            else NO_DATES
        )
        self.caption = (
            f"Half-weight association index between animals, from 0 (never together) to 1 (together on every day that "
            f"either was seen). Together means {together_means(minutes)}."
        )

    def height_at(self, width: float) -> int:
        return round(min(150 + _LARGEST_CELL * len({e for each in self.ties for e in each[:2]}), width - 50, 760))

    def draw(self, look: Look) -> Drawing:
        from matplotlib.colors import LinearSegmentedColormap

        drawing = Drawing(look)
        margin = drawing.room_for([self.name(animal) for each in self.ties[:100] for animal in each[:2]])
        room = max(min(look.width - margin - _KEY, look.height - margin - 34), 2 * _ROW)
        order = self._closest(int(room // _ROW))
        side, place = min(room, _LARGEST_CELL * len(order)), {animal: row for row, animal in enumerate(order)}
        left = margin + (look.width - margin - _KEY - side) / 2
        axes = drawing.axes(left, 30, look.width - left - side, look.height - 30 - side)
        cells = [
            (place[one], place[other], number)
            for number, tie in enumerate(self.ties)
            if tie.one in place and tie.other in place
            for one, other in (tie[:2], tie[1::-1])
        ]
        indices = np.where(np.eye(len(order)), np.nan, 0)
        for x, y, number in cells:
            index = indices[y, x] = self.ties[number].half_weight
            if side / len(order) >= _ROOM_FOR_A_NUMBER:
                words = drawing.words | {"color": look.surface if index > 0.6 else look.text}
                axes.text(x, y, f"{index:.2f}", ha="center", va="center", **words)
        shades = LinearSegmentedColormap.from_list("", [look.surface, look.accent]).with_extremes(bad=look.line)
        edges = np.arange(len(order) + 1) - 0.5
        mesh = axes.pcolormesh(
            edges, edges, indices, cmap=shades, vmin=0, vmax=1, edgecolor=look.line, linewidth=0.3, antialiased=True
        )
        axes.set_ylim(edges[-1], edges[0])
        names = [shortened(self.name(each)) for each in order]
        axes.set_xticks(range(len(order)), names, rotation=90, **drawing.words)
        axes.set_yticks(range(len(order)), names, **drawing.words)
        if len(order) < (everyone := len({animal for each in self.ties for animal in each[:2]})):
            axes.set_title(f"Strongest ties: {len(order)} of {everyone:,} animals", **drawing.words)
        key = drawing.axes(left + side + 14, 30, look.width - left - side - 26, look.height - 30 - side)
        bar = drawing.figure.colorbar(mesh, key)
        bar.set_label("Half-weight index", **drawing.words)
        bar.outline.set_edgecolor(look.line)
        drawing.offer(axes, [each[:2] for each in cells], lambda n: self._mark(cells[n][2]), side / len(order) * 0.6)
        return drawing

    def _closest(self, most: int) -> list[int]:
        """The animals of the strongest ties, with companions next to each other."""
        run_of: dict[int, list[int]] = {}
        for tie in self.ties:
            if len(run_of.keys() | tie[:2]) <= most:
                one, other = run_of.get(tie.one, [tie.one]), run_of.get(tie.other, [tie.other])
                if one is not other:
                    run_of |= dict.fromkeys(joined := one + other, joined)
        return list(dict.fromkeys(animal for run in run_of.values() for animal in run))

    def _mark(self, place: int) -> Mark:
        tie = self.ties[place]
        names = f"{self.name(tie.one)} and {self.name(tie.other)}"
        return Mark(
            f"{names}: together on {count(tie.together, 'day')}, index {tie.half_weight:.2f}",
            lambda: [each.id for each in meetings(self.survey, tie.one, tie.other, self.minutes, self.hour)],
        )
