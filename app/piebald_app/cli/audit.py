"""`piebald audit`."""

import piebald
from piebald_app.cli import options as shared
from piebald_app.cli.terminal import TerminalProgress


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(commands, "audit", "list likely mislabels and duplicate animals, worst first", run)
    shared.add_out(parser)
    shared.add_device(parser)


def run(options: shared.Options, progress: TerminalProgress) -> None:
    from piebald.catalogue.pictures import last_known_path

    shared.check_out(options)
    with piebald.Catalogue(options.catalogue, read_only=True) as catalogue:
        rows = [
            (
                str(last_known_path(catalogue, each.sighting.photo)),
                each.sighting.name,
                each.suggested,
                round(each.confidence, 4),
                each.kind,
            )
            for each in piebald.audit(catalogue, device=options.device, progress=progress)
        ]
    progress.table(options.out, ("path", "identity", "suggested", "confidence", "kind"), rows)
