"""The one way to write a file where a person chose: checked, built aside, then moved into place."""

import errno
import filecmp
import hashlib
import itertools
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from piebald import home
from piebald.catalogue.files import pictures
from piebald.catalogue.storage.kv_cache import KvCache
from piebald.catalogue.storage.store import DATABASE, Catalogue
from piebald.errors import PiebaldError, writing_to
from piebald.files import sha256_of
from piebald.photos import finding
from piebald.progress import Progress

_ASIDE = ".piebald-part-"
_HASHED_UP_TO = 64 * 2**20
"""Bytes. A larger output, or a folder, counts as unchanged while its sizes and times are."""
_NEVER_WRITTEN_IN = (
    "crops",
    "cameras",
    "backups",
    "catalogue.lock",
    *(DATABASE + end for end in ("", "-wal", "-shm", "-journal")),
)
_NEVER_REPLACED_IN = ("photos", "models", "cache")
_LITTER = (".ds_store", "thumbs.db", "ehthumbs.db", "desktop.ini", ".directory")
"""What a file manager leaves in a folder that was only looked at."""


@dataclass
class Output:
    path: Path
    """Write here, and beside here: all that is beside it moves too."""
    final: Path
    """Where it ends up: the chosen place, unless another program holds that open."""


@contextmanager
def staged(
    path: str | os.PathLike[str],
    catalogue: Catalogue | None = None,
    progress: Progress | None = None,
    *,
    folder: bool = False,
) -> Iterator[Output]:
    """Nothing appears at `path` unless the block ends well. With `folder`, the output is one."""
    given = Path(path)
    check(given, catalogue, folder=folder)
    if _is_stream(given):
        with tempfile.TemporaryDirectory() as scratch, writing_to(given):
            yield (output := Output(Path(scratch, given.name), given))
            given.write_bytes(output.path.read_bytes())
        return
    target = Path(os.path.realpath(given))
    # A drive's root, or the folder that the person stands in, cannot be swapped for another.
    in_place = target.is_dir() and (
        os.path.ismount(target) or target == Path.cwd() or not os.access(target.parent, os.W_OK)
    )
    with writing_to(given), aside(target if in_place else target.parent) as scratch:
        output = Output(scratch / (target.name or "export"), given)
        if folder:
            output.path.mkdir()
        try:
            yield output
        except PiebaldError as error:
            error.args = (str(error).replace(str(scratch), str(target.parent)),)
            raise
        built, home_of = (output.path, target) if in_place else (scratch, target.parent)
        parts = sorted(built.iterdir(), key=lambda part: part == output.path)  # What names the others comes last.
        if in_place:
            check(given, catalogue, folder=True)
            _make_way(target, parts, scratch.parent)
        else:
            for part in parts:
                _check(home_of / part.name, catalogue, part.is_dir(), part)
        for part in parts:
            wanted = home_of / part.name
            placed = _move(part, wanted, scratch.parent / f"old-{part.name}")
            if placed != wanted:
                output.final = placed if part == output.path else output.final
                (progress or Progress()).notice(f"{wanted} is open in another program, so this is saved as {placed}.")


def check(path: str | os.PathLike[str], catalogue: Catalogue | None = None, *, folder: bool = False) -> None:
    """Refuse a place whose contents must not be replaced. Call it before long work; `staged` does again after."""
    _check(Path(path), catalogue, folder)


