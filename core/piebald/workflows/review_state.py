"""Where a person is in the review queue. Decisions are written behind their back, so the queue never makes them
wait; and what is on screen holds still, so that a key does what they saw it would.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from piebald.catalogue.records import KNOWN, UNSURE, Candidate, Sighting
from piebald.matching.terms import verdict_at
from piebald.workflows.review import Waiting

SHOWN = 5


@dataclass(frozen=True)
class Moment:
    """How things stood when a reading of the queue began."""

    written: frozenset[int]
    releases: int


class ReviewState:
    def __init__(self, threshold: float) -> None:
        self.waiting: list[Waiting] = []
        self.place = 0
        self.photo = 0
        self.threshold = threshold
        """The one by which the photo on screen is judged."""
        self._latest_threshold = threshold
        self._latest: Waiting | None = None
        """The item on screen, as the catalogue has it now."""
        self._settled: set[int] = set()
        self._written: set[int] = set()
        """Settled sightings whose decision has been written, or has failed."""
        self._decided: set[int] = set()
        """All that were settled here, and so can come back by an undo."""
        self._picked: int | None = None
        self._releases = self._releases_met = 0

    @property
    def current(self) -> Waiting | None:
        return self.waiting[self.place] if self.waiting else None

    @property
    def latest(self) -> Waiting | None:
        return self._latest or self.current

    @property
    def sighting(self) -> Sighting | None:
        return self.current.sightings[self.photo] if self.current else None

    @property
    def candidates(self) -> tuple[Candidate, ...]:
        return self.current.suggestion.candidates[:SHOWN] if self.current and self.current.suggestion else ()

    @property
    def candidate(self) -> Candidate | None:
        """The one whose evidence is shown."""
        return self.picked or next(iter(self.candidates), None)

    @property
    def picked(self) -> Candidate | None:
        return next((each for each in self.candidates if each.individual_id == self._picked), None)

    @property
    def verdict(self) -> str:
        """Blank until the photo has been identified."""
        return _gist(self.current, self.threshold)[0]

    @property
    def answer(self) -> Candidate | None:
        """Whom Enter confirms: the person's pick, or else a leader that is known."""
        return self.picked or (self.candidate if self.verdict == KNOWN else None)

    @property
    def has_news(self) -> bool:
        """Whether Piebald would by now give another verdict, or another leader, than is shown."""
        return _gist(self.latest, self._latest_threshold) != _gist(self.current, self.threshold)

    def upcoming(self, count: int) -> list[Waiting]:
        return self.waiting[self.place + 1 : self.place + 1 + count]

    def moment(self) -> Moment:
        return Moment(frozenset(self._written), self._releases)

    def release(self) -> None:
        """The person has looked away or undone something, so the next reading may change what is shown."""
        self._releases += 1

    def load(self, waiting: Sequence[Waiting], began: Moment) -> None:
        """A settled item that is still there although its decision was over has failed or been undone, and is listed
        again.
        """
        self._settled -= began.written
        self._written -= began.written
        is_free, self._releases_met = began.releases > self._releases_met, began.releases
        before, shown = self.current, self.sighting
        self.waiting = [each for each in waiting if self._settled.isdisjoint(each.ids)]
        back = [place for place, each in enumerate(self.waiting) if not self._decided.isdisjoint(each.ids)]
        self._decided.difference_update(*(self.waiting[place].ids for place in back if is_free))
        same = next((place for place, each in enumerate(self.waiting) if shown and shown.id in each.ids), None)
        self._latest = None
        if is_free and back:
            self._arrive_at(back[0])
        elif before is None or shown is None or same is None:
            self._arrive_at(self.place)
        else:
            fresh = self.waiting[same]
            self.place, self.photo = same, fresh.ids.index(shown.id)
            if is_free or before.suggestion is None or fresh.sightings[self.photo].crop_key != shown.crop_key:
                self.threshold = self._latest_threshold
            else:
                self._latest, self.waiting[same] = fresh, replace(fresh, suggestion=before.suggestion)

    def follow_threshold(self, threshold: float, *, at_once: bool) -> None:
        self._latest_threshold = threshold
        if at_once or not self.verdict:
            self.threshold = threshold

    def show_news(self) -> None:
        self.step(0)

    def go_to(self, first_sighting_id: int) -> None:
        place = [each.ids[0] for each in self.waiting].index(first_sighting_id)
        if place != self.place:
            self.step(place - self.place)

    def step(self, by: int) -> None:
        if self._latest:
            self.waiting[self.place] = self._latest
        self._arrive_at((self.place + by) % max(len(self.waiting), 1))

    def next_photo(self) -> None:
        self.photo = (self.photo + 1) % len(self.current.sightings) if self.current else 0

    def pick(self, rank: int) -> None:
        if rank < len(self.candidates):
            self._picked = self.candidates[rank].individual_id

    def drop_candidate(self) -> None:
        if self.current and self.candidate:
            dropped = self.candidate.individual_id
            self.waiting[self.place] = _without(self.current, dropped)
            self._latest = self._latest and _without(self._latest, dropped)
            self._picked = None

    def settle(self, item: Waiting) -> None:
        self._settled.update(item.ids)
        self._decided.update(item.ids)
        if self._latest:
            self.waiting[self.place] = self._latest
        self.waiting = [each for each in self.waiting if self._settled.isdisjoint(each.ids)]
        self._arrive_at(self.place)

    def wrote(self, item: Waiting) -> None:
        self._written.update(item.ids)

    def _arrive_at(self, place: int) -> None:
        self.place = max(min(place, len(self.waiting) - 1), 0)
        self.photo, self._picked, self._latest, self.threshold = 0, None, None, self._latest_threshold


def _gist(item: Waiting | None, threshold: float) -> tuple[str, int | None]:
    if item is None or item.suggestion is None:
        return "", None
    leader = item.suggestion.best(threshold)
    return verdict_at(item.suggestion, threshold), leader.individual_id if leader else None


def _without(item: Waiting, individual_id: int) -> Waiting:
    suggestion = item.suggestion
    if suggestion is None:
        return item
    rest = tuple(each for each in suggestion.candidates if each.individual_id != individual_id)
    lost_its_leader = suggestion.verdict == KNOWN and rest[:1] != suggestion.candidates[:1]
    verdict = UNSURE if lost_its_leader else suggestion.verdict
    return replace(item, suggestion=replace(suggestion, candidates=rest, verdict=verdict))
