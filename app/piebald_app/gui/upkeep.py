"""What Piebald does by itself while a person works: fresh suggestions, learning from the seeds, advice on them."""

from bisect import bisect_left
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from piebald.catalogue import waiting
from piebald.catalogue.storage.store import Catalogue
from piebald.engine.engine import engine_for
from piebald.engine.suggesting import refresh_queue
from piebald.matching.presets import DEFAULT_PRESET
from piebald.parallel import batches
from piebald.workflows import advice
from piebald.workflows.enrolling import study_seeds
from piebald_app.gui import warm_up
from piebald_app.gui.jobs import Job, JobRunner, Lane

if TYPE_CHECKING:
    from piebald.matching.learning.calibration import Calibration

_HEALTH_AHEAD = 300
_FRONT = 100
"""Encounters that are brought up to date before anything else, counted from the one on screen."""
_PART = 500
"""Encounters checked in one go, so that a long queue never keeps a decision from being written."""


class Upkeep(QObject):
    """Works in rounds. A change ends the round and starts another, but learning is left to finish first."""

    started_on = Signal(str)
    """With the device's name."""
    suggested = Signal()
    learned = Signal(object, float)
    """With the seeds' `Replay`, and the threshold that suits it."""
    seeds_checked = Signal(int, object)
    """With an individual's id and its `SeedHealth`."""

    def __init__(self, catalogue: Catalogue, runner: JobRunner, device: str | None) -> None:
        super().__init__()
        self._catalogue, self._runner, self._device = catalogue, runner, device
        self.preset: str = DEFAULT_PRESET
        self.reviewing = 0
        """The id of the waiting sighting on screen."""
        self.calibration: Calibration | None = None
        """As last learned."""
        self.health_first: list[int] = []
        self._health_basis: dict[int, object] = {}
        self._job: Job | None = None
        self._soon = QTimer(self, singleShot=True, interval=400)
        self._soon.timeout.connect(self._start)
        self._is_learning = self._was_interrupted = False
        self._checked_up_to = 0

    @property
    def is_due(self) -> bool:
        return self._soon.isActive()

    def ask(self) -> None:
        self._soon.start()

    def step_aside(self) -> None:
        if self._job:
            self._job.cancel()

    def meet_new_animal(self) -> None:
        """The next photos may be of her, which is worth one interruption of learning, and no more until it is done."""
        if self._is_learning and not self._was_interrupted:
            self._was_interrupted = True
            self.step_aside()

    def stop(self) -> None:
        self._soon.stop()

    def _start(self) -> None:
        if self._catalogue.read_only:
            return
        if not self._is_learning:
            self.step_aside()
        if any(job.lane in (Lane.LONG, Lane.ERRAND) for job in self._runner.jobs):
            self._soon.start()
        else:
            self._job = self._runner.run(Lane.LONG, partial(self._round, self.preset))

    def _round(self, preset: str, job: Job) -> None:
        """In the order that a reviewer needs it."""
        catalogue, post = self._catalogue, self._runner.post
        warm_up.import_engine()
        post(partial(self.started_on.emit, engine_for(catalogue, self._device, job).device_name))
        refresh = partial(
            refresh_queue,
            catalogue,
            preset=preset,
            progress=job,
            on_change=lambda: post(self.suggested.emit),
        )
        refresh(encounters=waiting.first_encounters(catalogue, _FRONT, self.reviewing))
        self._learn(job)
        self._check_seeds(job)
        everything = waiting.encounter_ids(catalogue)
        start = bisect_left(everything, self._checked_up_to)
        for part in batches(everything[start:] + everything[:start], _PART):
            job.check()
            self._checked_up_to = part[0]
            refresh(encounters=part)
        engine_for(catalogue).reindex(job)

    def _learn(self, job: Job) -> None:
        self._is_learning = True
        try:
            calibration = self.calibration = study_seeds(self._catalogue, progress=job)
        finally:
            self._is_learning = False
        self._was_interrupted = False
        self._runner.post(partial(self.learned.emit, calibration.replay, calibration.threshold))

    def _check_seeds(self, job: Job) -> None:
        basis = advice.seed_fingerprints(self._catalogue)
        stale = [
            each
            for each in dict.fromkeys([*self.health_first, *list(basis)[-_HEALTH_AHEAD:]])
            if self._health_basis.get(each) != basis.get(each)
        ]
        for individual_id, health in advice.seed_health(self._catalogue, stale, job):
            self._health_basis[individual_id] = basis.get(individual_id)
            self._runner.post(partial(self.seeds_checked.emit, individual_id, health))