def _check(given: Path, catalogue: Catalogue | None, folder: bool, built: Path | None = None) -> None:
    target = Path(os.path.realpath(given))
    if _is_stream(given):
        return
    check_outside_catalogues(given)
    if not os.path.lexists(target):
        return
    if target.is_dir() and not folder:
        raise PiebaldError(f"{given} is a folder; give a file's name.")
    with writing_to(given), closing(_kv_cache()) as kv_cache:
        if folder and target.is_dir() and not _contents(target):
            return
        # Older releases kept no notes, but a folder that is only written again as it is loses nothing.
        is_ours = _is_ours(kv_cache, target) or bool(folder and built and _is_repeated_in(target, built))
        if folder and not (is_ours and target.is_dir()):
            raise PiebaldError(f"{given} already has something in it; choose a new or empty folder, or another name.")
        what = "holds original photos" if folder else "is an original photo"
        if catalogue and any(_is_original(catalogue, each, by_content=not is_ours) for each in _files_in(target)):
            raise PiebaldError(f"{given} {what} of {catalogue.name}, and Piebald will not write over it.")
        if kv_cache.get(f"originals {target}"):
            raise PiebaldError(f"{given} {what} of a catalogue, and Piebald will not write over it.")
        if is_ours:
            return
        if target.suffix.lower() in finding.PHOTO_SUFFIXES | finding.CLIP_SUFFIXES | {".sqlite", ".safetensors"}:
            raise PiebaldError(f"{given} is a photo, a catalogue or a model, and Piebald will not write over it.")
        if kv_cache.get(f"imported {target}") or (catalogue and _was_imported(catalogue, target)):
            raise PiebaldError(f"{given} was imported, and Piebald will not write over it; choose another name.")


def check_outside_catalogues(path: Path) -> None:
    if _belongs_to_a_catalogue(Path(os.path.realpath(path))):
        raise PiebaldError(f"{path} is part of a catalogue, and Piebald will not write over it.")


def note_imported(catalogue: Catalogue | None, paths: Iterable[str | os.PathLike[str]]) -> None:
    """Tables and the like that were read in. Photos and folders are passed over."""
    media = finding.PHOTO_SUFFIXES | finding.CLIP_SUFFIXES
    files = [Path(os.path.realpath(each)) for each in paths if Path(each).suffix.lower() not in media]
    if not (files := [each for each in files if each.is_file()]):
        return
    with closing(_kv_cache()) as kv_cache:
        for file in files:
            kv_cache.put(f"imported {file}", "yes")  # For commands that have another catalogue open, or none.
    if catalogue:
        with catalogue.transaction() as db:
            db.executemany(
                "INSERT OR REPLACE INTO imported_file VALUES (:path, :relative_path)",
                (pictures.path_columns(catalogue, file) for file in files),
            )


def note_originals(paths: Iterable[str]) -> None:
    """An export that some catalogue has taken its photos from is no longer Piebald's to replace."""
    if not (files := [Path(os.path.realpath(each)) for each in paths]):
        return
    with closing(_kv_cache()) as kv_cache:
        places = {folder for parent in {file.parent for file in files} for folder in (parent, *parent.parents)}
        for place in places | {file for file in files if kv_cache.get(f"wrote {file}")}:
            if not kv_cache.get(f"originals {place}"):
                kv_cache.put(f"originals {place}", "yes")


@contextmanager
def aside(folder: Path) -> Iterator[Path]:
    """An empty, hidden folder in `folder`, gone afterwards. One that a killed program left there goes too."""
    folder.mkdir(parents=True, exist_ok=True)
    for left in folder.glob(f"{_ASIDE}*"):
        with suppress(Timeout, OSError):
            FileLock(left / "lock").acquire(timeout=0).lock.release()
            shutil.rmtree(left)
    own = folder / f"{_ASIDE}{uuid.uuid4().hex[:8]}"
    try:
        own.mkdir()
        with FileLock(own / "lock", thread_local=False):
            (own / "new").mkdir()
            yield own / "new"
    finally:
        shutil.rmtree(own, ignore_errors=True)


def _make_way(folder: Path, parts: list[Path], discarded: Path) -> None:
    """In a folder that stays where it is. Old and new parts are noted first, so after a kill any mix is ours."""
    old, names = _contents(folder), {part.name for part in parts}
    with closing(_kv_cache()) as kv_cache:
        kv_cache.put(f"wrote in {folder}", "/".join(map(_part_signature, old + parts)))
        kv_cache.put(f"originals {folder}", "")
    for each in old:
        if each.name not in names:
            each.replace(discarded / f"old-{each.name}")


