"""Import other people's files, and see first what that would do."""

import os
from dataclasses import dataclass
from typing import Any

from piebald.catalogue import reading
from piebald.catalogue.rules import clean_name
from piebald.catalogue.store import Catalogue
from piebald.errors import PiebaldError
from piebald.exchange.source import Reading, Source
from piebald.exchange.sources import Sources, read_sources
from piebald.photos.entry import Entry
from piebald.progress import Progress
from piebald.wording import count
from piebald.workflows.enrolling import Enrolment, enrol
from piebald.workflows.suggesting import refresh_queue


@dataclass(frozen=True)
class Preview:
    source: Source
    problems: list[str]
    """One for each entry; empty where there is none."""
    summary: str


def preview(catalogue: Catalogue | None, source: Sources, how: Reading | None = None) -> Preview:
    """Looks at names and paths only; a damaged photo shows when it is imported."""
    read = read_sources(source, how)
    first_name: dict[object, str] = {}
    problems = [_problem(entry, first_name) for entry in read.entries]
    usable = [entry for entry, problem in zip(read.entries, problems, strict=True) if not problem]
    names = {entry.identity for entry in usable} - {""}
    new = names - set(reading.names(catalogue) if catalogue else ())
    parts = [
        f"{count(sum(bool(e.identity) for e in usable), 'photo')} of "
        f"{count(len(names), 'animal')} ({len(new)} new) will be enrolled."
    ]
    if unnamed := sum(not entry.identity for entry in usable):
        parts.append(f"{count(unnamed, 'photo')} without a name will wait for review.")
    if len(usable) < len(problems):
        parts.append(f"{count(len(problems) - len(usable), 'row')} will be skipped.")
    return Preview(read, problems, " ".join(parts))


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
    earlier = first_name.setdefault((entry.path, entry.box, entry.frame_ms), name)
    return "" if earlier == name else f"conflict: an earlier row names this photo {earlier}"
