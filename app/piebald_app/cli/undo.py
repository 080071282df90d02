"""`piebald undo`."""

import piebald
from piebald_app.cli import options as shared
from piebald_app.cli.terminal import TerminalProgress


def add_to(commands: shared.Commands) -> None:
    shared.command(commands, "undo", "take back the last decision or import", run).add_argument(
        "--redo", action="store_true", help="put back what was last undone"
    )


def run(options: shared.Options, progress: TerminalProgress) -> None:
    with piebald.Catalogue(options.catalogue, create=False) as catalogue:
        line = piebald.redo(catalogue) if options.redo else piebald.undo(catalogue)
    progress.say(f"{'Redid' if options.redo else 'Undid'}: {line.summary}" if line else "There is nothing to do.")