def _move(built: Path, wanted: Path, discarded: Path) -> Path:
    if built.is_file():
        with built.open("rb+") as file:
            os.fsync(file.fileno())
    others = (wanted.with_stem(f"{wanted.stem} ({number})") for number in itertools.count(2))
    signature = _signature(built) or ""
    with closing(_kv_cache()) as kv_cache:
        # Both are noted first, so that after a kill whichever of the two is there is known for ours.
        if (former := kv_cache.get(f"wrote {wanted}")) and former == _signature(wanted):
            kv_cache.put(f"wrote before {wanted}", former)
        kv_cache.put(f"wrote {wanted}", signature)
        kv_cache.put(f"originals {wanted}", "")  # The check found none left there.
        try:
            if wanted.is_dir():
                wanted.replace(discarded)
            return built.replace(wanted)
        except OSError as error:
            if not (wanted.exists() and (isinstance(error, PermissionError) or error.errno == errno.EBUSY)):
                raise
        free = next(each for each in others if not os.path.lexists(each))
        kv_cache.put(f"wrote {free}", signature)
        return built.replace(free)


def _is_ours(kv_cache: KvCache, target: Path) -> bool:
    """Piebald wrote it, and it is unchanged."""
    noted = {kv_cache.get(f"{age} {target}") for age in ("wrote", "wrote before")} - {None}
    if noted and _signature(target) in noted:
        return True
    parts = kv_cache.get(f"wrote in {target}")
    return bool(parts and target.is_dir() and set(parts.split("/")).issuperset(map(_part_signature, _contents(target))))


def _is_repeated_in(old: Path, new: Path) -> bool:
    if old.is_dir():
        return new.is_dir() and all(_is_repeated_in(each, new / each.name) for each in _contents(old))
    return old.is_file() and new.is_file() and filecmp.cmp(old, new, shallow=False)


def _part_signature(path: Path) -> str:
    return f"{path.name!a} {_signature(path)}"


def _signature(path: Path) -> str:
    try:
        if path.is_file() and path.stat().st_size <= _HASHED_UP_TO:
            return sha256_of(path)
        listing = [
            (str(each.relative_to(path)), each.stat().st_size, each.stat().st_mtime_ns) for each in _files_in(path)
        ]
    except OSError:
        return "unreadable"
    return hashlib.sha256(ascii(sorted(listing)).encode()).hexdigest()


def _files_in(path: Path) -> Iterator[Path]:
    if path.is_dir() and not path.is_symlink():
        for each in _contents(path):
            yield from _files_in(each)
    else:
        yield path


def _contents(folder: Path) -> list[Path]:
    return [
        each
        for each in folder.iterdir()
        if each.name.lower() not in _LITTER and not each.name.startswith((_ASIDE, "._"))
    ]


def _is_original(catalogue: Catalogue, file: Path, *, by_content: bool) -> bool:
    place = pictures.path_columns(catalogue, file)
    if catalogue.value("SELECT 1 FROM photo WHERE path = ? OR relative_path = ?", *place.values()):
        return True
    with suppress(OSError):
        return by_content and bool(catalogue.value("SELECT 1 FROM photo WHERE hash = ?", sha256_of(file)))
    return False


def _was_imported(catalogue: Catalogue, file: Path) -> bool:
    for path, relative in catalogue.rows("SELECT path, relative_path FROM imported_file"):
        for place in (path, catalogue.folder / relative):
            with suppress(OSError):
                if file.samefile(place):
                    return True
    return False


def _belongs_to_a_catalogue(target: Path) -> bool:
    for folder in target.parents:
        if os.path.isfile(folder / DATABASE):
            part = target.relative_to(folder).parts[0].lower()
            if part in _NEVER_WRITTEN_IN or (part in _NEVER_REPLACED_IN and os.path.lexists(target)):
                return True
    return False


def _is_stream(path: Path) -> bool:
    with suppress(OSError):
        return path.is_char_device() or path.is_fifo() or path.as_posix() in ("/dev/stdout", "/dev/stderr")
    return False


def _kv_cache() -> KvCache:
    return KvCache(home.home() / "files.sqlite")
