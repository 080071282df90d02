"""`piebald compare`."""

import json
import os
from pathlib import Path

import piebald
from piebald.matching.presets import DEFAULT_PRESET, PRESETS
from piebald_app.cli import options as shared
from piebald_app.cli.terminal import TerminalProgress


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(commands, "compare", "say how likely two photos or animals are one animal", run)
    parser.add_argument("first", metavar="PHOTO", help="a photo, or an animal's name")
    parser.add_argument("second", metavar="OTHER", help="a photo, or an animal's name")
    parser.add_argument("--out", metavar="FILE", type=Path, help="save the evidence as a .png or .jpg picture")
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--preset", choices=list(PRESETS), default=DEFAULT_PRESET, help="how much work it gets")
    shared.add_device(parser)


def run(options: shared.Options, progress: TerminalProgress) -> None:
    from piebald.workflows.explaining import picture_format

    if options.out:
        picture_format(options.out)
        options.source = [Path(each) for each in (options.first, options.second) if os.path.isfile(each)]
        shared.check_out(options)
    with piebald.Catalogue(options.catalogue, create=False, read_only=True) as catalogue:
        compared = piebald.compare(
            catalogue, options.first, options.second, preset=options.preset, device=options.device, progress=progress
        )
        if options.out:
            compared.save(options.out, catalogue)
    progress.say(json.dumps(compared.facts(), indent=2) if options.json else str(compared))
