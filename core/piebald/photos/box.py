"""Where an animal is in a photo."""

import math
from dataclasses import dataclass

from piebald.errors import UnreadablePhoto


@dataclass(frozen=True)
class Box:
    """In pixels of the photo as a person sees it (EXIF orientation applied), or in shares of it if `relative`."""

    x: float
    y: float
    width: float
    height: float
    relative: bool = False

    def within(self, width: int, height: int) -> "Box | None":
        """Whole pixels, cut to the photo. None stands for the whole photo."""
        if not all(map(math.isfinite, (self.x, self.y, self.width, self.height))):
            raise UnreadablePhoto("its box is not made of numbers")
        across, down = (width, height) if self.relative else (1, 1)
        left, top = max(round(self.x * across), 0), max(round(self.y * down), 0)
        right = min(round((self.x + self.width) * across), width)
        bottom = min(round((self.y + self.height) * down), height)
        if right - left < 2 or bottom - top < 2:
            raise UnreadablePhoto(f"its box {self} is empty or lies outside the {width} × {height} photo")
        return None if (right - left, bottom - top) == (width, height) else Box(left, top, right - left, bottom - top)

    def overlap(self, other: "Box") -> float:
        """Intersection over union."""
        across = min(self.x + self.width, other.x + other.width) - max(self.x, other.x)
        down = min(self.y + self.height, other.y + other.height) - max(self.y, other.y)
        shared = max(across, 0) * max(down, 0)
        return shared / (self.width * self.height + other.width * other.height - shared)

    def __str__(self) -> str:
        return f"[{self.x:g}, {self.y:g}, {self.width:g}, {self.height:g}]"
