"""Where a person is in the review queue. Decisions are written behind their back, so the queue never makes them
wait.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from piebald.catalogue.records import Candidate, Sighting
from piebald.workflows.review import Waiting


class ReviewState:
    def __init__(self) -> None:
        self.waiting: list[Waiting] = []
        self.place = 0
        self.photo = 0
        self.written: set[int] = set()
        """Settled items whose decision has been written, or has failed."""
        self._settled: set[int] = set()
        self._picked: int | None = None

    @property
    def current(self) -> Waiting | None:
        return self.waiting[self.place] if self.waiting else None

    @property
    def sighting(self) -> Sighting | None:
        return self.current.sightings[self.photo % len(self.current.sightings)] if self.current else None

    @property
    def candidates(self) -> tuple[Candidate, ...]:
        return self.current.suggestion.candidates[:5] if self.current and self.current.suggestion else ()

    @property
    def candidate(self) -> Candidate | None:
        """The one whose evidence is shown."""
        return next(
            (each for each in self.candidates if each.individual_id == self._picked), next(iter(self.candidates), None)
        )

    def answer(self, threshold: float) -> Candidate | None:
        """What accepting would confirm: the picked candidate, else the first if it passes. None is a new animal."""
        candidate = self.candidate
        return (
            candidate
            if candidate and (candidate.individual_id == self._picked or candidate.confidence >= threshold)
            else None
        )

    def upcoming(self, count: int) -> list[Waiting]:
        return self.waiting[self.place + 1 : self.place + 1 + count]

    def load(self, waiting: Sequence[Waiting], written_before_reading: Collection[int]) -> None:
        """A settled item that is still there although its decision was over has failed or been undone, and is shown
        again.
        """
        back = self._settled & set(written_before_reading)
        self._settled -= back
        self.written -= back
        before, known = self.current, {each.ids[0] for each in self.waiting}
        self.waiting = [each for each in waiting if each.ids[0] not in self._settled]
        ids = [each.ids[0] for each in self.waiting]
        returned = [each for each in ids if each not in known and known and each < max(known)]
        wanted = returned[0] if len(returned) == 1 else before and before.ids[0]
        self._move_to(ids.index(wanted) if wanted in ids else self.place, before)

    def go_to(self, first_sighting_id: int) -> None:
        self._move_to([each.ids[0] for each in self.waiting].index(first_sighting_id), self.current)

    def step(self, by: int) -> None:
        self._move_to((self.place + by) % max(len(self.waiting), 1), self.current)

    def next_photo(self) -> None:
        self.photo = (self.photo + 1) % len(self.current.sightings) if self.current else 0

    def pick(self, rank: int) -> None:
        if rank < len(self.candidates):
            self._picked = self.candidates[rank].individual_id

    def drop_candidate(self) -> None:
        if self.current and self.current.suggestion:
            rest = tuple(each for each in self.current.suggestion.candidates if each != self.candidate)
            self.waiting[self.place] = replace(
                self.current, suggestion=replace(self.current.suggestion, candidates=rest)
            )
            self._picked = None

    def settle(self, item: Waiting) -> None:
        before = self.current
        self._settled.add(item.ids[0])
        self.waiting = [each for each in self.waiting if each.ids[0] != item.ids[0]]
        self._move_to(self.place, before)

    def wrote(self, item: Waiting) -> None:
        self.written.add(item.ids[0])

    def _move_to(self, place: int, before: Waiting | None) -> None:
        self.place = max(min(place, len(self.waiting) - 1), 0)
        if not (before and self.current and before.ids == self.current.ids):
            self.photo, self._picked = 0, None
