"""AnimalCLEF2026's submission: each test photo's cluster, numbered within its data set."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from piebald.errors import PiebaldError
from piebald.exchange.source import Source
from piebald.photos.entry import Entry

HEADER = ("image_id", "cluster")


def submission(source: Source, groups_of: Callable[[Source], Sequence[int | None]]) -> list[tuple[str, str]]:
    """In row order. `groups_of` gives each entry's group, or None if it cannot be read: that one is a cluster alone."""
    asked = [entry for entry in source.entries if entry.split in ("test", "query")] or source.entries
    if not all(entry.image_id for entry in asked):
        raise PiebaldError("An AnimalCLEF submission needs the contest's table, with an image_id in every row.")
    by_dataset: dict[str, list[Entry]] = defaultdict(list)
    for entry in asked:
        by_dataset[entry.dataset].append(entry)
    clusters = {}
    for dataset, entries in by_dataset.items():
        numbers: dict[object, int] = {}
        for entry, group in zip(entries, groups_of(replace(source, entries=entries)), strict=True):
            number = numbers.setdefault(entry if group is None else group, len(numbers))
            clusters[entry] = "_".join(filter(None, ("cluster", dataset, str(number))))
    return [(entry.image_id, clusters[entry]) for entry in asked]
