"""What people call the columns that Piebald reads."""

import re
import unicodedata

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
    "location": "location locationid locationname site place station locality",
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


def squeezed(heading: str) -> str:
    return re.sub(r"\(.*\)|[\W_]", "", unicodedata.normalize("NFKC", heading)).casefold()


def recognise(headings: list[str]) -> dict[str, list[int]]:
    """Each field's columns, the most fitting name first."""
    found: dict[str, list[int]] = {}
    known = [(*_MEANING[word], place) for place, word in enumerate(map(squeezed, headings)) if word in _MEANING]
    for field, _, place in sorted(known):
        found.setdefault(field, []).append(place)
    return found


def header_fitness(row: list[str]) -> float:
    """A title such as "Photos" loses to a real header."""
    words = list(map(squeezed, row))
    return len(recognise(row)) + 0.5 * ("path" in words) + 20 * ("encountermediaasset0" in words)
