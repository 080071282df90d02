"""How long an occasion is, and when it starts."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QSpinBox, QWidget

from piebald.errors import PiebaldError
from piebald.study.schedule import UNITS, Schedule, parse_season_starts
from piebald_app.gui.widgets.basics import choice, label, named, row

_HOURS = {f"from {({0: 'midnight', 12: 'noon'}).get(hour, f'{hour:02}:00')}": hour for hour in range(24)}


class ScheduleEditor(QWidget):
    changed = Signal()

    def __init__(self, schedule: Schedule | None = None) -> None:
        super().__init__()
        schedule = schedule or Schedule()
        self.unit = choice({text: unit for unit, text in UNITS.items()}, name="Kind of occasion")
        self.unit.setCurrentIndex(self.unit.findData(schedule.unit))
        self.days = named(QSpinBox(minimum=1, maximum=3650), "Days in an occasion")
        self.days.setKeyboardTracking(False)
        self.days.setValue(schedule.days)
        self.hour = choice(_HOURS, name="Hour at which an occasion starts")
        self.hour.setCurrentIndex(schedule.hour)
        self.hour.setToolTip("From noon, one night is one occasion")
        self._starts = schedule.season_starts
        self.starts = named(QLineEdit(placeholderText="Start on 04-01, 10-01"), "Days on which seasons start")
        self.starts.setText(", ".join(f"{month:02}-{day:02}" for month, day in self._starts))
        self.starts.setToolTip("Month and day. Left empty, a season ends after 30 days without fieldwork")
        self.starts.setFixedWidth(170)
        self.problem = label(role="caution")
        self.setLayout(row(self.unit, self.days, self.starts, self.hour, self.problem, None))
        for signal in (self.unit.currentIndexChanged, self.days.valueChanged, self.hour.currentIndexChanged):
            signal.connect(self._change)
        self.starts.editingFinished.connect(self._change)
        self._show_what_applies()

    def schedule(self) -> Schedule:
        unit = self.unit.currentData()
        days, starts = self.days.value() if unit == "days" else 1, self._starts if unit == "season" else ()
        return Schedule(days, None, self.hour.currentData(), unit, starts)

    def _change(self) -> None:
        try:
            self._starts = parse_season_starts(self.starts.text())
            self.problem.clear()
        except PiebaldError:
            self._starts = ()
            self.problem.setText("Not used: write 04-01 for 1 April")
        self._show_what_applies()
        self.changed.emit()

    def _show_what_applies(self) -> None:
        unit = self.unit.currentData()
        self.days.setSuffix(" day" if self.days.value() == 1 else " days")
        self.days.setVisible(unit == "days")
        self.starts.setVisible(unit == "season")
        self.problem.setVisible(unit == "season" and bool(self.problem.text()))
