"""Give every group a new name at once."""

from PySide6.QtWidgets import QSpinBox, QWidget

from piebald.catalogue import reading
from piebald.wording import count
from piebald.workflows import sorting
from piebald_app.gui.jobs import Lane
from piebald_app.gui.widgets import prompts
from piebald_app.gui.workspace import Workspace


def ask_name_all(parent: QWidget, workspace: Workspace) -> None:
    threshold = workspace.threshold
    workspace.read(
        lambda catalogue: (sorting.nameable(catalogue, threshold), reading.next_free_name(catalogue)),
        lambda found: _ask(parent, workspace, *found),
        owner=parent,
    )


def _ask(parent: QWidget, workspace: Workspace, nameable: sorting.Nameable, free_name: str) -> None:
    most = max(nameable.encounters.values(), default=1)
    first, least = prompts.name_field(free_name), QSpinBox(minimum=1, maximum=most)
    least.setValue(min(2, most))  # A photo that matches nothing is more often a poor one than a new animal.

    def chosen() -> list[str]:
        return [label for label, encounters in nameable.encounters.items() if encounters >= least.value()]

    def name() -> None:
        labels, first_name = chosen(), first.text()
        workspace.work(
            "Naming groups",
            lambda job: sorting.name_all(workspace.catalogue, labels, first_name, job),
            lambda named: workspace.said.emit(f"Named {count(named, 'new animal')}."),
            lane=Lane.ERRAND,
        )

    def explain() -> None:
        named, lines = len(chosen()), []
        lines.append(f"This makes {count(named, 'new animal')}, one of each group, numbered on from the first name.")
        if small := len(nameable.encounters) - named:
            lines.append(f"Left for later: {count(small, 'group')} with fewer encounters. Choose 1 to name them too.")
        if nameable.left_out:
            lines.append(f"Left out: {count(nameable.left_out, 'group')} that may show a known animal, or none.")
        form.text.setText("\n".join(lines))
        form.go.setEnabled(bool(named and first.text().strip()))

    fields = {"First name": first, "Fewest encounters in a group": least}
    form = prompts.Form(parent, "Name all groups", " ", "Name them", name, fields)
    least.valueChanged.connect(explain)
    first.textChanged.connect(explain)
    explain()
    form.open()
