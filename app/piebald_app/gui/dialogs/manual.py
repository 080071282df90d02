"""The manual, from the pages that ship with the program."""

import re
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage, QTextCursor, QTextDocument
from PySide6.QtWidgets import QListWidget, QTextBrowser, QWidget

import piebald_app
from piebald_app.gui.widgets.basics import named, row
from piebald_app.gui.widgets.prompts import Dialog

_FIRST = ("window", "farmer", "biologist", "review", "keys", "cameras", "clips", "linking", "reviewer", "study")
_PICTURE_WIDTH = 660


def manual_folder() -> Path:
    """Inside an installed package, or else beside the source."""
    package = Path(piebald_app.__file__).parent
    return package / "manual" if (package / "manual").is_dir() else package.parents[1] / "docs"


class ManualDialog(Dialog):
    def __init__(self, parent: QWidget, page: str) -> None:
        super().__init__(parent, "Piebald's manual")
        found = {each.stem: each for each in sorted(manual_folder().glob("*.md"))}
        self._pages = [found[each] for each in dict.fromkeys([*_FIRST, *found]) if each in found]
        self.contents, self.view = named(QListWidget(), "Pages"), named(QTextBrowser(openLinks=False), "The page")
        self.contents.setFixedWidth(210)
        self.contents.setSpacing(3)
        self.contents.setWordWrap(True)
        self.contents.addItems([_title(each) for each in self._pages])
        self.contents.currentRowChanged.connect(self._show)
        self.view.document().setDocumentMargin(16)
        self.view.setSearchPaths([str(manual_folder())])
        self.view.anchorClicked.connect(self._follow)
        self.fill(row(self.contents, self.view))
        self.resize(980, 620)
        self._follow(QUrl(f"{page}.md"))

    def _follow(self, link: QUrl) -> None:
        names = [each.name for each in self._pages]
        if link.scheme() in ("http", "https"):
            QDesktopServices.openUrl(link)
        elif link.fileName() in names:
            self.contents.setCurrentRow(names.index(link.fileName()))

    def _show(self, place: int) -> None:
        self.view.setMarkdown(self._pages[place].read_text(encoding="utf-8"))
        cursor = QTextCursor(self.view.document())
        while not (cursor := self.view.document().find("\ufffc", cursor)).isNull():  # It stands for a picture.
            picture = cursor.charFormat().toImageFormat()
            picture.setWidth(_PICTURE_WIDTH)
            self._shrink_smoothly(picture.name())
            cursor.setCharFormat(picture)

    def _shrink_smoothly(self, name: str) -> None:
        """The browser itself would drop pixels, which garbles the words in a screenshot."""
        image = QImage(str(manual_folder() / name))
        if not image.isNull():
            width = round(_PICTURE_WIDTH * self.devicePixelRatioF())
            image = image.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
            self.view.document().addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), image)


def _title(page: Path) -> str:
    heading = re.search(r"^# (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return heading[1] if heading else page.stem
