"""Every format, once. The first that recognises a source reads it."""

from piebald.exchange import (
    archive,
    camtrap_dp,
    capture_history,
    coco,
    folder,
    megadetector,
    sightings_table,
    speciesnet,
    table,
    wildbook,
)
from piebald.exchange.format import Format

FORMATS = (
    Format("csv", "Table (CSV)", ".csv", sightings_table.write_csv),
    Format("xlsx", "Excel workbook", ".xlsx", sightings_table.write_xlsx),
    camtrap_dp.FORMAT,
    folder.FORMAT,
    wildbook.FORMAT,
    table.FORMAT,
    coco.FORMAT,
    speciesnet.FORMAT,
    megadetector.FORMAT,
    Format("mark", "Capture histories for MARK", ".inp", capture_history.write_mark, options=("occasion_days",)),
    Format("secr", "Capture file for secr", ".txt", capture_history.write_secr, options=("occasion_days",)),
    Format("archive", "Whole catalogue with its photos, in one file", ".piebald", archive.write_archive),
)
WRITERS = {each.name: each for each in FORMATS if each.write}
