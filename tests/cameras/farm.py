import itertools
import time
from dataclasses import replace
from datetime import datetime

from piebald.cameras import settings, status
from piebald.catalogue import reading, suggestions
from piebald.catalogue.decisions import editing
from piebald.catalogue.files import pictures
from piebald.catalogue.history import decide, unattended
from piebald.catalogue.records import KNOWN, Candidate, Suggestion
from piebald.photos.entry import Entry, load
from piebald.workflows import arriving, review
from tests.helpers import id_of, photos_of, tiny_photo

NAMES = ("Ada", "Bo", "Cleo", "Dot")


class Farm:
    """A real catalogue whose answers are given, so that no model is needed."""

    def __init__(self, catalogue, folder):
        self.catalogue, self.folder, self._numbers = catalogue, folder, itertools.count()
        for name in NAMES:
            review.confirm(catalogue, [self._photo(datetime(2020, 1, 1, 9))], name)

    def camera(self, name, since_hours=72):
        """A stream that a command follows, and which has just answered. It has no address to be opened."""
        camera = settings.Camera(name.lower(), name)
        logbook = status.Logbook(self.catalogue.folder, camera, time.time() - since_hours * 3600)
        logbook.status = replace(logbook.status, heard_at=time.time(), arrived_at=time.time())
        logbook.heard(time.time())
        logbook.arrived(time.time())
        return logbook

    def passes(self, name, camera, at=None, verdict=KNOWN, confidence=0.97):
        catalogue, sighting_id = self.catalogue, self._photo(at or datetime.now(), copy=True)
        leader = Candidate(id_of(catalogue, name), name, confidence, photos_of(catalogue, name)[0])
        suggested = {reading.sighting(catalogue, sighting_id): Suggestion((leader,), "", 0.0, verdict)}
        suggestions.save(catalogue, suggested, catalogue.revision)
        arriving.note(catalogue, camera.status.key, [sighting_id])
        return sighting_id

    def _photo(self, at, copy=False):
        path = tiny_photo(self.folder / f"{(number := next(self._numbers))}.png", number)
        (loaded,) = load(Entry(path, str(path), date=at.replace(microsecond=0)))
        pictures.save_crop(self.catalogue, loaded.crop)
        path = pictures.copy_inside(self.catalogue, path, loaded.photo_hash) if copy else path
        with unattended(), decide(self.catalogue, "queue", "Added a photo") as decision:
            return editing.add_sighting(decision, loaded, path, decision.insert("encounter", label=""))
