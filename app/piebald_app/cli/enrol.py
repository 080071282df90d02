"""`piebald enrol`."""

from dataclasses import replace

import piebald
from piebald_app.cli import filing
from piebald_app.cli import options as shared
from piebald_app.cli.terminal import TerminalProgress


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(
        commands, "enrol", "add seed photos, making the catalogue if need be", run, aliases=["enroll"]
    )
    shared.add_source(parser)
    parser.add_argument(
        "--name", help="the animal in all the photos (default: each one's folder, or the identity column)"
    )
    parser.add_argument(
        "--embedding",
        metavar="MODEL",
        help="for a new catalogue: a name from `piebald models list`, any timm or Hugging Face name, or a file",
    )
    filing.add_options(parser)
    shared.add_detect(parser)
    shared.add_copy(parser)
    shared.add_device(parser)


def run(options: shared.Options, progress: TerminalProgress) -> None:
    from piebald.exchange.doubts import all_named
    from piebald.exchange.sources import read_sources
    from piebald.workflows.enrolling import named_only
    from piebald.workflows.training import start_with_embedding

    how = filing.reading(options)
    source = read_sources(options.source, how if options.name is None else how.ignoring("identity"))
    if options.preview:
        named = all_named(source.entries, options.name) if options.name else named_only(source.entries)
        progress.say(filing.preview_of(options, replace(source, entries=named)))
        return
    if options.name is None and not source.warnings:
        named_only(source.entries)  # Refuse before an empty catalogue is made.
    with piebald.Catalogue(options.catalogue) as catalogue:
        if options.embedding:
            start_with_embedding(catalogue, options.embedding, device=options.device, progress=progress)
        progress.say(
            piebald.enrol(
                catalogue,
                source,
                name=options.name,
                detect=options.detect,
                copy=options.copy,
                device=options.device,
                progress=progress,
            )
        )
