"""Opening whatever a person points at, and remembering it for next time."""

from contextlib import suppress
from pathlib import Path

from piebald import home
from piebald.catalogue.storage.store import DATABASE, Catalogue
from piebald.errors import CannotWrite, PiebaldError
from piebald.exchange.formats import archive
from piebald.progress import Progress

_RECENT_KEPT = 6


def open_catalogue(path: Path, *, create: bool = False, progress: Progress | None = None) -> Catalogue:
    """An archive is unpacked beside itself, into a new folder of its name."""
    if archive.is_archive(path):
        names = (path.stem if number == 1 else f"{path.stem} {number}" for number in range(1, 1000))
        path = archive.unpack(
            path, next(place for name in names if not (place := path.with_name(name)).exists()), progress
        )
    try:
        catalogue = Catalogue(path, create=create)
    except CannotWrite:
        if not (path / DATABASE).exists():
            raise
        catalogue = Catalogue(path, read_only=True)  # To look at, and to export elsewhere.
    with suppress(PiebaldError):
        folders = dict.fromkeys([catalogue.folder, *recent_catalogues()])
        home.remember(recent=[str(each) for each in folders][:_RECENT_KEPT])
    return catalogue


def recent_catalogues() -> list[Path]:
    return [Path(each) for each in home.user_settings().get("recent", []) if Path(each, DATABASE).exists()]
