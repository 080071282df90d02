"""Each kind of thing that people share, as cells. Merging, conflicts, undo and deleting all work from this table.

A new column is one more `Cell`; a new table is one more `Kind`, after those that it refers to.
"""

from piebald.catalogue.kinds import animals, links, passes, places, roll_call
from piebald.catalogue.kinds.declaration import EXISTS as EXISTS
from piebald.catalogue.kinds.declaration import Cell as Cell
from piebald.catalogue.kinds.declaration import Kind as Kind

KINDS = {each.table: each for topic in (places, animals, links, passes, roll_call) for each in topic.KINDS}
DECIDED_TABLES = (*KINDS, "encounter", "setting", "conflict")
"""Those whose every change is in the history."""

REFERENCES = (
    *((kind.table, column, target) for kind in KINDS.values() for column, target in kind.refers.items()),
    ("sighting", "encounter_id", "encounter"),
)
"""Table, column, and the table that it points into."""
