"""The weight files that Piebald knows, and how they reach this computer. Imports no torch."""

import os
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from piebald.errors import PiebaldError, WeightsUnavailable
from piebald.files import copy_atomically, replacing, sha256_of
from piebald.home import home
from piebald.progress import Progress

TIMEOUT_SECONDS = 10
_RETRY_HOST_AFTER_SECONDS = 600
_LARGEST_FILE = 200_000_000
HOW_TO_GET = "With a network, run `piebald models fetch`; without one, `piebald models import FOLDER`."


@dataclass(frozen=True)
class WeightFile:
    name: str
    title: str
    licence: str
    sha256: str
    file_name: str
    """Also kornia's name for it in torch hub's folder, so that a copy already there is used."""
    url: str = ""
    hub_repository: str = ""

    @property
    def address(self) -> str:
        hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
        return self.url or f"{hub}/{self.hub_repository}/resolve/main/model.safetensors"


_LIGHTGLUE = "https://github.com/cvg/LightGlue/releases/download/v0.1_arxiv"
KNOWN = {
    each.name: each
    for each in (
        WeightFile(
            "dinov2-small",
            "DINOv2-small",
            "Apache-2.0",
            "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
            "dinov2-small.safetensors",
            hub_repository="facebook/dinov2-small",
        ),
        WeightFile(
            "aliked",
            "ALIKED",
            "BSD-3-Clause",
            "5be8704840ed662d9d8c561bf7279c222092674e7eb05fd0feab94899e9d82f2",
            "aliked-n16.pth",
            "https://github.com/Shiaoming/ALIKED/raw/main/models/aliked-n16.pth",
        ),
        WeightFile(
            "disk",
            "DISK",
            "Apache-2.0",
            "9c2ee4ded238892dfa51569941372601e35e4a74aa6f84ea80053d2ab1c07abe",
            "depth-save.pth",
            "https://raw.githubusercontent.com/cvlab-epfl/disk/master/depth-save.pth",
        ),
        WeightFile(
            "lightglue-aliked",
            "LightGlue for ALIKED",
            "Apache-2.0",
            "d975e965b105311a6143194852297dff4f02aea5cc2e10cecfed966ca0e22503",
            "aliked_lightglue_v0-1_arxiv-pth",
            f"{_LIGHTGLUE}/aliked_lightglue.pth",
        ),
        WeightFile(
            "lightglue-disk",
            "LightGlue for DISK",
            "Apache-2.0",
            "b5b21d47ea24f2c5e501aec9c91b9716e4c8c3429a4dc1e615c133c4c9378335",
            "disk_lightglue_v0-1_arxiv-pth",
            f"{_LIGHTGLUE}/disk_lightglue.pth",
        ),
    )
}


@dataclass(frozen=True)
class OfferedEmbedding:
    title: str
    licence: str
    source: str


DEFAULT_EMBEDDING = "dinov2-small"
_NON_COMMERCIAL = "CC BY-NC 4.0 (not for commercial use)"
EMBEDDINGS = {
    DEFAULT_EMBEDDING: OfferedEmbedding("DINOv2-small", "Apache-2.0", "facebook/dinov2-small"),
    "swin-b": OfferedEmbedding("Swin-B", "MIT", "swin_base_patch4_window7_224.ms_in22k_ft_in1k"),
    "resnet-50": OfferedEmbedding("ResNet-50", "Apache-2.0", "resnet50.a1_in1k"),
    "resnet-18": OfferedEmbedding("ResNet-18", "Apache-2.0", "resnet18.a1_in1k"),
    "megadescriptor-t": OfferedEmbedding("MegaDescriptor T-224", _NON_COMMERCIAL, "hf-hub:BVRA/MegaDescriptor-T-224"),
    "megadescriptor-b": OfferedEmbedding("MegaDescriptor B-224", _NON_COMMERCIAL, "hf-hub:BVRA/MegaDescriptor-B-224"),
    "megadescriptor-l": OfferedEmbedding("MegaDescriptor L-384", _NON_COMMERCIAL, "hf-hub:BVRA/MegaDescriptor-L-384"),
}

