"""One module for each format, all listed in `registry`."""
