"""Work leaves the GUI thread through here, and its results come back through here."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from enum import Enum
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal
from shiboken6 import isValid

from piebald.errors import Cancelled
from piebald.progress import Progress


class Lane(Enum):
    """Each lane is a thread of its own, so what a person is waiting for never queues behind a long job."""

    LONG = "identifying, importing, training"
    ERRAND = "enrolling one animal, exporting"
    AUDIT = "checking every seed, beside whatever else runs"
    FIT = "fitting population models"
    DECIDE = "a person's decisions, in the order made"
    READ = "queries"
    PREVIEW = "reading what may be imported"
    EVIDENCE = "match lines"
    PICTURES = "thumbnails"
    CAMERAS = "looking at the cameras, and sending messages"


class Job(Progress):
    def __init__(self, runner: "JobRunner", lane: Lane, title: str) -> None:
        super().__init__()
        self.lane, self.title = lane, title
        self.running = self.changes = False
        self.place = runner.place
        """The screen that its messages belong to."""
        self._runner = runner

    def notice(self, message: str) -> None:
        def tell() -> None:
            with self._runner.speaking_for(self):
                self._runner.noticed.emit(message)

        self._runner.post(tell)


class JobRunner(QObject):
    noticed = Signal(str)
    failed = Signal(object)
    changed = Signal()
    """A job that may have changed the catalogue is over, however it ended."""
    _posted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.jobs: list[Job] = []
        self._pools = {lane: ThreadPoolExecutor(1, lane.name.lower()) for lane in Lane}
        self._closed = threading.Event()
        self._front = ""
        self._speaker: Job | None = None
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    @property
    def place(self) -> str:
        """The screen that whatever is said now belongs to: that of the job being answered, or the one in front."""
        return self._speaker.place if self._speaker else self._front

    def bring_to_front(self, place: str) -> None:
        self._front, self._speaker = place, None

    @contextmanager
    def speaking_for(self, job: Job) -> Iterator[None]:
        self._speaker = job
        try:
            yield
        finally:
            self._speaker = None

    def run(
        self,
        lane: Lane,
        work: Callable[[Job], Any],
        done: Callable[[Any], object] | None = None,
        *,
        title: str = "",
        failed: Callable[[Exception], object] | None = None,
        ended: Callable[[], object] | None = None,
        owner: QObject | None = None,
        changes: bool = False,
    ) -> Job:
        """The callbacks run in the GUI thread, unless `owner` is gone by then. A job with a title shows in the
        status bar.
        """
        job = Job(self, lane, title)
        job.changes = changes

        def finish(result: Any, error: Exception | None) -> None:
            self.jobs.remove(job)
            is_wanted = owner is None or isValid(owner)
            try:
                with self.speaking_for(job):
                    try:
                        if error is None and done and is_wanted:
                            done(result)
                        elif error is not None and not isinstance(error, Cancelled):
                            (failed if failed and is_wanted else self.failed.emit)(error)
                    except Exception as callback_error:  # Or a screen would wait for this job's end for good.
                        self.failed.emit(callback_error)
                    if ended and is_wanted:
                        ended()
            finally:
                if changes:
                    self.changed.emit()

        def perform() -> None:
            job.running = True
            result, failure = None, None
            try:
                job.start(title)
                result = work(job)
            except Exception as error:
                failure = error
            self.post(lambda: finish(result, failure))

        if not self._closed.is_set():
            self.jobs.append(job)
            self._pools[lane].submit(perform)
        return job

    def post(self, call: Callable[[], object]) -> None:
        """From any thread: make the call in the GUI thread."""
        if not self._closed.is_set():
            self._posted.emit(call)

    def cancel_all(self) -> None:
        """Decisions already made are still written."""
        self._closed.set()
        for job in self.jobs:
            if job.lane != Lane.DECIDE:
                job.cancel()

    def wait(self) -> None:
        """Never from the GUI thread."""
        for pool in self._pools.values():
            pool.shutdown()

    def _call(self, call: Callable[[], object]) -> None:
        if not self._closed.is_set():
            call()
