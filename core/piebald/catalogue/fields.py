"""The fields of an animal. One line here drives editing, both kinds of merge, the form, filters and exports."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import Any

from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError

TEXT, NUMBER, DATE, CHOICE, ANIMAL = "text", "number", "date", "choice", "animal"
OWN_TYPES = (TEXT, NUMBER, DATE, CHOICE)
LONGEST_NAME = 80
_RESERVED = (
    "name tag identity path encounter date side flank site place location latitude longitude bbox framems seed "
    "confirmedby confirmedat cover fieldtypes"
)
"""What a filter or an exported table means by these is settled."""
_OF_A_PLACE = re.compile(
    r"(?<![a-z])(locations?|locality|places?|sites?|stations?|gps|utm|coordinates|latitude|longitude|lat|lon|lng|"
    r"easting|northing)(?![a-z])|^(long|position)( \(.*\))?$"
)
_SEXES = {"female": ("female", "f", "♀"), "male": ("male", "m", "♂")}


@dataclass(frozen=True)
class Field:
    name: str
    """Its column of `individual`, and its attribute of `Individual`."""
    label: str
    type: str = TEXT
    synonyms: tuple[str, ...] = ()
    """Other headings that tables give it."""
    choices: tuple[str, ...] = ()
    """Offered in the form; other words are kept too."""
    separator: str = ""
    """If set, the value is a list, and two values merge into one that has the items of both."""
    passes_on: bool = True
    """Whether an animal that is merged into another fills the other's blank with hers."""
    in_form: bool = True
    """False where it has a button of its own."""
    id: int | None = None
    """Set if a person defined it. Its values are then rows of `detail`."""

    @property
    def heading(self) -> str:
        return self.name if self.id else self.name.removesuffix("_id")

    @property
    def blank(self) -> str | None:
        return None if self.type in (DATE, ANIMAL) else ""

    def stored(self, value: Any) -> Any:
        """What a person gave, as the catalogue keeps it."""
        if value is None or value == "":
            return self.blank
        try:
            if self.type == DATE:
                return date.fromisoformat(str(value).strip()[:10]).isoformat()
            if self.type == NUMBER and not math.isfinite(float(value)):
                raise ValueError
            if self.type == ANIMAL:
                return int(value)
        except ValueError as error:
            wanted = {DATE: "a date such as 2025-03-31", NUMBER: "a number", ANIMAL: "an animal"}[self.type]
            raise PiebaldError(f"{self.label} must be {wanted}, and “{value}” is not.") from error
        text = str(value) if self.separator == "\n" else str(value).strip()
        return next((each for each in self.choices if each.casefold() == text.casefold()), text)

    def merged(self, kept: Any, other: Any) -> Any:
        """The value of one animal that was filed as two."""
        if self.separator:
            return joined([kept, other], self.separator)
        return kept or (other if self.passes_on else kept)


ANIMAL_FIELDS = {
    each.name: each
    for each in (
        Field("sex", "Sex", CHOICE, ("gender",), ("female", "male")),
        Field("species", "Species", synonyms=("scientific name",)),
        Field("notes", "Notes", synonyms=("note", "comment", "comments", "remarks"), separator="\n"),
        Field("other_names", "Other names", synonyms=("aliases", "nickname"), separator=", "),
        Field(
            "retired_on",
            "Retired on",
            DATE,
            ("retired", "died on", "date of death", "sold on", "date sold"),
            passes_on=False,
            in_form=False,
        ),
        Field("born_on", "Born on", DATE, ("birth date", "date of birth", "dob", "born", "date born", "birthday")),
        Field("age_class", "Age class", CHOICE, ("life stage",), ("young", "subadult", "adult")),
        Field("mother_id", "Mother", ANIMAL, ("dam", "dam tag", "dam id", "dam no", "dam number", "mother tag")),
    )
}


def own_fields(catalogue: Catalogue) -> list[Field]:
    """Those that people defined, oldest first."""
    return [
        Field(name, name, kind, choices=tuple(items_of(choices, "\n")), id=field_id)
        for field_id, name, kind, choices in catalogue.rows("SELECT id, name, type, choices FROM field ORDER BY id")
    ]


def all_fields(catalogue: Catalogue) -> list[Field]:
    return [*ANIMAL_FIELDS.values(), *own_fields(catalogue)]


def called(among: Iterable[Field], word: str) -> Field | None:
    """By name, label or synonym, whatever the case and the spacing."""
    known = list(among)
    return next((each for each in known if each.name == word), None) or next(
        (
            each
            for each in known
            if squeezed(word) in map(squeezed, (each.name, each.heading, each.label, *each.synonyms))
        ),
        None,
    )


def require(among: Sequence[Field], word: str) -> Field:
    if (field := called(among, word)) is None:
        names = ", ".join(each.heading for each in among)
        raise PiebaldError(f"An animal has no field called “{word}”; choose among {names}.")
    return field


def clean_name(text: str) -> str:
    """For a field. An = would keep a filter from naming it."""
    name = " ".join(unicodedata.normalize("NFC", text).replace("=", " ").split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise PiebaldError(f"A field needs a name of at most {LONGEST_NAME} characters.")
    return name


def is_reserved(name: str) -> bool:
    return squeezed(name) in _RESERVED.split()


def is_about_places(field: Field) -> bool:
    """A person's own field, by a word of its name. It stays out of an export without locations."""
    return bool(field.id and _OF_A_PLACE.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", field.name).casefold()))


def plain_sex(text: str) -> str:
    """F is female. Other words, such as steer, stay as they are."""
    return next((sex for sex, spellings in _SEXES.items() if text.casefold() in spellings), text)


def spellings_of_sex(text: str) -> tuple[str, ...]:
    return _SEXES.get(plain_sex(text), (text.casefold(),))


@lru_cache(1000)
def squeezed(word: str) -> str:
    return re.sub(r"[\s_.-]", "", word).casefold()


def items_of(text: str, separator: str) -> list[str]:
    return [each.strip() for each in text.split(separator.strip(" ")) if each.strip()]


def joined(texts: list[str], separator: str, without: frozenset[str] = frozenset()) -> str:
    """The first as it is, then what the others add to it."""
    first, *rest = texts
    parts = [each for each in first.split(separator) if each.strip() not in without] if first else []
    have = set(items_of(first, separator)) | without
    for text in rest:
        parts += [each for each in dict.fromkeys(items_of(text, separator)) if each not in have]
        have.update(items_of(text, separator))
    return separator.join(parts)
