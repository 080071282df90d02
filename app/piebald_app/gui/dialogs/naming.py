"""Say who is in a photo, with the animals and the evidence in view."""

from collections.abc import Callable, Sequence
from difflib import get_close_matches

from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QLineEdit, QWidget

from piebald.catalogue import names, reading
from piebald.catalogue.records import Candidate, Individual, Sighting
from piebald.catalogue.storage.store import Catalogue
from piebald.wording import count, percent
from piebald_app.gui.widgets.basics import boxed, button, column, label, literal, row
from piebald_app.gui.widgets.evidence_panel import EvidencePanel
from piebald_app.gui.widgets.impossible_note import ImpossibleNote
from piebald_app.gui.widgets.prompts import Form, name_field
from piebald_app.gui.widgets.tiles import Tile, TileView
from piebald_app.gui.workspace import Workspace

Naming = Callable[[str, bool], object]
"""Takes the name, and whether the person means a new animal."""
_NEAREST = 5


class _AnimalsDialog(Form):
    """A line to type in, over a list of animals and the evidence for the chosen one."""

    def __init__(
        self,
        parent: QWidget,
        workspace: Workspace,
        sighting: Sighting,
        candidates: Sequence[Candidate],
        *,
        title: str,
        field: QLineEdit,
        act: Callable[[], object],
        otherwise: Callable[[], object],
    ) -> None:
        self.field, self.hint = field, label(role="quiet", shrink=True)
        self.list = TileView(workspace, 220, as_list=True, many=False, name="Animals, on the Up and Down keys")
        self.list.setFixedWidth(256)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # Typing goes on after a click.
        self.panel = EvidencePanel(workspace)
        self._impossible = ImpossibleNote(self.panel)
        self.otherwise = button("", lambda: (self.reject(), otherwise()))
        body = column(row(field, self.otherwise, stretch=field), self.hint, row(self.list, self.panel))
        super().__init__(parent, title, "", "Confirm", act, {"": boxed(body)})
        self.workspace, self.sighting = workspace, sighting
        self.candidates = {each.individual_id: each for each in candidates}
        self.animals: list[Individual] = []
        self.listed: list[Individual] = []
        self._directory = names.Directory(None)
        field.setAccessibleName(title)
        self.list.chosen.connect(self._choose)
        field.textChanged.connect(self._typed)
        for key, by in (("Down", 1), ("Up", -1)):
            QShortcut(key, self).activated.connect(lambda by=by: self._step(by))
        self.resize(parent.window().size() * 0.9)
        self.panel.setMinimumHeight(int(0.9 * parent.window().height()) - 200)
        field.setFocus()
        self.panel.compare(sighting, [])
        self._enable()
        workspace.read(
            lambda catalogue: (reading.individuals(catalogue), names.Directory(catalogue)), self._arrive, owner=self
        )

    @property
    def typed(self) -> str:
        return self.field.text().strip()

    @property
    def chosen(self) -> Individual | None:
        return next((each for each in self.listed if each.id in self.list.selected_ids()), None)

    @property
    def namesake(self) -> Individual | None:
        """The animal of the typed name, in whatever case."""
        alike = [each for each in self.animals if each.name.casefold() == self.typed.casefold()]
        return min(alike, key=lambda each: each.name != self.typed, default=None)

    @property
    def known_by_it(self) -> dict[int, names.Match]:
        """Those that had the typed name, or also go by it."""
        return {each.id: each for each in self._directory.candidates(self.typed) if not self.namesake}

    def _typed(self) -> None:
        raise NotImplementedError

    def _enable(self) -> None:
        raise NotImplementedError

    def _arrive(self, found: tuple[list[Individual], names.Directory]) -> None:
        animals, self._directory = found
        ranks = {individual_id: rank for rank, individual_id in enumerate(self.candidates)}
        self.animals = sorted(animals, key=lambda each: ranks.get(each.id, len(ranks)))
        self._typed()

    def _list(self, animals: list[Individual], chosen: Individual | None) -> None:
        self.listed = animals
        self.list.set_tiles([each.id for each in animals], lambda place: self._tile(animals[place]))
        self.list.select([chosen.id] if chosen else [])
        self._enable()

    def _tile(self, animal: Individual) -> Tile:
        if candidate := self.candidates.get(animal.id):
            return Tile(animal.portrait, animal.name, f"{percent(candidate.confidence)} likely", "accent")
        return Tile(animal.portrait, animal.name, "Retired" if animal.retired_on else count(animal.sightings, "photo"))

    def _step(self, by: int) -> None:
        if self.listed:
            place = self.listed.index(self.chosen) + by if self.chosen else 0
            self.list.select([self.listed[place % len(self.listed)].id])

    def _choose(self) -> None:
        self._enable()
        self.panel.compare(self.sighting, [])
        self._impossible.check([self.sighting.id], self.chosen.id if self.chosen else None)
        if (animal := self.chosen) is None:
            return
        sighting, candidate = self.sighting, self.candidates.get(animal.id)

        def likeliest_first(catalogue: Catalogue) -> list[Sighting]:
            return sorted(
                (each for each in reading.sightings_of(catalogue, animal.id) if each.id != sighting.id),
                key=lambda each: (
                    not (candidate and candidate.seed_id == each.id),
                    bool(sighting.side) and each.side != sighting.side,
                    not each.is_seed,
                ),
            )

        def show(photos: list[Sighting]) -> None:
            if self.chosen == animal:
                self.panel.compare(sighting, photos)

        self.workspace.read(likeliest_first, show, owner=self)


