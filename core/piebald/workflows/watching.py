"""Following a catalogue's cameras for weeks, in the window or without one."""

import gc
import logging
import os
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from piebald.cameras import addresses, settings, status
from piebald.cameras.folder import FileState, FolderScanner
from piebald.cameras.settings import WATCHED_FOLDER, Camera, Setup
from piebald.catalogue import arrivals, reading
from piebald.catalogue.decisions import editing
from piebald.catalogue.history import decide, unattended
from piebald.catalogue.records import PENDING
from piebald.catalogue.storage.store import Catalogue
from piebald.catalogue.storage.visits import Visitor
from piebald.engine.engine import Engine
from piebald.errors import Cancelled, CannotWrite, PiebaldError, UnreadablePhoto
from piebald.exchange.source import Source
from piebald.matching.presets import DEFAULT_PRESET
from piebald.photos.entry import Entry, facts_of
from piebald.photos.finding import is_clip
from piebald.progress import Progress, Within
from piebald.wording import count
from piebald.workflows import arriving, morning, stream_passes
from piebald.workflows.enrolling import study_seeds
from piebald.workflows.following import FolderFollower, Follower, StreamFollower, claim, spool_of
from piebald.workflows.identifying import identify_each

_PHOTOS_AT_ONCE, _PASSES_AT_ONCE = 20, 10
"""From one camera, before the next camera, or a merge, has its turn."""
_LOOK_EVERY, _VISIT_EVERY, _TRY_AGAIN_AFTER, _TIDY_EVERY, _MESSAGE_WAITS = 1, 5, 60, 600, 1800
"""Seconds. The morning message waits for what has not been taken in yet."""
_TAKEN_PER_ENGINE = 5
_EARLIEST_YEAR = 2005
"""A camera that has lost its time starts again from 1970 or 2000."""


@dataclass(frozen=True)
class Batch:
    """What one camera has brought."""

    key: str
    files: Mapping[str, FileState] = field(default_factory=dict)
    passes: Sequence[Path] = ()


