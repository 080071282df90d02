"""Asks how a chart is to be saved for a paper, and shows it as it will be."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QSpinBox, QWidget

from piebald.reports.study.drawing import PIXELS_PER_INCH
from piebald.reports.study.view import PICTURES, RESOLUTIONS_DPI, WIDTHS_MM, Paper, View
from piebald_app.gui.jobs import Lane
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import boxed, check_box, choice, label, row
from piebald_app.gui.widgets.study_chart import painted
from piebald_app.gui.workspace import Workspace

_USUAL_WIDTHS = {"One column": 85, "A column and a half": 130, "Two columns": 180}
_PREVIEW = QSize(520, 320)


class SaveFigure(prompts.Form):
    def __init__(
        self,
        parent: QWidget,
        workspace: Workspace,
        view: View,
        last: tuple[str, Paper],
        act: Callable[[str, Paper], object],
    ) -> None:
        """`last` and `act` have the file's ending, without its dot, and the paper."""
        self._workspace, self._view, (kind, paper) = workspace, view, last
        self.kind = choice({words: each for each, words in PICTURES.items()})
        self.kind.setCurrentIndex(self.kind.findData(kind))
        self.usual = choice({**_USUAL_WIDTHS, "Another width": None})
        self.millimetres = _number("Width in millimetres", WIDTHS_MM, round(paper.width_mm), " mm")
        self.dpi = _number("Resolution", RESOLUTIONS_DPI, paper.dpi, " dpi")
        self.usual.setAccessibleName("Usual widths")
        self.kind.setAccessibleName("Kind of file")
        self.caption, self.pixels = check_box("Print a caption under it", paper.has_caption), label(role="quiet")
        self.preview = label()
        self.preview.setAccessibleName("The figure as it will be saved")
        self.preview.setFixedSize(_PREVIEW)
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        fields = {
            "Save as": self.kind,
            "Width": boxed(row(self.usual, self.millimetres, None)),
            "Resolution": boxed(row(self.dpi, self.pixels, None)),
            "": self.caption,
            " ": self.preview,
        }
        super().__init__(
            parent, "Save figure", "", "Choose where…", lambda: act(self.kind.currentData(), self.paper), fields
        )
        self.usual.activated.connect(
            lambda: self.millimetres.setValue(self.usual.currentData() or self.millimetres.value())
        )
        for changed in (self.millimetres.valueChanged, self.caption.toggled):
            changed.connect(self._draw)
        for changed in (self.millimetres.valueChanged, self.dpi.valueChanged, self.kind.currentIndexChanged):
            changed.connect(self._describe)
        self._describe()
        self._draw()

    @property
    def paper(self) -> Paper:
        return Paper(self.millimetres.value(), self.dpi.value(), self.caption.isChecked())

    def _describe(self) -> None:
        usual, is_pixels = self.usual.findData(self.millimetres.value()), self.kind.currentData() == "png"
        self.usual.setCurrentIndex(usual if usual >= 0 else len(_USUAL_WIDTHS))
        self.dpi.setEnabled(is_pixels)
        across = int(self._view.on_paper(self.paper).width * self.paper.dpi / PIXELS_PER_INCH)
        self.pixels.setText(f"{across:,} pixels across" if is_pixels else "Sharp at any size")

    def _draw(self) -> None:
        paper, ratio = self.paper, self.devicePixelRatioF()
        look = replace(self._view.on_paper(paper), scale=2)

        def draw(_job: object) -> QImage | None:
            if paper.width_mm != self._wanted_mm:  # Passed over while an arrow key was held.
                return None
            how = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
            image = painted(self._view, look)[1].scaled(_PREVIEW * ratio, *how)
            image.setDevicePixelRatio(ratio)
            return image

        self._wanted_mm = paper.width_mm
        self._workspace.runner.run(
            Lane.EVIDENCE, draw, lambda image: image and self.preview.setPixmap(QPixmap.fromImage(image)), owner=self
        )


def _number(name: str, limits: tuple[int, int], value: int, unit: str) -> QSpinBox:
    made = QSpinBox(minimum=limits[0], maximum=limits[1], value=value, suffix=unit)
    made.setAccessibleName(name)
    made.setKeyboardTracking(False)
    return made
