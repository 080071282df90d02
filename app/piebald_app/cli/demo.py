"""`piebald demo`."""

from pathlib import Path

import piebald
from piebald_app.cli import options as shared
from piebald_app.cli import window
from piebald_app.cli.terminal import TerminalProgress


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(
        commands, "demo", "draw a small herd, identify its photos, and open the window on it", run, catalogue=False
    )
    parser.add_argument("--no-window", action="store_true", help="print the result, and write one evidence picture")
    shared.add_device(parser)


def run(options: shared.Options, progress: TerminalProgress) -> int:
    from piebald.catalogue import reading
    from piebald.workflows import demo, explaining

    progress.say(demo.SYNTHETIC)
    with piebald.Catalogue(demo.demo_folder()) as catalogue:
        outcomes = demo.run_demo(catalogue, device=options.device, progress=progress)
        progress.say(f"{'photo':14}{'answer':17}{'confidence':12}{'verdict':9}truth")
        for each in outcomes:
            progress.say(
                f"{Path(each.result.path).name:14}{each.result.identity:17}{each.result.confidence:<12.2f}"
                f"{each.result.verdict:9}{each.truth}"
            )
        progress.say(f"{sum(each.result.identity == each.truth for each in outcomes)} of {len(outcomes)} right.")
        if options.no_window or not window.has_display():
            best = max((each.result for each in outcomes), key=lambda result: result.confidence)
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
