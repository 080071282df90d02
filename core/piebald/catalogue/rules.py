"""What must hold after every decision."""

import unicodedata
from collections.abc import Collection

from piebald import limits
from piebald.catalogue.store import Catalogue, as_list
from piebald.errors import PiebaldError
from piebald.metrics import NEW_INDIVIDUAL


def clean_name(text: str) -> str:
    # macOS spells accents in file names as two characters; a table spells them as one.
    name = unicodedata.normalize("NFC", text).strip()
    if not name:
        raise PiebaldError("An animal needs a name.")
    if name == NEW_INDIVIDUAL:
        raise PiebaldError(f"{NEW_INDIVIDUAL} is Piebald's word for an unknown animal, so it cannot be a name.")
    if len(name) > limits.CHARACTERS_PER_NAME:
        raise PiebaldError(f"A name can have at most {limits.CHARACTERS_PER_NAME} characters.")
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise PiebaldError(f"The name {name!r} has a line break or another invisible character in it.")
    return name


def check(catalogue: Catalogue, sighting_ids: Collection[int]) -> None:
    twice = catalogue.rows(
        """SELECT i.name, p.path FROM sighting a
           JOIN sighting b ON b.photo_id = a.photo_id AND b.id != a.id AND +b.individual_id = a.individual_id
           JOIN individual i ON i.id = a.individual_id JOIN photo p ON p.id = a.photo_id
           WHERE a.id IN (SELECT value FROM json_each(?)) LIMIT 1""",
        as_list(list(sighting_ids)),
    )
    if twice:
        name, path = twice[0]
        raise PiebaldError(f"Two animals in one photo cannot both be {name} ({path}).")
