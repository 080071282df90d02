"""What a study is worked out from. This is the only step that reads the catalogue."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from functools import cached_property, partial
from typing import TYPE_CHECKING

from piebald.catalogue import captures, findings, reading
from piebald.catalogue.captures import Animal, Capture
from piebald.catalogue.places.sites import Period, Site, Stretch, end_of_day, sites_of
from piebald.catalogue.records import PENDING
from piebald.catalogue.search import filters
from piebald.catalogue.search.filters import EVERYTHING, Filter
from piebald.catalogue.storage.store import Catalogue
from piebald.wording import count

if TYPE_CHECKING:
    from piebald.study.plausible import Leeway

_EVER = Period(date.min.isoformat(), date.max.isoformat())


@dataclass(frozen=True)
class Survey:
    captures: Sequence[Capture]
    """In time order, the undated last."""
    animals: Mapping[int, Animal]
    """Those that were captured, in name order."""
    sites: Mapping[str, Site] = field(default_factory=dict)
    """Also those where nothing was seen."""
    wanted: Filter = EVERYTHING
    waiting: int = 0
    disputed: int = 0
    """Of the captures. They count until the dispute is settled."""
    duplicates: Sequence[findings.Finding] = ()
    is_audited: bool = False
    last_photo: date | None = None
    """Of any photo in the catalogue: a camera that still runs has been read up to then."""
    leeway: Callable[[], "Leeway"] | None = field(default=None, compare=False, repr=False)
    """How far the open doubts could move the count; worked out when called."""

    @cached_property
    def dated(self) -> list[tuple[Capture, date]]:
        return [(each, each.at.date()) for each in self.captures if each.at]

    @cached_property
    def by_animal(self) -> dict[int, list[Capture]]:
        found = defaultdict(list)
        for each in self.captures:
            found[each.animal].append(each)
        return dict(found)

    @cached_property
    def uptime(self) -> dict[str, list[Stretch]]:
        """For each site, when any camera ran there within the filter's dates. One without periods always does."""
        latest = max(self.last_photo or date.min, self.dated[-1][1] if self.dated else date.min)
        since, until = datetime.combine(self.wanted.since or date.min, time()), self.wanted.until or date.max
        found: dict[str, list[Stretch]] = {}
        for name, site in self.sites.items():
            stretches = sorted(
                (max(start, since), min(end, end_of_day(until if period.ended_at else min(until, latest))))
                for period in site.periods or (_EVER,)
                for start, end in period.less(site.outages)
            )
            joined = found[name] = []
            for start, end in stretches:
                if joined and start <= joined[-1][1]:
                    joined[-1] = joined[-1][0], max(end, joined[-1][1])
                elif start < end:
                    joined.append((start, end))
        return found

    @cached_property
    def running(self) -> list[tuple[str, date, date]]:
        """The uptime of the sites that have periods: each stretch's site, and its first and last day."""
        return [
            (name, start.date(), (end - timedelta(seconds=1)).date())
            for name, stretches in self.uptime.items()
            if self.sites[name].periods
            for start, end in stretches
        ]

    def account(self) -> str:
        """What is counted, and what is not."""
        said = f"{count(len(self.animals), 'animal')} in {count(len(self.captures), 'confirmed sighting')}."
        if self.waiting:
            said += f" {count(self.waiting, 'sighting still waits', 'sightings still wait')} for review, uncounted."
        if self.disputed:
            said += f" {count(self.disputed, 'is', 'are')} disputed, and counted as named."
        if not self.waiting and not self.disputed:
            said += " None wait for review or are disputed."
        if undated := len(self.captures) - len(self.dated):
            said += f" {count(undated, 'has', 'have')} no date."
        return said


def survey_of(catalogue: Catalogue, wanted: Filter = EVERYTHING) -> Survey:
    with catalogue.snapshot():
        sites = sites_of(catalogue)
        found = captures.captures(catalogue, sites, wanted)
        seen, in_doubt = {each.animal for each in found}, reading.disputed_sightings(catalogue)
        asked = [sites.named(each) for each in wanted.pairs["site"]] if "site" in wanted.pairs else sites
        chosen = {each.name for each in asked if each}
        return Survey(
            found,
            {key: animal for key, animal in captures.animals(catalogue).items() if key in seen},
            {each.name: each for each in sites if each.name in chosen},
            wanted,
            waiting=filters.count(catalogue, wanted, PENDING),
            disputed=sum(each.id in in_doubt for each in found) if in_doubt else 0,
            duplicates=[
                each
                for each in findings.standing(catalogue)
                if each.fault == findings.DUPLICATE and {each.individual_id, each.other_individual_id} <= seen
            ],
            is_audited=findings.last_audit(catalogue) is not None,
            last_photo=captures.last_photo_day(catalogue),
            leeway=partial(_leeway, catalogue, found),
        )


def _leeway(catalogue: Catalogue, counted: Sequence[Capture]) -> "Leeway":
    from piebald.study.plausible import leeway  # It loads SciPy and the matcher, of which most exports need neither.

    return leeway(catalogue, [each.id for each in counted])


def survey_of_animal(catalogue: Catalogue, individual_id: int) -> Survey:
    """Of her alone, with only the sites where she was seen."""
    with catalogue.snapshot():
        sites = sites_of(catalogue)
        hers = captures.captures_of(catalogue, sites, individual_id, [])
        visited = {each.site for each in hers}
        return Survey(hers, captures.animals(catalogue, individual_id), {e.name: e for e in sites if e.name in visited})
