"""`piebald enrol`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import piebald
from piebald_app.cli import filing
from piebald_app.cli import options as shared
from piebald_app.cli.terminal import TerminalProgress

if TYPE_CHECKING:
    from piebald.exchange.source import Source


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(
        commands, "enrol", "add seed photos, making the catalogue if need be", run, aliases=["enroll"]
    )
    shared.add_source(parser)
    parser.add_argument(
        "--name", help="the animal in all the photos (default: each one's folder, or the identity column)"
    )
    parser.add_argument(
        "--tags",
        metavar="LIST",
        help="for one clip of a herd: the animals' tags in walking order, as 101,102,-,104 or a file with one a line",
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
    if options.tags is not None:
        _enrol_walk(options, source, progress)
        return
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


def _enrol_walk(options: shared.Options, source: "Source", progress: TerminalProgress) -> None:
    from piebald.workflows import walks
    from piebald.workflows.training import start_with_embedding

    if options.name or options.preview or len(source.entries) > 1 or not source.entries[0].is_whole_clip:
        raise piebald.PiebaldError("--tags is for one clip, and goes with neither --name nor --preview.")
    text = options.tags
    if os.path.isfile(text):
        try:
            text = Path(text).read_text(encoding="utf-8-sig")
        except (OSError, UnicodeError) as error:
            raise piebald.PiebaldError(f"{text} cannot be read as UTF-8 text with one tag a line.") from error
    tags = walks.tags_in(text)
    with piebald.Catalogue(options.catalogue) as catalogue:
        if options.embedding:
            start_with_embedding(catalogue, options.embedding, device=options.device, progress=progress)
        walkers = walks.find_walkers(catalogue, source.entries[0], device=options.device, progress=progress)
        report = walks.enrol_walk(catalogue, walkers, tags, copy=options.copy, device=options.device, progress=progress)
        for walker, tag in zip(walkers, tags, strict=True):
            progress.say(f"{walker.moments}: {tag or 'waits for review'}")
        progress.say(report)
