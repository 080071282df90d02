"""Every format, once. The first that recognises a source reads it."""

from piebald.exchange.formats import (
    archive,
    camtrap_dp,
    coco,
    folder,
    herd_list,
    id_book,
    mark,
    matchypatchy,
    megadetector,
    secr,
    sightings_table,
    speciesnet,
    table,
    wildbook,
)

FORMATS = (
    sightings_table.CSV,
    sightings_table.XLSX,
    herd_list.FORMAT,
    id_book.FORMAT,
    camtrap_dp.FORMAT,
    folder.FORMAT,
    wildbook.FORMAT,
    matchypatchy.FORMAT,
    table.FORMAT,
    coco.FORMAT,
    speciesnet.FORMAT,
    megadetector.FORMAT,
    mark.FORMAT,
    secr.FORMAT,
    archive.FORMAT,
)
WRITERS = {each.name: each for each in FORMATS if each.write}
