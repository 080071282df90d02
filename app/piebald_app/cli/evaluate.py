"""`piebald evaluate`."""

import piebald
from piebald_app.cli import options as shared
from piebald_app.cli.terminal import TerminalProgress


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(
        commands, "evaluate", "measure accuracy on named photos, and write a report", run, catalogue=False
    )
    shared.add_source(parser, "a catalogue, or a folder or table of named photos", several=False)
    parser.add_argument("--out", metavar="DIR", required=True, help="for report.html and metrics.json")
    parser.add_argument("--protocol", choices=("open-set", "fusion", "cows"), default="open-set")
    shared.add_preset(parser, None)
    parser.add_argument("--embedding", metavar="MODEL", help="default: the catalogue's, or DINOv2-small")
    parser.add_argument("--recipe", help="for the papers' protocols: first train with arcface, triplet or quick")
    parser.add_argument(
        "--set",
        metavar="SETTING=VALUE",
        action="append",
        type=shared.assignment,
        default=[],
        help="override a value of the recipe",
    )
    parser.add_argument("--seed", type=int, default=0, help="of the random splits")
    shared.add_device(parser)
    cows = parser.add_argument_group("the cows protocol (the defaults are the paper's)")
    cows.add_argument("--variants", metavar="1,2,3,4", type=_numbers)
    cows.add_argument(
        "--known", metavar="10,50,90", type=_numbers, dest="known_percents", help="percentages of the cows to train on"
    )
    cows.add_argument("--folds", type=int)
    cows.add_argument("--seeds", metavar="1,5,all", type=_numbers, dest="seed_counts", help="seeds per cow")
    cows.add_argument("--other-farm", metavar="SOURCE", help="for variant 4")
    cows.add_argument(
        "--knn-only", action="store_const", const=False, dest="matcher", help="leave out Piebald's matcher"
    )


def run(options: shared.Options, progress: TerminalProgress) -> None:
    from piebald.evaluation.cow_paper import CowProtocol

    stated = {
        name: getattr(options, name) for name in ("variants", "known_percents", "folds", "seed_counts", "matcher")
    }
    report = piebald.evaluate(
        options.source,
        options.out,
        cows=CowProtocol(**{name: value for name, value in stated.items() if value is not None}),
        settings=dict(options.set),
        how=shared.reading(options),
        progress=progress,
        **{
            name: getattr(options, name)
            for name in ("protocol", "preset", "embedding", "recipe", "other_farm", "seed", "device")
        },
    )
    progress.say("\n".join([*report.summary, f"The report is in {options.out}."]))


def _numbers(text: str) -> list[int]:
    return [0 if part == "all" else abs(int(part)) for part in text.split(",")]
