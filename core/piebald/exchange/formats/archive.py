"""One zip file with a catalogue and its photos, which opens on another computer."""

import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from piebald import limits
from piebald.catalogue import fields, packing, reading
from piebald.catalogue.files import crops, outputs, pictures
from piebald.catalogue.storage.store import DATABASE
from piebald.errors import PiebaldError, UnreadablePhoto, writing_to
from piebald.exchange.formats.format import Format
from piebald.exchange.formats.outgoing import Export
from piebald.files import open_regular, replacing
from piebald.progress import Progress
from piebald.wording import count

_PARTS = (DATABASE, "crops", "photos", "models")


def write_archive(export: Export) -> int:
    """The crops and originals of the sightings that it holds, and no others."""
    catalogue, progress = export.catalogue, export.progress
    if export.filter:
        raise PiebaldError(
            "An archive is the whole catalogue with its history, so it cannot be filtered; "
            "camtrap-dp sends a part with its photos."
        )
    export.shareable(fields.own_fields(catalogue))
    sightings, photos = reading.sightings(catalogue), reading.photos(catalogue)
    files = {each.relative_to(catalogue.folder): each for each in (catalogue.folder / "models").rglob("[!.]*.*")}
    away = lost = 0
    with replacing(export.out) as scratch, tempfile.TemporaryDirectory(dir=scratch.parent) as staging:
        database = packing.copy_for_archive(catalogue, Path(staging), locations=export.locations)
        for photo in progress.track("Checking the photos", photos, len(photos)):
            original = pictures.original(catalogue, photo) if export.locations else None
            files |= {pictures.place_inside(photo.hash, Path(photo.path).name): original} if original else {}
            away += original is None
        with zipfile.ZipFile(scratch, "w", strict_timestamps=False) as archive:
            archive.write(database, DATABASE)
            for each in progress.track("Packing the crops", sightings, len(sightings)):
                crop = pictures.crop_path(catalogue, each.crop_key)
                try:
                    jpeg = pictures.read_crop(catalogue, each.crop_key).jpeg
                    archive.writestr(crop.relative_to(catalogue.folder).as_posix(), crops.sealed(jpeg))
                except UnreadablePhoto:
                    lost += 1
                if (close_up := crop.with_suffix(".animal.jpg")).exists():
                    files[close_up.relative_to(catalogue.folder)] = close_up
            for name, file in progress.track("Packing", files.items(), len(files)):
                archive.write(file, name.as_posix())
    if away:
        reason = "they are away or replaced" if export.locations else "they may hold GPS positions"
        progress.notice(f"The originals of {count(away, 'photo')} are left out, because {reason}; the crops are in.")
    if lost:
        progress.notice(f"The crops of {count(lost, 'photo')} are left out, because they are lost, originals and all.")
    return len(sightings)


def is_archive(path: Path) -> bool:
    return path.is_file() and (
        path.suffix.lower() in (".zip", ".piebald")
        or (path.suffix.lower() not in (".xlsx", ".xlsm") and zipfile.is_zipfile(path))
    )


def unpack(path: Path, folder: Path, progress: Progress | None = None) -> Path:
    """Into a new folder, which appears only when it is whole."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise PiebaldError(f"{folder} already has something in it; choose a new folder to unpack {path.name} into.")
    try:
        with open_regular(path) as file, zipfile.ZipFile(file) as archive, writing_to(folder):
            folder.parent.mkdir(parents=True, exist_ok=True)
            members = _checked_members(path, archive, shutil.disk_usage(folder.parent).free)
            with outputs.aside(folder.parent) as staging:
                for member in (progress or Progress()).track("Unpacking", members, len(members)):
                    archive.extract(member, Path(staging, "catalogue"))
                if folder.exists():
                    folder.rmdir()
                Path(staging, "catalogue").rename(folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, OSError) as error:
        raise PiebaldError(f"{path} is damaged, or is not a Piebald archive ({error}).") from error
    outputs.note_imported(None, [path])
    return folder


def _checked_members(path: Path, archive: zipfile.ZipFile, free: int) -> list[zipfile.ZipInfo]:
    members = archive.infolist()
    size = sum(member.file_size for member in members)
    if size > limits.BYTES_PER_ARCHIVE or len(members) > limits.FILES_PER_ARCHIVE:
        raise PiebaldError(
            f"{path} unpacks to more than the limit of "
            f"{limits.BYTES_PER_ARCHIVE // 10**9} GB or {limits.FILES_PER_ARCHIVE:,} files."
        )
    if size > 10**9 and size > limits.ARCHIVE_EXPANSION * path.stat().st_size:
        raise PiebaldError(
            f"{path} unpacks to over {limits.ARCHIVE_EXPANSION} times its size, "
            "which is past the limit: photos never do."
        )
    if size > free:
        raise PiebaldError(f"{path} unpacks to {size / 1e9:.1f} GB, and the disk has only {free / 1e9:.1f} GB free.")
    if DATABASE not in archive.namelist():
        raise PiebaldError(f"{path} is not a Piebald archive: it has no {DATABASE}.")
    for member in members:
        if member.filename.startswith("/") or ".." in PurePosixPath(member.filename.replace("\\", "/")).parts:
            raise PiebaldError(f"{path} is refused: its file {member.filename!r} points outside the catalogue.")
    return [member for member in members if member.filename.split("/")[0] in _PARTS]


FORMAT = Format("archive", "Whole catalogue with its photos, in one file", ".piebald", write_archive, is_whole=True)
