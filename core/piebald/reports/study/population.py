"""How many animals there are, how many survive or how densely they live, with each model's interval."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from piebald.reports.study import population_words as words
from piebald.reports.study.drawing import Drawing, Look, Mark
from piebald.reports.study.view import Sheet, View, mark_of
from piebald.study.estimators.closed import ABUNDANCE
from piebald.study.estimators.density import BUFFER_SIGMAS, DENSITY
from piebald.study.estimators.estimate import Estimate
from piebald.study.estimators.survival import BY_TIME, SURVIVAL
from piebald.study.population import Lever, Population
from piebald.study.survey import Survey
from piebald.wording import count, percent

_HEADINGS = ("Figure", "Model", "Estimate", "From", "To", "Unit")
_PLAIN_NAMES = {
    "M0": "All alike (M0)",
    "Mt": "Occasions differ (Mt)",
    "Mh": "Animals differ (Mh)",
    "Chapman": "Two occasions (Chapman)",
    "CJS": "All the time (CJS)",
    "SECR": "As named (SECR)",
}
_DOUBTED = "With doubtful matches"
_ROW, _CURVE = 34, 190
"""Pixels."""


class PopulationView(View):
    title = "Population"

    def __init__(self, survey: Survey, population: Population) -> None:
        super().__init__(survey)
        self.population, answer = population, population.answer
        self.headline, self.summary = words.headline(population), " ".join(words.explanation(population))
        self.method, self.references = words.method(population)
        self.has_chart = bool(answer)
        self.levers = population.doubt.levers if population.doubt else ()
        every = [each for fit in answer.fits for each in fit.estimates] if answer else []
        self._drawn = [(self._label(each), each) for each in every if each.quantity == population.request.quantity]
        rows = [self._row(each) for _, each in self._drawn]
        if answer and population.doubt and (doubted := population.doubt.estimate) not in (None, answer.quoted.main):
            assert doubted
            place = [each for _, each in self._drawn].index(answer.quoted.main) + 1
            self._drawn.insert(place, (_DOUBTED, doubted))
            rows.insert(place, self._row(doubted, ", with doubtful matches"))
        rows += map(self._row, filter(None, [words.yearly(population)]))
        others = (each for each in every if each.quantity != population.request.quantity)
        rows += map(self._row, sorted(others, key=lambda each: each.occasion is not None))
        self.sheet = Sheet(_HEADINGS, rows, lambda _row: self._mark(self.headline))
        if answer:
            self.summary += f" {words.ELSEWHERE[population.request.quantity]}"
            self.caption = self._caption()

    def height_at(self, width: float) -> int:
        return 90 + _ROW * len(self._drawn) + _CURVE * (self.population.request.quantity == DENSITY)

    def table(self) -> tuple[Sequence[str], Iterable[Sequence[Any]]]:
        tests = self.population.answer.tests if self.population.answer else {}
        statistics = [
            (f"Test of {name}: {what}", "", round(value, 4), None, None, "")
            for name, test in tests.items()
            for what, value in zip(test._fields, test, strict=True)
        ]
        return _HEADINGS, [*self.sheet.rows, *statistics]

    def question(self, lever: Lever) -> str:
        """Such as “Are T3 and T9 one animal? 60% likely; if so, about 29.”"""
        one, other = self.name(lever.first.animal), self.name(lever.second.animal)
        is_joined = lever.first.animal == lever.second.animal
        asked = f"Is {one} really one animal?" if is_joined else f"Are {one} and {other} one animal?"
        then = f"about {words.spoken(self.population, lever.otherwise)[0]}" if lever.otherwise else "no estimate"
        return f"{asked} {percent(lever.chance)} likely; if {'not' if is_joined else 'so'}, {then}."

    def draw(self, look: Look) -> Drawing:
        population, drawing = self.population, Drawing(look)
        assert population.answer and population.sample
        quantity, quoted = population.request.quantity, population.answer.quoted.main
        has_curve = quantity == DENSITY and look.height >= 280
        height = min(look.height - 90 - _CURVE * has_curve, 1.8 * _ROW * len(self._drawn))
        left = drawing.width_of([label for label, _ in self._drawn]) + 16
        axes = drawing.axes(left, 42, 18, look.height - 42 - height)
        numbers = np.array([words.shown(population, each) for _, each in self._drawn])
        kinds = (
            ("Estimate", "o", look.accent),
            ("Doubtful matches", "D", look.caution),
            ("Other models", "s", look.quiet),
        )
        kind_of = np.array([1 if text == _DOUBTED else 0 if each == quoted else 2 for text, each in self._drawn])
        for kind, (name, marker, colour) in enumerate(kinds):
            if (rows := np.flatnonzero(kind_of == kind)).size:
                value, low, high = numbers[rows].T
                axes.errorbar(
                    value, rows, xerr=np.abs([value - low, high - value]), fmt="none", color=colour, capsize=3
                )
                axes.plot(value, rows, marker, color=colour, label=name, markersize=5)
        start, end = numbers.min(), numbers.max()
        if quantity == ABUNDANCE:
            start = min(start, known := len(population.sample.animals))
            axes.axvline(known, color=look.quiet, linestyle=":", linewidth=1, label=f"Seen: {known:,}")
        room = max(end - start, 1 if quantity == ABUNDANCE else 1e-6) * 0.08
        axes.set(xlim=(0 if quantity == DENSITY else start - room, end + room), ylim=(len(numbers) - 0.5, -0.5))
        axes.locator_params(axis="x", nbins=4 if look.is_narrow else 7, integer=quantity == ABUNDANCE, min_n_ticks=1)
        axes.ticklabel_format(axis="x", useOffset=False)
        axes.set_yticks(range(len(numbers)), [label for label, _ in self._drawn], **drawing.words)
        axes.set_xlabel(self._measure(), **drawing.words)
        axes.grid(axis="x", color=look.line, linewidth=0.5)
        drawing.legend(axes, 2 if look.is_narrow else 4)
        lows, highs = (np.column_stack([each, range(len(numbers))]) for each in numbers.T[1:])
        drawing.offer(axes, lows, self._drawn_mark, 10, highs)
        if has_curve:
            left = drawing.width_of(["0.0000"]) + 36  # A rare animal's daily chance has this many places.
            self._draw_detection(drawing, drawing.axes(left, 42 + height + 58, 18, 50))
        return drawing

    def _draw_detection(self, drawing: Drawing, axes: Any) -> None:
        assert self.population.answer
        _, g0, sigma = (each.value for each in self.population.answer.quoted.estimates)
        distances, (unit, metres) = np.linspace(0, BUFFER_SIGMAS, 60), ("km", 1000) if sigma > 500 else ("m", 1)
        axes.plot(distances * sigma / metres, g0 * np.exp(-(distances**2) / 2), color=drawing.look.accent)
        axes.set(xlim=(0, BUFFER_SIGMAS * sigma / metres), ylim=(0, g0 * 1.1))
        axes.locator_params(nbins=4)
        axes.set_xlabel(f"Distance from home-range centre ({unit})", **drawing.words)
        axes.set_ylabel("Chance of detection", **drawing.words)

    def _measure(self) -> str:
        quantity = self.population.request.quantity
        name = {ABUNDANCE: "Number of", SURVIVAL: "Survival", DENSITY: "Animals"}[quantity]
        return f"{name} {words.unit_of(self.population, quantity)}"

    def _caption(self) -> str:
        population = self.population
        assert population.answer and population.sample and population.occasions
        return (
            f"{self.headline} ({population.answer.quoted.main.model}). Bars are 95% intervals, from "
            f"{count(len(population.sample.animals), 'animal')} on {count(len(population.occasions), 'occasion')}, "
            f"{population.occasions.first} to {population.occasions.last}."
            + " The curve is the fitted chance that one site detects an animal on one occasion."
            * (population.request.quantity == DENSITY)
        )

    def _label(self, estimate: Estimate) -> str:
        return f"From {self._day(estimate)}" if estimate.model == BY_TIME else _PLAIN_NAMES[estimate.model]

    def _day(self, estimate: Estimate) -> str:
        assert self.population.occasions and estimate.occasion is not None
        return str(self.population.occasions.start_of(estimate.occasion))

    def _row(self, estimate: Estimate, qualifier: str = "") -> tuple[Any, ...]:
        name = estimate.quantity if estimate.quantity == "g0" else estimate.quantity.capitalize()
        when = "" if estimate.occasion is None else f", {self._day(estimate)}"
        numbers = (float(each) if "." in each else int(each) for each in words.tabled(self.population, estimate))
        unit = words.unit_of(self.population, estimate.quantity)
        return name + when, estimate.model + qualifier, *numbers, unit

    def _drawn_mark(self, place: int) -> Mark:
        label, estimate = self._drawn[place]
        return self._mark("{}: {}, {} to {}".format(label, *words.spoken(self.population, estimate)))

    def _mark(self, title: str) -> Mark:
        return mark_of(title, self.population.captures)
