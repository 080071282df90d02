"""Float tensors from PyTorch's format before 1.6, which DISK has. Newer PyTorch has no safe reader for it."""

import pickle
from collections import OrderedDict
from pathlib import Path
from typing import Any, BinaryIO

import torch

_HEADERS = 3
"""Pickles: a magic number, the format's version, and facts about the machine."""
_COUNT_BYTES = 8


def read_legacy_checkpoint(path: Path) -> Any:
    """After the headers come the contents, the keys of their storages, and then each storage's count and values."""
    with path.open("rb") as file:
        storages: dict[str, torch.Tensor] = {}
        *_, contents, keys = (_TensorsOnly(file, storages).load() for _ in range(_HEADERS + 2))
        for key in keys:
            file.read(_COUNT_BYTES)
            file.readinto(storages[key].numpy().data)
    return contents


class _TensorsOnly(pickle.Unpickler):
    def __init__(self, file: BinaryIO, storages: dict[str, torch.Tensor]) -> None:
        super().__init__(file)
        self._storages = storages

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _ALLOWED:
            raise pickle.UnpicklingError(f"{module}.{name} is no part of a float tensor")
        return _ALLOWED[module, name]

    def persistent_load(self, saved: Any) -> torch.Tensor:
        _, dtype, key, _, count, _ = saved
        return self._storages.setdefault(key, torch.empty(count, dtype=dtype))


def _view(storage: torch.Tensor, offset: int, size: tuple[int, ...], stride: tuple[int, ...], *_: Any) -> torch.Tensor:
    return storage.as_strided(size, stride, offset)


_ALLOWED = {
    ("collections", "OrderedDict"): OrderedDict,
    ("torch", "FloatStorage"): torch.float32,
    ("torch._utils", "_rebuild_tensor_v2"): _view,
}
