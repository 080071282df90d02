"""What a person should hear about a source, in the same words before and while it is read."""

from collections import defaultdict
from collections.abc import Iterable

from piebald.exchange import clocks, names
from piebald.exchange.source import Source
from piebald.photos.entry import Entry
from piebald.wording import count

_NAMED_PER_DOUBT = 10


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
