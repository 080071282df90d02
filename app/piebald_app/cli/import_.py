"""`piebald import`."""

from contextlib import nullcontext

import piebald
from piebald_app.cli import options as shared
from piebald_app.cli.terminal import TerminalProgress


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(
        commands, "import", "enrol what has a name, and queue the rest for review, as one undo step", run
    )
    shared.add_source(parser, "a folder, table, Wildbook sheet, Camtrap DP package, or MegaDetector or COCO file")
    parser.add_argument(
        "--preview",
        "--dry-run",
        action="store_true",
        help="show the columns and each row's problem, and change nothing",
    )
    parser.add_argument(
        "--folder-names", action="store_true", help="a photo that no table names takes its folder's name"
    )
    shared.add_detect(parser)
    shared.add_copy(parser)
    shared.add_device(parser)


def run(options: shared.Options, progress: TerminalProgress) -> None:
    from piebald.workflows.importing import import_source, preview

    exists = (options.catalogue / "catalogue.sqlite").exists()
    with piebald.Catalogue(options.catalogue, read_only=True) if exists else nullcontext() as present:
        plan = preview(present, options.source, shared.reading(options, folder_names=options.folder_names))
    if options.preview:
        columns = [f"{field}: the column “{heading}”" for field, heading in plan.source.columns.items()]
        rows = zip(plan.source.entries, plan.problems, strict=True)
        problems = [
            f"{f'Row {entry.row}, ' if entry.row else ''}{entry.given}: {problem}" for entry, problem in rows if problem
        ]
        progress.say("\n".join([*columns, *plan.source.warnings, *problems, plan.summary]))
        return
    with piebald.Catalogue(options.catalogue) as catalogue:
        progress.say(
            import_source(
                catalogue,
                plan.source,
                detect=options.detect,
                copy=options.copy,
                device=options.device,
                progress=progress,
            )
        )
