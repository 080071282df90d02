"""The files that come with a merge: every crop and every original that is missing here."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from piebald.catalogue import reading
from piebald.catalogue.decisions.decision import Row
from piebald.catalogue.files import pictures
from piebald.catalogue.merge.plan import Plan
from piebald.catalogue.merge.thing import Thing
from piebald.catalogue.merge.writing import key_of
from piebald.catalogue.records import Photo
from piebald.catalogue.storage.store import Catalogue, as_list
from piebald.errors import UnreadablePhoto
from piebald.progress import Progress


class Belongings:
    def __init__(self, ours: Catalogue, theirs: Catalogue, progress: Progress) -> None:
        self._ours, self._theirs, self._progress = ours, theirs, progress
        self.places: dict[str, Row] = {}
        """The path columns of each photo that is new to us, by its hash."""

    def take_for(self, plan: Plan, sighting: Thing) -> None:
        their_row, photo = sighting.their_row, plan.things[sighting.fixed["photo_id"]]
        assert their_row
        key = key_of(plan, sighting, their_row["box"])
        if not (sighting.our_row and pictures.crop_path(self._ours, key).exists()):
            self._take_crop(their_row["crop_key"], key, photo.fixed["path"])
        if not photo.our_row and photo.fixed["hash"] not in self.places:
            their = reading.sighting(self._theirs, their_row["id"]).photo
            self.places[their.hash] = pictures.path_columns(self._ours, self._original(their) or Path(their.path))

    def take_lost_crops(self) -> None:
        """Of sightings that both have."""
        here = {name[:-4] for _, _, names in os.walk(self._ours.folder / "crops") for name in names}
        lost = [key for key in self._ours.column("SELECT crop_key FROM sighting") if key not in here]
        for key, path in self._theirs.tuples(
            """SELECT crop_key, path FROM sighting JOIN photo p ON p.id = photo_id
               WHERE crop_key IN (SELECT value FROM json_each(?))""",
            as_list(lost),
        ):
            self._take_crop(key, key, path)

    def take_missing_originals(self, plan: Plan) -> dict[int, Row]:
        """Of photos that both have. Returns their new path columns, by our id."""
        found = {}
        pairs = list(self._worth_a_look(plan))
        for our_id, their_id in self._progress.track("Looking for missing originals", pairs, len(pairs)):
            (our,), (their,) = (
                reading.photos_where(catalogue, "id = ?", photo_id)
                for catalogue, photo_id in ((self._ours, our_id), (self._theirs, their_id))
            )
            if pictures.original(self._ours, our) is None and (original := self._original(their)):
                found[our_id] = pictures.path_columns(self._ours, original)
        return found

    def _worth_a_look(self, plan: Plan) -> Iterator[tuple[int, int]]:
        """Both ids, where they have a file and we have none of that size. Reading every file would take minutes."""
        sql = "SELECT hash || ' ' || ifnull(frame_ms, ''), id, relative_path, path FROM photo"
        theirs = {row[0]: row for row in self._theirs.tuples(sql)}
        ours = self._ours.tuples(sql)
        retagged = self._retagged(plan) if any(row[0] not in theirs for row in ours) else {}
        by_id = {row[1]: row for row in theirs.values()} if retagged else {}
        our_folder, their_folder = str(self._ours.folder), str(self._theirs.folder)
        for content, our_id, relative_path, path in ours:
            if their := theirs.get(content) or by_id.get(retagged.get(our_id)):
                places = _places(their_folder, *their[2:])
                size = places != (path, path) and _size(places)
                if size and size != _size(_places(our_folder, relative_path, path)):
                    yield our_id, their[1]

    def _retagged(self, plan: Plan) -> dict[int, int]:
        """Their ids by ours, which also finds the photos that they hold in a file with other tags."""
        sql = "SELECT pixel_hash || ' ' || ifnull(frame_ms, ''), id FROM photo WHERE pixel_hash IS NOT NULL"
        theirs = dict(self._theirs.tuples(sql))
        found = {our_id: theirs[each] for each, our_id in self._ours.tuples(sql) if each in theirs}
        return found | {e.our_row["id"]: e.their_row["id"] for e in plan.alive("photo") if e.our_row and e.their_row}

    def _original(self, their: Photo) -> Path | None:
        """One that lies in their catalogue or archive is copied, since that goes away again."""
        original = pictures.original(self._theirs, their)
        if original and original.is_relative_to(self._theirs.folder):
            return pictures.copy_inside(self._ours, original, their.hash)
        return original

    def _take_crop(self, their_key: str, key: str, path: str) -> None:
        try:
            pictures.save_crop(self._ours, replace(pictures.read_crop(self._theirs, their_key), key=key))
        except UnreadablePhoto as error:
            self._progress.notice(f"{path} comes without its picture: {error}.")


def _places(folder: str, relative_path: str, path: str) -> tuple[str, str]:
    """As `originals.places_of`, without the cost of a `Path` for each."""
    return os.path.normpath(os.path.join(folder, relative_path)), path


def _size(places: tuple[str, str]) -> int:
    for place in places:
        with suppress(OSError, ValueError):
            return os.stat(place).st_size
    return 0
