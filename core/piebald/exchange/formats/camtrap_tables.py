"""The three tables of a Camtrap DP 1.0 package, wherever its datapackage.json says that they are."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from piebald.errors import PiebaldError
from piebald.exchange.tables import sheets

Row = dict[str, str]
FIELDS = {
    "deployments": "deploymentID locationID locationName latitude longitude coordinateUncertainty deploymentStart "
    "deploymentEnd setupBy cameraID cameraModel cameraDelay cameraHeight cameraDepth cameraTilt cameraHeading "
    "detectionDistance timestampIssues baitUse featureType habitat deploymentGroups deploymentTags deploymentComments",
    "media": "mediaID deploymentID captureMethod timestamp filePath filePublic fileName fileMediatype exifData "
    "favorite mediaComments",
    "observations": "observationID deploymentID mediaID eventID eventStart eventEnd observationLevel observationType "
    "cameraSetupType scientificName count lifeStage sex behavior individualID individualPositionRadius "
    "individualPositionAngle individualSpeed bboxX bboxY bboxWidth bboxHeight classificationMethod classifiedBy "
    "classificationTimestamp classificationProbability observationTags observationComments",
}
MISSING = ("", "NA", "NaN", "nan")
BOX = ("bboxX", "bboxY", "bboxWidth", "bboxHeight")
# The standard demands a position and a time. These mark the stand-ins, so that reading leaves them out again.
ANYWHERE_METRES = 20_000_000
FROM_PHOTOS = "The times are those of the first and the last photo."
UNDATED = "The time of this photo is not known; the timestamp is when it was named."


def package_of(path: Path) -> Path | None:
    """The folder, if `path` is a package, its descriptor or its observations."""
    folder = path.parent if path.name in ("datapackage.json", "observations.csv", "observations.csv.gz") else path
    return folder if all(_resource(folder, name) for name in ("media", "observations")) else None


def files_of(folder: Path, name: str) -> list[Path]:
    stated = _resource(folder, name).get("path", [])
    paths = [stated] if isinstance(stated, str) else stated
    for each in paths:
        if not isinstance(each, str) or "://" in each or Path(each).is_absolute() or ".." in Path(each).parts:
            raise PiebaldError(
                f"{folder / 'datapackage.json'} puts its {name} outside the package ({each}); copy them in."
            )
    return [folder / each for each in paths]


def read_rows(folder: Path, name: str, *required: str) -> list[tuple[int, Row]]:
    """Numbered, with every missing value empty."""
    known = {field.lower(): field for field in FIELDS[name].split()}
    found: list[tuple[int, dict[str, Any]]] = list(enumerate(_resource(folder, name).get("data", []), 1))
    for path in files_of(folder, name):

        def fitness(row: list[str]) -> int:
            return sum(cell.lower() in known for cell in row)

        headings, body = sheets.read_sheet(path, fitness)
        header = [known.get(cell.lower(), cell) for cell in headings]
        if lacking := [field for field in required if field not in header]:
            raise PiebaldError(f"{path} has no {lacking[0]} column, which Camtrap DP 1.0 requires.")
        for number, row in body:
            if any(row[len(header) :]) or isinstance(row, sheets.StrayQuote):
                raise PiebaldError(f"{path}, row {number}, has a stray quote or more cells than the header.")
            found.append((number, dict(zip(header, row, strict=False))))
    return [
        (number, defaultdict(str, {key: str(cell) for key, cell in row.items() if cell not in (None, *MISSING)}))
        for number, row in found
    ]


def _resource(folder: Path, name: str) -> dict[str, Any]:
    descriptor = folder / "datapackage.json"
    if descriptor.is_file():
        sheets.check_size(descriptor, descriptor.stat().st_size)
        try:
            for resource in json.loads(descriptor.read_bytes()).get("resources", []):
                if resource.get("name") == name:
                    return resource
        except (ValueError, AttributeError, TypeError, RecursionError) as error:
            raise PiebaldError(f"{descriptor} is not a readable package descriptor ({error}).") from error
    return next(({"path": file} for file in (f"{name}.csv", f"{name}.csv.gz") if (folder / file).is_file()), {})
