"""`piebald export`. Its formats, and the options that each takes, come from the registry."""

import piebald
from piebald.exchange.formats.options import OPTIONS
from piebald.wording import count
from piebald_app.cli import options as shared
from piebald_app.cli import selecting
from piebald_app.cli.terminal import TerminalProgress


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(commands, "export", "write the confirmed identities in another format", run)
    chosen = parser.add_argument("--format", metavar="F", required=True)
    parser.add_argument("--out", metavar="PATH", required=True)
    flags = selecting.add_options(parser, OPTIONS)
    parser.add_argument(
        "--no-locations", action="store_true", help="leave out places and GPS positions, also from the photos"
    )
    selecting.add_filter(parser)
    plain_help = parser.format_help

    def help_with_formats() -> str:
        """Only now, because the formats are slow to import, and every command builds this parser."""
        from piebald.workflows.exporting import FORMATS

        chosen.help = f"one of {', '.join(FORMATS)}"
        for each in OPTIONS:
            flags[each.name].help = f"for {_takers(each.name)}: {each.help}"
        return plain_help()

    parser.format_help = help_with_formats  # type: ignore[method-assign]


def _takers(option: str) -> str:
    from piebald.workflows.exporting import FORMATS

    *others, last = (each.name for each in FORMATS.values() if option in each.options)
    return f"{', '.join(others)} and {last}" if others else last


def run(options: shared.Options, progress: TerminalProgress) -> None:
    from piebald.workflows.exporting import FORMATS, export_to

    given = {each.name: getattr(options, each.name) for each in OPTIONS}
    for each in OPTIONS if options.format in FORMATS else ():
        if each.is_strict and given[each.name] != each.default and each.name not in FORMATS[options.format].options:
            raise piebald.PiebaldError(f"{each.flag} is only for {_takers(each.name)}, so nothing was exported.")
    with piebald.Catalogue(options.catalogue, read_only=True) as catalogue:
        wanted, locations = selecting.filter_of(options), not options.no_locations
        done = export_to(catalogue, options.format, options.out, progress, locations=locations, filter=wanted, **given)
    progress.say(f"Exported {count(done.sightings, FORMATS[options.format].counts)} to {done.path}.")
