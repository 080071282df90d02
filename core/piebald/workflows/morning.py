"""The morning message: which camera is silent, who was not seen, and who is new."""

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from piebald.cameras import messages
from piebald.cameras.settings import Setup
from piebald.catalogue import attendance, waiting
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError
from piebald.files import write_atomically
from piebald.wording import count, natural_order
from piebald.workflows import rolls
from piebald.workflows.rolls import NOT_SEEN, SEEN, Line

_TRY_AGAIN_AFTER = timedelta(minutes=10)
_NAMES_LISTED = 30
_unwritten: dict[Path, tuple[datetime, str]] = {}
"""Tries that a full disk could not record. The message goes all the same, and only once."""


def compose(catalogue: Catalogue, now: datetime) -> tuple[str, str]:
    """The title and the text, about the last 24 hours."""
    since = now - timedelta(days=1)
    register = rolls.register(catalogue, now.date(), days=2)
    lately = [each for each in register.lines if _is_since(each, since)]
    seen = [each for each in lately if each.last and each.last.by not in (attendance.GUESS, attendance.UNDATED)]
    probably = [each.animal.name for each in lately if each not in seen]
    others = [each for each in register.lines if not _is_since(each, since)]
    missing = [each for each in others if any(mark.status == NOT_SEEN for mark in each.marks)]
    alarms = register.alarms or rolls.register(catalogue, since.date()).alarms
    added = sorted(attendance.added_since(catalogue, since), key=natural_order)
    strangers, queued = attendance.strangers_since(catalogue, since), waiting.encounter_count(catalogue)
    parts = [
        *alarms,
        missing and f"Not seen: {_listed([f'{each.animal.name} ({_last_seen(each)})' for each in missing])}.",
        probably and f"Probably seen: {_listed(probably)}.",
        f"{len(seen):,} of {len(register.lines):,} were seen in the last 24 hours.",
        (untold := len(others) - len(missing)) and f"Piebald cannot tell for {count(untold, 'other')}.",
        added and f"New in the herd: {_listed(added)}.",
        strangers and f"New to Piebald: {count(strangers, 'pass', 'passes')} of an animal that it does not know.",
        queued and f"{count(queued, 'pass waits', 'passes wait')} for your check.",
    ]
    gist = [
        f"a camera {'is' if register.alarms else 'was'} silent" if alarms else "",
        f"{len(missing):,} not seen" if missing else "",
    ]
    title = ", ".join(filter(None, gist)) or f"{len(seen):,} of {len(register.lines):,} {SEEN}"
    return f"{catalogue.name}: {title}", "\n".join(str(each) for each in parts if each)


def send(catalogue: Catalogue, address: str) -> None:
    messages.send(address, *compose(catalogue, datetime.now()))


def is_due(folder: Path, setup: Setup, now: datetime) -> bool:
    """Once a day from the chosen time on, so a computer that was off then sends it when it is back."""
    if not (setup.message_address and setup.message_since <= datetime.combine(now, setup.message_at) <= now):
        return False
    tried, trouble = last_try(folder)
    return tried is None or tried.date() != now.date() or bool(trouble and now - tried >= _TRY_AGAIN_AFTER)


def send_if_due(catalogue: Catalogue, setup: Setup, now: datetime) -> bool:
    """Inside a turn, so that two watchers send one message."""
    if not is_due(catalogue.folder, setup, now):
        return False
    _note(catalogue.folder, now, "It was being sent when the watcher stopped.")
    try:
        messages.send(setup.message_address, *compose(catalogue, now))
    except PiebaldError as error:
        _note(catalogue.folder, now, str(error))
        raise
    _note(catalogue.folder, now, "")
    return True


def last_try(folder: Path) -> tuple[datetime | None, str]:
    """When, and what went wrong."""
    if folder in _unwritten:
        return _unwritten[folder]
    with suppress(OSError, ValueError, TypeError):
        at, trouble = json.loads(_record(folder).read_bytes())
        return datetime.fromisoformat(at), trouble
    return None, ""


def _note(folder: Path, now: datetime, trouble: str) -> None:
    _unwritten[folder] = now, trouble
    with suppress(PiebaldError):
        write_atomically(_record(folder), json.dumps([now.isoformat(), trouble]).encode())
        del _unwritten[folder]


def _record(folder: Path) -> Path:
    return folder / "cameras" / "message.json"


def _is_since(line: Line, since: datetime) -> bool:
    """A tick has no time of day, and counts for the whole of its day."""
    return bool(line.last and line.last.at >= since.isoformat()[: len(line.last.at)])


def _last_seen(line: Line) -> str:
    if line.last is None:
        return "no dated photo"
    at = datetime.fromisoformat(line.last.at)
    return f"last on {at.day} {at:%b}"


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_LISTED
    return ", ".join(names[:_NAMES_LISTED]) + (f" and {more:,} more" if more > 0 else "")
