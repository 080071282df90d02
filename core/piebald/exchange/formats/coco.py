"""COCO boxes, with what COCO Camera Traps and Wild Me's data sets add."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from piebald.exchange import names
from piebald.exchange.filing import read_filing, tags_of
from piebald.exchange.formats.detections import NOT_ANIMALS, box_in, species_in
from piebald.exchange.formats.format import Format, Given
from piebald.exchange.source import ReadOptions, Source, locate_all
from piebald.exchange.tables.cells import apart_by_place, degrees, is_blank
from piebald.exchange.tables.dates import day_comes_first, parse_time
from piebald.parallel import read_ahead
from piebald.photos.box import Box
from piebald.photos.entry import Entry
from piebald.photos.gps import fix_of
from piebald.wording import count

_SAME_SHAPE = 0.02  # A reduced copy's sides are rounded.


def read_coco(given: Given, how: ReadOptions) -> Source:
    document, folder = given.document, given.path.parent
    categories = {each["id"]: str(each["name"]) for each in document.get("categories", [])}
    by_image = defaultdict(list)
    for each in document["annotations"]:
        if not each.get("iscrowd") and categories.get(each.get("category_id"), "").lower() not in NOT_ANIMALS:
            by_image[str(each["image_id"])].append(each | (each.get("attributes") or {}))
    # annotations/instances_train2022.json goes with images/train2022.
    subset = folder.parent / "images" / given.path.stem.rpartition("_")[2]
    images, warnings = document["images"], list[str]()
    paths = [each["file_name"] for each in images]
    files = locate_all(paths, how.root, folder, folder / "images", subset, warnings=warnings)
    stated = {_name(each) for annotations in by_image.values() for each in annotations} - {""}
    source = read_filing("COCO file", files, how.root or folder, replace(how, folder_names=False) if stated else how)
    source.warnings += warnings
    filed, source.entries = _dated(given, source, how), []
    events = apart_by_place([(_text(each, "location"), _text(each, "seq_id")) for each in images])
    in_event: dict[str, set[str]] = defaultdict(set)
    for event, image in zip(events, images, strict=True):
        in_event[event].update(filter(None, map(_name, by_image[str(image["id"])])))
    for entry, image, event, facts in zip(filed, images, events, read_ahead(tags_of, files), strict=True):
        entry, annotations = _with_image(entry, image, event), by_image[str(image["id"])]
        is_crowded = len(annotations) > 1 or any(map(_counts_several, annotations))
        if entry.identity and is_crowded:
            entry = entry.named("", f"it shows several animals, and any of them could be “{entry.identity}”")
        for each in annotations:
            name, species = _name(each), categories.get(each.get("category_id"), "")
            animal = entry.named(name, names.doubt_about(name, stated)) if name else entry
            is_shared = is_crowded or (each.get("sequence_level_annotation") and event and len(in_event[event]) > 1)
            if name and is_shared and not (each.get("bbox") or each.get("bbox_relative")):
                animal = entry.named("", f"it may show several animals, and no box says which is “{name}”")
            side = _side(_text(each, "viewpoint")) or entry.side
            animal = replace(animal, species=species_in(species) or entry.species, side=side)
            source.entries.append(_fitted(_with_box(animal, each), image, facts.width, facts.height))
        if not annotations:
            source.entries.append(replace(entry, problem="no animal is marked in it"))
    if lost := by_image.keys() - {str(image["id"]) for image in images}:
        source.left_out.append(f"Left out the annotations of {count(len(lost), 'image')} that the file does not list.")
    return source


def _dated(given: Given, source: Source, how: ReadOptions) -> list[Entry]:
    texts = [_text(image, "datetime", "date_captured") for image in given.document["images"]]
    day_first = day_comes_first(enumerate(texts, 1), given.path) if how.day_first is None else how.day_first
    times = [parse_time(text, day_first) for text in texts]
    if odd := [text for text, time in zip(texts, times, strict=True) if not (time or is_blank(text) or text == "0")]:
        source.warnings.append(f"{given.path.name}: left out {count(len(odd), 'date')} not understood, as “{odd[0]}”.")
    # Labelling tools stamp every image with the moment of the export.
    if len(texts) > 2 and len(set(texts)) == 1 and times[0] and len({e.date for e in source.entries} - {None}) > 1:
        source.warnings.append(f"{given.path.name} dates every image {texts[0]}, so the photos' own dates are taken.")
        return source.entries
    return [entry.at(time and time.set_by(entry.time)) for entry, time in zip(source.entries, times, strict=True)]


def _counts_several(annotation: dict[str, Any]) -> bool:
    return (degrees(_text(annotation, "count"), 10**6) or 0) > 1


def _fitted(entry: Entry, image: dict[str, Any], width: int, height: int) -> Entry:
    """Data sets are often handed out reduced, with the boxes of the originals."""
    across, down = (degrees(_text(image, side), 10**6) for side in ("width", "height"))
    box = entry.box
    if not (box and width and across and down) or box.relative or (across, down) == (width, height):
        return entry
    if abs(across * height / (down * width) - 1) > _SAME_SHAPE:
        why = f"its box was drawn on a picture of {across:g} × {down:g}, and the photo is {width} × {height} upright"
        return replace(entry, problem=why)
    return replace(entry, box=Box(box.x / across, box.y / down, box.width / across, box.height / down, relative=True))


def _text(fields: dict[str, Any], *keys: str) -> str:
    return next((str(fields[key]).strip() for key in keys if fields.get(key) not in (None, "")), "")


def _name(annotation: dict[str, Any]) -> str:
    return _text(annotation, "identity", "individual_id", "individual", "name")


def _with_image(entry: Entry, image: dict[str, Any], event: str) -> Entry:
    position = fix_of(degrees(_text(image, "gps_lat_captured"), 90), degrees(_text(image, "gps_lon_captured"), 180))
    if None not in position:
        entry = replace(entry, latitude=position[0], longitude=position[1])
    return replace(
        entry,
        given=image["file_name"],
        location=_text(image, "location") or entry.location,
        encounter=event or entry.encounter,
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
