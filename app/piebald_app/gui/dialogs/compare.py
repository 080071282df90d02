"""The evidence for a photo's name, or against any other photo or animal, with room for a second opinion."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QCompleter, QLineEdit, QWidget

from piebald.catalogue import reading
from piebald.catalogue.records import Opinion, Sighting
from piebald.catalogue.storage.store import Catalogue
from piebald.wording import natural_order
from piebald.workflows import explaining, herd
from piebald.workflows.auditing import other_seeds
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import boxed, button, column, label, named, row
from piebald_app.gui.widgets.evidence_comparison import ComparisonBox
from piebald_app.gui.widgets.impossible_note import ImpossibleNote
from piebald_app.gui.workspace import Workspace


class CompareDialog(prompts.Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace, sighting_id: int, other_id: int | None = None) -> None:
        super().__init__(parent, "Evidence")
        self.workspace, self._ids = workspace, (sighting_id, other_id)
        self.heading, self.standing, self.opinions = (
            label(role="heading", shrink=True),
            label(role="quiet", wrap=True),
            label(wrap=True),
        )
        self.comparison = ComparisonBox(workspace)
        self.panel = self.comparison.panel
        self.animal = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.animal.setMinimumWidth(230)
        self.animal.setAccessibleName("Compare with another animal")
        if (field := self.animal.lineEdit()) and (completer := self.animal.completer()):
            field.setPlaceholderText("Compare with any animal…")
            completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
            completer.setFilterMode(Qt.MatchFlag.MatchContains)
        self.animal.activated.connect(self._compare_with_animal)
        self.animal.setVisible(False)
        self.note = named(QLineEdit(), "Your note")
        self.agree = button("Agree", lambda: self._give(True), "check")
        self.dispute = button("Dispute", lambda: self._give(False), "flag-outline")
        self._second = boxed(row(self.note, self.agree, self.dispute))
        self.fill(
            column(
                row(self.heading, self.animal, stretch=self.heading),
                self.standing,
                self.comparison,
                self.opinions,
                row(self._second, button("Close", self.accept), stretch=self._second),
                stretch=self.comparison,
            )
        )
        self.resize(1100, 660)
        self.panel.view.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.panel.view.setFocus()  # So that the panel's keys are not typed into a field.
        self._has_begun = False
        self._refresh()
        if other_id:
            self.comparison.weigh(lambda c: (reading.sighting(c, sighting_id), reading.sighting(c, other_id)))
        else:
            workspace.read(reading.names_by_id, self._offer, owner=self)

    def _offer(self, names: dict[int, str]) -> None:
        for individual_id in sorted(names, key=lambda each: natural_order(names[each])):
            self.animal.addItem(names[individual_id], individual_id)
        self.animal.setCurrentIndex(-1)
        self.animal.setVisible(bool(names))

    def _compare_with_animal(self, place: int) -> None:
        sighting_id, animal_id = self._ids[0], self.animal.itemData(place)
        self.comparison.weigh(lambda c: (reading.sighting(c, sighting_id), reading.individual(c, animal_id)))
        self.panel.view.setFocus()

    def _refresh(self) -> None:
        sighting_id = self._ids[0]

        def query(catalogue: Catalogue) -> tuple[Sighting, list[Sighting], explaining.Standing, list[Opinion]]:
            sighting = reading.sighting(catalogue, sighting_id)
            standing = explaining.standing_of(catalogue, sighting)
            others = list(dict.fromkeys(filter(None, [standing.other, *other_seeds(catalogue, sighting)])))
            return sighting, others, standing, reading.opinions(catalogue, sighting_id)

        self.workspace.read(query, lambda found: self._show(*found), owner=self)

    def _show(
        self, sighting: Sighting, others: list[Sighting], standing: explaining.Standing, opinions: list[Opinion]
    ) -> None:
        is_pair = self._ids[1] is not None
        self.heading.setText(standing.title)
        self.standing.setText(standing.text + (f" It rested on: {standing.reasons}." if standing.reasons else ""))
        self.standing.setToolTip(standing.models and f"Models: {standing.models}")
        for text in (self.heading, self.standing):
            text.setVisible(not is_pair)
        self.opinions.setText(
            "\n".join(
                f"{each.who} {'agreed' if each.agrees else 'disputed'} on {each.at[:10]}. {each.note}"
                for each in opinions[-3:]
            )
        )
        self.opinions.setVisible(bool(opinions))
        for each in (self.note, self.agree, self.dispute):  # There is no name to agree with yet.
            each.setVisible(sighting.name is not None)
        self.note.setPlaceholderText(
            f"Is the left photo {sighting.name}? Add a note, then agree or dispute" if sighting.name else ""
        )
        if not is_pair and not self._has_begun:
            self.panel.compare(sighting, others)
            ImpossibleNote(self.panel).check([sighting.id], sighting.individual_id)
        self._has_begun = True

    def _give(self, agrees: bool) -> None:
        self.workspace.decide(
            herd.give_opinion,
            self._ids[0],
            agrees=agrees,
            note=self.note.text(),
            done=lambda _: self._refresh(),
            owner=self,
        )
        self.note.clear()
