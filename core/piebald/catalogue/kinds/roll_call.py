"""What people record at a roll call."""

from piebald.catalogue.kinds.declaration import Kind

KINDS: tuple[Kind, ...] = ()
