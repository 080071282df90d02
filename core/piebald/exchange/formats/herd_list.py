"""Every animal and her details, as a table that is read again as a herd list."""

import json
from collections.abc import Collection, Sequence
from typing import Any

from piebald.catalogue import animals, fields, reading
from piebald.catalogue.fields import CHOICE, Field
from piebald.catalogue.records import Individual
from piebald.catalogue.search import filters
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError
from piebald.exchange.formats.format import Format
from piebald.exchange.formats.outgoing import Export
from piebald.exchange.tables import sheets
from piebald.exchange.tables.herd_list import FIELD_TYPES
from piebald.wording import count


def write_herd_list(export: Export) -> int:
    """Also the animals that have no photo."""
    catalogue = export.catalogue
    everyone, passed = reading.individuals(catalogue), filters.individual_ids(catalogue, export.filter)
    listed = [each for each in everyone if each.id in passed]
    if not listed:
        raise PiebaldError(f"No animal passes the filter ({export.filter}), so nothing was exported.")
    if export.filter:
        export.progress.notice(
            f"Left out by the filter ({export.filter}): {count(len(everyone) - len(listed), 'animal')}."
        )
    written = export.shareable(fields.all_fields(catalogue))
    found, types = columns_of(catalogue, everyone, written), declaration(written)
    header = ["identity", *found, *[FIELD_TYPES] * bool(types)]
    rows = [
        [each.name, *(values.get(each.id) for values in found.values()), *[types * (each is listed[0])] * bool(types)]
        for each in listed
    ]
    if export.out.suffix.lower() == ".xlsx":
        sheets.write_workbook(export.out, header, rows)
    else:
        sheets.write_text(export.out, header, rows, bom=export.excel)
    return len(rows)


def columns_of(
    catalogue: Catalogue, everyone: Collection[Individual], wanted: Sequence[Field]
) -> dict[str, dict[int, str]]:
    """By heading and animal."""
    own, names = reading.details(catalogue), {each.id: each.name for each in everyone}
    return {
        each.heading: {
            one.id: text for one in everyone if (text := animals.shown(each, one, own.get(one.id, {}), names))
        }
        for each in wanted
    }


def declaration(written: Sequence[Field]) -> str:
    """For the column `FIELD_TYPES`; empty if nobody has defined a field."""
    own = [each for each in written if each.id]
    types: dict[str, Any] = {each.name: each.choices if each.type == CHOICE else each.type for each in own}
    return json.dumps(types, ensure_ascii=False) if own else ""


FORMAT = Format(
    "herd-list", "List of animals and their details (CSV)", ".csv", write_herd_list, counts="animal", label="animals"
)
