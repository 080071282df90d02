"""How the review queue puts a suggestion into words."""

from collections.abc import Sequence
from pathlib import Path

from piebald.catalogue.records import EMPTY, KNOWN, NEW, Candidate, Sighting
from piebald.matching import priors
from piebald.matching.terms import verdict_at
from piebald.wording import count, percent
from piebald.workflows.review import Waiting
from piebald.workflows.review_state import ReviewState
from piebald_app.gui.widgets.tiles import Tile

_WORTH_NAMING = 0.1


def headline(state: ReviewState) -> str:
    current, candidate = state.current, state.candidate
    if current is None or current.suggestion is None:
        return "Not identified yet"
    closest = f". The closest is {candidate.name}, {percent(candidate.confidence)} likely" if candidate else ""
    if candidate and state.verdict == KNOWN and candidate == state.candidates[0]:
        text = f"Probably {candidate.name}: {percent(candidate.confidence)} sure"
    elif state.picked:
        text = f"You picked {state.picked.name}, whom Piebald finds {percent(state.picked.confidence)} likely"
    elif state.verdict == EMPTY:
        text = "No animal seen in this photo"
    elif state.verdict == NEW:
        text = f"Probably a new animal: {percent(current.suggestion.p_new)} sure{closest}"
    else:
        text = f"Not sure who this is{closest}"
    photos = len(current.sightings)
    return f"{text}  (photo {state.photo + 1} of {photos} in this encounter)" if photos > 1 else text


def main_reasons(shares: Sequence[tuple[str, float]]) -> str:
    """Without their percentages, which under the headline would read as more chances."""
    labels = priors.shipped().labels
    named = [labels.get(signal, signal) for signal, share in shares[:3] if share >= _WORTH_NAMING]
    return f"The likeness comes mostly from: {', '.join(named)}" if named else ""


def candidate_tile(candidate: Candidate, seed: Sighting, key: int) -> Tile:
    """The key stays apart from the name, which is often a number too."""
    return Tile(seed.crop_key, candidate.name, f"{percent(candidate.confidence)} likely · key {key}")


def queue_tile(item: Waiting, threshold: float) -> Tile:
    first, suggestion = item.sightings[0], item.suggestion
    what = Path(first.photo.path).name if len(item.sightings) == 1 else count(len(item.sightings), "photo")
    if suggestion is None:
        return Tile(first.crop_key, "Waiting…", what, "quiet")
    if best := suggestion.known(threshold):
        return Tile(first.crop_key, f"{best.name}?", f"{percent(best.confidence)} · {what}", "accent")
    if best := suggestion.best(threshold):
        return Tile(first.crop_key, f"Could be {best.name}", f"{percent(best.confidence)} · {what}", "text")
    titles = {NEW: ("New animal?", "caution"), EMPTY: ("No animal", "quiet")}
    title, tone = titles.get(verdict_at(suggestion, threshold), ("Not sure", "text"))
    return Tile(first.crop_key, title, what, tone)
