"""What people record at a roll call."""

from piebald.catalogue.kinds.declaration import OWNER, Kind

KINDS: tuple[Kind, ...] = (
    Kind(
        "tick",
        "tick at a roll call",
        (OWNER,),
        fixed=("day", "who"),
        refers={"individual_id": "individual"},
        key=("individual_id", "day"),
        is_trifle=True,
    ),
)
