"""`piebald import`."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import piebald
from piebald_app.cli import filing
from piebald_app.cli import options as shared
from piebald_app.cli.terminal import TerminalProgress

if TYPE_CHECKING:
    from piebald.exchange.source import Reading


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(
        commands, "import", "enrol what has a name, and queue the rest for review, as one undo step", run
    )
    shared.add_source(
        parser,
        "a folder; a table of photos, animals or sites; a Wildbook sheet; a Camtrap DP package; "
        "or a MegaDetector, SpeciesNet or COCO file",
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
    from piebald.workflows import importing

    how = filing.reading(options, folder_names=options.folder_names)
    kinds = {path: importing.kind_of(path, how) for path in options.source}
    photos = [path for path, kind in kinds.items() if kind == importing.PHOTOS]
    source = read_sources(photos, how) if photos else None
    if tables := [path for path, kind in kinds.items() if kind == importing.SITES]:
        _import_sites(options, tables, progress)
    for path, kind in kinds.items():
        if kind == importing.ANIMALS:
            _import_animals(options, path, how, progress)
    if source and options.preview:
        progress.say(filing.preview_of(options, source))
    elif source:
        with piebald.Catalogue(options.catalogue) as catalogue:
            choices = {"detect": options.detect, "copy": options.copy, "device": options.device}
            progress.say(importing.import_source(catalogue, source, progress=progress, **choices))


def _import_animals(options: shared.Options, table: Path, how: "Reading", progress: TerminalProgress) -> None:
    from piebald.workflows import herd_lists

    exists = shared.is_catalogue(options.catalogue)
    if options.preview or not exists:  # A list that cannot be read must not leave an empty catalogue behind.
        with piebald.Catalogue(options.catalogue, read_only=True) if exists else nullcontext() as present:
            plan = herd_lists.preview(present, table, how)
        if options.preview:
            updates = [f"{each.name}: {each}" for each in plan.steps if each.outcome == herd_lists.UPDATED]
            progress.say("\n".join([*plan.account(), *updates, f"It would give {plan}"]))
            return
    with piebald.Catalogue(options.catalogue) as catalogue:
        progress.say(herd_lists.import_herd_list(catalogue, table, how, progress))


def _import_sites(options: shared.Options, tables: list[Path], progress: TerminalProgress) -> None:
    from piebald.exchange.tables.site_table import read_sites
    from piebald.workflows.sites import import_sites

    how = filing.reading(options)
    read = [read_sites(each, how) for each in tables]  # First, so that a bad table leaves no new catalogue behind.
    if options.preview:
        progress.say("\n".join(line for each in read for line in (str(each), *each.remarks)))
        return
    with piebald.Catalogue(options.catalogue) as catalogue:
        for table in tables:
            progress.say(import_sites(catalogue, table, how, progress))
