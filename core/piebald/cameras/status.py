"""How each camera fares. It lies beside the database, so it is kept up during a merge or a restore."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import date, datetime, timedelta
from pathlib import Path

from piebald.cameras.settings import WATCHED_FOLDER, Camera
from piebald.errors import PiebaldError
from piebald.files import write_atomically

_LONGEST_GAP = 15 * 60
_LONGEST_QUIET = 24 * 3600
_WRITTEN_EVERY = 60
"""All in seconds."""
_DAYS_KEPT = 400


@dataclass(frozen=True)
class Status:
    """Times are Unix seconds."""

    key: str
    name: str
    folder: str
    """Blank for a stream, whose address is never written here."""
    since: float
    watched_at: float
    """When a watcher last tried it."""
    heard_at: float
    """When it last answered."""
    arrived_at: float
    """When it last sent a pass or a file."""
    trouble: str = ""
    silent_days: Sequence[str] = ()

    def fault(self, now: float) -> str:
        if self.folder and not os.path.isdir(self.folder):
            return f"silent since {_moment(self.heard_at)}: its folder {self.folder} has vanished"
        if self.trouble:
            return f"silent since {_moment(self.heard_at)}: {self.trouble}"
        if now - self.watched_at > _LONGEST_GAP:
            return f"silent since {_moment(self.heard_at)}: nothing is watching it"
        if now - self.arrived_at > _LONGEST_QUIET:
            return f"silent since {_moment(self.arrived_at)}: no animal has passed it"
        return ""

    def alarm(self, now: float) -> str:
        return f"The camera {self.name} has been {fault}." if (fault := self.fault(now)) else ""

    def was_silent(self, day: date, now: float) -> bool:
        """For a part of that day, at least."""
        if day.isoformat() in self.silent_days:
            return True
        last_sign = self.arrived_at if now - self.arrived_at > _LONGEST_QUIET else now
        return day >= date.fromtimestamp(min(self.heard_at, last_sign)) and bool(self.alarm(now))


class Logbook:
    """Kept by the one watcher that follows the camera."""

    def __init__(self, catalogue_folder: Path, camera: Camera, now: float) -> None:
        self._path = _path(catalogue_folder, camera.key)
        self._written: Status | None = None
        self._keep(_current(_read(self._path), camera, now, ""))

    def heard(self, now: float) -> None:
        status = self.status
        if not status.folder and now - status.heard_at > _LONGEST_GAP:  # A folder keeps what came meanwhile.
            status = _silent(status, status.heard_at, now)
        self._keep(replace(status, watched_at=now, heard_at=now, trouble=""))

    def failed(self, trouble: str, now: float) -> None:
        self._keep(replace(self.status, watched_at=now, trouble=trouble.rstrip(".")))

    def arrived(self, now: float) -> None:
        status = self.status
        if now - status.arrived_at > _LONGEST_QUIET:
            status = _silent(status, status.arrived_at, now)
        self._keep(replace(status, arrived_at=now))

    def lost_a_pass(self, now: float) -> None:
        self._keep(_silent(self.status, now, now))

    def _keep(self, status: Status) -> None:
        self.status, last = status, self._written
        if last and last.trouble == status.trouble:
            moved = max(abs(status.watched_at - last.watched_at), abs(status.arrived_at - last.arrived_at))
            if moved < _WRITTEN_EVERY and last.silent_days == status.silent_days:
                return
        self._written = status
        with suppress(PiebaldError):  # A status that is not renewed raises its own alarm.
            write_atomically(self._path, json.dumps(asdict(status)).encode())


def folder_of(catalogue_folder: Path, key: str) -> Path:
    return catalogue_folder / "cameras" / key


def of_all(catalogue_folder: Path, set_up: Sequence[Camera], now: float) -> list[Status]:
    """Of the cameras that are set up, and of any other that has been watched and not forgotten."""
    stored = filter(None, map(_read, sorted(catalogue_folder.glob("cameras/*/status.json"))))
    found = {each.key: each for each in stored}
    own = [_current(found.pop(camera.key, None), camera, now, "nothing has watched it yet") for camera in set_up]
    return own + [each for each in found.values() if each.key != WATCHED_FOLDER]


def forget(catalogue_folder: Path, key: str) -> None:
    _path(catalogue_folder, key).unlink(missing_ok=True)


def _silent(status: Status, since: float, until: float) -> Status:
    first, last = date.fromtimestamp(since), date.fromtimestamp(until)
    days = (last - timedelta(days=back) for back in range(min((last - first).days + 1, _DAYS_KEPT)))
    return replace(status, silent_days=sorted({*status.silent_days, *map(date.isoformat, days)})[-_DAYS_KEPT:])


def _current(stored: Status | None, camera: Camera, now: float, trouble: str) -> Status:
    """`trouble` is that of a stream of which nothing is known."""
    if stored and stored.folder == camera.folder:
        return replace(stored, name=camera.name)
    return Status(camera.key, camera.name, camera.folder, now, now, now, now, "" if camera.folder else trouble)


def _path(catalogue_folder: Path, key: str) -> Path:
    return folder_of(catalogue_folder, key) / "status.json"


def _read(path: Path) -> Status | None:
    with suppress(OSError, ValueError, TypeError):
        return Status(**json.loads(path.read_bytes()) | {"key": path.parent.name})
    return None


def _moment(seconds: float) -> str:
    at = datetime.fromtimestamp(seconds)
    return f"{at:%H:%M} on {at.day} {at:%b}"
