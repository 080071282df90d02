"""MatchyPatchy's export: a table of boxes, in which individual_id is a row of its database and not a name."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from piebald.exchange.formats.format import Format, Given
from piebald.exchange.formats.table import read_sheet
from piebald.exchange.source import ReadOptions, Source, locate
from piebald.exchange.tables import columns
from piebald.exchange.tables.cells import degrees
from piebald.files import open_regular
from piebald.photos.finding import is_clip

_BOX = ("bboxx", "bboxy", "bboxw", "bboxh")
_ITS_OWN = {*_BOX, "viewpoint", "individualid", "name", "filepath"}
_SIDES = {"0": "left", "1": "right", "any": ""}


def is_export(given: Given) -> bool:
    return set(map(columns.squeezed, given.sheet[0])) >= _ITS_OWN


def read_export(given: Given, how: ReadOptions) -> Source:
    header, body = given.sheet
    at = {columns.squeezed(heading): place for place, heading in enumerate(header)}
    rate_of, rows, unplaced = cache(_frame_rate), [], set()
    for number, row in body:
        row[at["viewpoint"]] = _SIDES.get(side := row[at["viewpoint"]].removesuffix(".0").casefold(), side)
        if degrees(row[at["bboxw"]], 1) == -1:  # Its mark of a photo that it has not searched yet.
            for part in _BOX:
                row[at[part]] = ""
        moment = ""
        if "frame" in at and is_clip(Path(row[at["filepath"]])):
            frame = degrees(row[at["frame"]], 10**9)
            rate = rate_of(locate(row[at["filepath"]], how.root, given.path.parent))
            moment = str(round(1000 * frame / rate)) if frame is not None and rate else ""
            unplaced |= set() if moment else {number}
        rows.append((number, type(row)([*row[: len(header)], moment, *row[len(header) :]])))
    how = replace(how, columns={"identity": header[at["name"]]} | dict(how.columns))
    source = read_sheet(given.path, [*header, "frame_ms"], rows, how)
    why = "its clip cannot be opened here, or the row names no frame of it"
    source.entries = [replace(each, problem=why) if each.row in unplaced else each for each in source.entries]
    source.kind, source.headings = "MatchyPatchy export", header
    source.columns.pop("frame_ms", None)
    return source


def _frame_rate(clip: Path) -> float | None:
    import av

    try:
        with open_regular(clip) as file, av.open(file, "r") as container:
            return float(container.streams.video[0].average_rate or 0)
    except (OSError, IndexError, av.FFmpegError):
        return None


FORMAT = Format("matchypatchy", "MatchyPatchy export", ".csv", None, is_export, read_export)
