"""Which animals and photos some typed words or names mean. Only what a person can see is searched."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from piebald import limits
from piebald.catalogue import fields
from piebald.catalogue.names import Directory
from piebald.catalogue.places.sites import photo_ids_at, sites_of
from piebald.catalogue.reading import IS_COPIED_IN, NAME_OF_COPY
from piebald.catalogue.records import SIDES
from piebald.catalogue.search.conditions import Condition, all_of, among_photos, listed
from piebald.catalogue.storage.memoize import memoize
from piebald.catalogue.storage.store import Catalogue, as_list
from piebald.errors import PiebaldError

_FILLERS = frozenset({"the", "with", "and"})
_NAMES = "name || ' ' || other_names || ' ' || former_names"
_ABOUT_AN_ANIMAL = """notes || ' ' || species || ' ' || age_class || ' ' ||
    ifnull((SELECT group_concat(value, ' ') FROM detail WHERE individual_id = individual.id), '')"""


class Word(NamedTuple):
    text: str
    is_name: bool

    def is_in(self, said: str) -> bool:
        if not self.is_name:
            return self.text in said
        return bool(re.search(rf"(?<![^\W_]){re.escape(self.text)}(?![^\W_])", said))


def words_in(catalogue: Catalogue, text: str) -> list[Word]:
    """Words that together are an animal's name stay together."""
    typed = text.replace(",", " ").casefold().split()
    if len(typed) > limits.WORDS_PER_FILTER:
        raise PiebaldError(f"A filter takes up to {limits.WORDS_PER_FILTER} words, and this has {len(typed):,}.")
    found = []
    while typed:
        runs = (" ".join(typed[:length]) for length in range(len(typed), 0, -1))
        name = next((each for each in runs if each in _directory(catalogue)), None)
        found.append(Word(name or typed[0], name is not None))
        del typed[: len(found[-1].text.split())]
    found = list(dict.fromkeys(found))
    return [each for each in found if each.is_name or each.text not in _FILLERS] or found


def animals_called(catalogue: Catalogue, names: Iterable[str]) -> list[int]:
    """By a present, former or other name."""
    directory = _directory(catalogue)
    return [each.id for name in names for each in directory.candidates(name)]


def _directory(catalogue: Catalogue) -> Directory:
    return memoize(catalogue, Directory, ("individual",), lambda: Directory(catalogue))


def animal_says(catalogue: Catalogue, word: Word) -> Condition:
    def animal_ids() -> list[int]:
        sexes = as_list(fields.spellings_of_sex(word.text) if len(word.text) > 1 and not word.is_name else [])
        sql = f"SELECT id FROM individual WHERE {_folded('sex', word.text)} IN (SELECT value FROM json_each(?))"
        text = _ABOUT_AN_ANIMAL if word.is_name else f"{_NAMES} || ' ' || {_ABOUT_AN_ANIMAL}"
        bearers = animals_called(catalogue, [word.text])
        return bearers + catalogue.column(sql, sexes) + _saying(catalogue, "individual", text, word)

    return listed("id", memoize(catalogue, ("animals", word), ("individual", "detail"), animal_ids))


def _saying(catalogue: Catalogue, table: str, text: str, word: Word) -> list[int]:
    searched = _folded(text, word.text)
    if word.text == "male":  # Or it would find every female.
        searched = f"replace({searched}, 'female', '')"
    rows = catalogue.tuples(
        f"SELECT id, {searched if word.is_name else 'NULL'} FROM {table} WHERE instr({searched}, ?)", word.text
    )
    return [row_id for row_id, said in rows if not word.is_name or word.is_in(said)]


def _folded(text: str, word: str) -> str:
    """SQLite's own function is the quicker, and knows only ASCII."""
    return f"{'lower' if word.isascii() else 'fold'}({text})"


def photo_says(catalogue: Catalogue, word: Word) -> list[Condition]:
    def by_place() -> list[int]:
        sites = sites_of(catalogue)
        called = {each.name: "\n".join([each.name, *each.other_names]) for each in sites if each.is_named}
        names = [name for name, text in called.items() if word.is_in(text.casefold())]
        return _saying(catalogue, "photo", "location", word) + (photo_ids_at(catalogue, names, sites) if names else [])

    def by_path() -> list[int]:
        ends = catalogue.tuples(f"SELECT min(path), max(path) FROM photo WHERE NOT {IS_COPIED_IN}")[0]
        shared = os.path.commonprefix([each or "" for each in ends])  # noqa: RUF071  They may be another system's.
        start = max(map(shared.rfind, "/\\")) + 2  # The folders that all photos share say nothing about any of them.
        return _saying(catalogue, "photo", f"iif({IS_COPIED_IN}, {NAME_OF_COPY}, substr(path, {start}))", word)

    found = [] if word.is_name else [Condition("s.species != '' AND instr(lower(s.species), ?)", (word.text,))]
    found += [Condition("s.side = ?", (word.text,))] if word.text in SIDES else []
    at_place, in_path = (
        among_photos(catalogue, ("place", word), by_place),
        among_photos(catalogue, ("path", word), by_path),
    )
    if word.is_name:  # Once a photo is named, its file's name no longer says who it shows.
        in_path = all_of([Condition("s.individual_id IS NULL"), in_path])
    return [each for each in (at_place, in_path) if each.values != ("[]",)] + found
