"""Who may write to a catalogue, and when. The operating system holds each lock, so a killed program leaves none behind.

A person has one window or command open for writing at a time. Watchers write beside it, in short transactions that only
add and drop their own waiting passes. What cannot bear even that (a merge, a restore, a migration) takes a turn, as a
watcher does for each thing that it takes in.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from piebald.errors import CatalogueBusy, writing_to

_WRITER, _TURN, _NEXT = "catalogue.lock", "turn.lock", "next-turn.lock"
_CHECK_EVERY = 0.25
"""Seconds."""


@contextmanager
def writer(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / _WRITER, thread_local=False)
    with writing_to(folder):
        if not taken(lock):
            raise CatalogueBusy(f"{folder} is in use by another Piebald window or command; close that first.")
    try:
        yield
    finally:
        lock.release()


@contextmanager
def turn(folder: Path, check: Callable[[], object] = lambda: None) -> Iterator[None]:
    """Waits until no other turn is under way; `check` may raise to stop waiting. It is not re-entrant."""
    with ExitStack() as stack:
        # Whoever is next holds a second lock, or a watcher with a backlog would take every turn.
        with _awaited(folder / _NEXT, check):
            stack.enter_context(_awaited(folder / _TURN, check))
        yield


@contextmanager
def turn_if_free(folder: Path) -> Iterator[bool]:
    lock = FileLock(folder / _TURN)
    try:
        yield taken(lock)
    finally:
        lock.release()


def taken(lock: FileLock, patience: float = 0) -> bool:
    """False if another holds it."""
    with suppress(Timeout):
        lock.acquire(timeout=patience)
    return lock.is_locked


@contextmanager
def _awaited(path: Path, check: Callable[[], object]) -> Iterator[None]:
    lock = FileLock(path)
    with writing_to(path.parent):
        while not taken(lock, _CHECK_EVERY):
            check()
    try:
        yield
    finally:
        lock.release()
