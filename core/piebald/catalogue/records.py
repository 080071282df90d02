"""What the catalogue holds, as plain frozen values."""

from dataclasses import dataclass
from datetime import datetime

from piebald.photos.box import Box

PENDING, CONFIRMED, UNUSABLE = "pending", "confirmed", "unusable"
KNOWN, UNSURE, NEW, EMPTY = "known", "unsure", "new", "empty"
SIDES = ("left", "right", "top", "front", "back")


@dataclass(frozen=True)
class Photo:
    id: int
    hash: str
    frame_ms: int | None
    path: str
    relative_path: str
    width: int
    height: int
    taken_at: datetime | None
    location: str
    latitude: float | None
    longitude: float | None
    pixel_hash: str | None = None
    """Of the picture alone, so it outlasts edits to the file's tags. None for a photo added in format 1."""
    utc_offset: int | None = None
    """Minutes east of UTC; `taken_at` is local time."""
    site_id: int | None = None
    clock_suspect: bool = False
    location_id: str = ""
    """Wildbook's code for the place."""


@dataclass(frozen=True)
class Sighting:
    id: int
    photo: Photo
    encounter_id: int
    encounter_label: str
    individual_id: int | None
    name: str | None
    crop_key: str
    box: Box | None
    side: str
    species: str
    status: str
    is_seed: bool
    decided_by: str | None
    decided_at: str | None
    confidence: float | None
    """The machine's confidence in this name when a person confirmed it."""


@dataclass(frozen=True)
class Individual:
    id: int
    name: str
    sex: str
    species: str
    notes: str
    other_names: str
    retired_on: str | None
    sightings: int
    seeds: int
    last_seen: str | None
    portrait: str | None
    """The crop key of a cover photo, else of its first seed."""
    born_on: str | None = None
    age_class: str = ""
    mother_id: int | None = None
    uid: str = ""
    """Lasts through renames, copies and merges of catalogues."""


@dataclass(frozen=True)
class Candidate:
    individual_id: int
    name: str
    confidence: float
    seed_id: int
    """The seed that matched best."""
    turn: float = 0.0
    """Degrees, anticlockwise, by which the query lines up with that seed."""
    shares: tuple[tuple[str, float], ...] = ()
    """Each signal's part in the confidence; the parts add up to 1."""
    telling: int | None = None
    """How many telling matches it has with that seed; None if they were not counted."""
    through: str = ""
    """The file name of the photo that vouches for it, if the answer rests on one."""
    through_id: int | None = None
    """That photo's sighting, if it is in the catalogue."""


@dataclass(frozen=True)
class Suggestion:
    candidates: tuple[Candidate, ...]
    models: str = ""
    p_new: float = 0.0
    """That the animal is not in the catalogue."""
    verdict: str = ""
    """KNOWN, UNSURE, NEW or EMPTY; blank in a suggestion stored before there were verdicts."""

    @property
    def confidence(self) -> float:
        return self.candidates[0].confidence if self.candidates else 0.0

    def best(self, threshold: float) -> Candidate | None:
        """None means a new individual. A photo with nothing to match on is new at any threshold."""
        return self.candidates[0] if self.confidence >= threshold and self.confidence > 0 else None

    def known(self, threshold: float) -> Candidate | None:
        """The candidate that may be acted on without a closer look."""
        return self.best(threshold) if self.verdict in (KNOWN, "") else None


@dataclass(frozen=True)
class Opinion:
    """A second person's word on a confirmed match, or what a merged catalogue called the animal."""

    id: int
    sighting_id: int
    who: str
    at: str
    about_name: str
    agrees: bool
    note: str
    other_name: str
    settled: bool
