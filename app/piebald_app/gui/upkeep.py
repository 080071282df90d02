"""What Piebald does by itself while a person works: fresh suggestions, learning from the seeds, advice on them."""

from bisect import bisect_left
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer

from piebald.catalogue import waiting
from piebald.engine.engine import engine_for
from piebald.engine.suggesting import refresh_queue
from piebald.parallel import batches
from piebald.workflows import advice
from piebald.workflows.enrolling import study_seeds
from piebald_app.gui import warm_up
from piebald_app.gui.jobs import Job, Lane

if TYPE_CHECKING:
    from piebald_app.gui.workspace import Workspace

_HEALTH_AHEAD = 300
_FRONT = 100
"""Encounters that are brought up to date before anything else, counted from the one on screen."""
_PART = 500
"""Encounters checked in one go, so that a long queue never keeps a decision from being written."""


class Upkeep(QObject):
    """Works in rounds. A change ends the round and starts another, but learning is left to finish first."""

    def __init__(self, workspace: "Workspace") -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self.reviewing = 0
        """The id of the waiting sighting on screen."""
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
        workspace = self._workspace
        if workspace.catalogue.read_only:
            return
        if not self._is_learning:
            self.step_aside()
        if any(job.lane in (Lane.LONG, Lane.ERRAND) for job in workspace.runner.jobs):
            self._soon.start()
        else:
            self._job = workspace.runner.run(Lane.LONG, partial(self._round, workspace.preset))

    def _round(self, preset: str, job: Job) -> None:
        """In the order that a reviewer needs it."""
        workspace, catalogue = self._workspace, self._workspace.catalogue
        warm_up.import_engine()
        workspace.device_name = engine_for(catalogue, workspace.device, job).device_name
        workspace.runner.post(workspace.state_read.emit)
        refresh = partial(
            refresh_queue,
            catalogue,
            preset=preset,
            progress=job,
            on_change=lambda: workspace.runner.post(workspace.trickle),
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

    def _learn(self, job: Job) -> None:
        workspace = self._workspace
        self._is_learning = True
        try:
            calibration = study_seeds(workspace.catalogue, progress=job)
        finally:
            self._is_learning = False
        self._was_interrupted = False
        workspace.replay, workspace.automatic_threshold = calibration.replay, calibration.threshold
        workspace.runner.post(workspace.threshold_changed.emit)

    def _check_seeds(self, job: Job) -> None:
        workspace = self._workspace
        basis = advice.seed_fingerprints(workspace.catalogue)
        stale = [
            each
            for each in dict.fromkeys([*self.health_first, *list(basis)[-_HEALTH_AHEAD:]])
            if self._health_basis.get(each) != basis.get(each)
        ]
        for individual_id, health in advice.seed_health(workspace.catalogue, stale, job):
            workspace.health[individual_id], self._health_basis[individual_id] = health, basis.get(individual_id)
            workspace.runner.post(workspace.health_changed.emit)
