"""Which of the bodies in a look is which of the animals that are followed."""

from collections import defaultdict
from itertools import combinations
from weakref import WeakKeyDictionary

import numpy as np

from piebald.features.bodies import bodies, depth_in, shared_between
from piebald.tracking.search import SURE
from piebald.tracking.track import Look, Track

_CLAIMS_FROM = 0.3
"""Of the smaller of a body and the place where an animal is expected."""
_HIDDEN_FOR_MS, _HIDDEN_FOR_LOOKS = 2500, 3
_SAME_COAT, _SAME_COAT_AFTER_A_BREAK = 0.5, 0.93
_SAME_COAT_AFTER_HIDING = 0.65
_SHOWS_ITS_COAT = 0.02
"""Of the picture. The outline of a smaller animal is mostly ground."""
_STRAYS_BY, _SCRAP = 0.7, 0.06
_NECK_THAT_LASTS = 0.85
_ONE_AFTER_LOOKS = 3
_ROOM_FOR_TWO = 1.3
"""An outline holds two animals only if it is this much larger than the larger of them."""
_MOST_TRACKS = 30


class Herd:
    """The animals in view."""

    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self._apart: WeakKeyDictionary[Track, WeakKeyDictionary[Track, int]] = WeakKeyDictionary()
        """For two tracks, the older first: in how many more looks they were two bodies than one."""

    def update(self, look: Look, found: list[np.ndarray]) -> list[Track]:
        """Returns the tracks that have ended. Each has `arrive`d."""
        before = list(self.tracks)
        owners, extras = self._claims(look, found)
        self._count_apart(owners)
        seen: dict[Track, tuple[np.ndarray, int, bool]] = {}
        unclaimed, merged = [], []
        for place, body in enumerate(found):
            tracks = self._still_several(owners[place], body, merged)
            if len(tracks) > 1:
                seen |= {each: (share, 1, True) for each, share in _shares(body, tracks).items() if share.any()}
            elif tracks:
                own, others = self._own_pieces(tracks[0], [body, *(found[each] for each in extras[tracks[0]])])
                seen[tracks[0]] = np.any(own, axis=0), len(own), False
                unclaimed += others
            elif not any(place in each for each in extras.values()):
                unclaimed.append(body)
        for body in sorted(unclaimed, key=lambda each: -each.sum()):
            if look.odds[body].max() >= SURE and not _is_a_scrap(body, self.tracks) and len(self.tracks) < _MOST_TRACKS:
                track = Track(look, body)
                track.began_alone = not any(each.reach()[body].any() for each in self.tracks)
                self.tracks.append(track)
                seen[track] = body, 1, False
        places = {track: mask | (track.mask & is_shared) for track, (mask, _, is_shared) in seen.items()}
        for track in self.tracks:
            if track in seen:
                mask, pieces, is_shared = seen[track]
                others = np.any([np.zeros_like(mask), *(each for t, each in places.items() if t is not track)], axis=0)
                track.seen(look, mask, others, pieces=pieces, is_shared=is_shared)
            else:
                track.misses += 1
        self.tracks = [each for each in self.tracks if not _is_gone(each, look.frame.ms)]
        return [each for each in before if each not in self.tracks and each not in merged]

    def _claims(
        self, look: Look, found: list[np.ndarray]
    ) -> tuple[defaultdict[int, list[Track]], defaultdict[Track, list[int]]]:
        """The tracks whose main body each one is; and each track's other bodies, of those that are nobody's main."""
        owners, extras = defaultdict(list), defaultdict(list)
        claims: dict[Track, dict[int, int]] = {}
        for track in self.tracks:
            mask = track.mask
            overlaps = {place: int((mask & body).sum()) for place, body in enumerate(found)}
            claims[track] = {
                place: cells
                for place, cells in overlaps.items()
                if cells and cells >= _CLAIMS_FROM * min(mask.sum(), found[place].sum())
            }
        for track in sorted(self.tracks, key=lambda each: each.misses):
            for place in sorted(claims[track], key=lambda each: -claims[track][each]):
                is_taken = track.misses and owners[place]
                if not is_taken and _wears(track, look, found[place] & track.mask):
                    owners[place].append(track)
                    break
        for track in [each for each in self.tracks if not claims[each] and not each.has_left]:
            # Flow fails on a faint or swift animal, which then turns up beside the place where it was expected.
            near = depth_in(~(track.mask | track.last_mask)) <= _STRAYS_BY * np.sqrt(track.area)
            for place, body in enumerate(found):
                is_free = not any(place in each for each in claims.values()) and not owners[place]
                if is_free and near[body].mean() >= _CLAIMS_FROM and _wears(track, look, body):
                    owners[place].append(track)
                    break
        for place, body in enumerate(found):
            rivals = [each for own in owners.values() for each in own if own == [each] and place in claims[each]]
            if rivals and not owners[place]:
                track = max(rivals, key=lambda each: claims[each][place])
                if claims[track][place] >= _CLAIMS_FROM * body.sum():
                    extras[track].append(place)
        return owners, extras

    def _count_apart(self, owners: dict[int, list[Track]]) -> None:
        body_of = {track: place for place, tracks in owners.items() for track in tracks}
        for older, newer in combinations([each for each in self.tracks if each in body_of], 2):
            counts = self._apart.setdefault(older, WeakKeyDictionary())
            counts[newer] = counts.get(newer, 0) + (-1 if body_of[older] == body_of[newer] else 2)

    def _still_several(self, tracks: list[Track], body: np.ndarray, merged: list[Track]) -> list[Track]:
        """Of tracks that share a body. Those that were seldom two were pieces of one animal; and where there is no
        room for both, the smaller is hidden behind the larger.
        """
        kept: list[Track] = []
        for track in sorted(tracks, key=self.tracks.index):
            whole = next((each for each in kept if self._apart[each][track] <= -_ONE_AFTER_LOOKS), None)
            if whole and min(whole.looks, track.looks) < 4 * _ONE_AFTER_LOOKS:
                whole.take_in(track)
                self.tracks.remove(track)
                merged.append(track)
            else:
                kept.append(track)
        largest = max(kept, key=lambda each: each.area, default=None)
        return [largest] if largest and body.sum() < _ROOM_FOR_TWO * largest.area else kept

    def _own_pieces(self, track: Track, pieces: list[np.ndarray]) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """And those that are other animals: the gap to them has moved along with the track, which no rail does."""
        if len(pieces) == 1:
            return pieces, []
        lasting = track.body_with(np.any(pieces, axis=0)) > 0.62
        parts = bodies(lasting, _NECK_THAT_LASTS) if lasting.any() else [lasting]
        part_of = [np.argmax([(piece & part).sum() for part in parts]) for piece in pieces]
        own = [piece for piece, part in zip(pieces, part_of, strict=True) if part == part_of[0]]
        if len(own) < len(pieces):
            track.keep_only(np.any(own, axis=0))
        return own, [piece for piece, part in zip(pieces, part_of, strict=True) if part != part_of[0]]


