"""A book to print and carry: each animal's best left and right photos, her name, and some of her details."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from piebald.catalogue import animals, fields, reading
from piebald.catalogue.fields import Field
from piebald.catalogue.files import close_ups
from piebald.catalogue.records import Sighting
from piebald.catalogue.search import filters
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError, UnreadablePhoto
from piebald.exchange.formats.format import Format
from piebald.exchange.formats.outgoing import Export
from piebald.wording import count

_FLANKS = ("left", "right")
_LOOKED_AT = 8
"""Photos of one side that are opened to find the best."""
_LARGE_ENOUGH = 400
"""Pixels on the short side. More do not print any better."""


class Picture(NamedTuple):
    caption: str
    jpeg: bytes | None = None


@dataclass(frozen=True)
class Entry:
    name: str
    facts: list[str]
    sightings: list[Sighting]


def write_id_book(export: Export) -> int:
    """Returns the number of animals in it."""
    from piebald.exchange.formats.id_book_pages import Book  # The PDF library is slow to load.

    catalogue = export.catalogue
    entries = _entries(export)
    about = [count(len(entries), "animal"), f"{date.today():%d %b %Y}"]
    about += [f"only {export.filter}"] if export.filter and export.locations else []
    title = " · ".join([export.title("ID book"), *about])
    book = Book(title, [text for each in entries for text in (each.name, *each.facts)])
    covers = animals.covers(catalogue)
    for entry in export.progress.track("Making the ID book", entries, len(entries)):
        book.add_animal(entry.name, entry.facts, _pictures(export, entry, covers))
    export.out.write_bytes(book.output())
    if unprinted := [each.name for each in entries if book.unprintable & set("".join([each.name, *each.facts]))]:
        export.progress.notice(
            f"No font on this computer has some letters in the names or details of {count(len(unprinted), 'animal')} "
            f"({', '.join(unprinted[:8])}), so each is printed as its code, "
            f"such as [U+{ord(min(book.unprintable)):04X}]. Install a font for that script, and export again."
        )
    if book.cut_short:
        export.progress.notice(f"The details of {', '.join(book.cut_short[:8])} were too long, and are cut short.")
    return len(entries)


def _entries(export: Export) -> list[Entry]:
    catalogue, photos = export.catalogue, defaultdict(list)
    known = fields.all_fields(catalogue)
    notes_last = sorted(known, key=lambda each: each.name == "notes")  # They are what may be cut short.
    printed = notes_last if export.fields is None else [fields.require(known, each) for each in export.fields if each]
    printed = export.shareable(printed)
    for each in export.confirmed():
        photos[each.individual_id].append(each)
    if not photos:
        raise PiebaldError(f"{catalogue.folder} has no confirmed photos to put in an ID book.")
    everyone, own = reading.individuals(catalogue), reading.details(catalogue)
    passed, names = filters.individual_ids(catalogue, export.filter), {each.id: each.name for each in everyone}
    if unseen := [each.name for each in everyone if each.id in passed and not each.sightings]:
        first = ", ".join(unseen[:10]) + ", …" * (len(unseen) > 10)
        export.progress.notice(f"Left out because they have no photo: {count(len(unseen), 'animal')} ({first}).")
    entries = []
    for animal in (each for each in everyone if each.id in photos):
        values = ((field, animals.shown(field, animal, own.get(animal.id, {}), names)) for field in printed)
        entries.append(Entry(animal.name, [_fact(field, text) for field, text in values if text], photos[animal.id]))
    return entries


def _fact(field: Field, text: str) -> str:
    return f"{field.label}: {' / '.join(fields.items_of(text, chr(10)))}"


def _pictures(export: Export, entry: Entry, covers: set[int]) -> list[Picture]:
    """Her two flanks. Where one is lacking, a photo from another side, or of no stated side, takes its place."""
    chosen: dict[str, tuple[Sighting, bytes] | None] = {
        side: best(export.catalogue, [each for each in entry.sightings if each.side == side], covers)
        for side in _FLANKS
    }
    others, pictures = [each for each in entry.sightings if each.side not in _FLANKS], []
    for side, found in chosen.items():
        if found is None and (found := best(export.catalogue, others, covers)):
            used = found[0]
            others = [each for each in others if each is not used]
            others = [each for each in others if each.encounter_id != used.encounter_id] or others
        if found:
            sighting, jpeg = found
            day = sighting.photo.taken_at
            caption = [sighting.side.capitalize(), f"{day:%d %b %Y}" if day else ""]
            pictures.append(Picture(" · ".join(filter(None, caption)), jpeg))
        elif any(chosen.values()):
            pictures.append(Picture(f"No photo of the {side} side" + " passes the filter" * bool(export.filter)))
    if not pictures:
        export.progress.notice(f"No photo of {entry.name} can be read, so the book has only the name.")
    return pictures


def best(catalogue: Catalogue, sightings: Sequence[Sighting], covers: set[int]) -> tuple[Sighting, bytes] | None:
    """The cover; else, of her latest seeds, the largest and sharpest. With the animal's picture as a JPEG."""
    from piebald.photos.quality import sharpness

    ranked = sorted(
        sightings, key=lambda each: (each.id in covers, each.is_seed, str(each.photo.taken_at or ""), each.id)
    )
    found = []
    for sighting in reversed(ranked[-_LOOKED_AT:]):
        try:
            crop = close_ups.animal(catalogue, sighting.crop_key)
        except UnreadablePhoto:
            continue
        if sighting.id in covers or len(ranked) == 1:
            return sighting, crop.jpeg
        size = min(*crop.pixels.shape[:2], _LARGE_ENOUGH)
        found.append(((sighting.is_seed, size * sharpness(crop.pixels)), sighting, crop.jpeg))
    return max(found, key=lambda each: each[0])[1:] if found else None


FORMAT = Format(
    "id-book",
    "ID book to print (PDF)",
    ".pdf",
    write_id_book,
    options=("fields",),
    counts="animal",
    label="ID book",
    selection="Each animal's best two",
)
