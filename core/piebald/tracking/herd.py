"""Which of the bodies in a look is which of the animals that are followed."""

from collections import defaultdict
from itertools import combinations, islice
from weakref import WeakKeyDictionary

import numpy as np

from piebald.features.bodies import SLIGHT_NECK, bodies, depth_in, shared_between
from piebald.tracking.search import SURE
from piebald.tracking.track import BESIDE_WITHIN, Look, Track

_CLAIMS_FROM = 0.3
"""Of the smaller of a body and the place where an animal is expected."""
_HIDDEN_FOR_MS, _HIDDEN_FOR_LOOKS = 2500, 3
_SAME_COAT, _SAME_COAT_AFTER_A_BREAK = 0.5, 0.93
_SAME_COAT_AFTER_HIDING = 0.65
_SHOWS_ITS_COAT = 0.02
"""Of the picture. The outline of a smaller animal is mostly ground."""
_STRAYS_BY, _SCRAP = 1.0, 0.06
_SECOND_ANIMAL = 0.3
"""Of what is left. A piece this large that parts from a track spoils the frames which showed both."""
_ONE_AFTER_LOOKS, _YOUNG_FOR_LOOKS = 3, 12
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
        claims = self._claims(look, found)
        self._merge_pieces(claims, found)
        before = list(self.tracks)
        pieces: defaultdict[Track, list[np.ndarray]] = defaultdict(list)
        unclaimed, crowded = [], set()
        for place, body in enumerate(found):
            tracks = _not_hidden([each for each in self.tracks if place in claims[each]], body)
            if not tracks:
                unclaimed.append(body)
            for track, share in _shares(body, tracks).items():
                pieces[track].append(share)
                crowded |= {track} if len(tracks) > 1 else set()
        for track, own in list(pieces.items()):
            pieces[track], others = _without_neighbours(track, own)
            for body in others:
                if neighbour := self._take_up(look, body):
                    pieces[neighbour] = [body]
                    if neighbour.area >= _SECOND_ANIMAL * sum(map(np.sum, pieces[track])):
                        track.keep_only(np.any(pieces[track], axis=0))
        for body in sorted(unclaimed, key=lambda each: -each.sum()):
            if newcomer := self._take_up(look, body):
                pieces[newcomer] = [body]
        masks = {track: np.any(own, axis=0) for track, own in pieces.items()}
        places = {track: mask | (track.mask & (track in crowded)) for track, mask in masks.items()}
        for track in self.tracks:
            if track in masks:
                others = np.any([np.zeros_like(track.mask), *(places[t] for t in places if t is not track)], axis=0)
                track.seen(look, masks[track], others, pieces=len(pieces[track]), is_shared=track in crowded)
            else:
                track.misses += 1
        self.tracks = [each for each in self.tracks if not _is_gone(each, look.frame.ms)]
        return [each for each in before if each not in self.tracks]

    def _claims(self, look: Look, found: list[np.ndarray]) -> dict[Track, list[int]]:
        """The bodies that each track has a part in, by place; its main one first."""
        claims: dict[Track, list[int]] = {}
        overlaps = {track: [int((track.mask & body).sum()) for body in found] for track in self.tracks}
        areas = [body.sum() for body in found]
        for track in sorted(self.tracks, key=lambda each: each.misses):
            cells, taken = overlaps[track], {each[0] for each in claims.values() if each}
            mains = (
                place
                for place in sorted(range(len(found)), key=lambda each: -cells[each])
                if cells[place] > _CLAIMS_FROM * min(track.mask.sum(), areas[place])
                and not (track.misses and place in taken)
                and _wears(track, look, found[place] & track.mask)
            )
            claims[track] = list(islice(mains, 1))
        for track, own in claims.items():
            if own:
                mains_of_others = {each[0] for other, each in claims.items() if each and other is not track}
                own += [
                    place
                    for place, cells in enumerate(overlaps[track])
                    if place != own[0]
                    and cells > _CLAIMS_FROM * (track.mask.sum() / 2 if place in mains_of_others else areas[place])
                ]
        for track, own in claims.items():
            if not own and not track.has_left:
                # Flow fails on a faint or swift animal, which then turns up beside the place where it was expected.
                near = depth_in(~(track.mask | track.last_mask)) <= _STRAYS_BY * np.sqrt(track.area)
                taken = {place for each in claims.values() for place in each}
                free = (place for place, body in enumerate(found) if place not in taken and near[body].mean() > 0.2)
                own += islice((place for place in free if _wears(track, look, found[place])), 1)
        return claims

    def _merge_pieces(self, claims: dict[Track, list[int]], found: list[np.ndarray]) -> None:
        """Two tracks that were seldom two bodies are pieces of one animal."""
        for older, newer in combinations([each for each in self.tracks if claims[each]], 2):
            counts = self._apart.setdefault(older, WeakKeyDictionary())
            if claims[older][0] != claims[newer][0]:
                counts[newer] = counts.get(newer, 0) + 2
            else:
                counts[newer] = counts.get(newer, 0) - (len(bodies(found[claims[older][0]], SLIGHT_NECK)) == 1)
            is_young = min(older.looks, newer.looks) < _YOUNG_FOR_LOOKS
            if counts[newer] <= -_ONE_AFTER_LOOKS and is_young and older in self.tracks and newer in self.tracks:
                older.take_in(newer)
                claims[older] = list(dict.fromkeys(claims[older] + claims[newer]))
                self.tracks.remove(newer)

    def _take_up(self, look: Look, body: np.ndarray) -> Track | None:
        """Not a scrap, such as a hoof or the tip of a tail, which the probe sees apart from its animal."""
        if look.odds[body].max() < SURE or len(self.tracks) >= _MOST_TRACKS:
            return None
        away = depth_in(~body)
        beside = [each for each in self.tracks if (away[each.mask] <= BESIDE_WITHIN * np.sqrt(each.area)).any()]
        if any(body.sum() < _SCRAP * each.area and not each.misses for each in beside):
            return None
        self.tracks.append(Track(look, body, beside=max((each.largest for each in beside), default=0)))
        return self.tracks[-1]


