"""What is going on: the status bar, and the banner for things that a person should know."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QPlainTextEdit, QProgressBar, QStatusBar

from piebald.wording import duration
from piebald_app.gui.dialogs.prompts import Form
from piebald_app.gui.jobs import Job, JobRunner, Lane
from piebald_app.gui.widgets.basics import button, label, literal, row
from piebald_app.gui.workspace import Workspace


class StatusBar(QStatusBar):
    def __init__(self, doors: JobRunner) -> None:
        super().__init__()
        self._doors = doors
        self._workspace: Workspace | None = None
        self._job: Job | None = None
        self.message, self.activity, self.device = label(shrink=True), label(role="quiet"), label(role="quiet")
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedWidth(160)
        self.cancel = button("Cancel", lambda: self._job and self._job.cancel())
        self.undo = button("", lambda: self._workspace and self._workspace.undo(), "undo")
        self.undo.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.undo.hide()
        self.setSizeGripEnabled(False)
        self.setContentsMargins(10, 0, 10, 0)
        self.setMinimumHeight(28)
        self.addWidget(self.undo)
        self.addWidget(self.message, 1)
        for widget in (self.activity, self.bar, self.cancel, self.device):
            self.addPermanentWidget(widget)
        timer = QTimer(self, interval=200)
        timer.timeout.connect(self._update)
        timer.start()
        self._update()

    def follow(self, workspace: Workspace | None) -> None:
        self._workspace = workspace
        self.message.clear()
        self._offer_undo()
        if workspace:
            workspace.said.connect(self.message.setText)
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
        self.activity.setVisible(job is not None)
        self.bar.setVisible(job is not None)
        self.cancel.setVisible(bool(asked and workspace))
        if job:
            left = job.seconds_left
            self.activity.setText(f"{job.label}: about {duration(left)} left" if left else f"{job.label}…")
            self.bar.setMaximum(1000 if job.total else 0)
            self.bar.setValue(min(1000 * job.done // max(job.total, 1), 1000))


class Banner(QFrame):
    """It never takes the keyboard, so a skipped file does not interrupt a review."""

    def __init__(self) -> None:
        super().__init__()
        self.messages: dict[str, None] = {}
        self.setObjectName("banner")
        self.text, self._more = label(wrap=True), button("", self._show_all)
        self.text.setMaximumHeight(38)
        layout = row(self.text, self._more, button("Dismiss", self.dismiss), stretch=self.text)
        layout.setContentsMargins(14, 5, 10, 5)
        self.setLayout(layout)
        self.hide()

    def add(self, message: str) -> None:
        self.messages[message] = None
        is_long = len(message) > 260
        self.text.setText(f"{message[:260]}…" if is_long else message)
        self._more.setText(f"Show all {len(self.messages):,}" if len(self.messages) > 1 else "Read more")
        self._more.setVisible(is_long or len(self.messages) > 1)
        self.show()

    def dismiss(self) -> None:
        self.messages.clear()
        self.hide()

    def _show_all(self) -> None:
        text = QPlainTextEdit("\n\n".join(self.messages), readOnly=True)
        text.setMinimumSize(640, 320)
        Form(self, "Messages", "", "", None, {"": text}).open()
