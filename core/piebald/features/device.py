"""Where networks run, in what precision, and what happens when a GPU's memory runs out."""

import ctypes
import logging
import platform
import shutil
import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

import torch
from threadpoolctl import ThreadpoolController

from piebald.errors import PiebaldError

T = TypeVar("T")
R = TypeVar("R")


def choose_device(requested: str | None = None) -> torch.device:
    """CUDA, then Apple's MPS, then the CPU."""
    if requested in (None, "auto"):
        return torch.device(
            "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
        )
    kind, _, number = str(requested).lower().partition(":")
    present = {"cpu": 1, "cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available())}
    if kind not in present or not (number or "0").isdecimal():
        raise PiebaldError(f"“{requested}” is not a device; choose cpu, cuda or mps.")
    if int(number or 0) >= present[kind]:
        raise PiebaldError(f"This computer has no {requested} device that PyTorch can use; try --device cpu.")
    return torch.device(str(requested).lower())


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    if device.type == "mps":
        return "Apple GPU"
    if torch.version.cuda is None and shutil.which("nvidia-smi"):
        return "CPU (the NVIDIA card is unused: this PyTorch is a CPU-only build)"
    return "CPU"


def reduced_precision(device: torch.device) -> torch.dtype:
    """Emulated bfloat16 is slower than float32, so a CPU gets it only with the instructions for it."""
    if device.type == "cuda":
        return torch.float16
    native = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
    return torch.bfloat16 if device.type == "cpu" and native else torch.float32


@cache
def has_fast_int8() -> bool:
    """Without these instructions, torch multiplies int8 matrices in a plain loop."""
    return getattr(torch.cpu, "_is_vnni_supported", lambda: False)() and torch.backends.mkldnn.is_available()


@cache
def tune_process() -> None:
    """Two process-wide settings, each of which about halves the time per photo on a laptop's CPU."""
    # numpy's idle BLAS threads spin on the cores that torch needs.
    ThreadpoolController().select(threading_layer="pthreads").limit(limits=1)
    # glibc hands each large tensor back to the system, and faults it in again page by page.
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        m_trim_threshold, m_mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(m_mmap_threshold, 64 << 20)
        libc.mallopt(m_trim_threshold, 256 << 20)


class Runner:
    """One network on one device. Out of GPU memory, it halves its batch, and in the end moves to the CPU."""

    def __init__(self, module: Any, device: torch.device, *, reduced: bool = True, cpu_batch: int = 8) -> None:
        self.module = module.eval().requires_grad_(False)
        self._reduced, self._cpu_batch = reduced, cpu_batch
        try:
            self._move_to(device)
        except torch.OutOfMemoryError:
            self._move_to(torch.device("cpu"))

    def tensor(self, values: Any) -> torch.Tensor:
        return torch.as_tensor(values).to(self.device, self.dtype)

    def run(self, work: Callable[[Sequence[T]], Sequence[R]], items: Sequence[T]) -> list[R]:
        results: list[R] = []
        while len(results) < len(items):
            try:
                with torch.inference_mode():
                    results += work(items[len(results) : len(results) + self.batch])
            except RuntimeError as error:
                # MPS raises a plain RuntimeError.
                if self.device.type == "cpu" or "out of memory" not in str(error):
                    raise
                self._back_off()
        return results

    def run_by_shape(
        self, work: Callable[[Sequence[T]], Sequence[R]], items: Sequence[T], shapes: Sequence[Any]
    ) -> list[R]:
        """Only inputs of one shape can share a batch."""
        results: dict[int, R] = {}
        for shape in dict.fromkeys(shapes):
            places = [place for place, each in enumerate(shapes) if each == shape]
            results.update(zip(places, self.run(work, [items[place] for place in places]), strict=True))
        return [results[place] for place in range(len(items))]

    def _back_off(self) -> None:
        torch.cuda.empty_cache()
        if self.batch > 1:
            self.batch //= 2
        else:
            logging.getLogger(__name__).warning("The GPU is out of memory, so this network goes on with the CPU.")
            self._move_to(torch.device("cpu"))

    def _move_to(self, device: torch.device) -> None:
        self.device = device
        self.dtype = reduced_precision(device) if self._reduced else torch.float32
        self.batch = self._cpu_batch if device.type == "cpu" else 32
        self.module.to(device, self.dtype)
