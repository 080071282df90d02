"""Following one camera. It needs no catalogue, so it goes on through a merge, a restore or a migration."""

import logging
import os
import shutil
import threading
import time
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from piebald.cameras import status
from piebald.cameras.folder import FileState, FolderScanner
from piebald.cameras.settings import Camera
from piebald.catalogue.storage import locks
from piebald.errors import Cancelled, PiebaldError, writing_to
from piebald.files import SCRATCH
from piebald.progress import Progress
from piebald.workflows import stream_passes
from piebald.workflows.loading import new_tracker

if TYPE_CHECKING:
    from piebald.tracking.passes import Pass

_LONGEST_PAUSE = 15
_STEADY_AFTER = 30
"""Seconds. The pause before connecting again doubles, unless the last connection lasted this long."""


def claim(catalogue_folder: Path, key: str) -> FileLock | None:
    """One watcher follows a camera at a time. None if another has it."""
    folder = status.folder_of(catalogue_folder, key)
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / "lock", thread_local=False)
        return lock if locks.taken(lock) else None


def spool_of(catalogue_folder: Path, key: str) -> Path:
    """Where a stream's passes wait to be taken into the catalogue."""
    return status.folder_of(catalogue_folder, key) / "passes"


class Follower:
    def __init__(self, catalogue_folder: Path, camera: Camera, lock: FileLock, progress: Progress) -> None:
        self.camera, self._lock, self._progress = camera, lock, progress
        self._logbook = status.Logbook(catalogue_folder, camera, time.time())
        self._said: str | None = None

    def close(self) -> None:
        self._lock.release()

    def _heard(self) -> None:
        self._logbook.heard(time.time())
        if self._said != "":
            self._progress.notice(f"Watching the camera {self.camera.name}{' again' * bool(self._said)}.")
            self._said = ""

    def _failed(self, trouble: str) -> None:
        self._logbook.failed(trouble, time.time())
        if self._said != trouble:
            self._progress.notice(f"The camera {self.camera.name} is silent: {trouble.rstrip('.')}.")
            self._said = trouble


class FolderFollower(Follower):
    scanner: FolderScanner | None = None
    """None until the catalogue has said which files it has taken."""

    def arrivals(self) -> dict[str, FileState]:
        if not os.path.isdir(self.camera.folder):
            self._failed("its folder has vanished")
            return {}
        self._heard()
        found = self.scanner.arrivals() if self.scanner else {}
        if found:
            self._logbook.arrived(time.time())
        return found


class StreamFollower(Follower):
    def __init__(
        self, catalogue_folder: Path, camera: Camera, lock: FileLock, progress: Progress, device: str | None
    ) -> None:
        super().__init__(catalogue_folder, camera, lock, progress)
        self._spool, self._device = spool_of(catalogue_folder, camera.key), device
        self._own = Progress()
        self._thread = threading.Thread(target=self._run, name="follower", daemon=True)
        self._stop = threading.Event()
        self._thread.start()

    def close(self) -> None:
        """An animal that is in view gets her pass."""
        self._stop.set()
        self._own.cancel()
        self._thread.join()
        super().close()

    def _run(self) -> None:
        for half_written in self._spool.glob(f"{SCRATCH}*"):
            shutil.rmtree(half_written, ignore_errors=True)
        pause = 0.5
        while not self._stop.is_set():
            began = time.monotonic()
            try:
                self._follow_one_connection()
            except Cancelled:
                return
            except PiebaldError as error:
                self._failed(str(error))
            except Exception as error:
                logging.getLogger(__name__).exception("Following a camera failed")
                self._failed(f"something unexpected went wrong ({type(error).__name__})")
            pause = 1 if time.monotonic() - began > _STEADY_AFTER else min(2 * pause, _LONGEST_PAUSE)
            self._stop.wait(pause)

    def _follow_one_connection(self) -> None:
        from piebald.cameras import stream
        from piebald.photos.video import Frame

        tracker = new_tracker(self._device, self._own, region=self.camera.region, endless=True)
        recording = f"{self.camera.key} {time.time_ns() // 10**6}"
        try:
            with closing(stream.frames(self.camera.address, self._stop.is_set)) as frames:
                for ms, frame in frames:
                    self._heard()
                    self._keep(tracker.see(Frame(ms, frame)), recording)
        finally:
            self._keep(tracker.finish(), recording)

    def _keep(self, passes: Iterable["Pass"], recording: str) -> None:
        for each in passes:
            try:
                stream_passes.spool(each, self._spool, recording=recording, site=self.camera.site)
            except PiebaldError:
                self._logbook.lost_a_pass(time.time())
                raise
            self._logbook.arrived(time.time())