def _not_hidden(tracks: list[Track], body: np.ndarray) -> list[Track]:
    """Of those that share a body. If it has no room for two, one that should be where a larger is, is behind it."""
    largest = max(tracks, key=lambda each: (each.mask & body).sum(), default=None)
    if largest is None or body.sum() > _ROOM_FOR_TWO * largest.mask.sum():
        return tracks
    return [each for each in tracks if each is largest or (each.mask & largest.mask).sum() < 0.5 * each.mask.sum()]


def _without_neighbours(track: Track, pieces: list[np.ndarray]) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Its own pieces, and those that are other animals: the gap to them has moved along with it, which no rail does."""
    if len(pieces) == 1:
        return pieces, []
    lasting = track.body_with(np.any(pieces, axis=0)) > (0.25 if track.looks_whole >= _ONE_AFTER_LOOKS else 0.5)
    parts = bodies(lasting, SLIGHT_NECK) if lasting.any() else [lasting]
    part_of = [np.argmax([(piece & part).sum() for part in parts]) for piece in pieces]
    main = part_of[_heir(track, pieces)]
    own = [piece for piece, part in zip(pieces, part_of, strict=True) if part == main]
    return own, [piece for piece, part in zip(pieces, part_of, strict=True) if part != main]


def _heir(track: Track, pieces: list[np.ndarray]) -> int:
    """Which piece goes on as this track. Of animals that came in as one, the first: that keeps the walking order."""
    overlaps = np.array([(piece & track.mask).sum() for piece in pieces])
    if track.looks_whole >= _ONE_AFTER_LOOKS or track.looks > 2 * _YOUNG_FOR_LOOKS:
        return int(overlaps.argmax())
    away = [np.hypot(*(np.argwhere(piece)[:, ::-1] - track.first_seen).T).min() for piece in pieces]
    return int(np.where(overlaps >= overlaps.max() / 2, away, np.inf).argmin())


def _shares(body: np.ndarray, tracks: list[Track]) -> dict[Track, np.ndarray]:
    """A small animal takes no more than it can reach, or it would grow into its large neighbour."""
    if len(tracks) < 2:
        return dict.fromkeys(tracks, body)
    largest = max(tracks, key=lambda each: (each.mask & body).sum())
    nearest = zip(tracks, shared_between(body, [each.mask for each in tracks]), strict=True)
    shares = {track: share & track.reach() for track, share in nearest if track is not largest}
    shares[largest] = body & ~np.any(list(shares.values()), axis=0)
    return {track: share for track, share in shares.items() if share.any()}


def _wears(track: Track, look: Look, mask: np.ndarray) -> bool:
    """A track that changes coat is cut in two."""
    least = _SAME_COAT_AFTER_A_BREAK if track.is_broken else _SAME_COAT_AFTER_HIDING if track.misses else _SAME_COAT
    return track.area < _SHOWS_ITS_COAT * mask.size or bool(track.coat @ look.coat(mask) >= least)


def _is_gone(track: Track, ms: int) -> bool:
    if not track.misses:
        return False
    return track.has_left or (ms - track.last_ms > _HIDDEN_FOR_MS and track.misses >= _HIDDEN_FOR_LOOKS)
