"""Mark the animals in one photo."""

from dataclasses import replace

import numpy as np
from PySide6.QtGui import QImage, QShortcut
from PySide6.QtWidgets import QWidget

from piebald.catalogue import reading
from piebald.catalogue.files import close_ups, pictures
from piebald.catalogue.records import SIDES, Photo, Sighting
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import UnreadablePhoto
from piebald.photos.box import Box
from piebald.photos.entry import whole_picture
from piebald.workflows import annotating
from piebald_app.gui.jobs import Lane
from piebald_app.gui.pictures import as_image
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import button, choice, column, label, row
from piebald_app.gui.widgets.box_editor import BoxEditor
from piebald_app.gui.workspace import Workspace

SIDE_CHOICES = {"Side not known": ""} | {
    f"{side.capitalize()} side" if side in SIDES[:2] else f"From the {side}": side for side in SIDES
}


class AnnotateDialog(prompts.Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace, sighting: Sighting) -> None:
        super().__init__(parent, "Mark the animals")
        self.workspace, self._photo = workspace, sighting.photo
        self.editor = BoxEditor()
        self.editor.current = sighting.id
        self.editor.drawn.connect(self._add)
        self.editor.moved.connect(lambda sighting_id, box: workspace.decide(annotating.move_box, sighting_id, box))
        self.editor.chosen.connect(self._show_side)
        self.side = choice(SIDE_CHOICES, name="Side")
        self.side.activated.connect(
            lambda _index: workspace.decide(annotating.set_side, [self.editor.current], self.side.currentData())
        )
        self.delete = button("Delete this box", self._delete, "delete-outline")
        self._hint = label(
            "Drag to draw a box around each animal. Drag a box to move it, or a corner to resize it.",
            "quiet",
            wrap=True,
        )
        QShortcut("Del", self).activated.connect(self.delete.click)
        QShortcut("Ctrl+Z", self).activated.connect(workspace.undo)
        self.fill(
            column(
                self._hint,
                self.editor,
                row(self.side, self.delete, None, button("Done", self.accept, primary=True)),
                stretch=self.editor,
            )
        )
        self.resize(1000, 660)
        workspace.changed.connect(self._refresh)
        workspace.runner.run(
            Lane.PICTURES, lambda _job: self._decode(sighting.photo), self._set_image, failed=self._explain, owner=self
        )
        self._refresh()

    def _decode(self, photo: Photo) -> QImage:
        original = pictures.original(self.workspace.catalogue, photo)
        if original is None:
            raise UnreadablePhoto("it is away, or another picture has taken its place")
        return as_image(np.asarray(whole_picture(original, photo.frame_ms, 2000)))

    def _set_image(self, image: QImage) -> None:
        self.editor.image = image
        self.editor.update()

    def _explain(self, error: Exception) -> None:
        if not isinstance(error, UnreadablePhoto):
            raise error
        self._hint.setText(
            f"Boxes need the original, and {self._photo.path} cannot be used: {error}. Try File, Find moved photos."
        )

    def _delete(self) -> None:
        if self.editor.current in self.editor.found:
            # With no box at all it would be found again; a drawn one is always believed.
            nearly_all = Box(0, 0, self._photo.width - 1, self._photo.height)
            self.workspace.decide(annotating.move_box, self.editor.current, nearly_all)
        else:
            self.workspace.decide(annotating.delete_box, self.editor.current)

    def _add(self, box: Box) -> None:
        self.workspace.decide(
            annotating.add_box,
            self.editor.current,
            box,
            done=lambda made: setattr(self.editor, "current", made),
            owner=self,
        )

    def _refresh(self) -> None:
        def read(catalogue: Catalogue) -> list[tuple[Sighting, Box | None]]:
            sightings = reading.sightings_in_photo(catalogue, self._photo.id)
            return [(each, close_ups.box_of(catalogue, each)) for each in sightings]

        self.workspace.read(read, self._show, owner=self)

    def _show(self, boxed: list[tuple[Sighting, Box | None]]) -> None:
        sightings = [replace(each, box=box) for each, box in boxed]
        self.editor.found = {each.id for each, box in boxed if box and not each.box}
        if not sightings:
            self.reject()
            return
        self.editor.sightings = sightings
        if self.editor.current not in [each.id for each in sightings]:
            self.editor.current = sightings[0].id
        self._show_side()
        self.editor.update()

    def _show_side(self) -> None:
        current = next(each for each in self.editor.sightings if each.id == self.editor.current)
        self.side.setCurrentIndex(self.side.findData(current.side))
        self.delete.setEnabled(current.box is not None)
