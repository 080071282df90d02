"""A map of sites, and of the moves between them. It needs no network."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from piebald.catalogue.places.positions import Position, distance_in_words, east_and_north, middle_of
from piebald.reports.study.drawing import Drawing, Limits, Look, Mark, shortened
from piebald.reports.study.map_furniture import ROUTE_ALPHA, draw_coordinates, draw_key, draw_scale, name_sites
from piebald.reports.study.underlay import AREA, LINE, POINTS, Shape
from piebald.reports.study.view import Sheet, View, mark_of
from piebald.study.movements import routes, visits
from piebald.study.plane import plane_of
from piebald.study.survey import Survey
from piebald.wording import count

_NARROWEST_METRES, _WIDEST_METRES = 50, 8e7
_AROUND_ONE_SITE = 1000
_MOST_ROUTES = 400
_MOST_NAMES = 60
_FULL_FROM, _KEY = 240, 56
"""Pixels of height."""
_LAND, _OUTLINE = "#6aa06a30", "#7d9c86"


class MapView(View):
    title = "Map"

    def __init__(self, survey: Survey, underlay: Sequence[Shape] = (), *, locations: bool = True) -> None:
        super().__init__(survey)
        self.underlay, self.visits, self.routes = underlay, visits(survey), routes(survey)
        self.animals = {name: len({each.animal for each in seen}) for name, seen in self.visits.items()}
        self._names = list(survey.sites)
        self._locations, self.at, self._origin = locations, *_flattened(survey, locations=locations)
        self.has_chart = bool(self.at)
        places = {name: (*(e.position or (None, None)), *(e.grid or (None, None))) for name, e in survey.sites.items()}
        rows: list[tuple[Any, ...]] = [
            (name, self.animals[name], len(seen), None, None, *places[name]) for name, seen in self.visits.items()
        ]
        rows += [
            (f"{e.one} ↔ {e.other}", len(e.animals), None, len(e.moves), e.metres and round(e.metres), *[None] * 4)
            for e in self.routes
        ]
        headings = (
            "Site or route",
            "Animals",
            "Sightings",
            "Moves",
            "Metres",
            "Latitude",
            "Longitude",
            "East",
            "North",
        )
        kept = slice(5 if not locations else None if any(each.grid for each in survey.sites.values()) else 7)
        self.sheet = Sheet(headings[kept], [row[kept] for row in rows], self._row_mark)
        self.caption = (
            f"{count(len(self.at), 'site')}, with the number of animals seen at each. A line joins two sites between "
            "which an animal moved from one sighting to her next."
            + f" The {_MOST_ROUTES} busiest routes are drawn." * (len(self.routes) > _MOST_ROUTES)
            + " Coordinates are WGS 84." * bool(locations and self._origin)
        )
        self.summary = self._summary()

    def height_at(self, width: float) -> int:
        across, up = np.ptp(list(self.at.values()), axis=0) + 1
        return round(150 + (width - 140) * min(max(up / across, 0.45), 1.2, 620 / width))

    def draw(self, look: Look) -> Drawing:
        """A small one, as beside an animal, has only its scale bar."""
        drawing, at, is_full = Drawing(look), self.at, look.height >= _FULL_FROM
        has_coordinates = is_full and self._locations
        margins = (24 + 18 * (not self._origin) if has_coordinates else 0, 8 * has_coordinates, 8 * has_coordinates)
        below = _KEY * is_full + (24 + 16 * (not self._origin)) * has_coordinates
        size = look.width - margins[0] - margins[2], look.height - margins[1] - below
        axes = drawing.zoomable = drawing.axes(*margins, below)
        left, right, bottom, top = _frame(np.array(list(at.values())), size, look.limits)
        axes.set(xlim=(left, right), ylim=(bottom, top))
        if has_coordinates:
            draw_coordinates(drawing, axes, size, self._origin)
        else:
            axes.set_axis_off()
        if self._origin:
            _draw_underlay(axes, self.underlay, self._origin)
        shown = {name: (x, y) for name, (x, y) in at.items() if left <= x <= right and bottom <= y <= top}
        dots, lines = self._draw_sites(drawing, axes, shown), self._draw_routes(drawing, axes, at)
        if is_full:
            draw_key(drawing, drawing.axes(8, look.height - _KEY, 8, 0), dots, lines)
        draw_scale(drawing, axes, size, right - left)
        return drawing

    def _draw_sites(self, drawing: Drawing, axes: Any, at: dict[str, tuple[float, float]]) -> dict[int, float]:
        """Returns some numbers of animals, each with its dot's width in points."""
        look, names, points = drawing.look, list(at), np.array(list(at.values())).reshape(-1, 2)
        animals, most = np.array([self.animals[name] for name in names]), max(self.animals[name] for name in self.at)
        crowding = min(1, 6 / math.sqrt(len(names) + 1))
        least, largest = 4 if look.is_narrow else 6, min(min(look.height, look.width) / 28, 16) * crowding

        def size_of(number: Any) -> Any:
            return least + largest * np.sqrt(number / max(most, 4))

        sizes = size_of(animals)
        fills = [look.accent if each else look.surface for each in animals]
        edges = [look.surface if each else look.accent for each in animals]
        axes.scatter(*points.T, s=sizes**2, c=fills, edgecolors=edges, linewidths=1, zorder=4)
        if len(names) <= _MOST_NAMES:
            name_sites(drawing, axes, [shortened(each, 24) for each in names], points, sizes)
        drawing.offer(axes, points, lambda place: self._site_mark(names[place]), sizes * 0.7 + 3)
        fewest = min(self.animals[name] for name in self.at)
        return {each: float(size_of(each)) for each in sorted({fewest, (fewest + most + 1) // 2, most})}

    def _draw_routes(self, drawing: Drawing, axes: Any, at: dict[str, tuple[float, float]]) -> dict[int, float]:
        """Returns some numbers of moves, each with its line's width in points."""
        from matplotlib.collections import LineCollection

        drawn = [place for place, each in enumerate(self.routes) if each.one in at and each.other in at][:_MOST_ROUTES]
        if not drawn:
            return {}
        lines = np.array([(at[self.routes[each].one], at[self.routes[each].other]) for each in drawn])
        moves = np.array([len(self.routes[each].moves) for each in drawn])
        thinning = min(1, 7 / math.sqrt(len(drawn))) * (0.7 if drawing.look.is_narrow else 1)

        def width_of(number: Any) -> Any:
            return (0.4 + 4.4 * number / max(moves.max(), 4)) * thinning

        colour = drawing.look.caution
        axes.add_collection(LineCollection(lines, linewidths=width_of(moves), color=colour, alpha=ROUTE_ALPHA), False)
        drawing.offer(axes, lines[:, 0], lambda place: self._route_mark(drawn[place]), 6, lines[:, 1])
        fewest, most = int(moves.min()), int(moves.max())
        return {each: float(width_of(each)) for each in sorted({fewest, (fewest + most + 1) // 2, most})}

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
        if len(measured) > _MOST_ROUTES:
            said += f" The {_MOST_ROUTES} busiest routes are drawn."
        if lacking := [name for name in sites if name not in self.at]:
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


def _flattened(survey: Survey, *, locations: bool) -> tuple[dict[str, tuple[float, float]], Position | None]:
    """Metres east and north of a position; or, with no position, the sites' own plain metres."""
    positions = {name: site.position for name, site in survey.sites.items() if site.position}
    if len(positions) < sum(bool(site.grid) for site in survey.sites.values()) or not positions:
        return plane_of(survey.sites.values(), locations=locations).metres, None
    origin = middle_of(list(positions.values()))
    return {name: east_and_north(each, origin) for name, each in positions.items()}, origin


def _frame(points: np.ndarray, size: tuple[float, float], limits: Limits | None) -> Limits:
    """A metre is as long across as it is up."""
    width, height = size
    if limits:
        low, high = np.array(limits[::2]), np.array(limits[1::2])
        per_pixel = (high[0] - low[0]) / width
    else:
        low, high = points.min(0), points.max(0)
        room = max(width - 130, width * 0.72), max(height - 110, height * 0.66)
        per_pixel = ((high - low) / room).max() or _AROUND_ONE_SITE / width
    per_pixel = min(max(per_pixel, _NARROWEST_METRES / width), _WIDEST_METRES / width)
    (x, y), across, up = (low + high) / 2, per_pixel * width / 2, per_pixel * height / 2
    return x - across, x + across, y - up, y + up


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
