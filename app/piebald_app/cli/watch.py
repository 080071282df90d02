"""`piebald watch`."""

import argparse
import signal
import sys
import time
from dataclasses import replace
from datetime import datetime
from datetime import time as time_of_day
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import piebald
from piebald.cameras import addresses
from piebald.progress import Progress
from piebald_app.cli import options as shared
from piebald_app.cli.terminal import TerminalProgress

if TYPE_CHECKING:
    from piebald.cameras.settings import Camera, Setup
    from piebald.catalogue.storage.store import Catalogue
    from piebald.photos.box import Box


class _Parser(argparse.ArgumentParser):
    """Takes a SOURCE after an option too, and quotes no address in a refusal, which may end up in a service's log."""

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        options, rest = super().parse_known_args(args, namespace)
        if unknown := [each for each in rest if each.startswith("-")]:
            self.error(f"unrecognized arguments: {' '.join(unknown)}")
        if addresses.is_address(str(options.catalogue)):
            self.error("the catalogue's folder comes before the camera's address")
        options.sources = [*options.sources, *rest]
        return options, []

    def error(self, message: str) -> NoReturn:
        super().error(addresses.blanked(message))


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(commands, "watch", "follow cameras, with no window, until stopped", run)
    parser.add_argument(
        "sources",
        metavar="SOURCE",
        nargs="*",
        help="a folder, or an rtsp:// or http:// address (default: the cameras that are set up)",
    )
    parser.add_argument("--name", default="", help="what to call the camera")
    parser.add_argument("--site", default="", help="where it stands")
    parser.add_argument(
        "--region", metavar="X,Y,W,H", type=_region, help="the part of the picture to look at, in shares from 0 to 1"
    )
    parser.add_argument("--allowance", metavar="GB", type=float, help="disk space for all cameras (default: 10)")
    parser.add_argument("--message", metavar="ADDRESS", help="where the morning message goes; empty for nowhere")
    parser.add_argument("--message-at", metavar="HH:MM", type=_time_of_day, help="when it is sent (default: 07:00)")
    instead = parser.add_argument_group("instead of watching").add_mutually_exclusive_group()
    instead.add_argument("--save", action="store_true", help="keep these cameras and settings, on this computer")
    instead.add_argument("--list", action="store_true", help="say how each camera fares")
    instead.add_argument("--forget", metavar="NAME", help="remove a camera, and its alarm")
    instead.add_argument("--test-message", action="store_true", help="send the morning message now")
    shared.add_preset(parser, "balanced")
    shared.add_detect(parser)
    shared.add_device(parser)
    parser.__class__ = _Parser


def run(options: shared.Options, progress: TerminalProgress) -> None:
    from piebald.cameras import messages, settings
    from piebald.workflows import morning, rolls, watching

    def adjust(setup: "Setup") -> "Setup":
        given = {
            "allowance_gb": options.allowance,
            "message_address": options.message,
            "message_at": options.message_at,
        }
        return replace(setup, **{name: value for name, value in given.items() if value is not None})

    with piebald.Catalogue(options.catalogue, read_only=True) as catalogue:
        folder, set_up = catalogue.folder, rolls.cameras_of(catalogue)
        setup, cameras = adjust(settings.load(folder)), _cameras(options, set_up)
        if options.message:
            messages.check(options.message)
        if options.list or options.forget:
            return _list_or_forget(catalogue, set_up, options.forget, progress)
        if options.test_message:
            if not setup.message_address:
                raise piebald.PiebaldError("No morning message is set up; give its address with --message.")
            morning.send(catalogue, setup.message_address)
            return progress.say("Sent.")
    if options.save:
        for each in cameras:
            setup = setup if each.key == settings.WATCHED_FOLDER else setup.with_camera(each)
        settings.save(folder, setup)
        return progress.say(f"Saved. `piebald watch {options.catalogue}` and the window now follow it.")
    if not (cameras or set_up or setup.message_address):
        raise piebald.PiebaldError(f"{options.catalogue} has no camera yet; give a folder or a stream's address.")
    diary = _Diary()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: diary.cancel())
    chosen = {name: getattr(options, name) for name in ("preset", "detect", "device")}
    watching.watch(folder, cameras, adjust=adjust, progress=diary, **chosen)
    return diary.notice("Stopped.")


class _Diary(Progress):
    """One dated line for each event, as a service's log wants."""

    def notice(self, message: str) -> None:
        print(f"{datetime.now():%Y-%m-%d %H:%M:%S} {message}", file=sys.stderr, flush=True)


def _cameras(options: shared.Options, set_up: list["Camera"]) -> list["Camera"]:
    """A source that is set up already keeps its name, site and region, unless others are given."""
    from piebald.cameras.settings import camera_for

    if len(options.sources) != 1 and (options.name or options.region or (options.site and not options.sources)):
        raise piebald.PiebaldError("--name and --region are for one SOURCE, and --site for at least one.")
    known = {camera_for(each.folder or each.address).key: each for each in set_up}
    cameras = []
    for source in options.sources:
        camera = camera_for(source, options.name, options.site, options.region)
        if before := known.get(camera.key):
            name, site, region = options.name or before.name, camera.site or before.site, camera.region or before.region
            camera = replace(camera, key=before.key, name=name, site=site, region=region)
        elif camera.folder and not Path(camera.folder).is_dir():
            raise addresses.neither(source)
        cameras.append(camera)
    return cameras


def _list_or_forget(catalogue: "Catalogue", set_up: list["Camera"], name: str, progress: TerminalProgress) -> None:
    from piebald.cameras import settings, status
    from piebald.workflows import watching

    cameras = status.of_all(catalogue.folder, set_up, time.time())
    if not name:
        lines = (f"{each.name} ({each.key}): {each.alarm(time.time()) or 'working'}" for each in cameras)
        return progress.say("\n".join(lines) or "There is no camera.")
    meant = [each for each in cameras if name.strip().casefold() in (each.name.casefold(), each.key)]
    if len(meant) != 1:
        raise piebald.PiebaldError("Give one camera's name, or the key that --list shows after it.")
    with piebald.Catalogue(catalogue.folder, read_only=meant[0].key != settings.WATCHED_FOLDER) as opened:
        watching.remove_camera(opened, meant[0].key)
    return progress.say(f"Forgot the camera {meant[0].name}. What it brought stays.")


def _region(text: str) -> "Box":
    from piebald.photos.box import Box

    try:
        x, y, width, height = map(float, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError("give four numbers, such as 0,0.4,1,0.6") from None
    return Box(x, y, width, height, relative=True)


def _time_of_day(text: str) -> time_of_day:
    try:
        return datetime.strptime(text, "%H:%M").time()
    except ValueError:
        raise argparse.ArgumentTypeError("give a time such as 07:00") from None
