"""`piebald import`."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import piebald
from piebald_app.cli import filing
from piebald_app.cli import options as shared
from piebald_app.cli.terminal import TerminalProgress

if TYPE_CHECKING:
    from piebald.exchange.source import ReadOptions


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
    hows = _for_each(options.source, how)
    kinds = {path: importing.kind_of(path, hows[path]) for path in options.source}
    photos = [path for path, kind in kinds.items() if kind == importing.PHOTOS]
    of_photos = {field: heading for path in photos for field, heading in hows[path].columns.items()}
    source = read_sources(photos, replace(how, columns=of_photos)) if photos else None
    if tables := {path: hows[path] for path, kind in kinds.items() if kind == importing.SITES}:
        _import_sites(options, tables, progress)
    for path, kind in kinds.items():
        if kind == importing.ANIMALS:
            _import_animals(options, path, hows[path], progress)
    if source and options.preview:
        progress.say(filing.preview_of(options, source))
    elif source:
        with piebald.Catalogue(options.catalogue) as catalogue:
            choices = {"detect": options.detect, "copy": options.copy, "device": options.device}
            progress.say(importing.import_source(catalogue, source, progress=progress, **choices))


def _for_each(paths: list[Path], how: "ReadOptions") -> dict[Path, "ReadOptions"]:
    """Among several tables, a mapping is for those that have its heading. One that none has is left to be refused."""
    from piebald.exchange.sources import headings_of
    from piebald.exchange.tables.columns import place_of

    if len(paths) < 2 or not any(how.columns.values()):
        return dict.fromkeys(paths, how)
    headers = {path: headings_of(path, how) for path in paths}
    having = {
        field: [path for path in paths if heading and place_of(heading, headers[path]) is not None] or paths
        for field, heading in how.columns.items()
    }
    return {path: replace(how, columns={f: h for f, h in how.columns.items() if path in having[f]}) for path in paths}


def _import_animals(options: shared.Options, table: Path, how: "ReadOptions", progress: TerminalProgress) -> None:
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


def _import_sites(options: shared.Options, tables: dict[Path, "ReadOptions"], progress: TerminalProgress) -> None:
    from piebald.exchange.tables.site_table import read_sites
    from piebald.workflows.sites import import_sites

    read = [read_sites(*each) for each in tables.items()]  # First, so that a bad table leaves no new catalogue behind.
    if options.preview:
        progress.say("\n".join(line for each in read for line in (str(each), *each.remarks)))
        return
    with piebald.Catalogue(options.catalogue) as catalogue:
        for table, how in tables.items():
            progress.say(import_sites(catalogue, table, how, progress))
