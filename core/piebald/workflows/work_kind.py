"""What a catalogue is for. It chooses the window's screens and words, and never changes an answer."""

import re

from piebald.catalogue import reading
from piebald.catalogue.decisions import editing
from piebald.catalogue.history import decide, unattended
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError

HERD, WILDLIFE, BOTH = "herd", "wildlife", "both"
TITLES = {HERD: "A herd that I keep", WILDLIFE: "A wildlife study", BOTH: "Both: show every screen"}

_SETTING = "kind_of_work"
_LIVESTOCK = re.compile(
    r"(domestic |dairy |beef )?(cow|cattle|calf|heifer|holstein.*|sheep|goat|pig|horse|alpaca|llama)s?"
    r"|bos (taurus|indicus)|ovis aries|capra hircus|equus caballus|sus (scrofa )?domesticus",
    re.IGNORECASE,
)


def stated(catalogue: Catalogue) -> str | None:
    kind = catalogue.setting(_SETTING)
    return kind if kind in TITLES else None


def guessed(catalogue: Catalogue) -> str:
    """For a catalogue whose owner was never asked. In any doubt, no screen is hidden."""
    is_farmed = {bool(_LIVESTOCK.fullmatch(each.strip())) for each in reading.species_of_animals(catalogue)}
    if is_farmed == {True} and not reading.has_sites(catalogue):
        return HERD
    return WILDLIFE if is_farmed == {False} and not catalogue.setting("watched_folder") else BOTH


def start_as(catalogue: Catalogue, kind: str) -> None:
    """A new catalogue has nothing to undo yet."""
    with unattended():
        set_kind(catalogue, kind)


def set_kind(catalogue: Catalogue, kind: str) -> None:
    if kind not in TITLES:
        raise PiebaldError(f"The kind of work is one of {', '.join(TITLES)}, and not “{kind}”.")
    purpose = {HERD: "a herd", WILDLIFE: "a wildlife study", BOTH: "both a herd and a study"}[kind]
    with decide(catalogue, "setting", f"Set the catalogue up for {purpose}") as decision:
        editing.set_setting(decision, _SETTING, kind)
