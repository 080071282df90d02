"""Animals, their photos, and what people say of both."""

from piebald.catalogue.fields import ANIMAL, ANIMAL_FIELDS
from piebald.catalogue.kinds.declaration import NAME, OWNER, POSITION, Cell, Kind, cell
from piebald.catalogue.records import PENDING

KINDS: tuple[Kind, ...] = (
    Kind(
        "field",
        "field",
        (NAME, cell("type", "type"), cell("choices", "choices", separator="\n")),
        is_named=True,
    ),
    Kind(
        "individual",
        "animal",
        (
            NAME,
            *(cell(f.name, f.label.lower(), f.blank, separator=f.separator) for f in ANIMAL_FIELDS.values()),
            cell("former_names", "former names", separator="\n"),
        ),
        refers={each.name: "individual" for each in ANIMAL_FIELDS.values() if each.type == ANIMAL},
        is_named=True,
    ),
    Kind(
        "photo",
        "photo",
        (
            cell("taken_at", "time", None),
            cell("utc_offset", "time zone", None, is_given=True),
            cell("clock_suspect", "doubt about the clock", 0, is_given=True),
            cell("location", "place"),
            cell("location_id", "place's code", is_given=True),
            POSITION,
            cell("site_id", "site", None),
        ),
        fixed=("hash", "pixel_hash", "frame_ms", "width", "height", "path", "relative_path"),
        refers={"site_id": "site"},
        key=("hash", "frame_ms"),
    ),
    Kind(
        "sighting",
        "photo",
        (
            Cell(
                "naming",
                "name",
                {"status": PENDING, "individual_id": None},
                signature=("decided_at", "decided_by", "confidence"),
                shapes_seed=True,
            ),
            cell("is_seed", "use for matching", 0, decided_by="seed", shapes_seed=True),
            cell("box", "box", None, decided_by="box"),
            cell("encounter_id", "encounter", None, decided_by="encounter", shapes_seed=True),
            cell("side", "side", is_given=True, shapes_seed=True),
            cell("species", "species", is_given=True, shapes_seed=True),
        ),
        fixed=("photo_id",),
        refers={"photo_id": "photo", "individual_id": "individual"},
        key=("photo_id", "box"),
    ),
    Kind(
        "opinion",
        "opinion",
        (cell("settled", "settling", 0),),
        fixed=("sighting_id", "who", "at", "about_name", "agrees", "note", "other_name"),
        refers={"sighting_id": "sighting"},
    ),
    Kind(
        "rejection",
        "ruled-out name",
        (OWNER,),
        fixed=("sighting_id",),
        refers={"sighting_id": "sighting", "individual_id": "individual"},
        key=("sighting_id", "individual_id"),
        is_trifle=True,
    ),
    Kind(
        "cover",
        "cover photo",
        (OWNER, cell("sighting_id", "photo", None)),
        fixed=("side",),
        refers={"individual_id": "individual", "sighting_id": "sighting"},
        key=("individual_id", "side"),
    ),
    Kind(
        "detail",
        "detail",
        (OWNER, cell("value", "value")),
        fixed=("field_id",),
        refers={"individual_id": "individual", "field_id": "field"},
        key=("individual_id", "field_id"),
    ),
)