class Watch:
    """`look` needs no catalogue. `recall`, `take` and `tidy` do; the last two run inside a turn."""

    def __init__(
        self,
        folder: Path,
        progress: Progress,
        device: str | None = None,
        *,
        only: Sequence[Camera] = (),
        adjust: Callable[[Setup], Setup] = lambda setup: setup,
    ) -> None:
        """Without `only`, it follows all that is set up, as that changes. `adjust` overrides the saved settings."""
        self._folder, self._progress, self._device, self._only, self._adjust = folder, progress, device, only, adjust
        self.setup = adjust(settings.load(folder))
        self._watched_folder: list[Camera] = []
        self._followers: dict[str, Follower] = {}
        self._elsewhere: set[str] = set()
        """The keys of cameras that another watcher has."""
        self._postponed: dict[str, float] = {}
        self._suspects: set[str] = set()
        """Files of a batch that failed, which are tried one by one."""
        self._tidy_due = 0.0
        self._caught_up_at, self._is_behind, self._looks = time.monotonic(), True, 0

    @property
    def cameras(self) -> Sequence[Camera]:
        return self._only or [*self.setup.cameras, *self._watched_folder]

    def look(self) -> list[Batch]:
        """Starts and stops following cameras, and says what waits to be taken in."""
        self.setup = self._adjust(settings.load(self._folder))
        self._follow()
        self._postponed = {path: due for path, due in self._postponed.items() if due > time.monotonic()}
        batches = [*self._new_files(), *self._spooled()]
        self._looks += 1
        self._is_behind = bool(batches) or self._looks < 4  # It takes a few looks to be sure of a file.
        if not self._is_behind:
            self._caught_up_at = time.monotonic()
        return batches

    def recall(self, catalogue: Catalogue, *, afresh: bool = False) -> None:
        """Read what the catalogue knows of its folders; `afresh` after a restore."""
        folder = catalogue.setting("watched_folder")
        self._watched_folder = [settings.watched_folder(folder)] if folder else []
        self._follow()
        for key, each in self._followers.items():
            if isinstance(each, FolderFollower) and (afresh or each.scanner is None):
                if key == WATCHED_FOLDER:
                    arrivals.adopt_format_2_list(catalogue, key)
                each.scanner = FolderScanner(Path(each.camera.folder), arrivals.taken_files(catalogue, key))

    def take(self, catalogue: Catalogue, batch: Batch, progress: Progress, **options: Any) -> int:
        """Identify a batch into the catalogue. Returns how many passes or files it added; what fails is tried later."""
        try:
            with unattended():
                if batch.files:
                    return self._take_files(catalogue, batch, progress, device=self._device, **options)
                return self._take_passes(catalogue, batch, progress, options.get("preset", DEFAULT_PRESET))
        except Cancelled:
            raise
        except Exception:
            # A pass that fails is the first of those still there, and must not hold up the rest.
            failed = batch.files or [str(each) for each in batch.passes if each.exists()][:1]
            self._postponed |= dict.fromkeys(failed, time.monotonic() + _TRY_AGAIN_AFTER)
            self._suspects.update(batch.files)
            raise
        finally:
            self._tidy_due = 0.0

    @property
    def wants_tidying(self) -> bool:
        return time.monotonic() >= self._tidy_due or self._is_message_due

    def tidy(self, catalogue: Catalogue) -> None:
        """Keep to the disk allowance, and send the morning message when it is time."""
        if time.monotonic() >= self._tidy_due:
            self._tidy_due = time.monotonic() + _TIDY_EVERY
            if self.cameras and not arriving.keep_within(catalogue, self.setup.allowance_gb * 1e9):
                self._progress.notice(
                    f"Confirmed passes alone fill the cameras' allowance of {self.setup.allowance_gb:g} GB, so "
                    "doubtful ones are dropped before you can check them; raise it."
                )
        if self._is_message_due and morning.send_if_due(catalogue, self.setup, datetime.now()):
            self._progress.notice("The morning message was sent.")

    def close(self) -> None:
        while self._followers:
            self._followers.popitem()[1].close()

    @property
    def _is_message_due(self) -> bool:
        is_ready = not self._is_behind or time.monotonic() - self._caught_up_at > _MESSAGE_WAITS
        return is_ready and morning.is_due(self._folder, self.setup, datetime.now())

    def _follow(self) -> None:
        """A camera that another watcher has is taken over when that one stops."""
        wanted = {each.key: each for each in self.cameras}
        for key in [key for key, each in self._followers.items() if each.camera != wanted.get(key)]:
            self._followers.pop(key).close()
            if key not in wanted:
                status.forget(self._folder, key)
        for key, camera in wanted.items():
            if key in self._followers:
                continue
            if lock := claim(self._folder, key):
                given = self._folder, camera, lock, self._progress
                self._followers[key] = FolderFollower(*given) if camera.folder else StreamFollower(*given, self._device)
            elif key not in self._elsewhere:
                self._elsewhere.add(key)
                self._progress.notice(
                    f"Another Piebald is watching the camera {camera.name}; this one takes over when that stops."
                )

    def _new_files(self) -> Iterator[Batch]:
        for key, each in self._followers.items():
            found = each.arrivals() if isinstance(each, FolderFollower) else {}
            files = dict(islice(((p, s) for p, s in found.items() if p not in self._postponed), _PHOTOS_AT_ONCE))
            if single := next((path for path in files if path in self._suspects or is_clip(Path(path))), None):
                files = {single: files[single]}
            if files:
                yield Batch(key, files)

    def _spooled(self) -> Iterator[Batch]:
        """Also what was left by a watcher that has stopped."""
        for key in [each.parent.name for each in self._folder.glob("cameras/*/lock")]:
            passes = sorted(spool_of(self._folder, key).glob("[!.]*"))
            passes = [each for each in passes if str(each) not in self._postponed][:_PASSES_AT_ONCE]
            if passes and key not in self._followers:
                if not (lock := claim(self._folder, key)):
                    continue
                lock.release()
            if passes:
                yield Batch(key, passes=passes)

    def _take_files(self, catalogue: Catalogue, batch: Batch, progress: Progress, **options: Any) -> int:
        """They are copied in, because cameras overwrite their old photos."""
        follower = self._followers.get(batch.key)
        if not (isinstance(follower, FolderFollower) and follower.scanner):
            return 0
        source = Source("watched folder", [_entry(Path(path), follower.camera, progress) for path in batch.files])
        before, found = arrivals.last_sighting_id(catalogue), {}
        try:
            for each in identify_each(catalogue, source, queue=True, copy=True, progress=progress, **options):
                if each.sighting_id:
                    found[each.sighting_id] = each.path
        finally:
            # An older one that waits in the catalogue's own copy was stored by a watcher that was killed just then.
            own = [
                each.id
                for each in reading.sightings(catalogue, list(found))
                if each.id > before or (each.status == PENDING and arrivals.copy_of(catalogue, each.photo))
            ]
            arriving.note(catalogue, batch.key, own, is_plain=batch.key == WATCHED_FOLDER)
        # A file that cannot be opened, as when its drive is away, is not done with.
        taken = {path: state for path, state in batch.files.items() if os.access(path, os.R_OK)}
        self._postponed |= dict.fromkeys(batch.files.keys() - taken.keys(), time.monotonic() + _TIDY_EVERY)
        self._suspects -= taken.keys()
        arrivals.note_taken(catalogue, batch.key, taken)
        follower.scanner.note_taken(taken)
        return len({path for sighting_id, path in found.items() if sighting_id > before})

    def _take_passes(self, catalogue: Catalogue, batch: Batch, progress: Progress, preset: str) -> int:
        passes, within = [each for each in batch.passes if each.exists()], Within(progress)
        study_seeds(catalogue, device=self._device, progress=within)
        for each in progress.track("Identifying", passes, len(passes)):
            try:
                stored = stream_passes.store(catalogue, each, preset=preset, device=self._device, progress=within)
            except UnreadablePhoto as error:
                progress.notice(f"Skipped a pass: {error}.")
                each.rename(each.with_name(f".damaged-{each.name}"))
            else:
                arriving.note(catalogue, batch.key, stored.sighting_ids)
                shutil.rmtree(each, ignore_errors=True)
        return len(passes)


