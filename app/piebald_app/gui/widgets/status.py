"""What is going on. The status bar keeps its height, so no message moves or covers anything."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from piebald.wording import duration
from piebald_app.gui import theme
from piebald_app.gui.jobs import Job, JobRunner, Lane
from piebald_app.gui.widgets.basics import button, label, literal, named
from piebald_app.gui.widgets.messages import Messages
from piebald_app.gui.workspace import Workspace

_HEIGHT = 36


class StatusBar(QStatusBar):
    def __init__(self, doors: JobRunner) -> None:
        super().__init__()
        self._doors = doors
        self._workspace: Workspace | None = None
        self._job: Job | None = None
        self.messages = Messages()
        self.message = self.messages.said
        self.activity, self.device = label(role="quiet"), label(role="quiet")
        self.bar = named(QProgressBar(textVisible=False), "Progress")
        self.bar.setFixedWidth(120)
        self.cancel = button("Cancel", lambda: self._job and self._job.cancel())
        self.undo = button("", lambda: self._workspace and self._workspace.undo(), "undo")
        self.undo.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.undo.hide()
        self.setSizeGripEnabled(False)
        self.setContentsMargins(theme.GAP, 0, theme.GAP, 0)
        self.setFixedHeight(_HEIGHT)
        self.addWidget(self.undo)
        self.addWidget(self.messages, 1)
        for widget in (self.activity, self.bar, self.cancel, self.device):
            self.addPermanentWidget(widget)
        timer = QTimer(self, interval=200)
        timer.timeout.connect(self._update)
        timer.start()
        self._update()

    def follow(self, workspace: Workspace | None) -> None:
        self._workspace = workspace
        self.messages.forget()
        self._offer_undo()
        if workspace:
            workspace.said.connect(lambda text: self.messages.say(workspace.runner.place, text))
            workspace.state_read.connect(self._offer_undo)

    def _offer_undo(self) -> None:
        """Always the very step that Ctrl+Z takes back."""
        step = self._workspace.undoable if self._workspace else ""
        step = "your last step" if self._is_writing() else step
        self.undo.setText(literal(self.fontMetrics().elidedText(f"Undo: {step}", Qt.TextElideMode.ElideRight, 280)))
        self.undo.setAccessibleName(f"Undo: {step}")
        self.undo.setToolTip("The same as Ctrl+Z")
        self.undo.setVisible(bool(step))

    def _is_writing(self) -> bool:
        jobs = self._workspace.runner.jobs if self._workspace else []
        return any(job.lane == Lane.DECIDE and job.changes for job in jobs)

    def _update(self) -> None:
        if self._is_writing():  # A slow decision, which Ctrl+Z would take back before the step named so far.
            self._offer_undo()
        workspace = self._workspace
        jobs = [job for job in (workspace.runner if workspace else self._doors).jobs if job.running]
        asked = [job for job in jobs if job.title]
        upkeep = [job for job in jobs if job.lane == Lane.LONG and job.total > job.done]
        job = self._job = (asked or upkeep or [None])[-1]  # type: ignore[list-item]
        self.device.setText(
            "" if not workspace else f"Running on: {workspace.device_name}" if workspace.device_name else "Starting up…"
        )
        self.device.setVisible(job is None)
        self.activity.setVisible(job is not None)
        self.bar.setVisible(job is not None)
        self.cancel.setVisible(bool(asked and workspace))
        if job:
            left = job.seconds_left
            self.activity.setText(f"{job.label}: about {duration(left)} left" if left else f"{job.label}…")
            self.bar.setMaximum(1000 if job.total else 0)
            self.bar.setValue(min(1000 * job.done // max(job.total, 1), 1000))
