"""Import other people's files, and see first what that would do."""

import os
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Any

from piebald.catalogue import reading
from piebald.catalogue.decisions.rules import clean_name
from piebald.catalogue.storage.store import Catalogue
from piebald.engine.suggesting import refresh_queue
from piebald.errors import PiebaldError
from piebald.exchange.doubts import warnings_about, warnings_about_clocks, warnings_about_species
from piebald.exchange.filing import tags_of
from piebald.exchange.layout import is_year
from piebald.exchange.source import ReadOptions, Source
from piebald.exchange.sources import Sources, read_sources
from piebald.exchange.tables.herd_list import is_herd_list
from piebald.exchange.tables.site_table import is_site_table
from piebald.parallel import read_ahead
from piebald.photos.entry import Entry
from piebald.progress import Progress
from piebald.wording import count, natural_order
from piebald.workflows import naming
from piebald.workflows.enrolling import Enrolment, enrol, species_of_seeds

PHOTOS, ANIMALS, SITES = "photos", "animals", "sites"


def kind_of(path: Path, how: ReadOptions | None = None) -> str:
    """What a source lists. Animals are for `herd_lists.import_herd_list`, and sites for `sites.import_sites`."""
    path = path.expanduser()
    if is_site_table(path, how):
        return SITES
    return ANIMALS if is_herd_list(path, how) else PHOTOS


@dataclass(frozen=True)
class Preview:
    source: Source
    problems: list[str]
    """One for each entry; empty where there is none."""
    summary: str
    names: dict[str, int] = field(default_factory=dict)
    """Each name that will be enrolled, and its count of photos."""
    days: tuple[date, date] | None = None
    """The first and the last."""
    warnings: list[str] = field(default_factory=list)

    def account(self) -> list[str]:
        """How the source was understood, and what was left out."""
        source = self.source
        names = ", ".join(f"{name} ({photos:,})" for name, photos in self.names.items())
        kinds = Counter(e.species for e, problem in zip(source.entries, self.problems, strict=True) if not problem)
        species = ", ".join(f"{each} ({photos:,})" for each, photos in kinds.most_common() if each)
        return [
            f"Names: {names or 'none'}",
            f"Dates: {self.days[0]} to {self.days[1]}" if self.days else self._why_no_dates(),
            *([f"Species: {species}"] if species else []),
            *source.level_notes(),
            *(f"{meaning}: the column “{heading}”" for meaning, heading in source.columns.items()),
            *source.notes,
            *source.left_out,
        ]

    def _why_no_dates(self) -> str:
        years = [each for each in self.source.levels if each.meaning == "date" and all(map(is_year, each.names))]
        return "Dates: none" + (f" (a year such as {years[0].names[0]} gives no photo its day)" if years else "")


def preview(catalogue: Catalogue | None, source: Sources, how: ReadOptions | None = None) -> Preview:
    """Looks at names, paths and tags only; a damaged photo shows when it is imported."""
    read = read_sources(source, how)
    resolved = naming.resolve(catalogue, read.entries)
    read = replace(read, entries=resolved.entries)
    first_name: dict[object, str] = {}
    problems = [_problem(entry, first_name) for entry in read.entries]
    usable = [entry for entry, problem in zip(read.entries, problems, strict=True) if not problem]
    names = Counter(entry.identity for entry in usable if entry.identity)
    new = names.keys() - set(reading.names(catalogue) if catalogue else ())
    parts = [
        f"{count(sum(bool(e.identity) for e in usable), 'photo')} of "
        f"{count(len(names), 'animal')} ({len(new)} new) will be enrolled."
    ]
    if unnamed := sum(not entry.identity for entry in usable):
        parts = parts * bool(names)
        parts.append(f"{count(unnamed, 'photo')} without a name will wait for review.")
    if len(usable) < len(problems):
        parts.append(
            f"{count(len(problems) - len(usable), 'row' if read.entries[0].row else 'photo')} will be skipped."
        )
    dated = list(read_ahead(_dated, usable))
    days = [entry.date.date() for entry in dated if entry.date]
    return Preview(
        read,
        problems,
        " ".join(parts),
        {name: names[name] for name in sorted(names, key=natural_order)},
        (min(days), max(days)) if days else None,
        warnings_about(read)
        + resolved.remarks
        + warnings_about_species(usable, species_of_seeds(catalogue) if catalogue else ())
        + warnings_about_clocks(dated),
    )


def _dated(entry: Entry) -> Entry:
    """A folder's reader has looked at the tags already, and a table's has not."""
    return entry.completed_by(tags_of(entry.path)) if entry.row and (not entry.date or entry.zone_assumed) else entry


def import_source(
    catalogue: Catalogue,
    source: Sources,
    *,
    device: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Enrolment:
    """Enrol what has a name and queue the rest, as one undo step. `options` are those of `enrol`."""
    report = enrol(catalogue, source, queue_unnamed=True, device=device, progress=progress, **options)
    refresh_queue(catalogue, device=device, progress=progress)
    return report


def _problem(entry: Entry, first_name: dict[object, str]) -> str:
    if entry.problem:
        return entry.problem
    if not os.path.isfile(entry.path):
        return "there is no such file"
    if not entry.identity:
        return ""
    try:
        name = clean_name(entry.identity)
    except PiebaldError as error:
        return str(error)
    earlier = first_name.setdefault((entry.path, entry.box, entry.frame_ms, entry.frame_number), name)
    return "" if earlier == name else f"conflict: an earlier row names this photo {earlier}"
