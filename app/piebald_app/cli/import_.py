"""`piebald import`."""

from pathlib import Path

import piebald
from piebald_app.cli import filing
from piebald_app.cli import options as shared
from piebald_app.cli.terminal import TerminalProgress


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(
        commands, "import", "enrol what has a name, and queue the rest for review, as one undo step", run
    )
    shared.add_source(
        parser, "a folder, table, Wildbook sheet, Camtrap DP package, or MegaDetector, SpeciesNet or COCO file"
    )
    filing.add_options(parser)
    parser.add_argument(
        "--folder-names", action="store_true", help="a photo that no table names takes its folder's name"
    )
    shared.add_detect(parser)
    shared.add_copy(parser)
    shared.add_device(parser)


def run(options: shared.Options, progress: TerminalProgress) -> None:
    from piebald.exchange.site_table import is_site_table
    from piebald.exchange.sources import read_sources
    from piebald.workflows.importing import import_source

    if tables := [each for each in options.source if is_site_table(each)]:
        _import_sites(options, tables, progress)
        options.source = [each for each in options.source if each not in tables]
        if not options.source:
            return
    source = read_sources(options.source, filing.reading(options, folder_names=options.folder_names))
    if options.preview:
        progress.say(filing.preview_of(options, source))
        return
    with piebald.Catalogue(options.catalogue) as catalogue:
        progress.say(
            import_source(
                catalogue,
                source,
                detect=options.detect,
                copy=options.copy,
                device=options.device,
                progress=progress,
            )
        )


def _import_sites(options: shared.Options, tables: list[Path], progress: TerminalProgress) -> None:
    from piebald.exchange.site_table import read_sites
    from piebald.workflows.sites import import_sites

    how = filing.reading(options)
    read = [read_sites(each, how) for each in tables]  # First, so that a bad table leaves no new catalogue behind.
    if options.preview:
        progress.say("\n".join(line for each in read for line in (str(each), *each.remarks)))
        return
    with piebald.Catalogue(options.catalogue) as catalogue:
        for table in tables:
            progress.say(import_sites(catalogue, table, how, progress))
