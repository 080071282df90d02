"""The keypoint matches behind a suggestion, in each crop's own pixels."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from piebald.features import views
from piebald.features.describer import Describer
from piebald.features.keypoints import Keypoints
from piebald.features.outline import Outline
from piebald.matching import nearest
from piebald.matching.comparison import Comparison, snapped_angle
from piebald.matching.evidence import pair
from piebald.matching.evidence.overlay import Overlaid, overlaid
from piebald.matching.evidence.pair import Usual
from piebald.matching.matcher import Matcher
from piebald.matching.presets import Stage
from piebald.matching.signals import SIGNALS
from piebald.matching.signals.base import KeypointSignal
from piebald.matching.signals.learned import keypoint_set
from piebald.matching.telling import NO_TELLING, Telling, telling_matches
from piebald.matching.terms import DECIDING_KIND, Query, Seed
from piebald.matching.verify import Lineup, Pairs
from piebald.matching.whitening import DescriptorSpace
from piebald.progress import Progress

_GLUED_KEYPOINTS = 384
_INLIER_SUPPORT = 0.25


@dataclass(frozen=True)
class Lines:
    query_xy: np.ndarray
    """(M, 2)"""
    seed_xy: np.ndarray
    strength: np.ndarray
    """(M,) 0 to 1."""
    inlier: np.ndarray
    """(M,) whether the match agrees with the pose of the rest."""

    def __len__(self) -> int:
        return len(self.strength)

    @classmethod
    def joined(cls, parts: Sequence["Lines"]) -> "Lines":
        return cls(*(np.concatenate([getattr(each, name) for each in parts]) for name in cls.__dataclass_fields__))


@dataclass(frozen=True)
class Evidence:
    query: np.ndarray
    """(height, width, 3) RGB."""
    seed: np.ndarray
    telling: dict[str, Lines]
    """By kind of keypoint; a kind that was not asked for, or whose weights are missing, is absent."""
    lines: dict[str, Lines]
    """All matches, telling or not."""
    overlaid: Overlaid | None = None
    """None if no pose was found."""
    to_seed: np.ndarray | None = None
    """(2, 3), from the query's pixels to the seed's."""
    usual: Usual = field(default_factory=Usual)

    @property
    def count(self) -> int:
        """The telling matches that the decision rested on, which are drawn by default."""
        return len(self.telling[DECIDING_KIND])


def evidence_for(
    matcher: Matcher,
    query: Query,
    seed: Seed,
    preset: str,
    kinds: Collection[str],
    progress: Progress,
    chance: float = 1,
) -> Evidence:
    """The deciding kind is always there. Each other kind runs its network on a photo of every rival too.

    The lower the pair's `chance`, the more a match must stand out to tell.
    """
    describer, comparison, keys = matcher.describer, pair.compared(matcher, query, seed, preset), (query.key, seed.key)
    describers = comparison.ours if comparison else describer, describer
    outlines = describers[0].outline(query.key), describer.outline(seed.key)
    pixels = describers[0].crop(query.key).pixels, describer.crop(seed.key).pixels
    if comparison is None:
        nothing = dict.fromkeys([DECIDING_KIND, *kinds], _as_lines(NO_TELLING, outlines))
        return Evidence(*pixels, nothing, nothing)
    (decided,) = telling_matches(comparison, [seed], chance=chance)
    telling = {DECIDING_KIND: _as_lines(decided, outlines)}
    posed, angle = comparison.posed([seed]), snapped_angle(comparison.angle_to(seed))
    found: dict[str, list[Lines]] = {}
    for signal in SIGNALS:
        progress.check()
        if not isinstance(signal, KeypointSignal) or signal.drawn_as not in (DECIDING_KIND, *kinds):
            continue
        is_wanted = signal.name in comparison.preset.signals or signal.stage == Stage.LEARNED
        if is_wanted and describer.can(signal.feature, progress):
            every = _all_matches(describers, signal, keys, angle, progress)
            found.setdefault(signal.drawn_as, []).append(every)
            if signal.stage == Stage.LEARNED:
                telling[signal.drawn_as] = _as_lines(_second_look(comparison, signal, seed, angle, chance), outlines)
    lines = {kind: Lines.joined([*parts, _not_among(telling[kind], parts)]) for kind, parts in found.items()}
    usual = pair.usual_counts(matcher.calibration, query.species, comparison.preset.stage)
    if not posed.has_pose[0]:
        return Evidence(*pixels, telling, lines, usual=usual)
    pose = views.compose(posed.poses[0], outlines[0].crop_to_unit)
    to_seed = views.compose(views.invert(outlines[1].crop_to_unit), pose)
    return Evidence(*pixels, telling, lines, overlaid(*pixels, outlines, posed, decided.query_xy), to_seed, usual)


def _second_look(comparison: Comparison, signal: KeypointSignal, seed: Seed, angle: float, chance: float) -> Telling:
    """The networks are slow, so each rival is there with its best seed only."""
    others = dict.fromkeys(each.individual for each in comparison.cohort if each.individual != seed.individual)
    seeds = [seed, *(comparison.best_seeds(each)[0] for each in others)]
    few = Comparison(comparison.gallery, comparison.query, comparison.preset, None, seeds, seeds)
    few.match(signal.feature, seeds, [angle])
    return telling_matches(few, [seed], [signal], chance)[0]


def _all_matches(
    describers: tuple[Describer, Describer],
    signal: KeypointSignal,
    keys: tuple[str, str],
    angle: float,
    progress: Progress,
) -> Lines:
    describer, outlines = describers[1], (describers[0].outline(keys[0]), describers[1].outline(keys[1]))
    ours = describers[0].one(keys[0], signal.feature, angle if signal.minds_heading else 0)
    theirs = describer.one(keys[1], signal.feature)
    if glue := describer.networks.glue(signal.name, progress) if signal.stage == Stage.LEARNED else None:
        glued = glue.match([(keypoint_set(ours, angle, _GLUED_KEYPOINTS), keypoint_set(theirs, 0, _GLUED_KEYPOINTS))])[
            0
        ]
        pairs, strength = glued.pairs, glued.confidence
    else:
        pairs, strength = _mutual(ours, theirs)
    lineup, every = Lineup(ours, outlines[0], [(theirs, outlines[1])]), Pairs(np.zeros(len(pairs), int), *pairs.T)
    counted = ~lineup.is_scenery(every)
    kept, ones = every.only(counted), np.ones(counted.sum())
    agreed = lineup.fitted(kept, ones, ones, ones).get(0)
    inlier = np.isin(
        kept.rows, agreed.matches["row"][agreed.matches["inlier_weight"] > _INLIER_SUPPORT] if agreed else []
    )
    ends = _in_pixels(outlines[0], ours.xy[kept.rows]), _in_pixels(outlines[1], theirs.xy[kept.columns])
    return Lines(*ends, strength[counted], inlier)


def _not_among(lines: Lines, others: Sequence[Lines]) -> Lines:
    starts = {tuple(xy) for each in others for xy in each.query_xy.round(1).tolist()}
    kept = np.array([tuple(xy) not in starts for xy in lines.query_xy.round(1).tolist()], bool)
    return Lines(lines.query_xy[kept], lines.seed_xy[kept], lines.strength[kept], lines.inlier[kept])


def _as_lines(found: Telling, outlines: tuple[Outline, Outline]) -> Lines:
    ends = _in_pixels(outlines[0], found.query_xy), _in_pixels(outlines[1], found.seed_xy)
    return Lines(*ends, found.priority / found.priority.max(initial=1e-9), np.ones(len(found), bool))


def _in_pixels(outline: Outline, xy: np.ndarray) -> np.ndarray:
    return views.transform(views.invert(outline.crop_to_unit), xy)


def _mutual(ours: Keypoints, theirs: Keypoints) -> tuple[np.ndarray, np.ndarray]:
    if not len(ours) or not len(theirs):
        return np.zeros((0, 2), int), np.zeros(0)
    space = DescriptorSpace.fit(np.concatenate([ours.vectors(), theirs.vectors()]))
    first, second = (nearest.as_matrix(space.project(each.vectors())) for each in (ours, theirs))
    distance, index, mutual = (each[0] for each in nearest.neighbours(first, [second]))
    rows = np.flatnonzero(mutual)
    return np.column_stack([rows, index[rows]]), (1.2 - distance[rows]).clip(0.05, 1)
