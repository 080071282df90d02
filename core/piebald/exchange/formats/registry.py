"""Every format, once. The first that recognises a source reads it."""

from piebald.exchange.formats import (
    archive,
    camtrap_dp,
    coco,
    folder,
    id_book,
    mark,
    megadetector,
    secr,
    sightings_table,
    speciesnet,
    table,
    wildbook,
)
from piebald.exchange.formats.format import Format
from piebald.exchange.tables import herd_list

FORMATS = (
    Format("csv", "Table (CSV)", ".csv", sightings_table.write_csv),
    Format("xlsx", "Excel workbook", ".xlsx", sightings_table.write_xlsx),
    Format("herd-list", "List of animals and their details (CSV)", ".csv", herd_list.write_herd_list, counts="animal"),
    id_book.FORMAT,
    camtrap_dp.FORMAT,
    folder.FORMAT,
    wildbook.FORMAT,
    table.FORMAT,
    coco.FORMAT,
    speciesnet.FORMAT,
    megadetector.FORMAT,
    mark.FORMAT,
    secr.FORMAT,
    Format("archive", "Whole catalogue with its photos, in one file", ".piebald", archive.write_archive),
)
WRITERS = {each.name: each for each in FORMATS if each.write}
