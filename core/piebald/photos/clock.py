"""One notion of time: what the clock showed where a photo was taken, and, if known, how far that is from UTC."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta, timezone

_QUARTER_HOUR = 15 * 60  # Every time zone is a whole number of these from UTC.
_WIDEST_ZONE = timedelta(hours=14)
_CLOCK_SLACK = timedelta(minutes=2)
_FIRST_YEAR_IN_A_NAME = 1990
_DAY_IN_A_NAME = re.compile(
    r"(?<!\d)(?P<day>\d{4}[-_. ]\d\d[-_. ]\d\d|\d\d[-_. ]\d\d[-_. ]\d{4}|(?<![a-z])\d{8})"
    r"(?:(?:[-_ T]{0,3}| at )(?P<hour>\d\d|\d(?=[.:]))(?P<mark>[-_.:]?)(?P<minute>[0-5]\d)(?P=mark)(?P<second>[0-5]\d)"
    r"(?:\d{3})?(?:\s?(?P<half>[AP]M))?)?(?![\da-f])"
)


@dataclass(frozen=True)
class LocalTime:
    clock: datetime
    """Naive, in whole seconds."""
    utc_offset: int | None = None
    """Minutes ahead of UTC."""
    zone_assumed: bool = False
    """Only the instant was stated, so the clock is this computer's."""

    @classmethod
    def of(cls, moment: datetime) -> "LocalTime":
        offset = moment.utcoffset()
        return cls(
            moment.replace(tzinfo=None, microsecond=0), None if offset is None else offset // timedelta(minutes=1)
        )

    @classmethod
    def of_instant(cls, instant: datetime) -> "LocalTime":
        """For a time in UTC, which says nothing about the clock where it was taken."""
        here = cls.of(_in_this_zone(instant))
        return cls(here.clock, here.utc_offset, zone_assumed=True)

    @classmethod
    def from_iso(cls, text: str) -> "LocalTime | None":
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(text := text.strip())
            return cls.of_instant(moment) if text.endswith("Z") else cls.of(moment)
        return None

    @property
    def instant(self) -> datetime:
        """Aware. A clock of unknown zone is taken to be in this computer's."""
        if self.utc_offset is None:
            return _in_this_zone(self.clock)
        return self.clock.replace(tzinfo=timezone(timedelta(minutes=self.utc_offset)))

    @property
    def has_time(self) -> bool:
        """A bare date reads as midnight."""
        return self.clock.time() != time()

    def set_by(self, camera: "LocalTime | None") -> "LocalTime":
        """An assumed zone gives way to the one that the camera's own clock shows for the same moment."""
        if not self.zone_assumed or camera is None or not camera.has_time:
            return self
        if camera.utc_offset is not None and not camera.zone_assumed:
            return LocalTime.of(self.instant.astimezone(camera.instant.tzinfo))
        ahead = camera.clock.replace(tzinfo=UTC) - self.instant
        zone = timedelta(seconds=round(ahead.total_seconds() / _QUARTER_HOUR) * _QUARTER_HOUR)
        if camera.zone_assumed or abs(zone) > _WIDEST_ZONE or abs(ahead - zone) > _CLOCK_SLACK:
            return self
        return LocalTime.of(self.instant.astimezone(timezone(zone)))

    def since(self, earlier: "LocalTime") -> timedelta:
        """Between instants if both are known, else between clocks."""
        if self.utc_offset is None or earlier.utc_offset is None:
            return self.clock - earlier.clock
        return self.instant - earlier.instant


def time_in_name(name: str) -> LocalTime | None:
    """Only if it can be read in one way: 03152024 is 15 March, and 03042024 is nothing."""
    readings = set()
    for match in _DAY_IN_A_NAME.finditer(re.sub(r"(?i)^(img|vid|dsc|pic)", "", name)):
        digits = re.sub(r"\D", "", match["day"])
        hour, minute, second = (int(match[part] or 0) for part in ("hour", "minute", "second"))
        if match["half"]:
            hour = hour % 12 + 12 * (match["half"] == "PM")
        clock = time(hour, minute, second) if hour < 24 else time()
        year_first, year_last = match["day"][:4].isdecimal(), match["day"][-4:].isdecimal()
        for order in ["%Y%m%d"] * year_first + ["%d%m%Y", "%m%d%Y"] * year_last:
            with suppress(ValueError):
                day = datetime.strptime(digits, order)
                if _FIRST_YEAR_IN_A_NAME <= day.year <= datetime.now().year + 1:
                    readings.add(datetime.combine(day, clock))
    return LocalTime(readings.pop()) if len(readings) == 1 else None


def _in_this_zone(moment: datetime) -> datetime:
    try:
        return moment.astimezone()
    except (OSError, OverflowError, ValueError):  # Windows knows no zones before 1970, where reset clocks land.
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
