import gc
import os
from pathlib import Path

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QLineEdit

from piebald import home
from piebald_app.gui import upkeep
from piebald_app.gui.application import prepare
from piebald_app.gui.main_window import MainWindow
from piebald_app.gui.pictures import Evidences
from piebald_app.gui.widgets.prompts import Form


class Person:
    """Uses the real window with mouse, keyboard and dropped files. PIEBALD_SCREENSHOTS=DIR saves what they see."""

    def __init__(self, qtbot):
        self.qtbot = qtbot
        self.start()

    def start(self):
        self.window = MainWindow()
        self.window.resize(1366, 738)
        self.window.show()
        self.window.activateWindow()

    def quit(self):
        self.window.close()
        self.window.wait_until_closed()
        self.window.deleteLater()

    @property
    def workspace(self):
        return self.window.workspace

    @property
    def catalogue(self):
        return self.workspace.catalogue

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=180_000)
        return condition()

    def settle(self):
        for _ in range(2):
            self.qtbot.wait(30)
            self.until(lambda: self.workspace and self.workspace.is_idle)

    def open(self, folder):
        self.window.open_catalogue(folder, create=True)
        self.settle()

    def go(self, place):
        screen = self.window.desk.go(place)
        self.settle()
        return screen

    def click(self, button):
        self.until(button.isEnabled)
        assert button.isVisible()
        self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)

    def click_tile(self, view, row, modifier=Qt.KeyboardModifier.NoModifier):
        centre = view.visualRect(view.model().index(row)).center()
        self.qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, modifier, centre)

    def press(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        self.window.activateWindow()
        self.until(self.window.isActiveWindow)
        self.qtbot.keyClick(QApplication.focusWidget() or self.window, key, modifier)

    def menu(self, menu, start):
        next(each for each in menu.actions() if each.text().startswith(start)).trigger()

    def file_menu(self, start):
        self.menu(self.window.menuBar().actions()[0].menu(), start)

    def drop(self, paths, onto=None):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(each)) for each in paths])
        self.drop_data(data, onto or self.window, QPointF(4, 4))

    def drop_data(self, data, widget, point):
        rest = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
        entering = QDragEnterEvent(point.toPoint(), *rest)
        QApplication.sendEvent(widget, entering)
        assert entering.isAccepted()
        QApplication.sendEvent(widget, QDropEvent(point, *rest))

    def dialog(self, kind=QDialog):
        return self.until(lambda: next((each for each in self.window.findChildren(kind) if each.isVisible()), None))

    def answer(self, text=None):
        """Type into the open form, and press Enter."""
        form = self.dialog(Form)
        if text is not None:
            self.qtbot.keyClicks(form.findChild(QLineEdit), text)
        self.qtbot.keyClick(form, Qt.Key.Key_Return)
        assert not form.isVisible()

    def choose(self, path):
        dialog = self.dialog(QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    def look(self, name, widget=None):
        if widget is None:
            assert self.window.minimumSizeHint().boundedTo(self.window.size()) == self.window.minimumSizeHint()
            assert (self.window.width(), self.window.height()) == (1366, 738)
            if self.window.desk:
                area = self.window.desk.scroll_area
                assert area.horizontalScrollBar().maximum() == area.verticalScrollBar().maximum() == 0
        if folder := os.environ.get("PIEBALD_SCREENSHOTS"):
            self.qtbot.wait(400)
            (widget or self.window).grab().save(str(Path(folder, f"{name}.png")))


@pytest.fixture(scope="session")
def application(qapp):
    qapp.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    prepare(qapp)
    return qapp


@pytest.fixture
def no_models(monkeypatch):
    monkeypatch.setattr(upkeep.Upkeep, "ask", lambda _self: None)
    monkeypatch.setattr(upkeep.warm_up, "import_engine", lambda: None)
    monkeypatch.setattr(Evidences, "want", lambda *_arguments: None)


@pytest.fixture
def person(application, qtbot):
    home.remember(person="Tester")
    gc.disable()  # As `prepare` leaves it: only the GUI thread may collect widgets.
    person = Person(qtbot)
    yield person
    crashes = [
        each.fields[""].toPlainText()
        for each in person.window.findChildren(Form)
        if each.windowTitle() == "Something went wrong" and each.isVisible()
    ]
    person.quit()
    gc.collect()
    gc.enable()
    assert not crashes, crashes[0]
