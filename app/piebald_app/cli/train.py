"""`piebald train`."""

import piebald
from piebald_app.cli import options as shared
from piebald_app.cli.terminal import TerminalProgress


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(commands, "train", "train an embedding on your own animals", run, catalogue=False)
    shared.add_source(parser, "a catalogue, or a folder or table of named photos", several=False)
    parser.add_argument("--recipe", choices=("quick", "arcface", "triplet"), default="quick")
    parser.add_argument("--out", metavar="FILE", default="model.safetensors")
    parser.add_argument("--backbone", metavar="MODEL", help="any timm name (default: the recipe's)")
    parser.add_argument("--epochs", type=int)
    parser.add_argument(
        "--set",
        metavar="SETTING=VALUE",
        action="append",
        type=shared.assignment,
        default=[],
        help="override any other value",
    )
    shared.add_device(parser)


def run(options: shared.Options, progress: TerminalProgress) -> None:
    from piebald.training.recipes import Epoch

    def show(epoch: Epoch) -> None:
        loss = "untrained" if epoch.loss is None else f"loss {epoch.loss:.3f}"
        progress.notice(f"Epoch {epoch.number}: {loss}, held-out top-1 {epoch.accuracy:.1%}")

    settings = {
        name: getattr(options, name) for name in ("backbone", "epochs") if getattr(options, name) is not None
    } | dict(options.set)
    trained = piebald.train(
        options.source,
        options.out,
        recipe=options.recipe,
        settings=settings,
        how=shared.reading(options),
        device=options.device,
        progress=progress,
        on_epoch=show,
    )
    progress.say(
        f"Saved epoch {trained.best.number} (held-out top-1 {trained.best.accuracy:.1%}) as {trained.path}.\n"
        f"To see what it brings a catalogue, and switch to it: piebald models use CAT {trained.path}"
    )
