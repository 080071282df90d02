"""`piebald open`."""

import os
import sys
from pathlib import Path

import piebald
from piebald_app.cli import options as shared
from piebald_app.cli.terminal import TerminalProgress


def add_to(commands: shared.Commands) -> None:
    shared.add_device(shared.command(commands, "open", "open a catalogue, or an archive, in the window", run))


def run(options: shared.Options, _progress: TerminalProgress) -> int:
    if options.catalogue and not options.catalogue.exists():
        raise piebald.PiebaldError(f"{options.catalogue} does not exist.")
    if not has_display() and not os.environ.get("QT_QPA_PLATFORM"):
        raise piebald.PiebaldError(
            "There is no display to open the window on; `piebald --help` lists what works without one."
        )
    return show_window(options.catalogue, options.device)


def has_display() -> bool:
    if os.environ.get("QT_QPA_PLATFORM") in ("offscreen", "minimal"):
        return False
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def show_window(catalogue: Path | None, device: str | None) -> int:
    if sys.platform == "win32":
        import torch  # noqa: F401  (There, torch's libraries fail to load after Qt's.)
    try:
        from piebald_app.gui.application import run_application
    except ImportError as error:
        raise piebald.PiebaldError(
            f"The window needs a system library that is missing ({error}); docs/install.md lists them."
        ) from error
    return run_application(catalogue, device)
