"""SpeciesNet's own output: MegaDetector's boxes, and one prediction for each photo."""

from dataclasses import replace

from piebald.exchange.doubts import one_species_each
from piebald.exchange.filing import read_filing
from piebald.exchange.formats.detections import LEAST_CONFIDENCE, NOT_ANIMALS, Detection, entries_of
from piebald.exchange.formats.format import Format, Given
from piebald.exchange.source import ReadOptions, Source, locate_all
from piebald.exchange.tables.cells import degrees
from piebald.photos.gps import fix_of


def read_speciesnet(given: Given, how: ReadOptions) -> Source:
    predictions, folder = given.document["predictions"], given.path.parent
    warnings: list[str] = []
    files = locate_all([each["filepath"] for each in predictions], how.root, folder, warnings=warnings)
    source = read_filing("SpeciesNet file", files, how.root or folder, how)
    filed, source.entries = source.entries, []
    for entry, photo in zip(filed, predictions, strict=True):
        boxes = sorted(photo.get("detections") or [], key=lambda each: -each["conf"])
        prediction = photo.get("prediction") or ""
        is_animal = prediction.rpartition(";")[2] not in NOT_ANIMALS
        # The classifier sees only the surest box.
        found = [
            Detection(each["bbox"], each["conf"], "" if place else _species(prediction))
            for place, each in enumerate(boxes)
            if str(each["category"]) == "1" and each["conf"] >= LEAST_CONFIDENCE and (is_animal or place)
        ]
        entry = replace(entry, given=photo["filepath"])
        latitude, longitude = fix_of(*(degrees(str(photo.get(each)), 180) for each in ("latitude", "longitude")))
        if latitude is not None:
            entry = replace(entry, latitude=latitude, longitude=longitude)
        failures = ", ".join(photo.get("failures") or [])
        is_unboxed = "detections" not in photo and not failures  # The classifier ran alone.
        if not found and is_animal and (is_unboxed or _species(prediction)):
            source.entries.append(replace(entry, species=_species(prediction) or entry.species))
        else:
            source.entries += entries_of(entry, found, failures and f"SpeciesNet failed on it ({failures})")
    return replace(source, entries=one_species_each(source.entries), warnings=warnings + source.warnings)


def _species(prediction: str) -> str:
    """From id;class;order;family;genus;species;common name. Nothing if it stops short of a species."""
    genus, epithet = [*prediction.split(";"), *[""] * 6][4:6]
    return f"{genus.capitalize()} {epithet}" if genus and epithet and epithet != "no cv result" else ""


FORMAT = Format(
    "speciesnet", "SpeciesNet output", ".json", None, lambda given: "predictions" in given.document, read_speciesnet
)
