"""Progress and notices on stderr, results on stdout."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich import progress as bars
from rich.console import Console

from piebald.progress import Progress


class TerminalProgress(Progress):
    """A bar on a terminal; in a log, one line for each stage."""

    def __init__(self) -> None:
        super().__init__()
        self._console = Console(stderr=True)
        columns = (
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            bars.TimeRemainingColumn(),
        )
        self._bars = bars.Progress(*columns, console=self._console, transient=True, redirect_stdout=False)
        self._task = self._bars.add_task("")
        self._said: set[str] = set()

    def start(self, label: str, total: int = 0) -> None:
        if self._console.is_terminal:
            self._bars.reset(self._task, description=label)
            self._bars.start()
        elif total:
            print(f"{label} ({total:,})", file=sys.stderr)
        super().start(label, total)

    def changed(self) -> None:
        self._bars.update(self._task, completed=self.done, total=self.total or None)

    def notice(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            print(message, file=sys.stderr, flush=True)

    def say(self, text: object) -> None:
        """A result."""
        self.hide()
        print(text, flush=True)

    def table(self, out: Path | None, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        from piebald.catalogue.files import outputs
        from piebald.exchange.tables import sheets

        self.hide()
        if out is None or str(out) == "-":
            sheets.write_csv(sys.stdout, header, rows)
        else:
            with outputs.staged(out, progress=self) as output:
                sheets.write_rows(output.path, header, rows)

    def hide(self) -> None:
        if self._console.is_terminal:
            self._bars.stop()


@contextmanager
def terminal_progress() -> Iterator[TerminalProgress]:
    progress = TerminalProgress()
    try:
        yield progress
    finally:
        progress.hide()
