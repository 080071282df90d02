"""Animals' ways through clips."""

from piebald.catalogue.kinds.declaration import Cell, Kind

KINDS: tuple[Kind, ...] = (
    Kind(
        "stretch",
        "part of a pass",
        (Cell("way", "way through the clip", {"start_ms": 0, "end_ms": 0, "way": "[]"}, decided_by="encounter"),),
        fixed=("sighting_id", "recording", "at_ms"),
        refers={"sighting_id": "sighting"},
        key=("sighting_id",),
        is_trifle=True,
    ),
)
