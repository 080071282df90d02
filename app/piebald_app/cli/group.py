"""`piebald group`."""

from typing import Any

import piebald
from piebald_app.cli import options as shared
from piebald_app.cli.terminal import TerminalProgress


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(commands, "group", "sort unnamed photos into likely individuals", run, catalogue=False)
    shared.add_source(parser)
    shared.add_out(parser)
    parser.add_argument(
        "--format",
        choices=("groups", "animalclef2026"),
        default="groups",
        help="animalclef2026 writes image_id and cluster for the test rows of the contest's table",
    )
    parser.add_argument(
        "--thorough", action="store_true", help="slower: do without the quicker look that is taken past 1,000 photos"
    )
    shared.add_detect(parser)
    shared.add_device(parser)


def run(options: shared.Options, progress: TerminalProgress) -> None:
    shared.check_out(options)
    if options.format == "animalclef2026":
        _submit(options, progress)
        return
    grouped = piebald.group(options.source, how=shared.reading(options), progress=progress, **_work(options))
    progress.table(
        options.out,
        ("path", "group", "bbox", "error"),
        ((each.path, each.group, str(each.bbox or ""), each.error) for each in grouped),
    )


def _work(options: shared.Options) -> dict[str, Any]:
    return {"detect": options.detect, "thorough": options.thorough, "device": options.device}


def _submit(options: shared.Options, progress: TerminalProgress) -> None:
    from piebald.exchange.formats import animalclef
    from piebald.exchange.source import Source
    from piebald.exchange.sources import read_sources

    def groups_of(source: Source) -> list[int | None]:
        grouped = piebald.group(source, progress=progress, **_work(options))
        first = {each.path: each.group for each in reversed(grouped)}
        return [first[entry.given] for entry in source.entries]

    source = read_sources(options.source, shared.reading(options).ignoring("identity", "date", "encounter"))
    progress.table(options.out, animalclef.HEADER, animalclef.submission(source, groups_of))
