"""A person's own GeoJSON, to lay under the map. The catalogue keeps a copy, which no archive or merge carries."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from piebald import limits
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError, writing_to
from piebald.files import write_atomically

POINTS, LINE, AREA = "points", "line", "area"
_FILE = "map.geojson"


@dataclass(frozen=True, eq=False)
class Shape:
    kind: str
    parts: list[np.ndarray]
    """Each (n, 2), longitude first. An area's first is its outline, and the rest are its holes."""


def underlay_of(catalogue: Catalogue) -> list[Shape]:
    path = catalogue.folder / _FILE
    try:
        return _kept(path, path.stat().st_mtime_ns)
    except (OSError, PiebaldError):
        return []


def set_underlay(catalogue: Catalogue, source: Path | None) -> None:
    """None takes it away."""
    path = catalogue.folder / _FILE
    if source:
        read_geojson(source)
    with writing_to(path):
        write_atomically(path, source.read_bytes()) if source else path.unlink(missing_ok=True)


def read_geojson(path: Path) -> list[Shape]:
    try:
        if path.stat().st_size > limits.BYTES_PER_MAP:
            raise PiebaldError(
                f"{path} is over {limits.BYTES_PER_MAP // 10**6} MB; simplify it, or cut it to the area."
            )
        shapes = list(_shapes(json.loads(path.read_bytes())))
    except OSError as error:
        raise PiebaldError(f"{path} cannot be read: {error.strerror or error}.") from error
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise PiebaldError(f"{path} is not GeoJSON ({error}).") from error
    if not shapes:
        raise PiebaldError(f"{path} has no points, lines or areas in it.")
    if not all((np.abs(part) <= (360, 90)).all() for each in shapes for part in each.parts):
        raise PiebaldError(f"{path} is not in longitude and latitude; export it again in WGS 84 (EPSG:4326).")
    return shapes


@lru_cache(1)
def _kept(path: Path, _changed_at: int) -> list[Shape]:
    return read_geojson(path)


def _shapes(thing: Any) -> Iterator[Shape]:
    kind = thing["type"]
    if kind in ("FeatureCollection", "GeometryCollection", "Feature"):
        inner = [thing["geometry"]] if kind == "Feature" else thing["features" if kind[0] == "F" else "geometries"]
        for each in filter(None, inner):
            yield from _shapes(each)
        return
    single = kind.removeprefix("Multi") if isinstance(kind, str) else ""
    drawn = {"Point": POINTS, "LineString": LINE, "Polygon": AREA}[single]
    for each in filter(None, [thing["coordinates"]] if single == kind else thing["coordinates"]):
        parts = {POINTS: [[each]], LINE: [each], AREA: each}[drawn]
        yield Shape(drawn, [np.array([(x, y) for x, y, *_ in part], float).reshape(-1, 2) for part in parts])
