"""The discovery curve, against time and against effort."""

import numpy as np

from piebald.reports.study.drawing import Drawing, Look, Mark
from piebald.reports.study.view import NO_DATES, Sheet, View, mark_of
from piebald.study.discovery import CAMERA_DAYS, discovery
from piebald.study.survey import Survey
from piebald.wording import count

_MOST_DOTS = 150
"""Past this, dots would be one smear, and the line is the mark."""

_YEAR = ["", "%Y", "%Y", "%Y", "%Y", "%Y"]
"""Beside the axis, at each scale of its ticks."""


class DiscoveryView(View):
    title = "Discovery"

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self.curve = curve = discovery(survey)
        self.has_chart = bool(curve.steps)
        rows = [(str(each.day), len(each.newcomers), each.known, each.effort) for each in curve.steps]
        self.sheet = Sheet(("Day", "New", "Known", curve.unit.capitalize()), rows, self._mark)
        self.summary = self._summary() if curve.steps else NO_DATES
        if curve.steps:
            self.caption = (
                f"Animals known, by date and by effort: {curve.steps[-1].known:,} in "
                f"{count(curve.effort, curve.unit[:-1])}, {curve.steps[0].day} to {curve.steps[-1].day}."
            )

    def height_at(self, width: float) -> int:
        return 400 if Look(width).is_narrow else round(width * 0.45)

    def draw(self, look: Look) -> Drawing:
        from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, DayLocator, date2num
        from matplotlib.ticker import MaxNLocator

        drawing, steps, half = Drawing(look), self.curve.steps, (look.width + 44) / 2
        known, is_new = np.array([each.known for each in steps]), np.array([bool(each.newcomers) for each in steps])
        is_stacked, middle = look.is_narrow and look.height >= 300, (look.height + 24) / 2
        by_time, by_effort = (
            (drawing.axes(54, 24, 14, look.height - middle + 42), drawing.axes(54, middle + 4, 14, 38))
            if is_stacked
            else (drawing.axes(62, 34, look.width - half + 10, 50), drawing.axes(half + 18, 34, 18, 50))
        )
        days, efforts = date2num([each.day for each in steps]), np.array([each.effort for each in steps])
        panels = (
            (by_time, days, days[0] - 1, days[-1] + 1, "Date"),
            (by_effort, efforts, 0, max(self.curve.effort, 1), f"Effort, in {self.curve.unit}"),
        )
        line = "Animals known by the end of each day" if len(steps) > _MOST_DOTS else None
        for axes, across, start, end, title in panels:
            axes.step(
                [start, *across, end],
                [0, *known, known[-1]],
                where="post",
                color=look.accent,
                linewidth=1.8,
                label=line,
            )
            if len(steps) <= _MOST_DOTS:
                axes.plot(
                    across[is_new], known[is_new], "D", ms=4.5, color=look.caution, label="A day with a new animal"
                )
                axes.plot(across[~is_new], known[~is_new], "o", ms=3.5, color=look.accent, label="Only known ones")
            axes.set(xlim=(start, end + (end - start) * 0.03), ylim=(0, known[-1] * 1.08))
            axes.set_xlabel(title, **drawing.words)
            axes.yaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
            axes.grid(axis="y", color=look.line, linewidth=0.5)
            drawing.offer(axes, np.stack([across, known], 1), self._mark)
        locator = AutoDateLocator(minticks=3, maxticks=6) if days[-1] - days[0] > 4 else DayLocator()
        by_time.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator, offset_formats=_YEAR))
        by_time.xaxis.get_offset_text().set(color=look.quiet, fontsize=look.points)
        for axes in (by_time, by_effort)[: 1 + is_stacked]:
            axes.set_ylabel("Animals known", **drawing.words)
        by_effort.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
        by_effort.tick_params(labelleft=is_stacked)
        drawing.legend(by_time)
        return drawing

    def _summary(self) -> str:
        curve, late = self.curve, self.curve.found_late
        said = f"{count(curve.steps[-1].known, 'animal')} found in {count(curve.effort, curve.unit[:-1])}. " + (
            f"{count(late, 'was', 'were')} first seen in the last quarter of that effort, so there may be more."
            if late
            else "None was first seen in the last quarter of that effort."
        )
        return said + " With camera periods for every site, effort is in camera-days." * (curve.unit != CAMERA_DAYS)

    def _mark(self, place: int) -> Mark:
        step = self.curve.steps[place]
        names = ", ".join(map(self.name, step.newcomers[:5])) + ", …" * (len(step.newcomers) > 5)
        title = f"{step.day}: {count(step.known, 'animal')} known" + (f"; new: {names}" if names else "")
        return mark_of(title, sorted(step.captures, key=lambda each: each.animal not in step.newcomers))
