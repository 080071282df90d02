"""python -m tests.pictures [NAME ...]

Draws the manual's pictures anew, from the real window on the demo's drawn cows.
"""

import os
import shutil
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

from PIL import Image, ImageFilter, ImageQt
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from piebald import home
from piebald.catalogue import reading
from piebald.photos.box import Box
from piebald.reports.study.site_map import MapView
from piebald.workflows import annotating, demo, review, work_kind
from piebald_app.gui.application import prepare
from piebald_app.gui.dialogs.annotate import AnnotateDialog
from piebald_app.gui.dialogs.compare import CompareDialog
from piebald_app.gui.dialogs.enrol import EnrolDialog
from piebald_app.gui.dialogs.list_import import open_import
from piebald_app.gui.screens.study import VIEWS
from tests.flows.conftest import Person
from tests.helpers import cow_photo, id_of, photos_of

PICTURES = Path(__file__).parents[1] / "docs" / "pictures"
ANIMATION_SIZE = 960, 519


class Hands:
    """What `Person` needs of pytest-qt."""

    keyClick, keyClicks, mouseClick = QTest.keyClick, QTest.keyClicks, QTest.mouseClick

    def wait(self, ms):
        QTimer.singleShot(ms, (loop := QEventLoop()).quit)
        loop.exec()

    def waitUntil(self, condition, timeout):
        while not condition():
            self.wait(50)


def seen(person, widget=None):
    for _ in range(2):  # Painting asks for the thumbnails.
        (widget or person.window).grab()
        person.settle()
    return ImageQt.fromqpixmap((widget or person.window).grab()).convert("RGB")


def save(person, name, widget=None):
    seen(person, widget).save(PICTURES / f"{name}.png", optimize=True)
    if widget:
        widget.reject()


def open_demo(person, folder):
    person.open(folder / "Demo herd")
    person.workspace.work("Preparing the demo", lambda job: demo.run_demo(person.catalogue, progress=job))
    person.settle()


def animation(person, _folder):
    """Home, a few decisions, the animals and the roll call."""
    frames = [(seen(person), 2200)]
    screen = person.go("identify")
    for key in (None, Qt.Key.Key_Return, Qt.Key.Key_Return):
        if key:
            person.press(key)
        person.until(lambda: screen.panel.view.shown)
        frames.append((seen(person), 1700))
    for place in ("gallery", "herd"):
        person.go(place)
        frames.append((seen(person), 2000))
    first, *rest = (image.resize(ANIMATION_SIZE, Image.Resampling.LANCZOS) for image, _ in frames)
    first.save(PICTURES / "demo.webp", save_all=True, append_images=rest, duration=[ms for _, ms in frames], quality=80)
    for _ in range(2):
        person.workspace.undo()


def daily(person, _folder):
    for place in ("home", "identify", "herd", "threshold", "study"):
        screen = person.go(place)
        if place == "identify":
            person.until(lambda screen=screen: screen.panel.view.shown)
        if place == "study":
            screen.tabs.setCurrentIndex(VIEWS.index(MapView))
        save(person, {"herd": "herd-list"}.get(place, place))
    person.window.desk.show_animal(id_of(person.catalogue, "Bella"))
    save(person, "animal")


def dialogs(person, folder):
    window, workspace = person.window, person.workspace
    sighting = reading.sighting(person.catalogue, photos_of(person.catalogue, "Daisy")[1])
    (evidence := CompareDialog(window, workspace, sighting.id)).open()
    evidence.panel.closer.click()
    person.until(lambda: evidence.panel.view.shown)
    save(person, "evidence", evidence)
    open_import(window, workspace, [person.catalogue.folder / "photos" / "known"], folder_names=True)
    save(person, "import", person.dialog())

    photos = [cow_photo(folder / f"IMG_{n + 1}.jpg", coat, n) for n, coat in enumerate((21, 21, 21, 22, 21))]
    Image.open(photos[-1]).filter(ImageFilter.GaussianBlur(7)).save(photos[-1])
    (enrol := EnrolDialog(window, workspace, "Marigold")).open()
    enrol.add_paths(photos)
    person.settle()
    person.click(enrol.go)
    save(person, "enrol", enrol)


def boxes(person, _folder):
    sighting_id = photos_of(person.catalogue, "Clover")[0]
    person.workspace.decide(annotating.move_box, sighting_id, Box(15, 20, 530, 345))
    person.settle()
    (dialog := AnnotateDialog(person.window, person.workspace, reading.sighting(person.catalogue, sighting_id))).open()
    save(person, "annotate", dialog)


def audit(person, _folder):
    person.workspace.decide(review.confirm, photos_of(person.catalogue, "Bella")[:1], "Hazel")
    screen = person.go("audit")
    person.click(screen.run)
    person.until(lambda: screen.panel.view.shown)
    save(person, "audit")


def heap(person, folder):
    dawn = datetime(2026, 5, 1, 6)
    for number, coat in enumerate([0, 1, 2, 3] * 4 + [4, 5]):
        cow_photo(folder / "heap" / f"IMG_{number + 1:02}.jpg", coat, number, dawn + timedelta(days=number))
    person.open(folder / "My study")
    person.workspace.settle_kind(work_kind.WILDLIFE)
    person.go("groups").take([folder / "heap"])
    person.settle()
    for place in ("groups", "questions"):
        person.go(place)
        save(person, place)


def main():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    home.user_settings, home.remember = lambda: {"person": "Demo"}, lambda **_settings: None
    prepare(QApplication([]))
    parts = {each.__name__: each for each in (animation, daily, dialogs, boxes, audit, heap)}
    wanted, person, folder = sys.argv[1:] or list(parts), Person(Hands()), Path(tempfile.mkdtemp())
    if wanted != ["heap"]:
        open_demo(person, folder)
    for name in filter(wanted.__contains__, parts):
        parts[name](person, folder)
    person.quit()
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
