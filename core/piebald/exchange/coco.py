"""COCO boxes, with what COCO Camera Traps and Wild Me's data sets add."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from piebald.exchange import names
from piebald.exchange.cells import degrees
from piebald.exchange.dates import parse_time
from piebald.exchange.detections import NOT_ANIMALS, box_in
from piebald.exchange.filing import read_filing
from piebald.exchange.format import Format, Given
from piebald.exchange.source import Reading, Source, locate
from piebald.photos.entry import Entry


def read_coco(given: Given, how: Reading) -> Source:
    document, folder = given.document, given.path.parent
    categories = {each["id"]: str(each["name"]) for each in document.get("categories", [])}
    by_image = defaultdict(list)
    for each in document["annotations"]:
        if not each.get("iscrowd") and categories.get(each.get("category_id"), "").lower() not in NOT_ANIMALS:
            by_image[each["image_id"]].append(each | (each.get("attributes") or {}))
    # annotations/instances_train2022.json goes with images/train2022.
    subset = folder.parent / "images" / given.path.stem.rpartition("_")[2]
    files = [locate(each["file_name"], how.root, folder, folder / "images", subset) for each in document["images"]]
    stated = {_name(each) for annotations in by_image.values() for each in annotations} - {""}
    source = read_filing("COCO file", files, how.root or folder, replace(how, folder_names=False) if stated else how)
    filed, source.entries = source.entries, []
    for entry, image in zip(filed, document["images"], strict=True):
        entry, annotations = _with_image(entry, image), by_image[image["id"]]
        if entry.identity and len(annotations) > 1:
            entry = entry.named("", f"it shows several animals, and any of them could be “{entry.identity}”")
        for each in annotations:
            name, species = _name(each), categories.get(each.get("category_id"), "")
            animal = entry.named(name, names.doubt_about(name, stated)) if name else entry
            if name and len(annotations) > 1 and not (each.get("bbox") or each.get("bbox_relative")):
                animal = entry.named("", f"it shows several animals, and no box says which is “{name}”")
            side = _side(_text(each, "viewpoint")) or entry.side
            animal = replace(animal, species="" if species.lower() == "animal" else species, side=side)
            source.entries.append(_with_box(animal, each))
        if not annotations:
            source.entries.append(replace(entry, problem="no animal is marked in it"))
    return source


def _text(fields: dict[str, Any], *keys: str) -> str:
    return next((str(fields[key]).strip() for key in keys if fields.get(key) not in (None, "")), "")


def _name(annotation: dict[str, Any]) -> str:
    return _text(annotation, "identity", "individual_id", "individual", "name")


def _with_image(entry: Entry, image: dict[str, Any]) -> Entry:
    position = degrees(_text(image, "gps_lat_captured"), 90), degrees(_text(image, "gps_lon_captured"), 180)
    if None not in position and position != (-1, -1):  # Wild Me's word for no position
        entry = replace(entry, latitude=position[0], longitude=position[1])
    return replace(
        entry.at(parse_time(_text(image, "datetime", "date_captured"))),
        given=image["file_name"],
        location=_text(image, "location") or entry.location,
        encounter=_text(image, "seq_id") or entry.encounter,
    )


def _side(viewpoint: str) -> str:
    """Wild Me joins directions, as in frontleft; the flank is what matching needs."""
    flanks = [side for side in ("left", "right") if side in viewpoint.lower()]
    return flanks[0] if len(flanks) == 1 else "top" if viewpoint == "up" else names.side_of(viewpoint)


def _with_box(entry: Entry, annotation: dict[str, Any]) -> Entry:
    if not annotation.get("bbox"):
        shares = annotation.get("bbox_relative")
        return box_in(entry, shares, relative=True) if shares else entry
    entry = box_in(entry, annotation["bbox"], relative=False)
    theta = float(annotation.get("theta") or 0)
    return replace(entry, box=entry.box.around_turned(theta)) if entry.box and theta else entry


FORMAT = Format("coco", "COCO annotations", ".json", None, lambda given: "annotations" in given.document, read_coco)
