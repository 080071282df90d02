"""How the review queue puts a suggestion into words."""

from collections.abc import Sequence

from piebald.catalogue.records import EMPTY, KNOWN, NEW, Candidate, Sighting
from piebald.matching import priors
from piebald.matching.terms import verdict_at
from piebald.wording import count, percent
from piebald.workflows.review import Waiting
from piebald.workflows.review_state import ReviewState
from piebald_app.gui.widgets.tiles import Tile

_WORTH_NAMING = 0.1


def headline(state: ReviewState) -> str:
    """One thing, with at most one figure."""
    current, candidate = state.current, state.candidate
    if current is None or current.suggestion is None:
        return "Not identified yet"
    if candidate and state.verdict == KNOWN and candidate == state.candidates[0]:
        return f"Probably {candidate.name}: {percent(candidate.confidence)} sure"
    if state.picked:
        return f"You picked {state.picked.name}: {percent(state.picked.confidence)} likely"
    if state.verdict == EMPTY:
        return "No animal seen in this photo"
    if state.verdict == NEW and not current.suggestion.candidates:
        return "No named animal to compare it with"
    if state.verdict == NEW:
        return f"Probably a new animal: {percent(current.suggestion.p_new)} sure"
    if best := current.suggestion.best(state.threshold):
        return f"Could be {best.name}: {percent(best.confidence)} likely"
    return "Not sure who this is"


def aside(state: ReviewState, side: str, sites: Sequence[str]) -> str:
    """What else bears on this photo, beside the headline."""
    photos = len(state.current.sightings) if state.current else 0
    facts = {
        f"Photo {state.photo + 1} of {photos} (Space)": photos > 1,
        f"{side.capitalize()} side? (T)": side,
        "F plays the clip": state.sighting and state.sighting.photo.frame_ms is not None,
        f"Only animals of {count(len(sites), 'site')}": sites,
    }
    return " · ".join(fact for fact, holds in facts.items() if holds)


def main_reasons(shares: Sequence[tuple[str, float]]) -> str:
    """Without their percentages, which under the headline would read as more chances."""
    labels = priors.shipped().labels
    named = [labels.get(signal, signal) for signal, share in shares[:3] if share >= _WORTH_NAMING]
    return f"The likeness comes mostly from: {', '.join(named)}" if named else ""


def candidate_tile(candidate: Candidate, seed: Sighting, key: int) -> Tile:
    """The key stays apart from the name, which is often a number too."""
    return Tile(seed.crop_key, candidate.name, percent(candidate.confidence), "quiet", f"numeric-{key}")


def queue_tile(item: Waiting, threshold: float) -> Tile:
    key, suggestion = item.sightings[0].crop_key, item.suggestion
    photos = f"×{len(item.sightings)}" * (len(item.sightings) > 1)
    if suggestion is None:
        return Tile(key, "Waiting…", photos)
    if best := suggestion.known(threshold):
        return Tile(key, f"{best.name}?", photos)
    if best := suggestion.best(threshold):
        return Tile(key, f"{best.name}?", photos, "caution", "help")
    looks = {NEW: ("New?", "accent", "plus"), EMPTY: ("No animal", "quiet", "minus")}
    title, tone, mark = looks.get(verdict_at(suggestion, threshold), ("Not sure", "caution", "help"))
    return Tile(key, title, photos, tone, mark)
