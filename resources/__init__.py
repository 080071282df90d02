"""Files that ship with the window."""