_silent_hosts: dict[str, float] = {}


def find(file: WeightFile) -> Path | None:
    """A copy on this computer whose sha256 is right."""
    return next((path for path in _places(file) if path.is_file() and sha256_of(path) == file.sha256), None)


def obtain(file: WeightFile, progress: Progress) -> Path:
    return find(file) or _download(file, progress)


def try_all_hosts_again() -> None:
    _silent_hosts.clear()


def fetch_all(progress: Progress) -> list[WeightFile]:
    """Returns those still missing; each one's reason has gone to `progress`."""
    try_all_hosts_again()
    missing = []
    for file in KNOWN.values():
        try:
            obtain(file, progress)
        except WeightsUnavailable as error:
            progress.notice(str(error))
            missing.append(file)
    return missing


def import_folder(folder: Path, *, may_be_none: bool = False) -> list[WeightFile]:
    """Take every known file under `folder`, whatever it is called."""
    if not folder.exists():
        raise PiebaldError(f"{folder} does not exist.")
    by_sum = {file.sha256: file for file in KNOWN.values()}
    taken = []
    for path in [folder] if folder.is_file() else sorted(folder.rglob("*")):
        worth_reading = path.is_file() and os.access(path, os.R_OK) and path.stat().st_size < _LARGEST_FILE
        if worth_reading and (file := by_sum.pop(sha256_of(path), None)):
            copy_atomically(path, _own_place(file))
            taken.append(file)
    if not taken and not may_be_none:
        raise PiebaldError(f"{folder} holds none of the weight files that `piebald models list` names.")
    return taken


def _own_place(file: WeightFile) -> Path:
    return home() / "weights" / file.file_name


def _places(file: WeightFile) -> list[Path]:
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    places = [
        _own_place(file),
        Path(os.environ.get("TORCH_HOME") or caches / "torch") / "hub/checkpoints" / file.file_name,
    ]
    if file.hub_repository:
        from huggingface_hub import try_to_load_from_cache

        if isinstance(cached := try_to_load_from_cache(file.hub_repository, "model.safetensors"), str):
            places.append(Path(cached))
    return places


def _download(file: WeightFile, progress: Progress) -> Path:
    import httpx2  # It finds the system's certificates, which urllib lacks on many Macs.

    host = urlsplit(file.address).netloc

    def failure(reason: object) -> WeightsUnavailable:
        return WeightsUnavailable(f"{file.title} could not be downloaded from {host} ({reason}).")

    if os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE"):
        raise failure("HF_HUB_OFFLINE is set")
    if time.monotonic() < _silent_hosts.get(host, 0):
        raise failure("it does not answer")
    with replacing(_own_place(file)) as scratch, scratch.open("wb") as target:
        progress.start(f"Downloading {file.title}")
        try:
            with httpx2.stream("GET", file.address, timeout=TIMEOUT_SECONDS, follow_redirects=True) as response:
                if not response.is_success:
                    raise failure(f"{response.status_code} {response.reason_phrase}")
                progress.total = int(response.headers.get("Content-Length", 0))
                for chunk in response.iter_bytes():  # As they come, so that a trickle can still be cancelled.
                    if target.tell() > _LARGEST_FILE:
                        break
                    target.write(chunk)
                    progress.advance(len(chunk))
        except httpx2.HTTPError as error:
            _silent_hosts[host] = time.monotonic() + _RETRY_HOST_AFTER_SECONDS
            raise failure(error) from error
        target.flush()
        if sha256_of(scratch) != file.sha256:
            raise failure("what came is not the expected file")
    return _own_place(file)


def canonical(name: str) -> str:
    """One spelling for each offered embedding, so that it has one set of cached features."""
    for short, offered in EMBEDDINGS.items():
        if name.lower() in (short, offered.source.lower(), offered.source.lower().removeprefix("hf-hub:")):
            return short
    return name
