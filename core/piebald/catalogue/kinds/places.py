"""Sites, and when their cameras ran."""

from piebald.catalogue.kinds.declaration import NAME, POSITION, Kind, cell

KINDS: tuple[Kind, ...] = (
    Kind(
        "site",
        "site",
        (
            NAME,
            POSITION,
            cell("notes", "notes", separator="\n"),
            cell("other_names", "former names", separator="\n"),
        ),
        is_named=True,
    ),
    Kind(
        "camera_period",
        "camera period",
        (
            cell("site_id", "site", None),
            cell("camera", "camera"),
            cell("started_at", "start"),
            cell("ended_at", "end", None),
        ),
        refers={"site_id": "site"},
        key=("site_id", "camera", "started_at"),
    ),
)
