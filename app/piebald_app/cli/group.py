"""`piebald group`."""

import piebald
from piebald_app.cli import options as shared
from piebald_app.cli.terminal import TerminalProgress


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(commands, "group", "sort unnamed photos into likely individuals", run, catalogue=False)
    shared.add_source(parser)
    shared.add_out(parser)
    shared.add_detect(parser)
    shared.add_device(parser)


def run(options: shared.Options, progress: TerminalProgress) -> None:
    shared.check_out(options)
    grouped = piebald.group(
        options.source, how=shared.reading(options), detect=options.detect, device=options.device, progress=progress
    )
    progress.table(
        options.out,
        ("path", "group", "bbox", "error"),
        ((each.path, each.group, str(each.bbox or ""), each.error) for each in grouped),
    )
