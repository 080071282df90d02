"""What is assumed before a catalogue has taught anything. `python packaging/run.py fit` writes `priors.json`."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

PRIORS_FILE = Path(__file__).with_name("priors.json")


@dataclass(frozen=True)
class Priors:
    labels: dict[str, str]
    """Each signal's, copied here so that a screen can name it without loading torch."""
    threshold: float
    stages: dict[str, dict[str, Any]]
    """By the last stage that runs: a `Fusion`, and the prior sd of its ranking coefficients."""
    vouching: dict[str, float]
    """A `Say`."""

    @property
    def name(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()[:8]


@cache
def shipped() -> Priors:
    return Priors(**json.loads(PRIORS_FILE.read_bytes()))
