"""Every kind of likeness that is measured. To add one, write its module, list it here, and refit the priors."""

from collections.abc import Collection
from typing import Any

from piebald.features.describer import OUTLINE, SHARPNESS, Feature
from piebald.matching.presets import Preset, Stage
from piebald.matching.signals.aliked import Aliked
from piebald.matching.signals.base import Signal
from piebald.matching.signals.bent import Bent
from piebald.matching.signals.disk import Disk
from piebald.matching.signals.embedding import Embedding
from piebald.matching.signals.fine import Fine
from piebald.matching.signals.lightglue import LightGlue
from piebald.matching.signals.overlay import Overlay
from piebald.matching.signals.patches import Patches
from piebald.matching.signals.sift import Sift

SIGNALS: tuple[Signal, ...] = (Sift(), Patches(), Overlay(), Embedding(), Fine(), Bent(), Disk(), Aliked(), LightGlue())
"""In the order in which they run."""
NAMES = tuple(each.name for each in SIGNALS)


def signals_of(preset: Preset) -> list[Signal]:
    return [each for each in SIGNALS if each.stage <= preset.stage and each.name in preset.signals]


def features_of(signals: Collection[str]) -> list[Feature[Any]]:
    return list(dict.fromkeys([OUTLINE, SHARPNESS, *(each.feature for each in SIGNALS if each.name in signals)]))


def features_up_to(stage: Stage) -> list[Feature[Any]]:
    return features_of([each.name for each in SIGNALS if each.stage <= stage])
