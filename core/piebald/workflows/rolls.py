"""Who has been seen, and who has not."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from piebald.cameras import settings, status
from piebald.cameras.status import Status
from piebald.catalogue import attendance, reading, roster
from piebald.catalogue.attendance import GUESS, MACHINE, PHOTO, TICK, UNDATED, Sign
from piebald.catalogue.decisions import editing
from piebald.catalogue.history import decide
from piebald.catalogue.records import Individual
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError

STATUSES = NOT_SEEN, PROBABLY_SEEN, UNKNOWN, SEEN = "not seen", "probably seen", "unknown", "seen"
"""The most pressing first. UNKNOWN: nothing was looking, or Piebald has no photo to know her by."""
HEADER = ("name", "day", "status", "by", "last_seen", "camera", "site", "alarm")
_WEIGHT = {PHOTO: 4, TICK: 3, MACHINE: 2, UNDATED: 1, GUESS: 0}
_CERTAIN = (PHOTO, TICK, MACHINE)
_OLDEST_WAITING = timedelta(days=60)


@dataclass(frozen=True)
class Mark:
    """One animal on one day."""

    status: str
    sign: Sign | None = None
    """The weightiest reason."""
    is_ticked: bool = False


@dataclass(frozen=True)
class Line:
    animal: Individual
    marks: tuple[Mark, ...]
    last: Sign | None
    """Of the last day on which she was seen, or probably seen."""
    camera: str
    """The name of the camera that saw her then."""


@dataclass(frozen=True)
class Register:
    """Animals by days. The last day is the one that was asked for."""

    days: tuple[date, ...]
    lines: tuple[Line, ...]
    alarms: tuple[str, ...]
    cameras: tuple[Status, ...]

    def having(self, wanted: str) -> list[Line]:
        return [each for each in self.lines if each.marks[-1].status == wanted]

    def rows(self) -> Iterable[list[Any]]:
        """Under `HEADER`."""
        for line in self.lines:
            mark, last = line.marks[-1], line.last
            seen = (last.at, line.camera, last.place) if last else ("", "", "")
            alarm = " ".join(self.alarms) if mark.status in (NOT_SEEN, UNKNOWN) else ""
            yield [
                line.animal.name,
                self.days[-1].isoformat(),
                mark.status,
                mark.sign.by if mark.sign else "",
                *seen,
                alarm,
            ]


def register(
    catalogue: Catalogue,
    day: date | None = None,
    *,
    days: int = 1,
    threshold: float | None = None,
    waiting_for: timedelta = _OLDEST_WAITING,
) -> Register:
    """Of `day` or today, and the days before it. Retired animals are left out from the day of their going.

    Waiting photos older than `waiting_for` do not say when she was last seen, since a long queue is slow to read.
    """
    day, now = day or date.today(), time.time()
    if not 1900 <= day.year <= 9000:
        raise PiebaldError(f"{day} is no day for a roll call.")
    span = tuple(day - timedelta(days=back) for back in reversed(range(days)))
    with catalogue.snapshot():
        threshold = catalogue.setting("threshold", 0.0) if threshold is None else threshold
        herd = [each for each in roster.everyone(catalogue) if not each.retired_on or each.retired_on > day.isoformat()]
        signs = _by_animal(attendance.each_day(catalogue, threshold, span[0], day))
        if absent := {each.id for each in herd} - signs.keys():
            before = span[0] - timedelta(days=1)
            signs |= _by_animal(attendance.latest(catalogue, absent, threshold, day - waiting_for, before))
        cameras = status.of_all(catalogue.folder, cameras_of(catalogue), now)
    names = {each.key: each.name for each in cameras}
    known = {each.id: signs.get(each.id, []) for each in herd if each.sightings}
    unwatched = [_unwatched(known, cameras, each, now, is_asked=each == day) for each in span]
    lines = []
    for animal in herd:
        own = signs.get(animal.id, [])
        marks = (
            _mark(_on(own, each), animal.id not in known or animal.id in blind)
            for each, blind in zip(span, unwatched, strict=True)
        )
        last = max(own, key=lambda each: (each.at[:10], each.by in _CERTAIN, each.at), default=None)
        lines.append(Line(animal, tuple(marks), last, names.get(last.camera, "") if last else ""))
    is_doubtful = any(each.animal.id in known and each.marks[-1].status == UNKNOWN for each in lines)
    alarms = (_alarm(each, day, now, is_doubtful=is_doubtful) for each in cameras)
    return Register(span, tuple(lines), tuple(filter(None, alarms)), tuple(cameras))


def cameras_of(catalogue: Catalogue) -> list[settings.Camera]:
    """Those that are set up for it on this computer, and its watched folder."""
    folder = catalogue.setting("watched_folder")
    return [*settings.load(catalogue.folder).cameras, *([settings.watched_folder(folder)] if folder else [])]


def tick(catalogue: Catalogue, individual_id: int, day: date | None = None, *, seen: bool = True) -> None:
    """Record that a person saw her, or take that back. Only the roll call reads it."""
    day = day or date.today()
    if day > date.today():
        raise PiebaldError(f"{day} has not come yet.")
    name = reading.individual(catalogue, individual_id).name
    summary = f"Saw {name} on {day}" if seen else f"Took back the tick for {name} on {day}"
    with decide(catalogue, "tick", summary) as decision:
        key = {"individual_id": individual_id, "day": day.isoformat()}
        if not (seen and decision.ids("tick", **key)):
            editing.set_keyed(decision, "tick", key, {"who": catalogue.person} if seen else None)


@dataclass(frozen=True)
class Overview:
    """Today, in a few figures."""

    herd: int
    seen: int
    not_seen: list[Individual]
    alarms: list[str]
    has_cameras: bool
    statuses: Mapping[int, str]
    """By animal."""


def overview(catalogue: Catalogue, threshold: float | None = None) -> Overview:
    today = register(catalogue, threshold=threshold, waiting_for=timedelta())
    missing = [each.animal for each in today.having(NOT_SEEN)]
    statuses = {each.animal.id: each.marks[-1].status for each in today.lines}
    return Overview(
        len(today.lines), len(today.having(SEEN)), missing, list(today.alarms), bool(today.cameras), statuses
    )


@dataclass(frozen=True)
class Roll:
    """How long ago an animal was seen."""

    animal: Individual
    days_unseen: int | None
    """Since her last confirmed, dated photo."""
    days_since_suggested: int | None
    """Since a photo or pass that Piebald is sure of, and that nobody has confirmed."""
    days_since_undated: int | None = None
    """Since a person confirmed her, in review, in a photo without a date."""
    days_since_ticked: int | None = None

    def seen_within(self, days: int) -> bool:
        ages = self.days_unseen, self.days_since_suggested, self.days_since_undated, self.days_since_ticked
        return any(each is not None and each < days for each in ages)


def roll_call(
    catalogue: Catalogue, threshold: float, today: date | None = None, within_days: int | None = None
) -> list[Roll]:
    """With `within_days`, older photos that still wait are not looked at."""
    today, everyone = today or date.today(), roster.everyone(catalogue)
    since = date.min if within_days is None else today - timedelta(days=within_days)
    ids = {each.id for each in everyone}
    signs = _by_animal(attendance.latest(catalogue, ids, threshold, since, date.max - timedelta(days=1)))

    def age(animal: Individual, by: str) -> int | None:
        at = max((each.at for each in signs.get(animal.id, ()) if each.by == by), default=None)
        return (today - date.fromisoformat(at[:10])).days if at else None

    return [Roll(each, *(age(each, by) for by in (PHOTO, MACHINE, UNDATED, TICK))) for each in everyone]


def _by_animal(signs: Iterable[Sign]) -> dict[int, list[Sign]]:
    found = defaultdict(list)
    for each in signs:
        found[each.individual_id].append(each)
    return dict(found)


def _on(signs: Sequence[Sign], day: date) -> list[Sign]:
    start = day.isoformat()
    return [each for each in signs if each.at.startswith(start)]


def _mark(signs: Sequence[Sign], is_unwatched: bool) -> Mark:
    if not signs:
        return Mark(UNKNOWN if is_unwatched else NOT_SEEN)
    best = max(signs, key=lambda each: (_WEIGHT[each.by], each.at))
    return Mark(SEEN if best.by in _CERTAIN else PROBABLY_SEEN, best, any(each.by == TICK for each in signs))


def _unwatched(
    signs: Mapping[int, Sequence[Sign]], cameras: Sequence[Status], day: date, now: float, *, is_asked: bool
) -> Collection[int]:
    """Those whose absence on that day would say nothing.

    A camera that was silent for a while is still believed if it saw half of the animals that it looks after. Those are
    the ones that it was the last to see, and any that no camera has seen.
    """
    that_day = [each for own in signs.values() for each in _on(own, day)]
    running = [each for each in cameras if date.fromtimestamp(each.since) <= day]
    if not any(each.by != TICK for each in that_day) and (running or not (that_day or is_asked)):
        return signs.keys()
    unwatched: set[int] = set()
    for camera in (each for each in running if each.was_silent(day, now)):
        its_own = {animal for animal, own in signs.items() if _last_camera(own, running) in (camera.key, "")}
        if 2 * len({each.individual_id for each in that_day if each.camera == camera.key}) < len(its_own):
            unwatched |= its_own
    return unwatched


def _last_camera(signs: Sequence[Sign], cameras: Sequence[Status]) -> str:
    keys = {each.key for each in cameras}
    return max(((each.at, each.camera) for each in signs if each.camera in keys), default=("", ""))[1]


def _alarm(camera: Status, day: date, now: float, *, is_doubtful: bool) -> str:
    """A silence that is over matters only if it has left the day in doubt."""
    if day >= date.fromtimestamp(now) and (alarm := camera.alarm(now)):
        return alarm
    is_gap = is_doubtful and camera.was_silent(day, now)
    return f"The camera {camera.name} was silent for some or all of {day.day} {day:%b}." if is_gap else ""
