"""Photos that two catalogues hold under different tags, where format 1 kept no hash of the picture alone."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from pathlib import PureWindowsPath

from piebald.catalogue.decisions.decision import Row
from piebald.catalogue.files import crops, originals
from piebald.catalogue.merge.old_merges import Party


def same_photos(we: Party, they: Party) -> list[tuple[str, str]]:
    """Their uids. A shared file name or time makes two photos worth comparing, and their crops decide."""
    if all(row["pixel_hash"] for party in (we, they) for row in party.ledger.rows["photo"].values()):
        return []
    ours = defaultdict(list)
    for clue, photo, key in _unmatched(we, they):
        ours[clue].append((photo, key))
    found: dict[str, str] = {}
    for clue, their_photo, their_key in _unmatched(they, we):
        for photo, key in ours.get(clue, [])[: originals.CANDIDATES_TRIED]:
            if their_photo["uid"] not in found and not (photo["pixel_hash"] and their_photo["pixel_hash"]):
                one, other = crops.stored(we.catalogue, key), crops.stored(they.catalogue, their_key)
                if one and other and originals.alike(one, other):
                    found[their_photo["uid"]] = photo["uid"]
    return list(found.items())


def _unmatched(party: Party, other: Party) -> Iterator[tuple[Hashable, Row, str]]:
    """A clue, the photo and a crop's key, for the sightings in files that `other` does not have."""
    known = {row["hash"] for row in other.ledger.rows["photo"].values()}
    for sighting in party.ledger.rows["sighting"].values():
        photo = party.ledger.rows["photo"][sighting["photo_id"]]
        if photo["hash"] not in known:
            shape = photo["width"], photo["height"], photo["frame_ms"], sighting["box"]
            for clue in filter(None, (PureWindowsPath(photo["path"]).name, photo["taken_at"])):
                yield (clue, shape), photo, sighting["crop_key"]
