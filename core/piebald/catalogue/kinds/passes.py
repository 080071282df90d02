"""Animals' ways through clips."""

from piebald.catalogue.kinds.declaration import Kind

KINDS: tuple[Kind, ...] = ()
