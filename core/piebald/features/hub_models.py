"""The optional embeddings and the detector: folders of files from Hugging Face. Imports no torch."""

import json
import os
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from piebald.errors import PiebaldError, WeightsUnavailable
from piebald.features import weights
from piebald.files import copy_atomically
from piebald.home import home
from piebald.progress import Progress

_CONFIG, _PROCESSOR = "config.json", "preprocessor_config.json"
_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
_NO_NETWORK = ("LocalEntryNotFoundError", "OfflineModeIsEnabled", "TransportError", "ConnectionError")


@dataclass(frozen=True)
class HubModel:
    name: str
    title: str
    licence: str
    repository: str
    settings: tuple[str, ...] = (_CONFIG,)

    @property
    def address(self) -> str:
        return f"{os.environ.get('HF_ENDPOINT', 'https://huggingface.co').rstrip('/')}/{self.repository}"


def _repository(source: str) -> str:
    return source.removeprefix("hf-hub:") if "/" in source else f"timm/{source}"


OFFERED = {
    name: HubModel(name, each.title, each.licence, _repository(each.source))
    for name, each in weights.EMBEDDINGS.items()
    if name not in weights.KNOWN
} | {"detr": HubModel("detr", "DETR ResNet-50", "Apache-2.0", "facebook/detr-resnet-50", (_CONFIG, _PROCESSOR))}


def named(name: str) -> HubModel | None:
    return next((each for each in OFFERED.values() if name.lower() in (each.name, each.repository.lower())), None)


def find(model: HubModel) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(model.repository, _CONFIG)
    places = [_own_place(model), *([Path(cached).parent] if isinstance(cached, str) else [])]
    return next((place for place in places if _files_in(place, model)), None)


def obtain(model: HubModel, progress: Progress) -> Path:
    """Its folder, downloaded if need be."""
    from huggingface_hub import errors, hf_hub_download

    if found := find(model):
        return found
    progress.start(f"Downloading {model.title}")
    try:
        for name in model.settings:
            hf_hub_download(model.repository, name, etag_timeout=weights.TIMEOUT_SECONDS)
        with suppress(errors.RemoteEntryNotFoundError):
            return Path(hf_hub_download(model.repository, _WEIGHTS[0])).parent
        return Path(hf_hub_download(model.repository, _WEIGHTS[1])).parent
    except Exception as error:  # The hub and its HTTP client share no base class.
        raise unavailable(model.name, error) from error


def unavailable(name: str, error: BaseException) -> WeightsUnavailable:
    """One plain sentence for whatever a hub's client raised."""
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    kinds = {kind.__name__ for each in chain for kind in type(each).__mro__}
    if "HfHubHTTPError" in kinds:
        why = "Hugging Face does not have it, or does not let it be downloaded"
    elif kinds.intersection(_NO_NETWORK):
        why = "Hugging Face cannot be reached"
    elif "https://huggingface.co" in str(error):  # transformers keeps no cause, and does not say which it was.
        why = "Hugging Face cannot be reached or does not have it"
    else:
        reason = (str(error).strip() or type(error).__name__).splitlines()[0]
        return WeightsUnavailable(f"{name} could not be loaded ({reason}).")
    model = named(name)
    advice = (
        f"With a network, run `piebald models fetch {model.name}`; without one, `piebald models import FOLDER`."
        if model
        else "Download its files elsewhere, and give their folder instead of its name."
    )
    return WeightsUnavailable(f"{model.title if model else name} is not on this computer, and {why}. {advice}")


def import_folder(folder: Path) -> list[HubModel]:
    """Take every offered model whose files lie together under `folder`."""
    taken = {}
    for config in sorted(folder.rglob(_CONFIG)):
        model = _recognised(config)
        if model and model not in taken and (files := _files_in(config.parent, model)):
            _check_whole(files[-1])
            taken[model] = files
    for model, files in taken.items():
        for file in files:
            copy_atomically(file, _own_place(model) / file.name)
    return list(taken)


def _check_whole(file: Path) -> None:
    """A cut copy, or git's stand-in for a large file, would hide a good download from then on."""
    from safetensors import SafetensorError, safe_open

    with suppress(SafetensorError, OSError):
        if file.suffix == ".safetensors":
            with safe_open(file, "numpy"):
                return
        with file.open("rb") as opened:
            if zipfile.is_zipfile(file) or opened.read(1) == b"\x80":  # PyTorch's format, and its older pickle
                return
    raise PiebaldError(f"{file} is cut short, or holds no weights; download it again.")


def copy_to(model: HubModel, found: Path, folder: Path) -> None:
    """As `import_folder` will know it on another computer."""
    for file in _files_in(found, model):
        copy_atomically(file, folder / model.name / file.name)


def _own_place(model: HubModel) -> Path:
    return home() / "weights" / model.name


def _files_in(folder: Path, model: HubModel) -> list[Path]:
    """None unless all are there."""
    files = [*(folder / name for name in model.settings), *[folder / n for n in _WEIGHTS if (folder / n).is_file()][:1]]
    return files if len(files) > len(model.settings) and all(file.is_file() for file in files) else []


def _recognised(config: Path) -> HubModel | None:
    """By its folder's name, as a person, git or Hugging Face's cache gives it, or by what its settings say."""
    folder = config.absolute().parent
    folders = {(folder.parents[1] if folder.parent.name == "snapshots" else folder).name.lower().rpartition("--")[2]}
    with suppress(OSError, ValueError, AttributeError):
        stated = json.loads(config.read_bytes())
        folders.add(f"{stated.get('architecture')}.{stated.get('pretrained_cfg', {}).get('tag')}")
        if stated.get("model_type") == "detr" and stated.get("backbone") == "resnet50" and not stated.get("dilation"):
            folders.add("detr" if len(stated.get("id2label", ())) == 91 else "")  # COCO's classes
        # Other publishers use the same names: microsoft/resnet-50 is not timm's.
        kind = [m for m in OFFERED.values() if ("architecture" in stated) == (m.name in weights.EMBEDDINGS)]
        return next((m for m in kind if {m.name, m.repository.lower().split("/")[1]} & folders), None)
    return None
