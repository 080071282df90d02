"""`piebald relink`."""

import piebald
from piebald_app.cli import options as shared
from piebald_app.cli.terminal import TerminalProgress


def add_to(commands: shared.Commands) -> None:
    shared.command(commands, "relink", "find moved photos again, by their content", run).add_argument(
        "folder", metavar="DIR"
    )


def run(options: shared.Options, progress: TerminalProgress) -> None:
    with piebald.Catalogue(options.catalogue, create=False) as catalogue:
        progress.say(piebald.relink(catalogue, options.folder, progress=progress))