def watch(
    folder: Path,
    cameras: Sequence[Camera] = (),
    *,
    adjust: Callable[[Setup], Setup] = lambda setup: setup,
    device: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> None:
    """Follow `cameras`, or all that are set up, until `progress` is cancelled. `options` are those of `identify`."""
    progress = progress or Progress()
    if not os.access(folder, os.W_OK):
        raise CannotWrite(f"{folder} cannot take a camera's passes, because it is read-only or missing.")
    looking, tidying, taking = (_Troubles(progress) for _ in range(3))  # Or one's failures would hold up the others.
    watching = Watch(folder, progress, device, only=cameras, adjust=adjust)
    visit_due = backup_due = 0.0
    taken = 0
    with closing(Visitor(folder)) as visitor, closing(watching), suppress(Cancelled):
        while not progress.is_cancelled:
            batches: list[Batch] = []
            with looking.survived():
                batches = watching.look()
            if tidying.may_try and (time.monotonic() >= visit_due or watching.wants_tidying):
                visit_due = time.monotonic() + _VISIT_EVERY
                with tidying.survived(), visitor.visit(progress.check) as (catalogue, is_fresh):
                    watching.recall(catalogue, afresh=is_fresh)
                    watching.tidy(catalogue)
                    if time.monotonic() >= backup_due:
                        backup_due = time.monotonic() + _TIDY_EVERY
                        catalogue.back_up_daily()
            for batch in batches if taking.may_try else ():
                with taking.survived(), visitor.visit(progress.check) as (catalogue, is_fresh):
                    watching.recall(catalogue, afresh=is_fresh)
                    if added := watching.take(catalogue, batch, Within(progress), **options):
                        source = "".join(f" from {each.name}" for each in watching.cameras if each.key == batch.key)
                        progress.notice(f"Took in {described(batch, added)}{source}.")
                    if (taken := taken + added) >= _TAKEN_PER_ENGINE:
                        taken = 0
                        _forget_features(catalogue)
            time.sleep(0 if batches and taking.may_try else _LOOK_EVERY)


def _forget_features(catalogue: Catalogue) -> None:
    """An engine remembers megabytes of each pass, for a reviewer who is not there. The networks stay loaded."""
    if Engine in catalogue.services:
        catalogue.services.pop(Engine).close()
        gc.collect()


def described(batch: Batch, number: int) -> str:
    if batch.passes:
        return count(number, "pass", "passes")
    return count(number, "clip" if is_clip(Path(next(iter(batch.files)))) else "photo")


def save_camera(catalogue: Catalogue, camera: Camera) -> None:
    """In place of the one with its key."""
    if camera.folder and not Path(camera.folder).is_dir():
        raise addresses.neither(camera.folder)
    if camera.key == WATCHED_FOLDER:
        remove_camera(catalogue, WATCHED_FOLDER)
        camera = settings.camera_for(camera.folder or camera.address, camera.name, camera.site, camera.region)
        arrivals.note_taken(catalogue, camera.key, arrivals.taken_files(catalogue, WATCHED_FOLDER))
    settings.save(catalogue.folder, settings.load(catalogue.folder).with_camera(camera))


def remove_camera(catalogue: Catalogue, key: str) -> None:
    """What it brought stays."""
    if key == WATCHED_FOLDER:
        with decide(catalogue, "setting", "Stopped watching a folder") as decision:
            editing.set_setting(decision, "watched_folder", None)
    else:
        settings.save(catalogue.folder, settings.load(catalogue.folder).without_camera(key))
    status.forget(catalogue.folder, key)


class _Troubles:
    """A watcher outlasts a full disk, a catalogue that is damaged or too new for it, and its own faults."""

    def __init__(self, progress: Progress) -> None:
        self._progress, self._said, self._said_at, self._paused_until = progress, "", 0.0, 0.0

    @property
    def may_try(self) -> bool:
        return time.monotonic() >= self._paused_until

    @contextmanager
    def survived(self) -> Iterator[None]:
        try:
            yield
        except Cancelled:
            raise
        except Exception as error:
            is_plain = isinstance(error, PiebaldError | sqlite3.OperationalError)
            said = str(error) if is_plain else f"Something unexpected went wrong ({type(error).__name__}: {error})."
            self._paused_until = time.monotonic() + _VISIT_EVERY
            if said != self._said or time.monotonic() - self._said_at > _TIDY_EVERY:
                self._said, self._said_at = said, time.monotonic()
                logging.getLogger(__name__).warning("%s", said, exc_info=not is_plain)
                self._progress.notice(f"{said} The watcher goes on, and tries again.")


def _entry(path: Path, camera: Camera, progress: Progress) -> Entry:
    """Many barn cameras write no date, or lose it with the power; a file is saved as its picture or clip ends."""
    from piebald.photos import video

    entry = Entry(path, str(path), location=camera.site, region=camera.region)
    with suppress(UnreadablePhoto, OSError):
        stated, saved = facts_of(path).taken_at, datetime.fromtimestamp(int(path.stat().st_mtime))
        if stated and stated.year >= _EARLIEST_YEAR and stated < datetime.now() + timedelta(days=1):
            return entry
        if stated:
            progress.notice(f"The clock of the camera {camera.name} is wrong, so {path.name} gets its file's time.")
        return replace(entry, date=saved - timedelta(seconds=video.span_ms(path)[1] // 1000 if is_clip(path) else 0))
    return entry
