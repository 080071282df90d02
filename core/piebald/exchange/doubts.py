"""What a person should hear about a source, in the same words before and while it is read."""

from collections import defaultdict
from collections.abc import Iterable

from piebald.exchange import clocks, names
from piebald.exchange.source import Source
from piebald.photos.entry import Entry
from piebald.wording import count

_NAMED_PER_DOUBT = 10


def one_species_each(entries: list[Entry]) -> list[Entry]:
    """For names that only a folder gave: where a classifier saw several species, the folder is no one animal's."""
    species = defaultdict(set)
    for entry in entries:
        species[entry.identity].add(entry.species)
    mixed = {name for name, seen in species.items() if name and len(seen - {""}) > 1}
    return [e.named("", f"“{e.identity}” is given to several species") if e.identity in mixed else e for e in entries]


def warnings_about(source: Source) -> list[str]:
    waiting = defaultdict(list)
    for entry in source.entries:
        if entry.doubt and not entry.problem:
            waiting[entry.doubt].append(f"{entry.given} (row {entry.row})" if entry.row else entry.given)
    warnings = [*source.warnings, *names.warnings_about(entry.identity for entry in source.entries)]
    for doubt, photos in waiting.items():
        more = f" and {len(photos) - _NAMED_PER_DOUBT:,} more" if len(photos) > _NAMED_PER_DOUBT else ""
        listed = ", ".join(photos[:_NAMED_PER_DOUBT]) + more
        warnings.append(f"{count(len(photos), 'photo waits', 'photos wait')} for review, because {doubt}: {listed}.")
    return warnings


def warnings_about_clocks(entries: Iterable[Entry]) -> list[str]:
    return clocks.clock_warnings((entry.given, entry.date, entry.clock_suspect) for entry in entries)
