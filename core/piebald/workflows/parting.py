"""A found box that holds two animals nose to tail, with no neck in their outline to part them by."""

from collections.abc import Callable
from dataclasses import replace

from piebald.photos.box import Box
from piebald.photos.entry import Loaded, load

_LONG_FROM = 2.0
"""Times its breadth. Two animals in file make a box at least this long."""


def parted(animals: list[Loaded], sure_of: Callable[[Loaded], int | None]) -> list[Loaded]:
    """A long box whose two ends are surely two individuals gives way to those ends. `sure_of` says which one a crop is,
    if it is sure. Passes are left alone: motion has told their animals apart.
    """
    result = []
    for animal in animals:
        ends = [] if animal.entry.stretch else _ends(animal)
        first = sure_of(ends[0]) if ends else None
        result += ends if first is not None and sure_of(ends[1]) not in (None, first) else [animal]
    return result


def _ends(animal: Loaded) -> list[Loaded]:
    box = animal.entry.box or Box(0, 0, animal.width, animal.height)
    if max(box.width, box.height) < _LONG_FROM * min(box.width, box.height):
        return []
    across, down = (box.width / 2, 0) if box.width > box.height else (0, box.height / 2)
    first = Box(box.x, box.y, box.width - across, box.height - down)
    halves = first, replace(first, x=box.x + across, y=box.y + down)
    return [load(replace(animal.entry, box=half))[0] for half in halves]
