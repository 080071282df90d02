"""How sure Piebald must be before it gives a name, and what that costs."""

from typing import Any

from PySide6.QtWidgets import QSpinBox

from piebald.matching.learning.threshold import ENOUGH, Replay
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.widgets.basics import boxed, button, column, label, named, row
from piebald_app.gui.widgets.charts import Histograms
from piebald_app.gui.widgets.threshold_slider import ThresholdSlider
from piebald_app.gui.workspace import Workspace


class ThresholdScreen(Screen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.chart = Histograms()
        self.chart.moved.connect(workspace.try_threshold)
        self.chart.released.connect(workspace.keep_threshold)
        self.known, self.strangers, self.figures = (
            label(role="heading", wrap=True),
            label(role="heading", wrap=True),
            label(role="quiet"),
        )
        self.caution = label(role="caution", wrap=True)
        self.balance = button(
            "Best balance",
            lambda: workspace.keep_threshold(None),
            "scale-balance",
            tip="Let Piebald choose, and keep it up to date",
        )
        self.rate = named(QSpinBox(minimum=0, maximum=50, value=2, suffix=" of 100 strangers"), "Misname at most")
        self.limit = button(
            "Set",
            lambda: workspace.keep_threshold(
                (workspace.replay or Replay()).for_false_match_rate(self.rate.value() / 100)
            ),
        )
        slider = ThresholdSlider(workspace)
        about = label(
            "The threshold is how sure Piebald must be before it suggests a name. It tried your seeds (the photos "
            "that it matches against) as if they were new: once as known animals, and once as strangers. "
            "Drag the line to see what each threshold would do.",
            "quiet",
            wrap=True,
        )
        controls = row(slider, None, self.balance, label("or misname at most"), self.rate, self.limit)
        self.build(
            "Threshold",
            [],
            boxed(
                column(
                    about,
                    self.caution,
                    self.chart,
                    self.known,
                    self.strangers,
                    self.figures,
                    controls,
                    stretch=self.chart,
                )
            ),
        )
        workspace.threshold_changed.connect(self.display)

    def display(self, _found: Any = None) -> None:
        replay, threshold = self.workspace.replay or Replay(), self.workspace.threshold
        has_known, has_strangers = len(replay.known) >= ENOUGH, len(replay.strangers) >= ENOUGH
        self.chart.known, self.chart.strangers, self.chart.threshold = (
            replay.known.confidence,
            replay.strangers.confidence,
            threshold,
        )
        self.chart.update()
        baks, baus = replay.baks(threshold), replay.baus(threshold)
        self.known.setText(
            f"Of 100 photos of known animals, about {100 * baks:.0f} would get the right name." if has_known else ""
        )
        self.strangers.setText(
            f"Of 100 strangers, about {100 * (1 - baus):.0f} would get a known name." if has_strangers else ""
        )
        figures = (
            [f"BAKS {baks:.2f}"] * has_known
            + [f"BAUS {baus:.2f}"] * has_strangers
            + [f"geometric mean {replay.score(threshold):.2f}"] * (has_known and has_strangers)
        )
        self.figures.setText(f"For a paper: {' · '.join(figures)}" if figures else "")
        self.limit.setEnabled(has_strangers)
        if self.workspace.replay is None:
            self.caution.setText("Piebald is still studying the seeds…")
        elif not has_strangers:
            self.caution.setText(
                f"There is too little data to measure this: it takes at least {ENOUGH} seeds, "
                "of two or more animals. A general threshold is used until then."
            )
        else:
            self.caution.setText(
                "There is too little data on known animals: add photos of the same animals from other days."
            )
        self.caution.setVisible(not (has_known and has_strangers))
