"""Where an animal is in a photo."""

import math
from dataclasses import dataclass

from piebald import limits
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
        if max(map(abs, (self.x, self.y, self.width, self.height))) > limits.PIXELS_PER_PHOTO:
            raise UnreadablePhoto(f"its box {self} is larger than any photo")
        across, down = (width, height) if self.relative else (1, 1)
        left, right = (round(min(max(edge * across, 0), width)) for edge in (self.x, self.x + self.width))
        top, bottom = (round(min(max(edge * down, 0), height)) for edge in (self.y, self.y + self.height))
        if right - left < 2 or bottom - top < 2:
            raise UnreadablePhoto(f"its box {self} is empty or lies outside the {width} × {height} photo")
        return None if (right - left, bottom - top) == (width, height) else Box(left, top, right - left, bottom - top)

    def around_turned(self, radians: float) -> "Box":
        """The upright box that holds this one when it is turned about its centre. Both are in pixels."""
        cos, sin = abs(math.cos(radians)), abs(math.sin(radians))
        width, height = self.width * cos + self.height * sin, self.width * sin + self.height * cos
        return Box(self.x + (self.width - width) / 2, self.y + (self.height - height) / 2, width, height)

    def placed_in(self, outer: "Box") -> "Box":
        """From shares of `outer` to shares of what `outer` lies in."""
        x, y = outer.x + self.x * outer.width, outer.y + self.y * outer.height
        return Box(x, y, self.width * outer.width, self.height * outer.height, relative=True)

    def overlap(self, other: "Box") -> float:
        """Intersection over union."""
        across = min(self.x + self.width, other.x + other.width) - max(self.x, other.x)
        down = min(self.y + self.height, other.y + other.height) - max(self.y, other.y)
        shared = max(across, 0) * max(down, 0)
        return shared / (self.width * self.height + other.width * other.height - shared)

    def __str__(self) -> str:
        return f"[{self.x:g}, {self.y:g}, {self.width:g}, {self.height:g}]"
