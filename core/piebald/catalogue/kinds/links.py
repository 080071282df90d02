"""What people said about which photos belong together."""

from piebald.catalogue.kinds.declaration import OWNER, Kind, cell

_ONLY_IN_PASSING = "no action"
_PAIR = {"sighting_id": "sighting", "other_sighting_id": "sighting"}
"""In the order of their crops' keys, which is the same in every catalogue."""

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
    Kind(
        "link",
        "answer about two photos",
        (cell("repeats", "times asked again", 0, decided_by=_ONLY_IN_PASSING),),
        fixed=(*_PAIR, "answer"),
        refers=_PAIR,
        key=(*_PAIR, "answer"),
        is_trifle=True,
    ),
    Kind(
        "blind_answer",
        "answer in a blind review",
        (),
        fixed=(*_PAIR, "who", "answer", "was_linked"),
        refers=_PAIR,
        key=(*_PAIR, "who"),
        is_trifle=True,
    ),
)
