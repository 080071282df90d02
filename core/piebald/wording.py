"""Small helpers for sentences that people read."""

import re


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return count(max(round(seconds), 1), "second")
    if seconds < 90 * 60:
        return count(round(seconds / 60), "minute")
    return count(round(seconds / 3600), "hour")


def percent(share: float) -> str:
    """Never 100%: no match is certain."""
    return f"{min(round(share * 100), 99)}%"


def natural_order(name: str) -> tuple[str, str]:
    """A sort key that puts 9 before 10."""
    return re.sub(r"[0-9]+", lambda number: number[0].zfill(20), name.casefold()), name
