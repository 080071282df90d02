"""`piebald conflicts`."""

from typing import TYPE_CHECKING, Any

import piebald
from piebald_app.cli import options as shared
from piebald_app.cli.terminal import TerminalProgress

if TYPE_CHECKING:
    from piebald.catalogue.conflicts import Conflict


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(commands, "conflicts", "list or settle disputed names and a merge's conflicts", run)
    parser.add_argument("--keep", metavar="NUMBER", type=int, nargs="+", default=[], help="keep this catalogue's side")
    parser.add_argument("--take", metavar="NUMBER", type=int, nargs="+", default=[], help="take the other side")


def run(options: shared.Options, progress: TerminalProgress) -> None:
    from piebald.catalogue.conflicts import conflict
    from piebald.workflows.herd import settle, settle_conflict

    with piebald.Catalogue(options.catalogue, create=False, read_only=not (options.keep or options.take)) as catalogue:
        offered = {row[0]: row for row in _rows(catalogue)}
        for number in options.keep + options.take:
            if number not in offered or (number in options.take and not offered[number][-1]):
                raise piebald.PiebaldError(f"{number} is not an open conflict, or offers no other name.")
        from_merges = _merge_conflicts(catalogue)
        for number in dict.fromkeys(options.keep + options.take):
            if number not in from_merges:
                settle(catalogue, number, offered[number][-1] if number in options.take else None)
            elif conflict(catalogue, number):  # Settling an earlier one may have settled it too.
                settle_conflict(catalogue, number, take=number in options.take)
        rows = _rows(catalogue)
    progress.table(None, ("number", "path", "identity", "other_name", "who", "note", "field", "ours", "theirs"), rows)


def _merge_conflicts(catalogue: "piebald.Catalogue") -> dict[int, "Conflict"]:
    from piebald.catalogue.conflicts import open_conflicts

    return {each.id: each for each in open_conflicts(catalogue)}


def _rows(catalogue: "piebald.Catalogue") -> list[tuple[Any, ...]]:
    from piebald.catalogue import reading
    from piebald.workflows.auditing import disputes

    with catalogue.snapshot():
        from_merges = _merge_conflicts(catalogue)
        rows: list[tuple[Any, ...]] = []
        for doubt in disputes(catalogue):
            if (opinion := doubt.opinion) and opinion.id not in from_merges:
                path, name, other = doubt.sighting.photo.path, doubt.sighting.name, doubt.suggested
                rows.append((opinion.id, path, name, other, opinion.who, opinion.note, "name", name, other))
        for each in from_merges.values():
            sighting = reading.sighting(catalogue, each.sighting_id) if each.sighting_id else None
            about = (sighting.photo.path, sighting.name) if sighting else ("", each.subject)
            rows.append((each.id, *about, each.other_name, each.who, str(each), each.field, each.ours, each.theirs))
    return sorted(rows, key=lambda row: row[0])
