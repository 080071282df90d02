"""What typing refuses of a row, and so a merge, a settled conflict or an undo may not bring about."""

from collections.abc import Mapping
from typing import Any

from piebald.catalogue import fields
from piebald.catalogue.places import site_rules
from piebald.errors import PiebaldError

TABLES = {"field", "site", *site_rules.PERIOD_TABLES}
"""Those that have rules."""


def fault_of(table: str, row: Mapping[str, Any]) -> str:
    """A sentence, or nothing if the row's cells fit each other."""
    if table == "field" and row["type"] == fields.CHOICE and not row["choices"]:
        return f"{row['name']} needs something to choose from."
    return site_rules.broken_rule(table, row)


def misfit(field: Mapping[str, Any], value: str) -> str:
    """A sentence, or nothing if that row of `field` can hold the value."""
    try:
        fields.Field(field["name"], field["name"], field["type"]).stored(value)
    except PiebaldError as error:
        return str(error)
    return ""
