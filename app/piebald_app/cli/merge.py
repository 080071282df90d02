"""`piebald merge`."""

import piebald
from piebald_app.cli import options as shared
from piebald_app.cli.terminal import TerminalProgress


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(commands, "merge", "take in a colleague's catalogue or archive, with its history", run)
    parser.add_argument("other", metavar="OTHER", help="a catalogue's folder, or an archive")


def run(options: shared.Options, progress: TerminalProgress) -> None:
    with piebald.Catalogue(options.catalogue) as catalogue:
        merged = piebald.merge_catalogue(catalogue, options.other, progress=progress)
    advice = ["Settle them on the window's Audit screen, or with `piebald conflicts`."] * bool(merged.conflicts)
    progress.say("\n".join([str(merged), *merged.conflicts, *advice]))
