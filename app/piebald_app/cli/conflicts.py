"""`piebald conflicts`."""

import piebald
from piebald_app.cli import options as shared
from piebald_app.cli.terminal import TerminalProgress


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(commands, "conflicts", "list or settle disputed names", run)
    parser.add_argument("--keep", metavar="NUMBER", type=int, nargs="+", default=[], help="keep this catalogue's name")
    parser.add_argument("--take", metavar="NUMBER", type=int, nargs="+", default=[], help="take the other name")


def run(options: shared.Options, progress: TerminalProgress) -> None:
    from piebald.workflows.auditing import disputes
    from piebald.workflows.herd import settle

    with piebald.Catalogue(options.catalogue, create=False, read_only=not (options.keep or options.take)) as catalogue:
        offered = {each.opinion.id: each.suggested for each in disputes(catalogue) if each.opinion}
        for number in options.keep + options.take:
            if number not in offered or (number in options.take and not offered[number]):
                raise piebald.PiebaldError(f"{number} is not an open conflict, or offers no other name.")
            settle(catalogue, number, offered[number] if number in options.take else None)
        rows = [
            (
                each.opinion.id,
                each.sighting.photo.path,
                each.sighting.name,
                each.suggested,
                each.opinion.who,
                each.opinion.note,
            )
            for each in disputes(catalogue)
            if each.opinion
        ]
    progress.table(None, ("number", "path", "identity", "other_name", "who", "note"), rows)
