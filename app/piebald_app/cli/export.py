"""`piebald export`."""

import argparse
from datetime import date

import piebald
from piebald.wording import count
from piebald_app.cli import options as shared
from piebald_app.cli.terminal import TerminalProgress


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(commands, "export", "write the confirmed identities in another format", run)
    parser.add_argument(
        "--format",
        metavar="F",
        required=True,
        help="csv, xlsx, herd-list, id-book, folders, wildbook, camtrap-dp, mark, secr, study or archive",
    )
    parser.add_argument("--out", metavar="PATH", required=True)
    parser.add_argument(
        "--occasion-days",
        metavar="N",
        type=int,
        default=1,
        help="for mark, secr and study: the length of an occasion (default: 1)",
    )
    parser.add_argument("--start", metavar="DATE", type=_day, help="for mark and secr: the first occasion's first day")
    parser.add_argument("--group-by", metavar="FIELD", default="", help="for mark: a group for each value, as of sex")
    parser.add_argument(
        "--sessions",
        choices=("one", "year", "season"),
        default="one",
        help="for secr; a season ends after 30 days with no camera running and no sighting (default: one)",
    )
    parser.add_argument(
        "--no-locations", action="store_true", help="leave out places and GPS positions, also from the photos"
    )
    parser.add_argument("--submitter", metavar="USER", default="", help="for wildbook: your user name there")
    parser.add_argument("--from", metavar="DATE", dest="since", type=_day, help="only photos of this day or later")
    parser.add_argument("--to", metavar="DATE", dest="until", type=_day, help="only photos of this day or earlier")
    parser.add_argument(
        "--where",
        metavar="FIELD=VALUE",
        action="append",
        type=shared.assignment,
        default=[],
        help="only this site, side, species, sex, name or other field; a number or date may be a range, as in 300..450",
    )
    parser.add_argument("--words", metavar="TEXT", default="", help="only what has all these words, in any order")
    parser.add_argument(
        "--field",
        metavar="NAME",
        action="append",
        dest="fields",
        help="for id-book: a field to print; give it once for each (default: all that have a value)",
    )


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"“{text}” is not a date such as 2025-03-31") from error


def run(options: shared.Options, progress: TerminalProgress) -> None:
    from piebald.workflows.exporting import FORMATS, export_to

    usual = {"start": None, "group_by": "", "sessions": "one", "fields": None}
    for name in (each for each, value in usual.items() if getattr(options, each) != value):
        takers = [each.name for each in FORMATS.values() if name in each.options]
        if options.format in FORMATS and options.format not in takers:
            flag = "field" if name == "fields" else name.replace("_", "-")
            raise piebald.PiebaldError(f"--{flag} is only for {' and '.join(takers)}, so nothing was exported.")
    with piebald.Catalogue(options.catalogue, read_only=True) as catalogue:
        done = export_to(
            catalogue,
            options.format,
            options.out,
            locations=not options.no_locations,
            occasion_days=options.occasion_days,
            progress=progress,
            submitter=options.submitter,
            filter=piebald.Filter(options.since, options.until, fields=tuple(options.where), words=options.words),
            fields=options.fields,
            start=options.start,
            group_by=options.group_by,
            sessions=options.sessions,
        )
    progress.say(f"Exported {count(done.sightings, FORMATS[options.format].counts)} to {done.path}.")
