"""SpeciesNet's own output: MegaDetector's boxes, and one prediction for each photo."""

from dataclasses import replace

from piebald.exchange.detections import LEAST_CONFIDENCE, Detection, entries_of
from piebald.exchange.doubts import one_species_each
from piebald.exchange.filing import read_filing
from piebald.exchange.format import Format, Given
from piebald.exchange.source import Reading, Source, locate


def read_speciesnet(given: Given, how: Reading) -> Source:
    predictions, folder = given.document["predictions"], given.path.parent
    files = [locate(each["filepath"], how.root, folder) for each in predictions]
    source = read_filing("SpeciesNet file", files, how.root or folder, how)
    filed, source.entries = source.entries, []
    for entry, photo in zip(filed, predictions, strict=True):
        boxes = sorted(photo.get("detections") or [], key=lambda each: -each["conf"])
        # The classifier sees only the surest box.
        found = [
            Detection(each["bbox"], each["conf"], "" if place else _species(photo.get("prediction") or ""))
            for place, each in enumerate(boxes)
            if str(each["category"]) == "1" and each["conf"] >= LEAST_CONFIDENCE
        ]
        entry = replace(
            entry, given=photo["filepath"], latitude=photo.get("latitude"), longitude=photo.get("longitude")
        )
        failures = ", ".join(photo.get("failures") or [])
        source.entries += entries_of(entry, found, failures and f"SpeciesNet failed on it ({failures})")
    return replace(source, entries=one_species_each(source.entries))


def _species(prediction: str) -> str:
    """From id;class;order;family;genus;species;common name. Nothing if it stops short of a species."""
    genus, epithet = [*prediction.split(";"), *[""] * 6][4:6]
    return f"{genus.capitalize()} {epithet}" if genus and epithet and epithet != "no cv result" else ""


FORMAT = Format(
    "speciesnet", "SpeciesNet output", ".json", None, lambda given: "predictions" in given.document, read_speciesnet
)
