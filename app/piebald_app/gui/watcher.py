"""The window's own watch on the cameras, and its eye on what a `piebald watch` writes meanwhile."""

import time
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from piebald.cameras import status
from piebald.catalogue import arrivals
from piebald.catalogue.storage import locks
from piebald.catalogue.storage.store import Catalogue
from piebald.progress import Progress
from piebald.workflows.watching import Batch, Watch, described
from piebald_app.gui.jobs import Job, JobRunner, Lane

_LOOK_EVERY_MS = 2000


class Watcher(QObject):
    said = Signal(str)
    changed = Signal()
    """Another program has written to the catalogue, an alarm has come or gone, or a new day has begun."""

    def __init__(
        self,
        catalogue: Catalogue,
        runner: JobRunner,
        work: Callable[..., Job],
        options: Callable[[], dict[str, Any]],
        device: str | None = None,
    ) -> None:
        """`work` starts a job that the person can see and stop; `options` gives those of `identify`."""
        super().__init__()
        self._catalogue, self._runner, self._work, self._options = catalogue, runner, work, options
        self._device = device
        self._watch: Watch | None = None
        self._looking: Job | None = None
        self._taking: Job | None = None
        self._state: object = None
        self._trouble = ""
        self._timer = QTimer(self, interval=_LOOK_EVERY_MS)
        self._timer.timeout.connect(self.look)

    def start(self) -> None:
        if not self._catalogue.read_only:
            self._timer.start()

    def stop(self) -> None:
        self._timer.stop()

    def close(self) -> None:
        """Off the GUI thread, when the jobs have ended."""
        if self._watch:
            self._watch.close()

    def look(self) -> None:
        if self._timer.isActive() and self._looking not in self._runner.jobs:
            self._looking = self._runner.run(Lane.CAMERAS, self._look, self._take, failed=self._say_once)

    def _look(self, _job: Job) -> tuple[Watch, list[Batch], object]:
        catalogue = self._catalogue
        watch = self._watch = self._watch or Watch(catalogue.folder, Progress(), self._device)
        watch.recall(catalogue)
        batches, now = watch.look(), time.time()
        if watch.wants_tidying:
            with locks.turn_if_free(catalogue.folder) as is_free:
                if is_free:
                    before = catalogue.revision
                    watch.tidy(catalogue)
                    if catalogue.revision != before:
                        self._runner.post(self.changed.emit)
        alarms = [(each.key, each.alarm(now)) for each in status.of_all(catalogue.folder, watch.cameras, now)]
        return watch, batches, (arrivals.last_arrival(catalogue), alarms, time.localtime(now).tm_yday)

    def _take(self, found: tuple[Watch, list[Batch], object]) -> None:
        (watch, batches, state), options = found, self._options()
        if self._state not in (None, state):
            self.changed.emit()
        self._state = state

        def take(job: Job) -> str:
            said = []
            for batch in batches:
                with locks.turn(self._catalogue.folder, job.check):
                    if added := watch.take(self._catalogue, batch, job, **options):
                        said.append(described(batch, added))
            return f"The cameras brought {' and '.join(said)}." if said else ""

        if batches and self._taking not in self._runner.jobs:
            self._taking = self._work(
                "Identifying", take, lambda text: text and self.said.emit(text), failed=self._say_once
            )

    def _say_once(self, error: Exception) -> None:
        """It is tried again and again, which must not bury the person in messages."""
        if str(error) != self._trouble:
            self._trouble = str(error)
            self._runner.failed.emit(error)
