"""Setting up one camera, beside what it sees."""

import threading
from contextlib import suppress
from dataclasses import replace

import numpy as np
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from piebald.cameras import addresses
from piebald.cameras.settings import Camera, camera_for
from piebald.catalogue.places import sites
from piebald.errors import PiebaldError
from piebald.workflows import watching
from piebald_app.gui import theme
from piebald_app.gui.jobs import Lane
from piebald_app.gui.pictures import as_image
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import boxed, button, column, label, named, row
from piebald_app.gui.widgets.region_picker import RegionPicker
from piebald_app.gui.workspace import Workspace

_INVITATION = "Give the camera's address or folder, and its picture will show here."


class CameraForm(prompts.Dialog):
    """It stays open until the camera has been saved. Nothing is opened before the person asks for the picture."""

    def __init__(self, parent: QWidget, workspace: Workspace, camera: Camera | None = None) -> None:
        super().__init__(parent, "Change the camera" if camera else "Add a camera")
        self.workspace, self._before, self._stop = workspace, camera, threading.Event()
        source, user, password = camera.folder if camera else "", "", ""
        if camera and camera.address:
            source, user, password = addresses.split_login(camera.address)
        self.source = named(QLineEdit(source, placeholderText="rtsp://192.168.1.20/stream1"), "Address or folder")
        self.user = named(QLineEdit(user), "User name")
        self.password = named(QLineEdit(password, echoMode=QLineEdit.EchoMode.Password), "Password")
        self.name = named(QLineEdit(camera.name if camera else "", placeholderText="Parlour exit"), "Name")
        self.site = named(prompts.name_field(camera.site if camera else ""), "Site")
        self.site.setPlaceholderText("Where it stands, if you like")
        self.picture = RegionPicker(camera.region if camera else None)
        self.picture.show_picture(QImage(), _INVITATION)
        self.show_it = button("Show the picture", self.preview, "cctv")
        self.browse = button("It saves into a folder…", self._ask_folder, "folder-outline")
        self.everywhere = button("Whole picture", self.picture.look_everywhere, "crop-free")
        self.problem = label(role="alarm", wrap=True)
        self.go = button("Start watching" if camera is None else "Save", self._save, primary=True)
        self.show_it.setDefault(True)
        form = QFormLayout(rowWrapPolicy=QFormLayout.RowWrapPolicy.WrapAllRows)
        form.addRow("Address or folder", self.source)
        form.addRow(self.browse)
        for field in (self.user, self.password):
            form.addRow(field.accessibleName(), field)
        form.addRow(self.show_it)
        for field in (self.name, self.site):
            form.addRow(field.accessibleName(), field)
        fields = boxed(column(form, self.problem, None))
        fields.setFixedWidth(290)
        advice = label("Drag over the part where animals pass one by one.", "quiet", shrink=True)
        seen = column(self.picture, row(advice, self.everywhere, stretch=advice), stretch=self.picture)
        ending = row(None, button("Cancel", self.reject), self.go)
        self.fill(column(row(fields, seen, spacing=theme.WIDE, stretch=seen), ending))
        self.resize(1000, 500)
        self.finished.connect(lambda _result: self._stop.set())
        self.source.textChanged.connect(self._enable)
        self.source.editingFinished.connect(self._move_login)
        self.picture.changed.connect(self._enable)
        workspace.read(lambda catalogue: [each.name for each in sites.sites_of(catalogue)], self._offer, owner=self)
        self._enable()
        if camera:
            self.preview()

    def preview(self) -> None:
        if camera := self._camera():
            self._stop.set()
            self._stop = stop = threading.Event()
            self.picture.show_picture(QImage(), "Connecting…")
            # A thread of its own, since it lasts for as long as the dialog is open.
            threading.Thread(target=self._fetch, args=(camera, stop), name="preview", daemon=True).start()

    def _fetch(self, camera: Camera, stop: threading.Event) -> None:
        from piebald.cameras import preview

        runner = self.workspace.runner

        def show(image: QImage, words: str = "") -> None:
            runner.post(lambda: stop.is_set() or self.picture.show_picture(image, words))

        try:
            for picture in preview.pictures(camera, stop.is_set):
                show(as_image(np.asarray(picture.convert("RGB"))))
        except PiebaldError as error:
            show(QImage(), f"No picture: {error}.")

    def _camera(self) -> Camera | None:
        """None, with the reason shown, if what was typed is no camera."""
        self._move_login()
        try:
            source = self.source.text().strip()
            if addresses.is_address(source):
                source = addresses.with_login(source, self.user.text(), self.password.text())
            camera = camera_for(source, self.name.text(), self.site.text(), self.picture.region)
        except PiebaldError as error:
            self.problem.setText(str(error))
            return None
        self.problem.clear()
        return replace(camera, key=self._before.key) if self._before else camera

    def _move_login(self) -> None:
        """Out of a pasted address, so that the password is hidden, and can be put right in its own field."""
        with suppress(PiebaldError):
            bare, user, password = addresses.split_login(self.source.text())
            if user or password:
                self.source.setText(bare)
                self.user.setText(user)
                self.password.setText(password or self.password.text())

    def _offer(self, names: list[str]) -> None:
        self.site.completer().model().setStringList(names)  # type: ignore[union-attr, attr-defined]

    def _enable(self) -> None:
        text = self.source.text().strip()
        for field in (self.user, self.password):
            field.setEnabled(not text or addresses.is_address(text))
        for each in (self.show_it, self.go):
            each.setEnabled(bool(text))
        self.everywhere.setEnabled(self.picture.region is not None)

    def _ask_folder(self) -> None:
        def take(folder: object) -> None:
            self.source.setText(str(folder))
            self.preview()

        prompts.choose_folder(self, "The folder that the camera saves into", take)

    def _save(self) -> None:
        if camera := self._camera():
            self.workspace.runner.run(
                Lane.DECIDE,
                lambda _job: watching.save_camera(self.workspace.catalogue, camera),
                lambda _none: self._saved(),
                failed=lambda error: self.problem.setText(str(error)),
                owner=self,
                changes=True,
            )

    def _saved(self) -> None:
        self.workspace.watcher.look()
        self.accept()
