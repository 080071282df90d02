"""The window without a catalogue."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QListWidget, QScrollArea

from piebald.workflows.opening import recent_catalogues
from piebald_app.gui import theme
from piebald_app.gui.widgets.basics import boxed, button, column, label, named, row
from piebald_app.gui.widgets.cards import StartCards


class Welcome(QScrollArea):
    def __init__(
        self,
        new: Callable[[], None],
        open_: Callable[[], None],
        demo: Callable[[], None],
        reopen: Callable[[Path], None],
    ) -> None:
        super().__init__(widgetResizable=True)
        logo = QLabel()
        logo.setPixmap(theme.app_icon().pixmap(72, 72))
        about = label("It tells you which animal is in a photo, and why.", "quiet")
        name = row(None, logo, column(label("Piebald", "hero"), about, spacing=0), None, spacing=theme.WIDE)
        self.starts, self._question = StartCards(), label(role="heading")
        self.demo = button("Try the demo", demo, "cow", tip="A small herd of drawn cows")
        self.open = button("Open a catalogue…", open_, "folder-open-outline")
        self.new = button(
            "New, empty catalogue…", new, "plus", tip="A catalogue is a folder that holds one herd or study"
        )
        self.recent = named(QListWidget(), "Recent catalogues")
        self.recent.setFixedWidth(520)
        self.recent.setSpacing(theme.TIGHT)
        self.recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self._folders: list[Path] = []
        for signal in (self.recent.clicked, self.recent.activated):
            signal.connect(lambda index: reopen(self._folders[index.row()]))
        self._recents = boxed(column(row(None, label("Go on with", "heading"), None), row(None, self.recent, None)))
        starts = column(row(None, self._question, None), row(None, self.starts, None), spacing=theme.WIDE)
        buttons = row(None, self.demo, self.open, self.new, None)
        page = column(None, name, self._recents, starts, buttons, None, spacing=theme.SECTION)
        self.setWidget(boxed(page, margin=theme.WIDE))
        self.setFrameShape(self.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.refresh()

    def refresh(self) -> None:
        self._folders = recent_catalogues()
        self.recent.clear()
        self.recent.addItems([f"{each.name}   –   {each.parent}" for each in self._folders])
        self.recent.setFixedHeight((max(self.recent.sizeHintForRow(0), 0) + 2 * theme.TIGHT) * len(self._folders) + 4)
        self._recents.setVisible(bool(self._folders))
        self._question.setText("Or start anew. What do you have?" if self._folders else "What do you have?")
