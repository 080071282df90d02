"""Starts the window."""

import signal
import sys
from pathlib import Path

from PySide6.QtWidgets import QApplication

from piebald_app.gui import theme, warm_up
from piebald_app.gui.main_window import MainWindow


def prepare(application: QApplication) -> None:
    application.setApplicationName("Piebald")
    application.setDesktopFileName("piebald")
    application.setWindowIcon(theme.app_icon())
    theme.follow_system(application)
    warm_up.share_the_interpreter(application)


def run_application(catalogue: Path | None, device: str | None) -> int:
    application = QApplication(sys.argv[:1])
    prepare(application)
    window = MainWindow(device)
    sys.excepthook = lambda _kind, error, _trace: window.report(error)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: application.closeAllWindows())
    window.show()
    if catalogue:
        window.open_catalogue(catalogue)
    status = application.exec()
    window.wait_until_closed()
    return status
