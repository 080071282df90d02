"""The options that say how photos are filed, for `enrol` and `import`."""

from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING

import piebald
from piebald_app.cli import options as shared

if TYPE_CHECKING:
    from piebald.exchange.source import ReadOptions, Source


def add_options(parser: shared.Parser) -> None:
    parser.add_argument(
        "--layout",
        metavar="LEVELS",
        default="",
        help="what each folder level means, as in site/animal/side; also camera, date, species and nothing",
    )
    parser.add_argument(
        "--name-pattern", metavar="PATTERN", default="", help="what the file names say, as in '{animal}_{side}_*'"
    )
    parser.add_argument(
        "--keyword", metavar="WORD", default="", help="the keyword that the names lie under (default: individual)"
    )
    parser.add_argument(
        "--preview", "--dry-run", action="store_true", help="show how it would be read, and change nothing"
    )


def reading(options: shared.Options, *, folder_names: bool = True) -> "ReadOptions":
    how = shared.reading(options, folder_names=folder_names)
    return replace(how, layout=options.layout, name_pattern=options.name_pattern, keyword=options.keyword)


def preview_of(options: shared.Options, source: "Source") -> str:
    from piebald.workflows.importing import preview

    exists = (options.catalogue / "catalogue.sqlite").exists()
    with piebald.Catalogue(options.catalogue, read_only=True) if exists else nullcontext() as present:
        plan = preview(present, source)
    rows = zip(plan.source.entries, plan.problems, strict=True)
    problems = [f"{f'Row {entry.row}, ' if entry.row else ''}{entry.given}: {why}" for entry, why in rows if why]
    return "\n".join([*plan.account(), *plan.warnings, *problems, plan.summary])
