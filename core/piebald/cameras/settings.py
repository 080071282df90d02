"""A catalogue's cameras and morning message, as one person set them up on one computer.

They lie in the per-user folder. So no archive, merge, backup or copy of a catalogue holds a password, and none can make
Piebald open an address.
"""

import hashlib
import json
import math
import os
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, time
from pathlib import Path

from piebald import home
from piebald.cameras import addresses
from piebald.errors import PiebaldError, writing_to
from piebald.files import write_atomically
from piebald.photos.box import Box

WATCHED_FOLDER = "watched-folder"
"""The key of the camera that a catalogue's `watched_folder` setting stands for."""
SMALLEST_REGION = 0.05


@dataclass(frozen=True)
class Camera:
    key: str
    """Lasts through a change of name or address."""
    name: str
    folder: str = ""
    address: str = field(default="", repr=False)
    site: str = ""
    region: Box | None = None
    """The part of the picture to look at, in shares of it."""

    @property
    def shown_source(self) -> str:
        return self.folder or addresses.host_of(self.address)


@dataclass(frozen=True)
class Setup:
    cameras: tuple[Camera, ...] = ()
    allowance_gb: float = 10.0
    message_address: str = field(default="", repr=False)
    message_at: time = time(7)
    message_since: datetime = field(default=datetime.min, compare=False)
    """When the message was asked for. None is owed for a morning before that."""

    def __post_init__(self) -> None:
        if not (math.isfinite(self.allowance_gb) and self.allowance_gb > 0):
            raise PiebaldError("The disk allowance must be a number of gigabytes above 0.")

    def with_camera(self, camera: Camera) -> "Setup":
        """In place of the one with its key, or last."""
        cameras = {each.key: each for each in (*self.cameras, camera)}
        return replace(self, cameras=tuple(cameras.values()))

    def without_camera(self, key: str) -> "Setup":
        return replace(self, cameras=tuple(each for each in self.cameras if each.key != key))


def camera_for(source: str, name: str = "", site: str = "", region: Box | None = None) -> Camera:
    """`source` is a folder or an address. The same source always gets the same key."""
    if not source.strip():
        raise PiebaldError("A camera needs an address, or the folder that it saves into.")
    if region and not _is_part_of_a_picture(region):
        raise PiebaldError(
            "The part of the picture is its left, top, width and height, as shares from 0 to 1, and at least "
            f"{SMALLEST_REGION} each way."
        )
    if addresses.is_address(source):
        address = addresses.parsed(source).geturl()
        key = _digest(addresses.without_secrets(address), 8)
        return Camera(key, name.strip() or addresses.host_of(address), "", address, site.strip(), region)
    folder = os.path.abspath(os.path.expanduser(source))
    own_name = (os.path.basename(folder) or folder).encode(errors="replace").decode()
    return Camera(_digest(folder, 8), name.strip() or own_name, folder, "", site.strip(), region)


def watched_folder(folder: str) -> Camera:
    return Camera(WATCHED_FOLDER, Path(folder).name or folder, folder)


def load(catalogue_folder: Path) -> Setup:
    path = _path(catalogue_folder)
    try:
        stored = json.loads(path.read_bytes())
        cameras = (Camera(**each | {"region": each["region"] and Box(**each["region"])}) for each in stored["cameras"])
        at = time.fromisoformat(stored["message_at"])
        since = datetime.fromisoformat(stored.get("message_since", datetime.min.isoformat()))
        return Setup(tuple(cameras), stored["allowance_gb"], stored["message_address"], at, since)
    except FileNotFoundError:
        return Setup()
    except (OSError, ValueError, KeyError, TypeError):
        raise PiebaldError(f"{path} cannot be read; delete it, and set the cameras up again.") from None


def save(catalogue_folder: Path, setup: Setup) -> None:
    path = _path(catalogue_folder)
    if setup.message_address and not load(catalogue_folder).message_address:
        setup = replace(setup, message_since=datetime.now())
    with writing_to(path):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(path, json.dumps(asdict(setup), indent=2, default=str).encode())
        path.chmod(0o600)


def _is_part_of_a_picture(region: Box) -> bool:
    spans = (region.x, region.width), (region.y, region.height)
    return all(start >= 0 and size >= SMALLEST_REGION and start + size <= 1.001 for start, size in spans)


def _path(catalogue_folder: Path) -> Path:
    return home.home() / "cameras" / f"{_digest(os.path.realpath(catalogue_folder), 16)}.json"


def _digest(text: str, length: int) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:length]
