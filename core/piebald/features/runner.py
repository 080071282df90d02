"""A torch network on a device, and what happens when a GPU's memory runs out."""

import logging
import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import torch

from piebald.features.device import CPU, is_out_of_memory, lock_for

T = TypeVar("T")
R = TypeVar("R")

_GPU_BATCH = 32


def reduced_precision(device: torch.device) -> torch.dtype:
    """No CPU gets bfloat16: those that have it would give other answers than those that do not."""
    return torch.float16 if device.type == "cuda" else torch.float32


def free_memory(device: torch.device) -> None:
    if device.type in ("cuda", "mps"):
        getattr(torch, device.type).empty_cache()


class Runner:
    """Out of GPU memory, it halves its batch, and in the end moves to the CPU. Threads take turns at it."""

    def __init__(self, module: Any, device: str | torch.device, *, reduced: bool = True, cpu_batch: int = 8) -> None:
        self.module = module.eval().requires_grad_(False)
        self._reduced, self._cpu_batch = reduced, cpu_batch
        self._lock = threading.Lock()
        with lock_for(device):
            try:
                self._move_to(torch.device(device))
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                self._move_to(torch.device(CPU))

    def tensor(self, values: Any) -> torch.Tensor:
        return torch.as_tensor(values).to(self.device, self.dtype)

    def run(self, work: Callable[[Sequence[T]], Sequence[R]], items: Sequence[T]) -> list[R]:
        results: list[R] = []
        while len(results) < len(items):
            with self._lock, lock_for(self.device):
                try:
                    with torch.inference_mode():
                        results += work(items[len(results) : len(results) + self.batch])
                    continue
                except RuntimeError as error:
                    if self.device.type == CPU or not is_out_of_memory(error):
                        raise
                self._back_off()  # Out here, where the error no longer holds on to the failed batch's tensors.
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
        free_memory(self.device)
        if self.batch > 1:
            self.batch //= 2
        else:
            logging.getLogger(__name__).warning("The GPU is out of memory, so this network goes on with the CPU.")
            self._move_to(torch.device(CPU))

    def _move_to(self, device: torch.device) -> None:
        self.device = device
        self.dtype = reduced_precision(device) if self._reduced else torch.float32
        self.batch = self._cpu_batch if device.type == CPU else _GPU_BATCH
        self.module.to(device, self.dtype)
