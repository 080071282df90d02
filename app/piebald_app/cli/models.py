"""`piebald models`."""

import sys
from pathlib import Path

import piebald
from piebald.features import all_models, hub_models, weights
from piebald_app.cli import options as shared
from piebald_app.cli.terminal import TerminalProgress


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(
        commands, "models", "list, fetch or import weights, or switch a catalogue's embedding", show, catalogue=False
    )
    actions = parser.add_subparsers(metavar="ACTION")
    shared.command(actions, "list", "what is on this computer, and each licence", show, catalogue=False)
    get = shared.command(actions, "fetch", "download what is missing", fetch, catalogue=False)
    get.add_argument("names", metavar="MODEL", nargs="*", help="optional models, as `models list` names them")
    get.add_argument("--all", action="store_true", help="every optional model too")
    get.add_argument("--to", metavar="FOLDER", type=Path, help="also copy them here, for `models import` elsewhere")
    take = shared.command(
        actions, "import", "take the weights that a folder holds, whatever their names", take_folder, catalogue=False
    )
    take.add_argument("folder", metavar="FOLDER", type=Path)
    switch = shared.command(actions, "use", "compare an embedding with a catalogue's own, then switch to it", use)
    switch.add_argument("model", metavar="MODEL")
    switch.add_argument("--yes", action="store_true", help="switch without asking")
    shared.add_device(switch)
    shared.add_device(shared.command(actions, "back", "switch a catalogue back to its earlier embedding", back))


def show(_options: shared.Options, progress: TerminalProgress) -> None:
    lines = ["Weights:"]
    for file in weights.KNOWN.values():
        found = weights.find(file)
        lines.append(
            f"  {file.title:22}{file.licence:14}{f'present  {found}' if found else f'missing  {file.address}'}"
        )
    lines.append("Embeddings on offer (any timm or Hugging Face name, or a file, works too):")
    lines += [f"  {name:22}{each.title:22}{each.licence}" for name, each in weights.EMBEDDINGS.items()]
    lines.append("Optional models, for `piebald models fetch MODEL`:")
    for model in hub_models.OFFERED.values():
        found = hub_models.find(model)
        lines.append(f"  {model.name:22}{f'here  {found}' if found else f'not fetched  {model.address}'}")
    progress.say("\n".join(lines))


def fetch(options: shared.Options, progress: TerminalProgress) -> None:
    names = [each.name for each in all_models.every()] if options.all else options.names or list(weights.KNOWN)
    if missing := all_models.fetch(names, progress, options.to):
        titles = ", ".join(each.title for each in missing)
        raise piebald.PiebaldError(
            f"Still missing: {titles}; download them elsewhere, and run `piebald models import FOLDER`."
        )
    progress.say(f"On this computer: {', '.join(names)}." if options.names else "All weights are on this computer.")


def take_folder(options: shared.Options, progress: TerminalProgress) -> None:
    progress.say(f"Imported {', '.join(each.title for each in all_models.import_folder(options.folder))}.")
    if missing := [each.title for each in weights.KNOWN.values() if not weights.find(each)]:
        progress.notice(f"Still missing: {', '.join(missing)}.")


def use(options: shared.Options, progress: TerminalProgress) -> None:
    from piebald.workflows import enrolling, training

    with piebald.Catalogue(options.catalogue, create=False) as catalogue:
        comparison = training.compare_embedding(catalogue, options.model, device=options.device, progress=progress)
        progress.say(comparison or "No photo can be held out, so the two cannot be compared.")
        if not options.yes and not (sys.stdin.isatty() and input("Switch to it? [y/N] ").lower().startswith("y")):
            progress.say("Nothing was changed. Add --yes to switch.")
            return
        training.use_embedding(catalogue, options.model, device=options.device, progress=progress)
        enrolling.study_seeds(catalogue, device=options.device, progress=progress)
        progress.say("Switched. `piebald models back` returns to the earlier one.")


def back(options: shared.Options, progress: TerminalProgress) -> None:
    from piebald.workflows import enrolling, training

    with piebald.Catalogue(options.catalogue, create=False) as catalogue:
        training.switch_back(catalogue)
        enrolling.study_seeds(catalogue, device=options.device, progress=progress)
        progress.say(f"Switched back to {training.embedding_title(catalogue)}.")
