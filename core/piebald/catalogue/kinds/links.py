"""What people said about which photos belong together."""

from piebald.catalogue.kinds.declaration import OWNER, Kind, cell

_ONLY_IN_PASSING = "no action"

KINDS: tuple[Kind, ...] = (
    Kind(
        "grouped",
        "place in a group",
        (
            cell("chosen", "group", None),
            cell("kept", "sorted group", None, decided_by=_ONLY_IN_PASSING),
            cell("proposed", "proposed group", None, decided_by=_ONLY_IN_PASSING),
        ),
        fixed=("sighting_id",),
        refers={"sighting_id": "sighting"},
        key=("sighting_id",),
        is_trifle=True,
    ),
    Kind(
        "checked",
        "answer to the audit",
        (OWNER, cell("other_individual_id", "other animal", None)),
        fixed=("fault", "sighting_id"),
        refers={"individual_id": "individual", "other_individual_id": "individual", "sighting_id": "sighting"},
        key=("fault", "individual_id", "other_individual_id", "sighting_id"),
        is_trifle=True,
    ),
)
