"""`piebald restore`."""

import piebald
from piebald.errors import writing_to
from piebald_app.cli import options as shared
from piebald_app.cli.terminal import TerminalProgress


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(commands, "restore", "list a catalogue's backups, or go back to one", run)
    parser.add_argument("backup", metavar="BACKUP", nargs="?", help="a name from the list")


def run(options: shared.Options, progress: TerminalProgress) -> None:
    from piebald.catalogue.storage.backups import list_backups
    from piebald.catalogue.storage.store import restore_backup

    with writing_to(options.catalogue):
        backups = list_backups(options.catalogue)
    if not backups:
        raise piebald.PiebaldError(f"{options.catalogue} has no backups.")
    if options.backup is None:
        progress.say("\n".join(each.name for each in backups))
    else:
        restore_backup(options.catalogue, options.catalogue.absolute() / "backups" / options.backup)
        progress.say("Restored. What the catalogue held before is kept among the backups.")
