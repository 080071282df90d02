"""Fetch, import and list every model that Piebald offers."""

from collections.abc import Sequence
from pathlib import Path

from piebald.errors import PiebaldError, WeightsUnavailable
from piebald.features import hub_models, weights
from piebald.files import copy_atomically
from piebald.progress import Progress

Model = weights.WeightFile | hub_models.HubModel


def every() -> list[Model]:
    return [*weights.KNOWN.values(), *hub_models.OFFERED.values()]


def find(model: Model) -> Path | None:
    return weights.find(model) if isinstance(model, weights.WeightFile) else hub_models.find(model)


def fetch(names: Sequence[str], progress: Progress, copies_in: Path | None = None) -> list[Model]:
    """Returns those still missing; each one's reason has gone to `progress`."""
    wanted = {name: weights.KNOWN.get(name) or hub_models.named(name) for name in names}
    if unknown := [name for name, model in wanted.items() if model is None]:
        raise PiebaldError(f"“{unknown[0]}” is not on offer; choose among {', '.join(each.name for each in every())}.")
    weights.try_all_hosts_again()
    missing: list[Model] = []
    for model in filter(None, wanted.values()):
        try:
            if isinstance(model, weights.WeightFile):
                found = weights.obtain(model, progress)
                if copies_in:
                    copy_atomically(found, copies_in / model.file_name)
            elif (found := hub_models.obtain(model, progress)) and copies_in:
                hub_models.copy_to(model, found, copies_in)
        except WeightsUnavailable as error:
            progress.notice(str(error))
            missing.append(model)
    return missing


def import_folder(folder: Path) -> list[Model]:
    optional = hub_models.import_folder(folder) if folder.is_dir() else []
    return [*weights.import_folder(folder, may_be_none=bool(optional)), *optional]
