"""What a person should hear about a source, in the same words before and while it is read."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from piebald.exchange import clocks, names
from piebald.exchange.source import Source
from piebald.photos.entry import Entry
from piebald.photos.finding import is_clip
from piebald.wording import count

_NAMED_PER_DOUBT = 10


def one_species_each(entries: list[Entry]) -> list[Entry]:
    """For names that only a folder gave: where a classifier saw several species, the folder is no one animal's."""
    species = defaultdict(set)
    for entry in entries:
        species[entry.identity].add(entry.species)
    mixed = {name for name, seen in species.items() if name and len(seen - {""}) > 1}
    return [e.named("", f"“{e.identity}” is given to several species") if e.identity in mixed else e for e in entries]


def all_named(entries: Sequence[Entry], name: str) -> list[Entry]:
    """One name for a whole source, but for the photos in which it marks several animals."""
    boxes = Counter(picture for picture, _ in {(_picture(entry), entry.box) for entry in entries if entry.box})
    doubt = f"it shows several animals, and any of them could be “{name}”"
    return [entry.named(name, doubt if boxes[_picture(entry)] > 1 else "") for entry in entries]


def clips_of_one_animal(entries: Sequence[Entry]) -> set[Path]:
    """A table's rows are left apart: they may pick each cow out of a whole day's recording."""
    clips = [entry for entry in entries if is_clip(entry.path)]
    in_frame = Counter(map(_picture, clips))
    return {e.path for e in clips} - {e.path for e in clips if e.row or e.doubt or in_frame[_picture(e)] > 1}


def _picture(entry: Entry) -> tuple[Path, int | None, int | None]:
    return entry.path, entry.frame_ms, entry.frame_number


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
    loose = [e.given for e in source.entries if e.box and is_clip(e.path) and _picture(e)[1:] == (None, None)]
    if loose:
        warnings.append(
            f"The first frame is taken for {count(len(loose), 'box', 'boxes')} "
            f"in clips with no frame stated, as in {loose[0]}."
        )
    return warnings


def warnings_about_species(entries: Sequence[Entry], of_seeds: Collection[str]) -> list[str]:
    """Photos are matched within a species, so “leopard” never meets the seeds of “Panthera pardus”."""
    known = {*of_seeds, *(entry.species for entry in entries if entry.identity)}
    alike = {each.casefold() for each in known}
    odd = Counter(e.species for e in entries if e.species and not e.problem and e.species.casefold() not in alike)
    if not odd or not known or "" in known:
        return []
    return [
        f"No seed is of the species {', '.join(f'“{each}”' for each, _ in odd.most_common(5))}, so "
        f"{count(odd.total(), 'photo')} will match no animal. The seeds are of {', '.join(sorted(known)[:5])}."
    ]


def warnings_about_clocks(entries: Iterable[Entry]) -> list[str]:
    entries = list(entries)
    warnings = clocks.clock_warnings((entry.given, entry.date, entry.clock_suspect) for entry in entries)
    if assumed := list({entry.path: entry for entry in entries if entry.zone_assumed and entry.date}.values()):
        warnings.append(
            f"{count(len(assumed), 'file is', 'files are')} timed only in UTC, so this computer's time zone is taken "
            f"({assumed[0].given} at {assumed[0].date:%Y-%m-%d %H:%M})."
        )
    if undated := list({entry.path: entry for entry in entries if is_clip(entry.path) and not entry.date}.values()):
        which = undated[0].given + ", …" * (len(undated) > 1)
        warnings.append(
            f"{count(len(undated), 'clip has', 'clips have')} no date ({which}). "
            "Each file's own time can be taken instead (--file-times)."
        )
    return warnings
