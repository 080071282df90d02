"""The names in a source of photos, as the catalogue has them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from piebald.catalogue import names
from piebald.catalogue.history import Decision
from piebald.catalogue.places.sites import sites_of
from piebald.catalogue.storage.store import Catalogue
from piebald.photos.entry import Entry


@dataclass
class Resolved:
    entries: list[Entry] = field(default_factory=list)
    """Each under its animal's present name. One whose name could mean two has a `doubt` instead, and so waits."""
    remarks: list[str] = field(default_factory=list)
    """What was matched."""
    matches: list[names.Match] = field(default_factory=list)

    def record_in(self, decision: Decision) -> None:
        for each in self.matches:
            decision.took(each.given, "individual", each.id)


def resolve(catalogue: Catalogue | None, entries: Sequence[Entry]) -> Resolved:
    """Against the catalogue as it is before the source, so that the order of its rows does not matter."""
    directory, resolved = names.Directory(catalogue), Resolved()
    changes: dict[str, tuple[str, str]] = {}  # The present name and the doubt, by the name as given.
    commonest: dict[str, str] = {}
    for given, _ in Counter(entry.identity for entry in entries if entry.identity).most_common():
        try:
            match = directory.find(given)
        except names.AmbiguousName as error:
            changes[given] = "", str(error).removesuffix(".")
            continue
        name = match.name if match else commonest.setdefault(names.spelling("individual", given), given)
        if name != given:
            changes[given] = name, ""
            resolved.matches += filter(None, [match])
            resolved.remarks.append(
                f"{match or f'“{given}” is another spelling of {name}'}, so its photos go to {name}."
            )
    resolved.entries = [each.named(*changes[each.identity]) if each.identity in changes else each for each in entries]
    places = [entry.location for entry in entries if entry.location]
    if catalogue and places:
        resolved.remarks += sites_of(catalogue).names.account(places)
    return resolved
