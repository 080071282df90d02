"""The first screen."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QListWidget, QWidget

from piebald.workflows.opening import recent_catalogues
from piebald_app.gui import theme
from piebald_app.gui.widgets.basics import button, column, label, row


class Welcome(QWidget):
    def __init__(
        self,
        new: Callable[[], None],
        open_: Callable[[], None],
        demo: Callable[[], None],
        reopen: Callable[[Path], None],
    ) -> None:
        super().__init__()
        logo = QLabel()
        logo.setPixmap(theme.app_icon().pixmap(104, 104))
        texts = [
            logo,
            label("Piebald", "hero"),
            label("Give it a few photos of each animal. It tells you who is in the next one, and why.", "quiet"),
        ]
        for text in texts:
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.new = button(
            "New catalogue", new, "plus", primary=True, tip="A catalogue is a folder that holds one herd or study"
        )
        self.open = button("Open a catalogue", open_, "folder-open-outline")
        self.demo = button("Try the demo", demo, "cow", tip="A small herd of drawn cows")
        self.recent, self._recent_title = QListWidget(), label("Recent", "quiet")
        self.recent.setFixedWidth(520)
        self.recent.setSpacing(4)
        self.recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self._folders: list[Path] = []
        for signal in (self.recent.clicked, self.recent.activated):
            signal.connect(lambda index: reopen(self._folders[index.row()]))
        buttons = row(None, self.new, self.open, self.demo, None, spacing=12)
        self.setLayout(
            column(None, *texts, buttons, row(None, column(self._recent_title, self.recent), None), None, spacing=18)
        )
        self.refresh()

    def refresh(self) -> None:
        self._folders = recent_catalogues()
        self.recent.clear()
        self.recent.addItems([f"{each.name}   –   {each.parent}" for each in self._folders])
        self.recent.setMaximumHeight((self.recent.sizeHintForRow(0) + 8) * len(self._folders) + 8)
        self.recent.setVisible(bool(self._folders))
        self._recent_title.setVisible(bool(self._folders))
