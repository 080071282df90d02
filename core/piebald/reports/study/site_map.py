"""A map of sites, and of the moves between them. It needs no network."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from piebald.catalogue.positions import Position, distance_in_words, east_and_north, middle_of
from piebald.reports.study.drawing import Drawing, Limits, Look, Mark, shortened
from piebald.reports.study.underlay import AREA, LINE, POINTS, Shape
from piebald.reports.study.view import Sheet, View, mark_of
from piebald.study.movements import routes, visits
from piebald.study.survey import Survey
from piebald.wording import count

_NARROWEST_METRES, _WIDEST_METRES = 50, 8e7
_AROUND_ONE_SITE = 1000
_MOST_ROUTES = 400
_MOST_NAMES = 60
_LAND, _OUTLINE = "#6aa06a30", "#7d9c86"


class MapView(View):
    title = "Map"

    def __init__(self, survey: Survey, underlay: Sequence[Shape] = (), *, locations: bool = True) -> None:
        super().__init__(survey)
        self.underlay, self.visits, self.routes = underlay, visits(survey), routes(survey)
        self.animals = {name: len({each.animal for each in seen}) for name, seen in self.visits.items()}
        self._names = list(survey.sites)
        self._positions = {name: site.position for name, site in survey.sites.items() if site.position}
        self.has_chart = bool(self._positions)
        rows: list[tuple[Any, ...]] = [
            (name, self.animals[name], len(seen), None, None, *self._positions.get(name, (None, None)))
            for name, seen in self.visits.items()
        ]
        rows += [
            (f"{e.one} ↔ {e.other}", len(e.animals), None, len(e.moves), e.metres and round(e.metres), None, None)
            for e in self.routes
        ]
        headings = ("Site or route", "Animals", "Sightings", "Moves", "Metres", "Latitude", "Longitude")
        kept = slice(None if locations else -2)
        self.sheet = Sheet(headings[kept], [row[kept] for row in rows], self._row_mark)
        self.summary = self._summary()

    def paper(self) -> Look:
        return Look(height=620)

    def draw(self, look: Look) -> Drawing:
        drawing, origin = Drawing(look), middle_of(list(self._positions.values()))
        axes = drawing.zoomable = drawing.axes(0, 0, 0, 0)
        axes.set_axis_off()
        at = {name: east_and_north(each, origin) for name, each in self._positions.items()}
        left, right, bottom, top = _frame(np.array(list(at.values())), look)
        axes.set(xlim=(left, right), ylim=(bottom, top))
        _draw_underlay(axes, self.underlay, origin)
        shown = [name for name, (x, y) in at.items() if left <= x <= right and bottom <= y <= top]
        self._draw_sites(drawing, axes, {name: at[name] for name in shown})
        self._draw_routes(drawing, axes, at)
        _draw_scale(drawing, axes, right - left)
        return drawing

    def _draw_sites(self, drawing: Drawing, axes: Any, at: dict[str, tuple[float, float]]) -> None:
        look, names, points = drawing.look, list(at), np.array(list(at.values())).reshape(-1, 2)
        animals = np.array([self.animals[name] for name in names])
        largest = min(look.height / 24, 22) * min(1, 6 / math.sqrt(len(names) + 1))
        sizes = 6 + largest * np.sqrt(animals / max(*self.animals.values(), 4))
        fills = [look.accent if each else look.surface for each in animals]
        edges = [look.surface if each else look.accent for each in animals]
        axes.scatter(*points.T, s=sizes**2, c=fills, edgecolors=edges, linewidths=1.2, zorder=4)
        for name, size in zip(names, sizes, strict=True) if len(names) <= _MOST_NAMES else ():
            place = {"xytext": (0, size / 2 + 3), "textcoords": "offset points", "ha": "center", "zorder": 5}
            paper = {"facecolor": look.surface, "alpha": 0.75, "linewidth": 0, "pad": 1}
            axes.annotate(shortened(name, 24), at[name], bbox=paper, **place, **drawing.words)
        drawing.offer(axes, points, lambda place: self._site_mark(names[place]), sizes * 0.7 + 3)

    def _draw_routes(self, drawing: Drawing, axes: Any, at: dict[str, tuple[float, float]]) -> None:
        from matplotlib.collections import LineCollection

        drawn = [place for place, each in enumerate(self.routes) if each.metres is not None][:_MOST_ROUTES]
        if drawn:
            lines = np.array([(at[self.routes[each].one], at[self.routes[each].other]) for each in drawn])
            moves = np.array([len(self.routes[each].moves) for each in drawn])
            widths = (0.8 + 4 * moves / max(moves.max(), 4)) * min(1, 7 / math.sqrt(len(drawn)))
            axes.add_collection(LineCollection(lines, linewidths=widths, color=drawing.look.caution, alpha=0.6), False)
            drawing.offer(axes, lines[:, 0], lambda place: self._route_mark(drawn[place]), 6, lines[:, 1])

    def _summary(self) -> str:
        sites, moves = self.survey.sites, sum(len(each.moves) for each in self.routes)
        if not sites:
            return "No photo has a site. Sites come from folders, GPS or a table."
        movers = set().union(*(each.animals for each in self.routes))
        said = f"{count(len(sites), 'site')}. {count(len(movers), 'animal')} made {count(moves, 'move')} between them"
        measured = [(each.metres, len(each.moves)) for each in self.routes if each.metres is not None]
        if measured:
            mean = sum(metres * times for metres, times in measured) / sum(times for _, times in measured)
            said += f": {distance_in_words(mean)} on average, and at most {distance_in_words(max(measured)[0])}"
        said += "."
        if self.has_chart:
            said += " A larger dot saw more animals and a hollow one none; a thicker line has more moves."
        if len(measured) > _MOST_ROUTES:
            said += f" The {_MOST_ROUTES} busiest routes are drawn."
        if lacking := [name for name in sites if name not in self._positions]:
            said += f" Not on the map, for want of a position: {', '.join(lacking[:6])}{', …' * (len(lacking) > 6)}."
        if unplaced := sum(not each.site for each in self.survey.captures):
            said += f" {count(unplaced, 'sighting has', 'sightings have')} no site."
        return said

    def _row_mark(self, row: int) -> Mark:
        return self._site_mark(self._names[row]) if row < len(self._names) else self._route_mark(row - len(self._names))

    def _site_mark(self, name: str) -> Mark:
        return mark_of(f"{name}: {count(self.animals[name], 'animal')}", self.visits[name])

    def _route_mark(self, place: int) -> Mark:
        route = self.routes[place]
        far = "" if route.metres is None else f" of {distance_in_words(route.metres)}"
        title = f"{route.one} ↔ {route.other}: {count(len(route.moves), 'move')}{far}"
        return mark_of(title, (end for move in route.moves for end in move))


def _frame(points: np.ndarray, look: Look) -> Limits:
    """A metre is as long across as it is up."""
    if look.limits:
        low, high = np.array(look.limits[::2]), np.array(look.limits[1::2])
        per_pixel = (high[0] - low[0]) / look.width
    else:
        low, high = points.min(0), points.max(0)
        room = max(look.width - 130, look.width / 2), max(look.height - 110, look.height / 2)
        per_pixel = ((high - low) / room).max() or _AROUND_ONE_SITE / look.width
    per_pixel = min(max(per_pixel, _NARROWEST_METRES / look.width), _WIDEST_METRES / look.width)
    (x, y), across, up = (low + high) / 2, per_pixel * look.width / 2, per_pixel * look.height / 2
    return x - across, x + across, y - up, y + up


def _draw_scale(drawing: Drawing, axes: Any, metres_across: float) -> None:
    power = 10 ** math.floor(math.log10(metres_across / 4))
    metres = max(step * power for step in (1, 2, 5) if step * power <= metres_across / 4 * 1.001)
    left, up, place = 14 / drawing.look.width, 12 / drawing.look.height, {"transform": axes.transAxes, "zorder": 6}
    ends = [left, left + metres / metres_across]
    axes.plot(ends, [up, up], "|-", color=drawing.look.text, linewidth=1.5, markeredgewidth=1.5, **place)
    said = f"{metres:g} m" if metres < 1000 else f"{metres / 1000:,g} km"
    axes.text(sum(ends) / 2, up * 1.5, said, ha="center", **place, **drawing.words)
    axes.text(1 - left, 1 - up, "N ↑", ha="right", va="top", **place, **drawing.words)


def _draw_underlay(axes: Any, shapes: Sequence[Shape], origin: Position) -> None:
    from matplotlib.collections import LineCollection, PathCollection
    from matplotlib.path import Path

    def flat(part: np.ndarray) -> np.ndarray:
        degrees: Any = part.T[::-1]
        return np.stack(east_and_north(degrees, origin), 1)

    def ring(part: np.ndarray, is_hole: bool) -> Any:
        """A hole is left unfilled only if it winds against its outline, which older files do not promise."""
        x, y = part.T
        is_clockwise = (x * np.roll(y, -1) - np.roll(x, -1) * y).sum() < 0
        return Path(flat(part if is_clockwise == is_hole else part[::-1]))

    def parts(kind: str) -> list[np.ndarray]:
        return [flat(part) for each in shapes if each.kind == kind for part in each.parts]

    areas = [
        Path.make_compound_path(*(ring(part, place > 0) for place, part in enumerate(each.parts)))
        for each in shapes
        if each.kind == AREA
    ]
    axes.add_collection(PathCollection(areas, facecolors=_LAND, edgecolors=_OUTLINE, linewidths=0.8, zorder=0), False)
    axes.add_collection(LineCollection(parts(LINE), colors=_OUTLINE, linewidths=1.2, zorder=0.5), False)
    if points := parts(POINTS):
        axes.plot(*np.concatenate(points).T, "^", color=_OUTLINE, markersize=5, zorder=0.5)
