"""The roll call in a farmer's words, for the window and the command alike."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime

from piebald.catalogue.attendance import GUESS, MACHINE, PHOTO, TICK, UNDATED, Sign
from piebald.workflows.rolls import NOT_SEEN, PROBABLY_SEEN, SEEN, UNKNOWN, Line, Mark

HEADINGS = {NOT_SEEN: "Not seen", PROBABLY_SEEN: "Probably seen", UNKNOWN: "Cannot tell", SEEN: "Seen"}
_REASONS = {
    PHOTO: "in a confirmed photo",
    MACHINE: "recognised by Piebald",
    GUESS: "waits for your check",
    UNDATED: "confirmed in a photo without a date",
}


def summary(lines: Sequence[Line], when: str = "") -> str:
    """Of their last day."""
    tally = Counter(each.marks[-1].status for each in lines)
    in_need = sum(not each.animal.sightings and each.marks[-1].status == UNKNOWN for each in lines)
    untold = tally[UNKNOWN] - in_need
    if untold and untold == len(lines) - in_need:
        return f"Nobody counted {when}".strip()
    others = (
        (tally[PROBABLY_SEEN], "probably"),
        (tally[NOT_SEEN], "not seen"),
        (untold, "cannot tell"),
        (in_need, "needs photos" if in_need == 1 else "need photos"),
    )
    seen = f"{tally[SEEN]:,} of {len(lines):,} seen {when}".strip()
    return " · ".join([seen, *(f"{number:,} {what}" for number, what in others if number)])


def last_seen(line: Line) -> tuple[str, ...]:
    """One statement: when, then where and how."""
    sign = line.last
    if sign is None:
        return ("No dated photo yet" if line.animal.sightings else "Needs photos",)
    when = moment(sign.at)
    when = f"Probably {when}" if sign.by in (GUESS, UNDATED) else when[0].upper() + when[1:]
    return when, " · ".join(filter(None, (line.camera or sign.place, _reason(sign))))


def of_mark(mark: Mark) -> str:
    heading = HEADINGS[mark.status]
    return f"{heading}: {_reason(mark.sign)}" if mark.sign else heading


def day_name(day: date) -> str:
    back = (date.today() - day).days
    year = f" {day.year}" if day.year != date.today().year else ""
    return "today" if back == 0 else "yesterday" if back == 1 else f"{day:%a} {day.day} {day:%b}{year}"


def on(day: date) -> str:
    return day_name(day) if (date.today() - day).days in (0, 1) else f"on {day_name(day)}"


def moment(iso_time: str) -> str:
    at = datetime.fromisoformat(iso_time)
    return day_name(at.date()) + (f" at {at:%H:%M}" if at.hour or at.minute else "")


def _reason(sign: Sign) -> str:
    return f"ticked by {sign.who}" if sign.by == TICK else _REASONS[sign.by]
