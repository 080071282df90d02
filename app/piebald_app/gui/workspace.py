"""An open catalogue, as the screens share it: its jobs, its threshold, and the upkeep that runs while a person
works.
"""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from piebald import home
from piebald.catalogue import history, reading
from piebald.catalogue.changes import changes_since
from piebald.catalogue.search.filters import Filter
from piebald.catalogue.storage.store import Catalogue
from piebald.engine.engine import engine_for
from piebald.matching.learning.threshold import Replay
from piebald.matching.presets import WILDFUSION, WILDFUSION_THRESHOLD
from piebald.matching.terms import PRIOR_THRESHOLD
from piebald.wording import count
from piebald.workflows import advice, review, work_kind
from piebald.workflows.identifying import identify_each
from piebald_app.gui import warm_up
from piebald_app.gui.jobs import Job, JobRunner, Lane
from piebald_app.gui.pictures import Evidences, Thumbnails
from piebald_app.gui.upkeep import Upkeep
from piebald_app.gui.watcher import Watcher

BACKUP_EVERY_MS = 20 * 60 * 1000
"""A window may stay open for days."""
_LONG_QUEUE = 2000
"""A longer one is counted once a second, and not after each decision. The sidebar shows only its thousands."""


class Workspace(QObject):
    changed = Signal()
    """What the catalogue holds is different; screens read again."""
    fed = Signal(object)
    """With the `Changes` since it last fired, for whatever keeps more than it can read again."""
    filter_changed = Signal()
    threshold_changed = Signal()
    health_changed = Signal()
    state_read = Signal()
    kind_changed = Signal()
    said = Signal(str)
    began = Signal(object)
    """With a `Job` that the person asked for."""
    stepped = Signal()
    """An undo or a redo has been written."""

    def __init__(self, catalogue: Catalogue, device: str | None) -> None:
        super().__init__()
        self.catalogue, self.device = catalogue, device
        self.runner = JobRunner()
        self.thumbnails = Thumbnails(catalogue, self.runner)
        self.evidences = Evidences(catalogue, self.runner, device)
        self.find_animals = str(catalogue.folder) in home.user_settings().get("whole_scenes", [])
        self._guessed_kind = work_kind.guessed(catalogue)  # Once, so that screens do not come and go unasked.
        self.kind = work_kind.stated(catalogue) or self._guessed_kind
        self.seen_at: tuple[str, ...] = ()
        """Sites. If any, new photos are compared only with the animals that were seen there."""
        self.filter = Filter()
        self.device_name = ""
        self.replay: Replay | None = None
        self.automatic_threshold = PRIOR_THRESHOLD
        self.chosen_threshold: float | None = None
        self.health: dict[int, advice.SeedHealth] = {}
        self.waiting = 0
        self.undoable = self.redoable = ""
        self._stored_threshold: float | None = None
        self.upkeep = Upkeep(catalogue, self.runner, device)
        self.upkeep.started_on.connect(self._name_device)
        self.upkeep.suggested.connect(self.trickle)
        self.upkeep.learned.connect(self._take_calibration)
        self.upkeep.seeds_checked.connect(self._note_health)
        self._changed_soon = QTimer(self, singleShot=True, interval=350)
        self._changed_soon.timeout.connect(self.changed)
        self.watcher = Watcher(
            catalogue, self.runner, self.work, lambda: {"preset": self.preset, "detect": self.find_animals}, device
        )
        self.watcher.said.connect(self.said)
        self.watcher.changed.connect(self.trickle)
        self._count_soon = QTimer(self, singleShot=True, interval=1000)
        self._count_soon.timeout.connect(self._count_waiting)
        self._backup_timer = QTimer(self, interval=BACKUP_EVERY_MS)
        self._backup_timer.timeout.connect(lambda: self.runner.run(Lane.ERRAND, lambda _job: catalogue.back_up_daily()))
        self._revision = 0
        self.changed.connect(self._read_state)
        self.runner.changed.connect(self._after_change)

    def start(self) -> None:
        self.watcher.start()
        self._backup_timer.start()
        self._after_change()

    def stop(self) -> None:
        for timer in (self._changed_soon, self._count_soon, self._backup_timer):
            timer.stop()
        self.upkeep.stop()
        self.watcher.stop()
        self.runner.cancel_all()

    def finish(self) -> None:
        """After `stop`, off the GUI thread."""
        self.runner.wait()
        self.watcher.close()
        self.catalogue.close()

    @property
    def preset(self) -> str:
        return self.upkeep.preset

    @property
    def threshold(self) -> float:
        if self.chosen_threshold is not None:
            return self.chosen_threshold
        return WILDFUSION_THRESHOLD if self.preset == WILDFUSION else self.automatic_threshold

    @property
    def is_herd(self) -> bool:
        """Whether a farm's words may be used. Screens are built again when this changes."""
        return self.kind == work_kind.HERD

    @property
    def is_idle(self) -> bool:
        timers = self._changed_soon, self._count_soon
        is_due = self.upkeep.is_due or self.evidences.is_due or any(each.isActive() for each in timers)
        return not self.runner.jobs and not is_due

    def read(
        self,
        query: Callable[[Catalogue], Any],
        done: Callable[[Any], object],
        *,
        lane: Lane = Lane.READ,
        **callbacks: Any,
    ) -> None:
        def in_snapshot(_job: Job) -> Any:
            with self.catalogue.snapshot():
                return query(self.catalogue)

        self.runner.run(lane, in_snapshot, done, **callbacks)

    def decide(
        self,
        decision: Callable[..., Any],
        *arguments: Any,
        done: Callable[[Any], object] | None = None,
        ended: Callable[[], object] = lambda: None,
        owner: QObject | None = None,
        **options: Any,
    ) -> None:
        """Calls `decision(catalogue, *arguments, **options)`."""
        self.said.emit("")  # What was said of an earlier step would read as said of this one.
        self.runner.run(
            Lane.DECIDE,
            lambda _job: decision(self.catalogue, *arguments, **options),
            done,
            ended=ended,
            owner=owner,
            changes=True,
        )

    def work(
        self,
        title: str,
        work: Callable[[Job], Any],
        done: Callable[[Any], object] | None = None,
        *,
        lane: Lane = Lane.LONG,
        **callbacks: Any,
    ) -> Job:
        """A job that the person asked for. Upkeep steps aside for it."""
        self.upkeep.step_aside()

        def prepared(job: Job) -> Any:
            warm_up.import_engine()
            if self.device:
                engine_for(self.catalogue, self.device, job)
            return work(job)

        job = self.runner.run(lane, prepared, done, title=title, changes=True, **callbacks)
        self.began.emit(job)
        return job

    def identify(self, paths: Sequence[Path]) -> None:
        options: dict[str, Any] = {"preset": self.preset, "detect": self.find_animals, "seen_at": self.seen_at}

        def stream(job: Job) -> str:
            queued = known = 0
            for result in identify_each(self.catalogue, paths, queue=True, progress=job, **options):
                is_waiting = (
                    result.sighting_id and reading.sighting(self.catalogue, result.sighting_id).status == "pending"
                )
                queued, known = queued + bool(is_waiting), known + bool(result.sighting_id and not is_waiting)
                self.runner.post(self.trickle)
            return f"Identified {count(queued, 'photo')}." + (f" {known:,} had been decided before." if known else "")

        def ended() -> None:
            if job.is_cancelled:
                self.said.emit("Stopped. What was finished is kept; add the same photos again to go on.")

        job = self.work("Identifying", stream, self.said.emit, ended=ended)

    def undo(self, line_id: int | None = None) -> None:
        self.decide(history.undo, line_id, done=partial(self._say_step, "Undid"))

    def redo(self) -> None:
        self.decide(history.redo, done=partial(self._say_step, "Redid"))

    def set_filter(self, wanted: Filter) -> None:
        if wanted != self.filter:
            self.filter = wanted
            self.filter_changed.emit()

    def try_threshold(self, value: float | None) -> None:
        """Shown at once; `keep_threshold` stores it."""
        self.chosen_threshold = value
        self.threshold_changed.emit()

    def keep_threshold(self, value: float | None) -> None:
        self.try_threshold(value)
        self.decide(review.set_threshold, value)

    def settle_kind(self, kind: str) -> None:
        """For a new catalogue: at once, so that no screen is built again in the middle of its first job."""
        self.kind = self._guessed_kind = kind
        self.kind_changed.emit()
        self.decide(work_kind.start_as, kind)

    def name_person(self, name: str) -> None:
        if name.strip():
            self.catalogue.person = name.strip()
            self.runner.run(Lane.DECIDE, lambda _job: home.remember(person=name.strip()))

    def set_find_animals(self, on: bool) -> None:
        """Remembered for this catalogue, because a watched camera's photos stay whole scenes."""
        self.find_animals, own = on, str(self.catalogue.folder)

        def remember(_job: Job) -> None:
            others = [each for each in home.user_settings().get("whole_scenes", []) if each != own]
            home.remember(whole_scenes=others + [own] * on)

        self.runner.run(Lane.DECIDE, remember)

    def check_seeds_of(self, individual_id: int) -> None:
        self.upkeep.health_first = [individual_id]
        if individual_id not in self.health:
            self.upkeep.ask()

    def trickle(self) -> None:
        """Have the screens read again soon, and not once for each of many small changes."""
        if not self._changed_soon.isActive():
            self._changed_soon.start()

    def _name_device(self, name: str) -> None:
        self.device_name = name

    def _take_calibration(self, replay: Replay, threshold: float) -> None:
        self.replay, self.automatic_threshold = replay, threshold
        self.threshold_changed.emit()

    def _note_health(self, individual_id: int, health: advice.SeedHealth) -> None:
        self.health[individual_id] = health
        self.health_changed.emit()

    def _say_step(self, verb: str, line: history.HistoryLine | None) -> None:
        if line:
            self.said.emit(f"{verb}: {line.summary}")
            self.stepped.emit()

    def _after_change(self) -> None:
        self.changed.emit()
        self.upkeep.ask()

    def _count_waiting(self) -> None:
        def show(waiting: int) -> None:
            self.waiting = waiting
            self.state_read.emit()

        self.read(review.encounters_waiting, show)

    def _read_state(self) -> None:
        if self.waiting < _LONG_QUEUE:
            self._count_waiting()
        elif not self._count_soon.isActive():
            self._count_soon.start()

        def query(catalogue: Catalogue) -> tuple[Any, ...]:
            changes = changes_since(catalogue, self._revision or catalogue.revision)
            self._revision = changes.revision
            steps = (
                line.summary if line else "" for line in (history.next_undo(catalogue), history.next_redo(catalogue))
            )
            settings = catalogue.setting("threshold"), work_kind.stated(catalogue)
            return *settings, *steps, changes

        def show(state: tuple[Any, ...]) -> None:
            threshold, kind, self.undoable, self.redoable, changes = state
            if changes:
                self.fed.emit(changes)
            if threshold != self._stored_threshold:
                self._stored_threshold = threshold
                self.try_threshold(threshold)
            if (kind := kind or self._guessed_kind) != self.kind:
                self.kind = kind
                self.kind_changed.emit()
            self.state_read.emit()

        self.read(query, show)
