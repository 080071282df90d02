"""The animal alone, cut from a whole scene at the original's detail."""

import io
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from PIL import Image

from piebald.errors import UnreadablePhoto
from piebald.photos.box import Box
from piebald.photos.crop import Crop, cut
from piebald.photos.entry import Entry, Loaded, load


@dataclass(frozen=True)
class CloseUp:
    box: Box
    """Relative."""
    crop: Crop


@dataclass(frozen=True)
class Scene:
    """A photo that nobody drew a box in, so the animal may be anywhere."""

    original: Callable[[], Entry | None]
    """None while the original is away."""
    kept: CloseUp | None = None
    """The animal as it was found before."""
    keep: Callable[[CloseUp], None] = lambda _close_up: None

    def close_up(self, whole: Crop, box: Box) -> CloseUp:
        """From the reduced copy if the original cannot be had."""
        with suppress(UnreadablePhoto):
            if entry := self.original():
                return CloseUp(box, Crop(whole.key, load(replace(entry, box=box))[0].crop.jpeg))
        image = Image.open(io.BytesIO(whole.jpeg), formats=("JPEG",))
        return CloseUp(box, cut(image, *image.size, box.within(*image.size), whole.key))


@dataclass(frozen=True)
class Picture:
    """What is described: a crop, and its scene unless the crop is a box that someone gave."""

    crop: Crop
    scene: Scene | None = None

    @classmethod
    def of(cls, loaded: Loaded) -> "Picture":
        return cls(loaded.crop, None if loaded.entry.box else Scene(lambda: loaded.entry))

    @property
    def animal(self) -> Crop:
        """As far as is known without looking."""
        return self.scene.kept.crop if self.scene and self.scene.kept else self.crop
