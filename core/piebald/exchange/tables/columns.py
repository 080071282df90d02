"""What people call the columns that Piebald reads."""

import re
import unicodedata
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from piebald.errors import PiebaldError

SYNONYMS = {
    "path": "path filepath imagepath photopath relativepath file filename imagefile imagename photofile photoname "
    "image photo picture img images photos files",
    "identity": "identity individual individualid individualname animalid cowid eartag eartagnumber tag tagnumber "
    "tagid tagno animalname cowname nickname name animal cow id label",
    "encounter": "encounter encounterid event eventid burst sequence sequenceid",
    "date": "date datetime timestamp datetimeoriginal datetaken takenat taken capturedate photodate sightingdate "
    "eventdate",
    "folder": "folder directory dir subfolder foldername folderpath imagefolder photofolder",
    "year": "year yr yyyy",
    "month": "month mon",
    "day": "day dd",
    "hour": "hour hours hr",
    "minute": "minute minutes min",
    "second": "second seconds sec",
    "x": "bboxx boxx bboxleft bboxxmin xmin x1 bboxx1 left x",
    "y": "bboxy boxy bboxtop bboxymin ymin y1 bboxy1 top y",
    "width": "bboxwidth bboxw boxwidth boxw w width",
    "height": "bboxheight bboxh boxheight boxh h height",
    "x_max": "bboxxmax xmax x2 bboxx2 right",
    "y_max": "bboxymax ymax y2 bboxy2 bottom",
    "camera": "camera cameraid cameraname",
    "confirmed_by": "confirmedby",
    "time": "time timeofday",
    "side": "side flank orientation viewpoint position view",
    "location": "location locationid locationname site sitename place station stationname locality",
    "species": "species scientificname taxon",
    "sex": "sex gender",
    "notes": "notes note comments comment remarks",
    "latitude": "latitude lat decimallatitude",
    "longitude": "longitude lon lng long decimallongitude",
    "bbox": "bbox box boundingbox",
    "frame_ms": "framems",
    "seed": "seed",
    "cover": "cover",
    "other_names": "othernames",
    "retired_on": "retiredon",
    "split": "split",
    "dataset": "dataset",
    "image_id": "imageid",
}
_MEANING = {word: (field, rank) for field, words in SYNONYMS.items() for rank, word in enumerate(words.split())}
_ONE_FIELD = (
    {"identity", "tag", "individual", "animal"},
    {"location", "site", "station", "place"},
    {"side", "flank"},
    {"latitude", "lat"},
    {"longitude", "lon", "long"},
    {"path", "file", "photo"},
)
"""A mapping may call a field what any kind of table calls it."""
Fitness = Callable[[list[str]], float]


def squeezed(heading: str) -> str:
    return re.sub(r"\(.*\)|[\W_]", "", unicodedata.normalize("NFKC", heading)).casefold()


def recognise(headings: list[str]) -> dict[str, list[int]]:
    """Each field's columns, the most fitting name first."""
    found: dict[str, list[int]] = {}
    known = [(*_MEANING[word], place) for place, word in enumerate(map(squeezed, headings)) if word in _MEANING]
    for field, _, place in sorted(known):
        found.setdefault(field, []).append(place)
    return found


def field_called(word: str, fields: Collection[str]) -> str:
    """Which of these a person means; empty if none."""
    plain = re.sub(r"[\s-]+", "_", word.strip().casefold())
    alike = next((group for group in _ONE_FIELD if plain in group), ())
    return plain if plain in fields else next((each for each in fields if each in alike), "")


def place_of(heading: str, header: list[str]) -> int | None:
    """Spelt exactly, or else but for case and marks."""
    alike = (place for place, each in enumerate(header) if each and squeezed(each) == squeezed(heading))
    return header.index(heading) if heading in header else next(alike, None)


def stated(
    path: Path, header: list[str], mapping: Mapping[str, str], fields: Collection[str], of: str
) -> dict[str, int | None]:
    """The columns that a person chose for some of `fields`, in any kind of table. None is a field to ignore."""
    found: dict[str, int | None] = {}
    for word, heading in mapping.items():
        if not (field := field_called(word, fields)):
            raise PiebaldError(f"“{word}” is not a field {of}; choose among {', '.join(fields)}.")
        found[field] = place_of(heading, header) if heading else None
        if heading and found[field] is None:
            has = ", ".join(filter(None, header))[:200] or "nothing"
            raise PiebaldError(f"{path} has no column called “{heading}” (its header has: {has}).")
    return found


def favouring(fitness: Fitness, headings: Collection[str]) -> Fitness:
    """The row that has the headings which a person named is the header, in whatever language."""
    named = set(map(squeezed, headings)) - {""}
    return (lambda row: fitness(row) + len(named.intersection(map(squeezed, row)))) if named else fitness


def header_fitness(row: list[str]) -> float:
    """A title such as "Photos" loses to a real header."""
    words = list(map(squeezed, row))
    return len(recognise(row)) + 0.5 * ("path" in words) + 20 * ("encountermediaasset0" in words)
