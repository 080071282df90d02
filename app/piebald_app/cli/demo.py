"""`piebald demo`."""

from pathlib import Path
from typing import TYPE_CHECKING

import piebald
from piebald_app.cli import options as shared
from piebald_app.cli import window
from piebald_app.cli.terminal import TerminalProgress

if TYPE_CHECKING:
    from piebald.workflows.demo import DemoResult


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(
        commands,
        "demo",
        "draw a herd, identify its photos and a clip, and open the window",
        run,
        catalogue=False,
    )
    parser.add_argument("--no-window", action="store_true", help="print the result, and write one evidence picture")
    shared.add_device(parser)


def run(options: shared.Options, progress: TerminalProgress) -> int:
    from piebald.catalogue import reading
    from piebald.workflows import demo, explaining

    progress.say(demo.SYNTHETIC)
    with piebald.Catalogue(demo.demo_folder()) as catalogue:
        outcomes = demo.run_demo(catalogue, device=options.device, progress=progress)
        photos = [each for each in outcomes if not each.result.pass_number]
        _show(photos, "photo", progress)
        progress.say("Then some of them walked past a camera in the lane.")
        _show([each for each in outcomes if each.result.pass_number], "clip, pass", progress)
        if options.no_window or not window.has_display():
            best = max((each.result for each in photos), key=lambda result: result.confidence)
            query, seed = reading.sightings(catalogue, [best.sighting_id or 0, best.candidates[0].seed_id])
            picture = catalogue.folder / "evidence.png"
            picture.unlink(missing_ok=True)
            evidence = explaining.compare(catalogue, query.crop_key, seed.crop_key, progress, kinds=())
            explaining.save_picture(
                evidence, picture, caption=f"{Path(best.path).name} and a seed of {seed.name} (synthetic)"
            )
            progress.say(f"Evidence picture: {picture}")
            return 0
    return window.show_window(demo.demo_folder(), options.device)


def _show(outcomes: list["DemoResult"], heading: str, progress: TerminalProgress) -> None:
    progress.say(f"{heading:14}{'answer':17}{'confidence':12}{'verdict':9}truth")
    for result, truth in ((each.result, each.truth) for each in outcomes):
        where = Path(result.path).name + (f", {result.pass_number}" if result.pass_number else "")
        progress.say(f"{where:14}{result.identity:17}{result.confidence:<12.2f}{result.verdict:9}{truth}")
    progress.say(f"{sum(each.result.identity == each.truth for each in outcomes)} of {len(outcomes)} right.")
