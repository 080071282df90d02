"""`piebald info`."""

import json

import piebald
from piebald_app.cli import options as shared
from piebald_app.cli.terminal import TerminalProgress


def add_to(commands: shared.Commands) -> None:
    shared.command(commands, "info", "count what a catalogue holds", run).add_argument("--json", action="store_true")


def run(options: shared.Options, progress: TerminalProgress) -> None:
    with piebald.Catalogue(options.catalogue, read_only=True) as catalogue:
        facts = piebald.info(catalogue)
    if options.json:
        progress.say(json.dumps(facts, indent=2))
    else:
        progress.say(
            "\n".join(
                f"{name.replace('_', ' ')}: {value}"
                for name, value in (facts | {"names": ", ".join(facts["names"])}).items()
            )
        )
