import os
import subprocess
import sys
import threading
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QHelpEvent
from PySide6.QtWidgets import QApplication, QLabel, QToolTip

import piebald
from piebald.catalogue import reading
from piebald.catalogue.storage.backups import list_backups
from piebald.workflows import herd
from piebald_app.gui import theme
from piebald_app.gui.dialogs.import_preview import ImportDialog
from piebald_app.gui.widgets.basics import label
from piebald_app.gui.widgets.prompts import Form
from tests.helpers import write_table


def test_the_window_is_up_before_torch_is_imported():
    code = """
import sys
from PySide6.QtWidgets import QApplication
import piebald_app.cli
from piebald_app.gui.application import MainWindow, prepare
prepare(application := QApplication([]))
(window := MainWindow()).show()
application.processEvents()
print(window.isVisible(), window.windowTitle(), "torch" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True, env=os.environ).split() == [
        "True",
        "Piebald",
        "False",
    ]


def test_the_demo_opens_on_its_review_queue(person):
    person.click(person.window.welcome.demo)
    person.until(lambda: person.workspace and person.workspace.waiting >= 12)
    person.settle()
    screen = person.window.desk.current
    assert "synthetic" in person.window.windowTitle()
    assert screen.headline.text().startswith("Probably Daisy")
    person.until(lambda: screen.panel.view.shown)
    person.look("demo")


def test_closing_mid_job_keeps_what_was_done_and_the_gui_thread_decodes_nothing(
    person, herd_folder, drawn, monkeypatch
):
    threads, real_open = set(), Image.open
    monkeypatch.setattr(Image, "open", lambda *a, **k: threads.add(threading.current_thread()) or real_open(*a, **k))
    person.open(herd_folder)
    person.go("identify")
    person.drop([drawn / "new"] * 40)
    person.until(lambda: person.workspace.waiting)
    person.quit()
    assert threads
    assert threading.main_thread() not in threads
    with piebald.Catalogue(herd_folder) as catalogue:
        assert piebald.info(catalogue)["pending"] >= 1
    person.start()


def test_an_import_is_previewed_asks_about_dates_and_undoes_as_one(person, drawn, tmp_path):
    known = drawn / "known"
    rows = [
        (known / "Bella/0.jpg", "007", "01/02/2025"),
        (known / "Daisy/0.jpg", "9.9824E+14", ""),
        (known / "Hazel/0.jpg", "NA", ""),
    ]
    person.open(tmp_path / "farm")
    person.drop([write_table(tmp_path / "herd.csv", "Bild Kuh Date", *rows)])
    dialog = person.dialog(ImportDialog)
    person.settle()
    assert "no “path” column" in dialog.summary.text()
    for field, place in (("path", 1), ("identity", 2)):
        dialog.mapping[field].setCurrentIndex(place)
        dialog.mapping[field].activated.emit(place)
    person.settle()
    assert dialog.dates.isVisible()
    assert not dialog.go.isEnabled()
    dialog.dates.setCurrentIndex(1)
    person.settle()
    assert dialog.details.table.rows[0][0] == "3"
    assert "Excel has shortened" in dialog.details.table.rows[0][-1]
    assert dialog.details.table.rows[1][3] == "01 Feb 2025"
    assert reading.names(person.catalogue) == []
    person.look("import", dialog)
    person.click(dialog.go)
    person.settle()
    assert reading.names(person.catalogue) == ["007", "NA"]
    assert "Skipped" in person.window.banner.text.text()
    person.window.menus.undo.trigger()
    person.settle()
    assert reading.names(person.catalogue) == []


def test_a_damaged_catalogue_is_restored_from_the_window(person, herd_folder):
    with piebald.Catalogue(herd_folder) as catalogue:
        herd.add_individual(catalogue, "After the backup")
    assert len(list_backups(herd_folder)) == 1
    Path(herd_folder, "catalogue.sqlite").write_bytes(b"ruined" * 1000)
    person.window.open_catalogue(herd_folder)
    assert "damaged" in person.dialog(Form).text.text()
    person.answer()
    person.settle()
    assert reading.names(person.catalogue) == ["Bella", "Clover", "Daisy", "Hazel"]


def test_an_unexpected_error_shows_a_log_to_copy(person, herd_folder):
    person.open(herd_folder)
    person.workspace.work("Failing", lambda _job: 1 / 0)
    dialog = person.dialog(Form)
    person.click(dialog.fields[" "])
    assert "ZeroDivisionError" in QApplication.clipboard().text()
    dialog.accept()
    assert person.window.isVisible()


def test_a_line_that_is_cut_off_is_whole_under_the_pointer(qtbot):
    qtbot.addWidget(line := label("<b>Bella</b> was enrolled from 12 photos", shrink=True))
    line.resize(80, 20)
    line.show()
    line.grab()
    QApplication.sendEvent(line, QHelpEvent(QEvent.Type.ToolTip, QPoint(), QPoint()))
    assert "&lt;b&gt;Bella&lt;/b&gt; was enrolled from 12 photos" in QToolTip.text()
    QToolTip.hideText()


def test_measuring_training_switching_and_switching_back(person, herd_folder):
    person.open(herd_folder)
    accuracy = person.go("accuracy")
    person.click(accuracy.measure)
    assert "the right one is on top 100%" in person.until(accuracy.view.toPlainText)
    person.until(lambda: accuracy.goes_by.text().startswith("This catalogue goes mostly by"))
    person.look("accuracy")
    theme.apply(QApplication.instance(), Qt.ColorScheme.Dark)
    person.look("accuracy-dark")
    corner = accuracy.view.viewport().grab().toImage().pixelColor(2, 2)
    theme.apply(QApplication.instance(), Qt.ColorScheme.Light)
    assert corner.lightness() < 60
    training = person.go("training")
    training.epochs.setValue(5)
    person.click(training.start)
    person.until(training.use.isEnabled)
    assert (len(training.loss.points), len(training.accuracy.points)) == (5, 6)
    assert "On 4 held-out photos" in training.outcome.text()
    assert person.catalogue.setting("embedding") is None
    person.look("training")
    person.click(training.use)
    person.settle()
    assert person.catalogue.setting("embedding").startswith("models/")
    person.click(training.back)
    person.settle()
    assert person.catalogue.setting("embedding") == "dinov2-small"


def test_markup_in_a_name_stays_text(person, herd_folder):
    with piebald.Catalogue(herd_folder) as catalogue:
        herd.rename(catalogue, 1, "<b>x</b>")
    person.open(herd_folder)
    person.window.desk.show_animal(1)
    person.settle()
    showing = [each for each in person.window.findChildren(QLabel) if "<b>x</b>" in each.text()]
    assert showing
    assert {each.textFormat() for each in showing} == {Qt.TextFormat.PlainText}
