"""What a camera sees, for setting it up."""

import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from PIL import Image

from piebald.cameras import stream
from piebald.cameras.settings import Camera
from piebald.errors import UnreadablePhoto
from piebald.photos import video
from piebald.photos.entry import whole_picture
from piebald.photos.finding import is_clip, media_under

_LONGEST_PX = 960
_SECONDS_APART = 0.12


def pictures(camera: Camera, is_stopped: Callable[[], bool]) -> Iterator[Image.Image]:
    """A stream's, as they come; a folder's newest. Raises CameraSilent."""
    if camera.folder:
        yield _newest_in(Path(camera.folder))
        return
    due = 0.0
    for _, frame in stream.frames(camera.address, is_stopped):
        if time.monotonic() >= due:
            due, scale = time.monotonic() + _SECONDS_APART, min(_LONGEST_PX / max(frame.width, frame.height), 1)
            yield frame.to_image(width=round(frame.width * scale), height=round(frame.height * scale))


def _newest_in(folder: Path) -> Image.Image:
    if not folder.is_dir():
        raise stream.CameraSilent("there is no such folder")
    try:
        if (newest := max(media_under(folder), key=os.path.getmtime, default=None)) is None:
            raise stream.CameraSilent("its folder has no photo or clip yet")
        return whole_picture(newest, video.span_ms(newest)[0] if is_clip(newest) else None, _LONGEST_PX)
    except (OSError, UnreadablePhoto) as error:
        raise stream.CameraSilent("its newest file cannot be read") from error
