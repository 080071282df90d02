"""`piebald audit`."""

import piebald
from piebald_app.cli import options as shared
from piebald_app.cli.terminal import TerminalProgress

_HEADER = ("path", "identity", "suggested", "confidence", "kind", "other_path", "second_animal", "reason")


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(commands, "audit", "list likely wrong names, split and lumped animals, worst first", run)
    shared.add_out(parser)
    shared.add_device(parser)


def run(options: shared.Options, progress: TerminalProgress) -> None:
    from piebald.catalogue import reading
    from piebald.catalogue.files.pictures import last_known_path

    shared.check_out(options)
    with piebald.Catalogue(options.catalogue, read_only=True) as catalogue:
        rows = [
            (
                str(last_known_path(catalogue, each.sighting.photo)),
                each.sighting.name,
                each.suggested,
                round(each.confidence, 4),
                each.kind,
                str(last_known_path(catalogue, each.other.photo)) if each.other else "",
                " | ".join(str(last_known_path(catalogue, s.photo)) for s in reading.sightings(catalogue, each.part)),
                each.reason,
            )
            for each in piebald.audit(catalogue, device=options.device, progress=progress)
        ]
    progress.table(options.out, _HEADER, rows)
