"""The threshold, wherever it can be moved."""

from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtWidgets import QWidget

from piebald_app.gui.widgets.basics import label, row, slider
from piebald_app.gui.workspace import Workspace


class ThresholdSlider(QWidget):
    """It acts at once, and is stored when it comes to rest."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.slider, self._text = slider("Threshold", 1, 99), label(role="quiet")
        self.slider.setFixedWidth(140)
        self._rest = QTimer(self, singleShot=True, interval=400)
        self.slider.setToolTip("Under this, Piebald suggests no name at all")
        self._rest.timeout.connect(self._keep)
        self.slider.valueChanged.connect(self._moved)
        self.slider.sliderReleased.connect(self._keep)
        self.setLayout(row(self._text, self.slider))
        workspace.threshold_changed.connect(self._show)
        self._show()

    def _moved(self, value: int) -> None:
        self._workspace.try_threshold(value / 100)
        self._rest.start()

    def _keep(self) -> None:
        if not self.slider.isSliderDown():
            self._rest.stop()
            self._workspace.keep_threshold(self._workspace.chosen_threshold)

    def _show(self) -> None:
        value = round(100 * self._workspace.threshold)
        with QSignalBlocker(self.slider):
            self.slider.setValue(value)
        self._text.setText(
            f"Threshold: {value}%" + (" (automatic)" if self._workspace.chosen_threshold is None else "")
        )
