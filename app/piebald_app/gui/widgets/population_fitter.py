"""Fits the Population view off the GUI thread: first as named, then with the doubt of naming."""

from PySide6.QtCore import QObject, Signal

from piebald.reports.study.population import PopulationView
from piebald.study.estimators.choosing import Request
from piebald.study.naming_doubt import with_naming_doubt
from piebald.study.population import population_of
from piebald.study.schedule import Schedule
from piebald.study.survey import Survey
from piebald_app.gui.jobs import Job, Lane
from piebald_app.gui.workspace import Workspace


class PopulationFitter(QObject):
    fitted = Signal()
    """`view` has changed."""

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self.view: PopulationView | None = None
        self._workspace = workspace
        self._asked: tuple[Survey, Schedule, Request] | None = None
        self._job: Job | None = None

    @property
    def is_working(self) -> bool:
        return self._job is not None

    def fit(self, survey: Survey, schedule: Schedule, request: Request) -> None:
        """It does nothing if these are what it was last asked."""
        if self._asked and self._asked[0] is survey and self._asked[1:] == (schedule, request):
            return
        self.stop()
        self._asked, runner = (survey, schedule, request), self._workspace.runner

        def work(job: Job) -> None:
            population = population_of(survey, schedule, request, job.check)
            named = PopulationView(survey, population)
            runner.post(lambda: self._show(job, named))
            doubted = PopulationView(survey, with_naming_doubt(self._workspace.catalogue, population, job))
            runner.post(lambda: self._show(job, doubted))

        def ended() -> None:
            if job is self._job:
                self._job = None
                self.fitted.emit()

        job = self._job = runner.run(Lane.FIT, work, ended=ended, owner=self)

    def stop(self) -> None:
        if self._job:
            self._job.cancel()
        self.view = self._asked = self._job = None

    def _show(self, job: Job, view: PopulationView) -> None:
        if job is self._job:
            self.view = view
            self.fitted.emit()
