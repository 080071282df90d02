"""Tells an evidence panel when the match that it shows cannot be right, or has been disputed."""

from collections.abc import Sequence

from piebald.catalogue import doubt
from piebald.catalogue.storage.store import Catalogue
from piebald.study import impossible
from piebald_app.gui.widgets.evidence_panel import EvidencePanel


class ImpossibleNote:
    def __init__(self, panel: EvidencePanel) -> None:
        self._panel = panel
        self._about: tuple[list[int], int | None] = [], None

    def check(self, sighting_ids: Sequence[int], individual_id: int | None) -> None:
        """Of these sightings being that animal. An answer that comes after the next question is dropped."""
        about = list(sighting_ids), individual_id
        if about != self._about:
            self._panel.set_warnings([])
        self._about = about

        def read(catalogue: Catalogue) -> list[str]:
            if about is not self._about:
                return []
            cautions = impossible.warnings(catalogue, about[0], individual_id) if individual_id else []
            return [*cautions, *doubt.notes_on(catalogue, about[0])]

        if sighting_ids:
            self._panel.workspace.read(
                read, lambda found: about is self._about and self._panel.set_warnings(found), owner=self._panel
            )
