"""`piebald export`."""

import piebald
from piebald.wording import count
from piebald_app.cli import options as shared
from piebald_app.cli.terminal import TerminalProgress


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(commands, "export", "write the confirmed identities in another format", run)
    parser.add_argument(
        "--format", metavar="F", required=True, help="csv, xlsx, folders, wildbook, camtrap-dp, mark, secr or archive"
    )
    parser.add_argument("--out", metavar="PATH", required=True)
    parser.add_argument(
        "--occasion-days",
        metavar="N",
        type=int,
        default=1,
        help="for mark and secr: the length of an occasion (default: 1)",
    )
    parser.add_argument(
        "--no-locations", action="store_true", help="leave out places and GPS positions, also from the photos"
    )
    parser.add_argument("--submitter", metavar="USER", default="", help="for wildbook: your user name there")


def run(options: shared.Options, progress: TerminalProgress) -> None:
    from piebald.workflows.exporting import export_to

    with piebald.Catalogue(options.catalogue, read_only=True) as catalogue:
        done = export_to(
            catalogue,
            options.format,
            options.out,
            locations=not options.no_locations,
            occasion_days=options.occasion_days,
            progress=progress,
            submitter=options.submitter,
        )
    progress.say(f"Exported {count(done.sightings, 'sighting')} to {done.path}.")
