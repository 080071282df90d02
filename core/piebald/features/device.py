"""Where networks run. Torch takes seconds to import, so it is asked only where there may be a GPU."""

import ctypes
import os
import platform
import shutil
import sys
import threading
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from importlib.metadata import version
from typing import Any

import cv2
from threadpoolctl import ThreadpoolController

from piebald.errors import PiebaldError

CPU = "cpu"
_OUT_OF_MEMORY = ("out of memory", "alloc_failed", "allocation_failed", "not_initialized", "invalid buffer size",
    "unable to find an engine", "unable to find a valid cudnn algorithm", "can't allocate memory")  # fmt: skip
"""As torch, cuBLAS, cuDNN and Metal say it."""
_GPU_BYTES_PER_PROCESS = 2_000_000_000
_mps_lock = threading.RLock()


def choose_device(requested: str | None = None) -> str:
    """CUDA, then Apple's MPS, then the CPU. A GPU is chosen only once it has done real work."""
    if requested in (None, "auto"):
        return next((each for each in _gpus_present() if not fault_of(each)), CPU)
    name = str(requested).lower()
    kind, _, number = name.partition(":")
    if kind not in (CPU, "cuda", "mps") or not (number or "0").isdecimal():
        raise PiebaldError(f"“{requested}” is not a device; choose cpu, cuda or mps.")
    if kind == CPU:
        return CPU
    if fault := fault_of(name):
        raise PiebaldError(f"This computer has no {requested} device that PyTorch can use ({fault}); try --device cpu.")
    return name


@cache
def fault_of(device: str) -> str:
    """Why that device cannot be used, or "". A card too old for this torch looks fine until a kernel runs."""
    import torch

    try:
        with lock_for(device):
            ones = torch.ones(1, 4, 4, 4).to(device)
            total = (torch.nn.functional.conv2d(ones, ones, padding=1) @ ones[0, 0, :3, :3]).sum().item()
    except (RuntimeError, AssertionError) as error:
        return str(error).strip().splitlines()[0].rstrip(".")
    return "" if total == 1200 else "it gave a wrong result"


def why_no_gpu() -> str:
    """For a person whose GPU goes unused; "" if there is none, or it works."""
    faults = [fault_of(each) for each in _gpus_present()]
    return faults[0] if faults and all(faults) else ""


def device_name(device: str) -> str:
    if device.startswith("cuda"):
        import torch

        return torch.cuda.get_device_name(device)
    if device.startswith("mps"):
        return "Apple GPU"
    return f"CPU (the GPU is unused: {fault})" if (fault := why_no_gpu()) else "CPU"


def room_for_processes(device: str) -> int:
    """How many more can work on it. On MPS that is untried, and so none does."""
    if not device.startswith("cuda"):
        return sys.maxsize if device == CPU else 0
    import torch

    return torch.cuda.mem_get_info(device)[0] // _GPU_BYTES_PER_PROCESS


def lock_for(device: object) -> AbstractContextManager[Any]:
    """Hold this around all work on a device. Two threads on MPS at once kill the process (pytorch issue 197805)."""
    return _mps_lock if str(device).startswith("mps") else nullcontext()


def is_out_of_memory(error: BaseException) -> bool:
    return isinstance(error, MemoryError) or any(each in str(error).lower() for each in _OUT_OF_MEMORY)


@cache
def tune_process() -> None:
    """Each core works on a photo of its own, so the libraries' own threads would only fight over them."""
    ThreadpoolController().select(user_api="blas").select(threading_layer="pthreads").limit(limits=1)
    cv2.setNumThreads(1)
    # glibc hands each large array back to the system, and faults it in again page by page.
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        m_trim_threshold, m_mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(m_mmap_threshold, 32 << 20)
        libc.mallopt(m_trim_threshold, 256 << 20)


def _gpus_present() -> list[str]:
    if sys.platform == "darwin":
        return ["mps"] * (platform.machine() == "arm64")
    has_nvidia = shutil.which("nvidia-smi") or os.path.exists("/dev/nvidiactl")
    # A ROCm build calls AMD's cards cuda too.
    return ["cuda"] if has_nvidia or (os.path.exists("/dev/kfd") and "rocm" in version("torch")) else []
