"""The training loop: seeded, resumable, and keeping the best epoch."""

import hashlib
import math
import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np
import torch

from piebald.errors import PiebaldError
from piebald.features.device import CPU, is_out_of_memory, lock_for
from piebald.features.runner import free_memory
from piebald.files import replacing
from piebald.parallel import batches
from piebald.progress import Progress
from piebald.training.dataset import Sample
from piebald.training.learners import Learner
from piebald.training.losses import loss_for
from piebald.training.recipes import Epoch, Recipe
from piebald.training.samplers import epoch_batches
from piebald.wording import duration

_REFERENCES_EACH = 5
_VALIDATED_PHOTOS = 600


def job_name(recipe: Recipe, samples: Sequence[Sample]) -> str:
    """The same for the same settings, photos and names."""
    return hashlib.sha256(repr((recipe, [(each.key, each.identity) for each in samples])).encode()).hexdigest()


def training_precision(device: torch.device) -> torch.dtype:
    """Emulated bfloat16 is slower than float32, so a CPU gets it only with the instructions for it."""
    if device.type == "cuda":
        return torch.float16
    native = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
    return torch.bfloat16 if device.type == CPU and native else torch.float32


class Trainer:
    def __init__(
        self,
        learner: Learner,
        recipe: Recipe,
        training: Sequence[Sample],
        held_out: Sequence[Sample],
        device: str | torch.device,
        checkpoint: Path,
    ) -> None:
        self.learner, self.recipe, self.device, self.checkpoint = learner, recipe, torch.device(device), checkpoint
        self.training, self.held_out = list(training), sorted(held_out, key=lambda each: each.key)[:_VALIDATED_PHOTOS]
        names, self.labels = np.unique([each.identity for each in training], return_inverse=True)
        with self._on_device():
            self.network = learner.network.to(device).requires_grad_(True)
            self.loss = loss_for(recipe, len(names), learner.dimensions).to(device)
        parameters = [*self.network.parameters(), *self.loss.parameters()]
        common = {"lr": recipe.learning_rate, "weight_decay": recipe.weight_decay}
        self.optimiser = (
            torch.optim.SGD(parameters, momentum=recipe.momentum, **common)
            if recipe.optimiser == "sgd"
            else torch.optim.AdamW(parameters, **common)
        )
        self.scaler = torch.amp.GradScaler(enabled=self.device.type == "cuda")
        self.epochs: list[Epoch] = []
        self.best: dict[str, torch.Tensor] = {}
        self._job = job_name(recipe, training)

    @property
    def best_epoch(self) -> Epoch:
        """Of equally good ones, the later."""
        return max(reversed(self.epochs), key=lambda epoch: epoch.accuracy)

    def run(self, progress: Progress, on_epoch: Callable[[Epoch], None]) -> dict[str, torch.Tensor]:
        """The best epoch's weights."""
        with self._on_device():
            self._resume(progress)
        steps = len(epoch_batches(self.labels, self.recipe, 0))
        left = self.recipe.epochs + 1 - max(len(self.epochs), 1)
        if self.device.type == CPU and left and not self.learner.card.frozen:
            progress.start("Measuring this computer's speed")
            # Checking costs about a third of a step for each batch of photos.
            checks = (len(self.held_out) + len(self._references())) / self.recipe.batch_size / 3
            progress.notice(
                f"Training on this CPU will take about {duration(self._step_seconds() * (steps + checks) * left)}."
            )
        for epoch in self.epochs:
            on_epoch(epoch)
        progress.start("Training", steps * left)
        for number in range(len(self.epochs), self.recipe.epochs + 1):
            loss = self._train_one(number, progress) if number else None
            self.epochs.append(Epoch(number, loss, self._validate(progress)))
            with self._on_device():
                if self.best_epoch.number == number:
                    self.best = {name: each.detach().cpu().clone() for name, each in self.network.state_dict().items()}
                self._save()
            on_epoch(self.epochs[-1])
        return self.best

    @contextmanager
    def _on_device(self) -> Iterator[None]:
        """A smaller batch would be another recipe, so running out of memory is the person's to settle."""
        with lock_for(self.device):
            try:
                yield
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
                free_memory(self.device)
                raise PiebaldError(
                    f"Training ran out of memory with batches of {self.recipe.batch_size}. Lower batch_size"
                    + ("." if self.device.type == CPU else ", or go on from the last epoch with --device cpu.")
                ) from error

    def _train_one(self, number: int, progress: Progress) -> float:
        recipe = self.recipe
        torch.manual_seed(recipe.seed * 100_003 + number)
        if recipe.final_learning_rate:
            share = (1 + math.cos(math.pi * (number - 1) / recipe.epochs)) / 2
            self.optimiser.param_groups[0]["lr"] = (
                recipe.final_learning_rate + (recipe.learning_rate - recipe.final_learning_rate) * share
            )
        self.network.train()
        losses = []
        for batch in epoch_batches(self.labels, recipe, number):
            with self._on_device():
                loss = self._loss_on(batch)
                self.optimiser.zero_grad()
                self.scaler.scale(loss).backward()
                self.scaler.step(self.optimiser)
                self.scaler.update()
                losses.append(loss.item())
            progress.advance()
        if not np.isfinite(losses).any():
            raise PiebaldError("Training went astray (the loss is no longer a number); lower the learning rate.")
        return float(np.nanmean(losses))

    def _loss_on(self, batch: np.ndarray) -> torch.Tensor:
        return self.loss(
            self._embed([self.training[place] for place in batch], augmented=True),
            torch.from_numpy(self.labels[batch]).to(self.device),
        )

    def _embed(self, samples: Sequence[Sample], *, augmented: bool) -> torch.Tensor:
        inputs = self.learner.inputs([each.key for each in samples], augmented).to(self.device)
        precision = training_precision(self.device)
        with torch.autocast(self.device.type, precision, enabled=precision != torch.float32):
            return self.network(inputs).float()

    def _step_seconds(self) -> float:
        """The second of two trial steps, which leave the network as it was."""
        before = {name: value.clone() for name, value in self.network.state_dict().items()}
        self.network.train()
        for _ in range(2):
            started = time.monotonic()
            with self._on_device():
                self._loss_on(epoch_batches(self.labels, self.recipe, 0)[0]).backward()
        self.network.load_state_dict(before)
        return time.monotonic() - started

    def _references(self) -> list[Sample]:
        return [
            self.training[place]
            for label in np.unique(self.labels)
            for place in np.flatnonzero(self.labels == label)[:_REFERENCES_EACH]
        ]

    def _validate(self, progress: Progress) -> float:
        self.network.eval()

        def vectors(samples: list[Sample]) -> torch.Tensor:
            parts = []
            for batch in batches(samples, self.recipe.batch_size):
                progress.check()
                with self._on_device():
                    parts.append(self._embed(batch, augmented=False).cpu())
            return torch.nn.functional.normalize(torch.cat(parts))

        references = self._references()
        with torch.no_grad():
            nearest = (vectors(self.held_out) @ vectors(references).T).argmax(1).tolist()
        return float(
            np.mean(
                [
                    references[place].identity == each.identity
                    for place, each in zip(nearest, self.held_out, strict=True)
                ]
            )
        )

    def _parts(self) -> dict[str, Any]:
        return {"network": self.network, "loss": self.loss, "optimiser": self.optimiser, "scaler": self.scaler}

    def _save(self) -> None:
        state = {name: part.state_dict() for name, part in self._parts().items()}
        with replacing(self.checkpoint) as scratch, scratch.open("wb") as file:
            torch.save(
                state | {"job": self._job, "best": self.best, "epochs": [astuple(each) for each in self.epochs]}, file
            )

    def _resume(self, progress: Progress) -> None:
        if not self.checkpoint.exists():
            return
        try:
            state = torch.load(self.checkpoint, map_location=CPU, weights_only=True)
        except (OSError, RuntimeError, EOFError, pickle.UnpicklingError):
            progress.notice(f"{self.checkpoint} is damaged, so training starts from the beginning.")
            return
        if state["job"] != self._job:
            progress.notice(f"{self.checkpoint} is of other photos or settings, so training starts from the beginning.")
            return
        for name, part in self._parts().items():
            if state[name]:  # The loss scaler has a state only on CUDA.
                part.load_state_dict(state[name])
        self.best, self.epochs = state["best"], [Epoch(*each) for each in state["epochs"]]
        progress.notice(f"Going on from epoch {len(self.epochs) - 1}, where training stopped.")
