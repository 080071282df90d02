"""`piebald identify`."""

import piebald
from piebald_app.cli import options as shared
from piebald_app.cli.terminal import TerminalProgress


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(commands, "identify", "say who is in each photo", run)
    shared.add_source(parser)
    shared.add_out(parser)
    shared.add_preset(parser, "balanced")
    parser.add_argument(
        "--threshold",
        metavar="T",
        type=float,
        help="below this confidence the answer is new_individual (default: the catalogue's)",
    )
    parser.add_argument("--queue", action="store_true", help="also put the photos in the review queue")
    parser.add_argument("--alone", action="store_true", help="judge each photo without the others of its batch")
    parser.add_argument(
        "--seen-at",
        metavar="SITE",
        action="append",
        default=[],
        help="compare only with animals seen at this site; give it once for each",
    )
    shared.add_detect(parser)
    shared.add_copy(parser)
    shared.add_device(parser)


def run(options: shared.Options, progress: TerminalProgress) -> None:
    from piebald.workflows.identifying import HEADER

    shared.check_out(options)
    names = ("preset", "threshold", "queue", "alone", "seen_at", "detect", "copy", "device")
    chosen = {name: getattr(options, name) for name in names}
    with piebald.Catalogue(options.catalogue, create=False, read_only=not options.queue) as catalogue:
        results = piebald.identify(catalogue, options.source, how=shared.reading(options), progress=progress, **chosen)
    progress.table(options.out, HEADER, (each.row() for each in results))
    if all(each.error for each in results):
        raise piebald.PiebaldError(f"None of the photos could be used ({results[0].path}: {results[0].error}).")