def _shares(body: np.ndarray, tracks: list[Track]) -> dict[Track, np.ndarray]:
    """A small animal takes no more than it can reach, or it would grow into its large neighbour."""
    largest = max(tracks, key=lambda each: each.area)
    nearest = zip(tracks, shared_between(body, [each.mask for each in tracks]), strict=True)
    shares = {track: share & track.reach() for track, share in nearest if track is not largest}
    return shares | {largest: body & ~np.any(list(shares.values()), axis=0)}


def _is_a_scrap(body: np.ndarray, tracks: list[Track]) -> bool:
    """Such as a hoof or the tip of a tail, which the probe sees apart from its animal."""
    return any(body.sum() < _SCRAP * each.area and each.reach()[body].any() for each in tracks if not each.misses)


def _wears(track: Track, look: Look, mask: np.ndarray) -> bool:
    """A track that changes coat is cut in two."""
    least = _SAME_COAT_AFTER_A_BREAK if track.is_broken else _SAME_COAT_AFTER_HIDING if track.misses else _SAME_COAT
    return track.area < _SHOWS_ITS_COAT * mask.size or bool(track.coat @ look.coat(mask) >= least)


def _is_gone(track: Track, ms: int) -> bool:
    if not track.misses:
        return False
    return track.has_left or (ms - track.last_ms > _HIDDEN_FOR_MS and track.misses >= _HIDDEN_FOR_LOOKS)
