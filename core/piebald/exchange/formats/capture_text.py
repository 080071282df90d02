"""What the readers of MARK's and secr's files share."""

from pathlib import Path

from bs4 import UnicodeDammit

from piebald import limits
from piebald.errors import PiebaldError

_MOST_BYTES = 100_000_000
_MOST_CELLS = 200_000_000
"""Animals times occasions."""


def text_of(path: Path) -> str:
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise PiebaldError(f"{path} is over the limit of {_MOST_BYTES // 10**6} MB for a file of captures.")
        data = path.read_bytes()
    except OSError as error:
        raise PiebaldError(f"{path} cannot be read: {error.strerror or error}.") from error
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup if data else ""
    if text is None or "\0" in text:
        raise PiebaldError(f"{path} is not a text file; save it as text or CSV.")
    return "\n".join(text.splitlines())


def check_size(path: Path, animals: int, occasions: int) -> None:
    if animals > limits.ROWS_PER_TABLE or occasions > limits.OCCASIONS_PER_HISTORY or animals * occasions > _MOST_CELLS:
        raise PiebaldError(
            f"{path} has {animals:,} animals on {occasions:,} occasions, and the limits are {limits.ROWS_PER_TABLE:,} "
            f"animals, {limits.OCCASIONS_PER_HISTORY:,} occasions and {_MOST_CELLS:,} for their product."
        )