class WhoDialog(_AnimalsDialog):
    """Enter only ever confirms an animal that exists, so a typo makes none."""

    def __init__(
        self, parent: QWidget, workspace: Workspace, sighting: Sighting, candidates: Sequence[Candidate], name: Naming
    ) -> None:
        super().__init__(
            parent,
            workspace,
            sighting,
            candidates,
            title="Who is it?",
            field=QLineEdit(placeholderText="Search names, other names and notes"),
            act=lambda: self.chosen and name(self.chosen.name, False),
            otherwise=lambda: name(self.typed, True),
        )

    def _typed(self) -> None:
        words, namesake, matches = self.typed.casefold().split(), self.namesake, self.known_by_it
        found = [
            each
            for each in self.animals
            if each.id in matches
            or all(word in f"{each.name} {each.other_names} {each.notes}".casefold() for word in words)
        ]
        found.sort(key=lambda each: (each != namesake, each.id not in matches))
        chosen = namesake or (found[0] if words and len(matches or found) == 1 else None)
        if matches:
            self.hint.setText(f"{'; '.join(map(str, matches.values()))}.")
        elif found:
            self.hint.setText("The likeliest come first. Click an animal, or press Down, to see the evidence.")
        else:
            by_name = {each.name.casefold(): each for each in self.animals}
            found = [by_name[each] for each in get_close_matches(self.typed.casefold(), by_name, _NEAREST)]
            self.hint.setText(
                f"No animal is called “{self.typed}”.{' These names are close.' * bool(found)}"
                if words
                else "There are no animals yet. Type a name for the first."
            )
        self._list(found, chosen)

    def _enable(self) -> None:
        chosen = self.chosen
        self.go.setText(literal(f"It is {chosen.name[:30]}") if chosen else "Choose an animal")
        self.go.setEnabled(chosen is not None)
        self.otherwise.setText("Add as a new animal")
        self.otherwise.setEnabled(bool(self.typed) and self.namesake is None)


class NewAnimalDialog(_AnimalsDialog):
    """Shows the nearest known animals, so that none is entered twice."""

    def __init__(
        self,
        parent: QWidget,
        workspace: Workspace,
        sighting: Sighting,
        candidates: Sequence[Candidate],
        name: Naming,
        free_name: str,
    ) -> None:
        super().__init__(
            parent,
            workspace,
            sighting,
            candidates[:_NEAREST],
            title="Name the new animal",
            field=name_field(free_name),
            act=lambda: name(self.typed, True),
            otherwise=lambda: self.chosen and name(self.chosen.name, False),
        )

    def _typed(self) -> None:
        namesake, matches = self.namesake, self.known_by_it
        nearest = [each for each in self.animals if each.id in {*self.candidates, *matches} and each != namesake]
        nearest.sort(key=lambda each: each.id not in matches)
        listed = [*filter(None, [namesake]), *nearest]
        self.hint.setText(
            f"There is already an animal called {namesake.name}."
            if namesake
            else f"{'; '.join(map(str, matches.values()))}. Make sure that this is another animal."
            if matches
            else "These known animals look most like it. Make sure that it is none of them."
            if nearest
            else "Piebald has no known animal to suggest for this photo."
        )
        self._list(listed, namesake or (self.chosen if self.chosen in listed else next(iter(listed), None)))

    def _enable(self) -> None:
        chosen = self.chosen
        self.go.setText("Add the new animal")
        self.go.setEnabled(bool(self.typed) and self.namesake is None)
        self.otherwise.setText(literal(f"It is {chosen.name[:30]} after all") if chosen else "")
        self.otherwise.setVisible(chosen is not None)
