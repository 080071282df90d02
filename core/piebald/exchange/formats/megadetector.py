"""MegaDetector's batch output: boxes as shares of the photo, and a classifier's species."""

from dataclasses import replace
from typing import Any

from piebald.exchange.doubts import one_species_each
from piebald.exchange.filing import read_filing
from piebald.exchange.formats.detections import LEAST_CONFIDENCE, NOT_ANIMALS, Detection, entries_of, species_in
from piebald.exchange.formats.format import Format, Given
from piebald.exchange.source import ReadOptions, Source, locate_all

_LEAST_FOR_A_SPECIES = 0.5


def read_megadetector(given: Given, how: ReadOptions) -> Source:
    document, folder = given.document, given.path.parent
    categories = document.get("detection_categories") or {"1": "animal"}
    classes, info = document.get("classification_categories") or {}, document.get("info") or {}
    taxonomy = document.get("classification_category_descriptions") or {}
    least = (info.get("detector_metadata") or {}).get("typical_detection_threshold", LEAST_CONFIDENCE)
    sure = (info.get("classifier_metadata") or {}).get("typical_classification_threshold", _LEAST_FOR_A_SPECIES)

    def animal(found: dict[str, Any]) -> Detection | None:
        category = categories.get(str(found["category"]), "empty")
        best, confidence = max(found.get("classifications") or [("", 0)], key=lambda pair: pair[1])
        label = classes.get(str(best), category) if confidence >= sure else category
        if {category.lower(), label.lower()} & NOT_ANIMALS or found.get("conf", 1) < least:
            return None
        species = species_in(label, taxonomy.get(str(best), "") if confidence >= sure else "")
        frame = found.get("frame_number")
        return Detection(found["bbox"], found.get("conf", 1), species, None if frame is None else int(frame))

    images = document["images"]
    warnings: list[str] = []
    files = locate_all([image["file"] for image in images], how.root, folder, warnings=warnings)
    source = read_filing("MegaDetector file", files, how.root or folder, how)
    source.notes.append(
        f"A box counts from a confidence of {least:g}" + f", a species from {sure:g}" * bool(classes) + "."
    )
    source.entries = [
        each
        for entry, image in zip(source.entries, images, strict=True)
        for each in entries_of(
            replace(entry, given=image["file"]),
            list(filter(None, map(animal, image.get("detections") or []))),
            f"MegaDetector failed on it ({image['failure']})" if image.get("failure") else "",
        )
    ]
    return replace(source, entries=one_species_each(source.entries), warnings=warnings + source.warnings)


FORMAT = Format(
    "megadetector", "MegaDetector output", ".json", None, lambda given: "images" in given.document, read_megadetector
)
