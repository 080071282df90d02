"""Which of a table's columns holds which field."""

from collections.abc import Callable, Mapping, Sequence

from PySide6.QtWidgets import QComboBox, QGridLayout, QWidget

from piebald_app.gui import theme
from piebald_app.gui.widgets.basics import choice, label

_ACROSS = 6


class ColumnMapping(QWidget):
    def __init__(self, fields: Mapping[str, str], changed: Callable[[], object]) -> None:
        """`fields` gives each one's words on screen."""
        super().__init__()
        self.chosen: dict[str, str] = {}
        """What the person changed, for `ReadOptions.columns`."""
        self._boxes = {field: choice({}, name=f"Column for {title}") for field, title in fields.items()}
        self._changed, self._taken = changed, dict[str, str]()
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(theme.TIGHT)
        for place, (field, box) in enumerate(self._boxes.items()):
            line, across = divmod(place, _ACROSS)
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setMinimumContentsLength(8)
            box.activated.connect(lambda _index, field=field: self._choose(field))
            grid.addWidget(label(fields[field], "quiet"), 2 * line, across)
            grid.addWidget(box, 2 * line + 1, across)

    def __getitem__(self, field: str) -> QComboBox:
        return self._boxes[field]

    def offer(self, headings: Sequence[str]) -> None:
        for box in self._boxes.values():
            box.clear()
            for text in ["", *filter(None, headings)]:
                box.addItem(text or "(none)", text)
        self.show_columns(self._taken)

    def show_columns(self, columns: Mapping[str, str]) -> None:
        """How the table was read: each field's heading."""
        self._taken = dict(columns)
        for field, box in self._boxes.items():
            box.setCurrentIndex(max(box.findData(columns.get(field, self.chosen.get(field, ""))), 0))

    def _choose(self, field: str) -> None:
        self.chosen[field] = self._boxes[field].currentData()
        self._changed()
