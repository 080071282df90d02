"""MegaDetector's batch output: boxes as shares of the photo."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from piebald.exchange.folder import entry_for
from piebald.exchange.source import Reading, Source, locate
from piebald.photos.box import Box

LEAST_CONFIDENCE = 0.2


def read_megadetector(path: Path, document: dict[str, Any], how: Reading) -> Source:
    categories = document.get("detection_categories") or {"1": "animal"}
    least = document.get("info", {}).get("detector_metadata", {}).get("typical_detection_threshold", LEAST_CONFIDENCE)
    source = Source("MegaDetector file")
    for image in document["images"]:
        entry = replace(entry_for(locate(image["file"], how.root, path.parent), how), given=image["file"])
        boxes = [
            Box(*map(float, found["bbox"]), relative=True)  # type: ignore[misc, arg-type]
            for found in image.get("detections") or []
            if categories.get(str(found["category"])) == "animal" and found.get("conf", 1) >= least
        ]
        if len(boxes) > 1:
            entry = replace(entry, identity="")  # A folder's name cannot say which of them it means.
        problem = (
            f"MegaDetector failed on it ({image['failure']})" if image.get("failure") else "no animal was found in it"
        )
        source.entries += [replace(entry, box=box) for box in boxes] or [replace(entry, problem=problem)]
    return source
