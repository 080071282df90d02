"""`piebald import`."""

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
    from piebald.exchange.sources import read_sources
    from piebald.workflows.importing import import_source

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
