"""COCO boxes, in pixels, and the date and place that COCO Camera Traps adds."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from piebald.exchange.dates import parse_date
from piebald.exchange.folder import entry_for
from piebald.exchange.source import Reading, Source, locate
from piebald.photos.box import Box

_NAME_KEYS = ("identity", "individual_id", "individual", "name")
_NOT_ANIMALS = ("person", "human", "vehicle", "empty")


def read_coco(path: Path, document: dict[str, Any], how: Reading) -> Source:
    categories = {each["id"]: str(each["name"]) for each in document.get("categories", [])}
    by_image = defaultdict(list)
    for annotation in document["annotations"]:
        if (
            not annotation.get("iscrowd")
            and categories.get(annotation.get("category_id"), "").lower() not in _NOT_ANIMALS
        ):
            by_image[annotation["image_id"]].append(annotation)
    source = Source("COCO file")
    for image in document["images"]:
        file = locate(image["file_name"], how.root, path.parent, path.parent / "images")
        entry = replace(
            entry_for(file, how),
            given=image["file_name"],
            date=parse_date(str(image.get("datetime") or "")),
            location=str(image.get("location") or ""),
        )
        annotations = by_image[image["id"]]
        for annotation in annotations:
            fields = annotation | annotation.get("attributes", {})
            stated = next((str(fields[key]) for key in _NAME_KEYS if fields.get(key) not in (None, "")), "")
            species = categories.get(annotation.get("category_id"), "")
            source.entries.append(
                replace(
                    entry,
                    identity=stated or (entry.identity if len(annotations) == 1 else ""),
                    species="" if species.lower() == "animal" else species,
                    box=Box(*map(float, annotation["bbox"])) if annotation.get("bbox") else None,  # type: ignore[arg-type]
                )
            )
        if not annotations:
            source.entries.append(replace(entry, problem="no animal is marked in it"))
    return source
