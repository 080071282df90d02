"""One animal's own small map."""

from piebald.catalogue.storage.store import Catalogue
from piebald.reports.study.site_map import MapView
from piebald.reports.study.underlay import underlay_of
from piebald.study.survey import survey_of_animal
from piebald_app.gui.widgets.study_chart import StudyChart
from piebald_app.gui.workspace import Workspace


class SiteMap(StudyChart):
    """It is hidden while none of her sites has a position."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._individual_id: int | None = None
        self.hide()

    def show_animal(self, individual_id: int) -> None:
        """Call it again when the catalogue has changed."""
        if individual_id != self._individual_id:
            self.set_view(None)
        self._individual_id = individual_id

        def read(catalogue: Catalogue) -> MapView:
            return MapView(survey_of_animal(catalogue, individual_id), underlay_of(catalogue))

        def show(view: MapView) -> None:
            self.setVisible(view.has_chart)
            self.set_view(view)

        self.workspace.read(read, show, owner=self)
