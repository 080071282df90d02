"""Name one group, with the same safeguards as a photo in review."""

from PySide6.QtWidgets import QWidget

from piebald.catalogue import reading, suggestions
from piebald.catalogue.records import Candidate, Sighting
from piebald.catalogue.storage.store import Catalogue
from piebald.wording import count
from piebald.workflows import review
from piebald.workflows.sorting import Group, title
from piebald_app.gui.dialogs.naming import NewAnimalDialog, WhoDialog
from piebald_app.gui.workspace import Workspace

_MOST_ASKED = 20


def ask_group_name(parent: QWidget, workspace: Workspace, group: Group) -> None:
    ids = [each.id for each in group.members]

    def read(catalogue: Catalogue) -> tuple[Sighting, tuple[Candidate, ...], str]:
        """The photo that is most like a known animal stands for the group."""
        found = suggestions.read(catalogue, ids[:_MOST_ASKED])
        said = {each: suggestion.candidates for each, suggestion in found.items() if suggestion.candidates}
        shown = max(
            said, key=lambda each: (said[each][0].name == group.known_as, said[each][0].confidence), default=ids[0]
        )
        return reading.sighting(catalogue, shown), said.get(shown, ()), reading.next_free_name(catalogue)

    def name(chosen: str, is_new: bool) -> None:
        workspace.decide(review.confirm, ids, chosen, must_be_new=is_new, must_exist=not is_new)

    def ask(found: tuple[Sighting, tuple[Candidate, ...], str]) -> None:
        sighting, candidates, free_name = found
        dialog: WhoDialog | NewAnimalDialog
        if group.known_as:
            dialog = WhoDialog(parent, workspace, sighting, candidates, name)
            dialog.field.setText(group.known_as)
            dialog.field.selectAll()
        else:
            dialog = NewAnimalDialog(parent, workspace, sighting, candidates, name, free_name)
        dialog.text.setText(f"This confirms {title(group.label)}, {count(len(ids), 'photo')}, as one animal.")
        dialog.text.show()
        dialog.open()

    workspace.read(read, ask, owner=parent)
