"""Any site, or some of them."""

from collections.abc import Sequence

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QMenu, QPushButton

from piebald.catalogue.places.sites import sites_of
from piebald.catalogue.storage.store import Catalogue
from piebald.wording import count
from piebald_app.gui import theme
from piebald_app.gui.widgets.basics import literal
from piebald_app.gui.workspace import Workspace

_ANY = "Animals from any site"


class SiteChoice(QPushButton):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(theme.icon("map-marker-outline"), _ANY, autoDefault=False)
        self.setToolTip("Compare new photos only with the animals that were seen at the sites you tick")
        self.names: tuple[str, ...] = ()
        self.workspace, self._menu = workspace, QMenu(self)
        self.setMenu(self._menu)
        self.setEnabled(False)
        workspace.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible() or self._menu.isVisible():
            return
        names = self.names

        def read(catalogue: Catalogue) -> tuple[list[str], list[str]]:
            sites = sites_of(catalogue)  # A ticked site may have been renamed or merged.
            return [each.name for each in sites if each.photos], [e.name for e in map(sites.named, names) if e]

        self.workspace.read(read, lambda found: self.names == names and self._offer(*found), owner=self)

    def _offer(self, offered: list[str], ticked: list[str]) -> None:
        self._menu.clear()
        self._menu.addAction("Any site", lambda: self._choose(()))
        self._menu.addSeparator()
        for name in offered:
            action = self._menu.addAction(literal(name))
            action.setCheckable(True)
            action.setData(name)
            action.triggered.connect(lambda _: self._choose([e.data() for e in self._menu.actions() if e.isChecked()]))
        self.setEnabled(len(offered) > 1)
        self._choose([each for each in offered if each in ticked and len(offered) > 1])

    def _choose(self, names: Sequence[str]) -> None:
        self.names = tuple(names)
        for action in self._menu.actions():
            action.setChecked(action.data() in self.names)
        where = literal(names[0][:24]) if len(names) == 1 else count(len(names), "site")
        self.setText(f"Only animals seen at {where}" if names else _ANY)
