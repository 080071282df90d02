"""`piebald unpack`."""

from pathlib import Path

import piebald
from piebald_app.cli import options as shared
from piebald_app.cli.terminal import TerminalProgress


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(commands, "unpack", "make a catalogue from an archive", run, catalogue=False)
    parser.add_argument("archive", metavar="ARCHIVE", type=Path)
    parser.add_argument("catalogue", metavar="CAT", type=Path, help="a new folder")


def run(options: shared.Options, progress: TerminalProgress) -> None:
    from piebald.exchange.formats.archive import unpack

    with piebald.Catalogue(unpack(options.archive, options.catalogue, progress), create=False) as catalogue:
        progress.say(f"Unpacked into {catalogue.folder}.")
