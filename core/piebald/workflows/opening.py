"""Opening whatever a person points at, and remembering it for next time."""

import re
import shutil
from contextlib import suppress
from pathlib import Path

from piebald import home
from piebald.cameras import settings
from piebald.catalogue import history
from piebald.catalogue.storage.store import DATABASE, Catalogue
from piebald.errors import CannotWrite, PiebaldError
from piebald.exchange.formats import archive
from piebald.progress import Progress

_RECENT_KEPT = 6
_OWN_FILES = re.compile(rf"{re.escape(DATABASE)}(-wal|-shm)?|.+\.lock|backups|cache")
_SYNCED = {
    "Dropbox": r"dropbox( \(.+\)|-.+)?|.+ dropbox",
    "OneDrive": r"onedrive( - .+|-.+)?",
    "iCloud": r"icloud ?drive|mobile documents",
    "Google Drive": r"google ?drive(-.+)?|my drive",
}
"""What each service calls its folder, for a person and for an organisation."""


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


def discard_if_unused(folder: Path) -> None:
    """For a closed catalogue that nobody asked for by name. It stays if anything was decided, set up or put in it."""
    with suppress(PiebaldError, OSError):
        with Catalogue(folder, create=False) as catalogue:  # For writing, which is refused while another program does.
            is_used = any(not each.unattended or each.action != "setting" for each in history.lines(catalogue))
        has_files = not all(_OWN_FILES.fullmatch(each.name) for each in folder.iterdir())
        has_files |= len(list(folder.glob("backups/*.sqlite"))) > 1
        if not (is_used or has_files or settings.load(folder) != settings.Setup()):
            shutil.rmtree(folder)


def recent_catalogues() -> list[Path]:
    return [Path(each) for each in home.user_settings().get("recent", []) if Path(each, DATABASE).exists()]


def warnings_about(catalogue: Catalogue) -> list[str]:
    """What a person should know on opening it."""
    if catalogue.read_only:
        return [f"{catalogue.name} is on a read-only or full disk: you can look and export, but change nothing."]
    return warnings_about_folder(catalogue.folder)


def warnings_about_folder(folder: Path) -> list[str]:
    return [
        f"{folder} lies in a folder that {service} keeps in step with other computers, which can damage a catalogue "
        "while it is open. Move it elsewhere, and share it as an archive."
        for service, pattern in _SYNCED.items()
        if any(re.fullmatch(pattern, each.name, re.IGNORECASE) for each in folder.resolve().parents)
    ]
