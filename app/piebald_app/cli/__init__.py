"""The `piebald` command. Each module here adds one subcommand, and imports its heavy parts only when run."""

import argparse
import io
import logging
import os
import re
import sqlite3
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from piebald.errors import PiebaldError
from piebald.version import VERSION
from piebald_app.cli import (
    audit,
    compare,
    conflicts,
    demo,
    enrol,
    estimate,
    evaluate,
    export,
    group,
    identify,
    import_,
    info,
    merge,
    models,
    relink,
    restore,
    roll_call,
    train,
    undo,
    unpack,
    watch,
    window,
)
from piebald_app.cli.terminal import TerminalProgress, terminal_progress
from piebald_app.log import log_path, start_logging

_COMMANDS = (
    window,
    demo,
    enrol,
    identify,
    compare,
    info,
    group,
    audit,
    import_,
    export,
    estimate,
    merge,
    conflicts,
    unpack,
    watch,
    relink,
    undo,
    restore,
    roll_call,
    evaluate,
    train,
    models,
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """It quotes what it did not understand, and a camera's address may hold a password."""
        super().error(re.sub(r"(\w+://)\S+", r"\1…", message))


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    parser = _Parser(
        prog="piebald", description="Tell individual animals apart in photos. With no command, opens the window."
    )
    parser.add_argument("--version", action="version", version=f"piebald {VERSION}")
    parser.add_argument(
        "--device", dest="window_device", metavar="DEVICE", help="cpu, cuda or mps (default: the best there is)"
    )
    parser.set_defaults(run=window.run, catalogue=None, device=None)
    commands = parser.add_subparsers(metavar="COMMAND")
    for command in _COMMANDS:
        command.add_to(commands)
    options = parser.parse_args(arguments)
    options.device = options.device or options.window_device
    start_logging()
    try:
        with terminal_progress() as progress:
            _warn_about_folder(options.catalogue, progress)
            return options.run(options, progress) or 0
    except PiebaldError as error:
        print(error, file=sys.stderr)
    except KeyboardInterrupt:
        print("Stopped. What was finished is kept; run it again to go on.", file=sys.stderr)
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        logging.getLogger("piebald").exception("Unexpected error")
        what = (
            "The catalogue's database is damaged, and `piebald restore` may help"
            if type(error) is sqlite3.DatabaseError
            else "Something unexpected went wrong"
        )
        print(f"{what} ({type(error).__name__}: {error}); the details are in {log_path()}.", file=sys.stderr)
    return 1


def _warn_about_folder(folder: Path | None, progress: TerminalProgress) -> None:
    if folder:
        from piebald.workflows.opening import warnings_about_folder

        for warning in warnings_about_folder(Path(folder)):
            progress.notice(warning)
