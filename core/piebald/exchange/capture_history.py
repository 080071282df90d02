"""Capture histories for MARK and for secr."""

import re
from collections import defaultdict
from datetime import date

from piebald import limits
from piebald.catalogue import reading
from piebald.catalogue.records import Sighting
from piebald.errors import PiebaldError
from piebald.exchange.clocks import clock_warnings
from piebald.exchange.outgoing import Export, UniqueNames
from piebald.files import write_atomically
from piebald.wording import count


def write_mark(export: Export) -> int:
    captures, _ = _captures(export)
    occasions = range(max(occasion for _, occasion in captures) + 1)
    seen = defaultdict(set)
    for sighting, occasion in captures:
        seen[sighting.name or ""].add(occasion)
    comments = UniqueNames(lambda name: re.sub(r"\*/|/\*|[*;]|[^\S ]", "_", name))
    lines = [
        f"/* {comments.of(name, name)} */ {''.join(str(int(each in seen[name])) for each in occasions)} 1;\n"
        for name in sorted(seen, key=reading.natural_order)
    ]
    write_atomically(export.out, "".join(lines).encode())
    return len(captures)


def write_secr(export: Export) -> int:
    """The capture file. One line per animal, occasion and detector."""
    captures, start = _captures(export)
    names, detectors = UniqueNames(_one_word), UniqueNames(_one_word)
    lines = {"# Session ID Occasion Detector\n": None}
    for sighting, occasion in sorted(captures, key=lambda capture: capture[1]):
        photo = sighting.photo
        place = photo.location or (
            "unknown" if photo.latitude is None else f"at_{photo.latitude:.4f}_{photo.longitude:.4f}"
        )
        detector = detectors.of(place, place if export.locations else "site")
        lines[f"{start} {names.of(sighting.name, sighting.name or '')} {occasion + 1} {detector}\n"] = None
    write_atomically(export.out, "".join(lines).encode())
    return len(captures)


def _one_word(text: str) -> str:
    """R would read a bare NA as a missing value, and a spreadsheet a leading = as a formula."""
    return "NA_" if text == "NA" else re.sub(r"""[\s,#"']|^[=+\-@]""", "_", text)


def _captures(export: Export) -> tuple[list[tuple[Sighting, int]], date]:
    """Each dated, confirmed sighting with its occasion, counted from 0 at the first one's day."""
    if export.occasion_days < 1:
        raise PiebaldError("An occasion must be at least one day long.")
    confirmed = export.confirmed()
    dated = [(each, each.photo.taken_at.date()) for each in confirmed if each.photo.taken_at]
    if not dated:
        raise PiebaldError(
            f"{export.catalogue.folder} has no confirmed photo with a date, and a capture history needs dates."
        )
    if len(dated) < len(confirmed):
        export.progress.notice(f"Left out for want of a date: {count(len(confirmed) - len(dated), 'photo')}.")
    for warning in clock_warnings([(e.name or "", e.photo.taken_at, e.photo.clock_suspect) for e in confirmed]):
        export.progress.notice(warning)
    start, end = min(day for _, day in dated), max(day for _, day in dated)
    if (end - start).days // export.occasion_days >= limits.OCCASIONS_PER_HISTORY:
        raise PiebaldError(
            f"{start} to {end} is over {limits.OCCASIONS_PER_HISTORY:,} occasions; check for a wrong camera clock."
        )
    export.progress.notice(f"Occasion 1 starts on {start}; each lasts {count(export.occasion_days, 'day')}.")
    return [(each, (day - start).days // export.occasion_days) for each, day in dated], start
