"""Sites, and when their cameras ran."""

from piebald.catalogue.kinds.declaration import NAME, POSITION, Cell, Kind, cell


def _stretch(table: str, noun: str) -> Kind:
    cells = cell("site_id", "site", None), cell("camera", "camera"), cell("started_at", "start")
    return Kind(
        table,
        noun,
        (*cells, cell("ended_at", "end", None)),
        refers={"site_id": "site"},
        key=("site_id", "camera", "started_at"),
    )


KINDS: tuple[Kind, ...] = (
    Kind(
        "site",
        "site",
        (
            NAME,
            POSITION,
            Cell("grid", "position in metres", {"easting": None, "northing": None}),
            cell("notes", "notes", separator="\n"),
            cell("other_names", "other names", separator="\n"),
        ),
        is_named=True,
    ),
    _stretch("camera_period", "camera period"),
    _stretch("camera_outage", "down time"),
)
