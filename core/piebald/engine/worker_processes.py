"""Helper processes, for long jobs: the threads of one Python share a lock that leaves most cores waiting.

Not `multiprocessing`, which runs the caller's script again in each child, and whose children outlive a killed parent.
"""

import logging
import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Generic, Self, TypeVar

import psutil

from piebald.errors import Cancelled
from piebald.progress import Progress

T = TypeVar("T")
R = TypeVar("R")

FLAG = "--as-helper"
"""What a bundle, which has no Python to start, is started with."""
_SHARE_OF_FREE_MEMORY = 0.7
_WATCH_EVERY = 0.2
_APART: dict[str, Any] = {"start_new_session": True, "creationflags": getattr(subprocess, "CREATE_NO_WINDOW", 0)}
"""On POSIX and on Windows, so that Ctrl+C reaches only the parent, which ends its helpers itself."""


def room_for_workers(bytes_more: int) -> int:
    """How many fit in memory, each that much larger than this process."""
    each = psutil.Process().memory_info().rss + bytes_more
    return int(_SHARE_OF_FREE_MEMORY * psutil.virtual_memory().available / each)


class WorkerProcesses(Generic[T, R]):
    """Each calls `set_up`, which must pickle, and then does what that returned for one item at a time.

    All are ended once `progress` is cancelled, whatever they are doing.
    """

    def __init__(
        self, count: int, set_up: Callable[[], Callable[[T], R]], environment: Mapping[str, str], progress: Progress
    ) -> None:
        self._idle: deque[subprocess.Popen[bytes]] = deque()
        self._hired: list[tuple[subprocess.Popen[bytes], threading.Thread]] = []
        self._closed = threading.Event()
        arguments = [FLAG] if getattr(sys, "frozen", False) else ["-P", "-m", __name__]
        options: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        options["env"] = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path)), **environment}
        for _ in range(count):
            try:
                process = subprocess.Popen([sys.executable, *arguments], **options, **_APART)
            except OSError as error:
                logging.getLogger(__name__).warning("A helper could not be started: %s", error)
                break
            briefing = threading.Thread(target=self._ask, args=(process, set_up), daemon=True)
            self._hired.append((process, briefing))
            briefing.start()
        threading.Thread(target=self._watch, args=(progress,), daemon=True).start()

    def attempt(self, item: T) -> R | None:
        """None if no helper is free, or it fails. The caller then does the work, and meets any error itself."""
        try:
            process = self._idle.popleft()
        except IndexError:
            return None
        return self._ask(process, item)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self._dismiss()
        for process, briefing in self._hired:
            briefing.join()
            with suppress(OSError), process:
                pass

    def _dismiss(self) -> None:
        self._closed.set()
        for process, _ in self._hired:
            process.kill()

    def _watch(self, progress: Progress) -> None:
        try:
            while not self._closed.wait(_WATCH_EVERY):
                progress.check()
        except Cancelled:
            self._dismiss()

    def _ask(self, process: "subprocess.Popen[bytes]", message: object) -> Any:
        assert process.stdin and process.stdout
        try:
            pickle.dump(message, process.stdin)
            process.stdin.flush()
            answer, failure = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            answer, failure = None, repr(error)
        if not failure:
            self._idle.append(process)
        elif not self._closed.is_set():
            logging.getLogger(__name__).warning("A helper stopped, and the job goes on without it: %s", failure)
            process.kill()
        return answer


def serve() -> None:
    """A helper's whole life. It ends with its parent, whose end closes the pipe."""
    with open(0, "rb") as asked, open(os.dup(1), "wb") as answers:
        os.dup2(2, 1)  # Whatever a library prints would garble the answers.

        def say(answer: object, failure: str = "") -> None:
            answers.write(pickle.dumps((answer, failure)))
            answers.flush()

        try:
            work = pickle.load(asked)()
            say(None)
            while asked.peek(1):
                say(work(pickle.load(asked)))
        except Exception:
            say(None, traceback.format_exc())


if __name__ == "__main__":
    serve()
