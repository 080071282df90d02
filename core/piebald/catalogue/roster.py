"""Every animal with her counts, kept up by the change feed, so that one decision costs one animal's reading."""

import threading

from piebald.catalogue import reading
from piebald.catalogue.changes import changes_since
from piebald.catalogue.records import Individual
from piebald.catalogue.storage.store import Catalogue, as_list
from piebald.wording import natural_order

_MOST_CHANGES = 2000
"""Past this, reading everyone again is the quicker way."""


def everyone(catalogue: Catalogue) -> list[Individual]:
    """What `reading.individuals` gives."""
    if catalogue.is_deciding:
        return reading.individuals(catalogue)
    return catalogue.services.setdefault(_Roster, _Roster()).read(catalogue)


class _Roster:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._revision: int | None = None
        self._animals: dict[int, Individual] = {}
        """In natural name order."""
        self._owners: dict[int, int | None] = {}
        """By sighting: the feed does not say whose a moved or deleted one was."""

    def close(self) -> None:
        self._revision = None

    def read(self, catalogue: Catalogue) -> list[Individual]:
        with self._lock, catalogue.snapshot():
            since, self._revision = self._revision, None  # An error halfway leaves nothing to trust.
            if since is None or not 0 <= catalogue.revision - since <= _MOST_CHANGES:
                self._animals = {each.id: each for each in reading.individuals(catalogue)}
                self._owners = dict(map(tuple, catalogue.db.execute("SELECT id, individual_id FROM sighting")))
            elif since < catalogue.revision:
                self._follow(catalogue, since)
            self._revision = catalogue.revision
            return list(self._animals.values())

    def _follow(self, catalogue: Catalogue, since: int) -> None:
        changes = changes_since(catalogue, since)
        touched = {*changes.individuals, *(self._owners.pop(each, None) for each in changes.sightings)}
        for sighting_id, owner in catalogue.rows(
            """SELECT id, individual_id FROM sighting
               WHERE id IN (SELECT value FROM json_each(?)) OR photo_id IN (SELECT value FROM json_each(?))""",
            as_list(changes.sightings),
            as_list(changes.photos),
        ):
            self._owners[sighting_id] = owner
            touched.add(owner)
        is_in_order = True
        for animal_id in filter(None, touched):
            former = self._animals.get(animal_id)
            if found := reading.individuals(catalogue, animal_id):
                self._animals[animal_id] = found[0]
                is_in_order &= former is not None and former.name == found[0].name
            elif former:
                del self._animals[animal_id]
        if not is_in_order:
            self._animals = dict(sorted(self._animals.items(), key=lambda each: natural_order(each[1].name)))
