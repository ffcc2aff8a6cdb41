"""The trainer. It knows nothing of outlines: it lowers whatever loss a module gives for each row."""

import math
import random
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from accelerate.utils import gather_object

from outwright.errors import ModelError
from outwright.progress import log, progress_bar
from outwright.training.checkpoints import Checkpoints
from outwright.training.hardware import SheddingMemory, reusing_memory
from outwright.training.settings import LoopSettings

Group = Sequence[Any]
"""Rows that go through the model together, such as one article's outlines."""
Measures = dict[str, list[float]]
_GRADIENT_NORM = 1.0


@dataclass(frozen=True)
class Plan:
    name: str
    train: Sequence[Group]
    dev: Sequence[Group]
    settings: LoopSettings
    peak_rate: float
    share: float = 1.0
    """The part of the settings' epochs or steps that this stage takes."""


class Trainer:
    """`module(groups, seed)` gives 1-D tensors by name: each row's "loss", and any others to log."""

    def __init__(self, module: Any, plan: Plan, accelerator: Any, folder: Path) -> None:
        settings = plan.settings
        self._plan, self._settings, self._accelerator = plan, settings, accelerator
        self._batch_size = settings.batch_size or 1
        self._step_size = self._batch_size * settings.accumulate * accelerator.num_processes
        self._epoch_steps = math.ceil(len(plan.train) / self._step_size)
        self.steps = max(1, round(plan.share * (settings.steps or settings.epochs * self._epoch_steps)))
        trainable = {name: weight for name, weight in module.named_parameters() if weight.requires_grad}
        optimizer = torch.optim.AdamW(
            trainable.values(),
            weight_decay=settings.weight_decay,
            fused=accelerator.device.type in ("cpu", "cuda"),
        )
        self._module, self._optimizer = accelerator.prepare(module, optimizer)
        self.checkpoints = Checkpoints(folder, accelerator, self._module, self._optimizer, set(trainable))
        sheds = settings.checkpointing and accelerator.device.type == "cpu"
        self._memory = SheddingMemory() if sheds else nullcontext()
        self._orders: dict[int, list[Group]] = {}

    @reusing_memory()
    def fit(self) -> list[dict[str, Any]]:
        """Train, from the last checkpoint if there is one, and give a record of each step and dev loss."""
        done, history = self.checkpoints.restore()
        if done:
            log.info("Resuming %s after step %d of %d.", self._plan.name, done, self.steps)
        else:
            history += self._evaluate(0)
        every = self._settings.eval_every or math.ceil(self.steps / 4)
        saved = time.monotonic()
        with progress_bar(f"Training {self._plan.name}", self.steps - done, "steps") as bar:
            for step in range(done + 1, self.steps + 1):
                history.append(self.step(step))
                bar.set_postfix(loss=f"{history[-1]['loss']:.3f}", refresh=False)
                bar.update()
                if step % every == 0 or step == self.steps:
                    history += self._evaluate(step, history[-every:])
                is_due = time.monotonic() - saved >= 60 * self._settings.save_every
                if step < self.steps and gather_object([is_due])[0]:
                    self.checkpoints.save(step, history)
                    saved = time.monotonic()
        return history

    def step(self, step: int) -> dict[str, Any]:
        """Take optimiser step number `step`, counted from 1."""
        started, rate = time.monotonic(), self._rate(step)
        measures = self.accumulate(self._groups(step), hash((self._settings.seed, step)))
        if not all(map(math.isfinite, measures["loss"])):
            raise ModelError(
                f"The loss is not a number at step {step}. Lower the learning rate, or use precision fp32."
            )
        self._accelerator.clip_grad_norm_(self._module.parameters(), _GRADIENT_NORM)
        for group in self._optimizer.param_groups:
            group["lr"] = rate
        self._optimizer.step()
        self._optimizer.zero_grad()
        return self._record("train", step, measures) | {"rate": rate, "seconds": time.monotonic() - started}

    def accumulate(self, groups: Sequence[Group], seed: int) -> Measures:
        """Add the gradient of the mean loss of all the rows, however they fall among passes and processes."""
        accelerator, results = self._accelerator, []
        # Gradients are averaged over processes, and every process knows the whole step's rows.
        scale = accelerator.num_processes / sum(map(len, groups))
        self._module.train()
        for batch, is_real, is_last in self._batches(groups):
            # Putting off FSDP's reduction would leave whole gradients in every process.
            waits = not is_last and accelerator.distributed_type != "FSDP"
            with accelerator.no_sync(self._module) if waits else nullcontext():
                result = self._forward(batch, seed)
                loss = result["loss"].sum() * (scale * is_real)
                (accelerator.scaler.scale(loss) if accelerator.scaler else loss).backward()
            results += [{name: values.tolist() for name, values in result.items()}] * is_real
        return _joined(results)

    def _forward(self, batch: Sequence[Group], seed: int) -> dict[str, torch.Tensor]:
        # Accelerate adds this to a module's forward pass itself, except under FSDP.
        with self._accelerator.autocast(), self._memory:
            return self._module(batch, seed)

    def _batches(self, groups: Sequence[Group]) -> Iterator[tuple[Sequence[Group], bool, bool]]:
        """This process's batches. To keep in step, a process with none left repeats a row, unweighted."""
        size = self._batch_size
        starts = range(0, len(groups), size * self._accelerator.num_processes)
        for start in starts:
            first = start + size * self._accelerator.process_index
            batch = groups[first : first + size]
            yield batch or [groups[0][:1]], bool(batch), start == starts[-1]

    def _groups(self, step: int) -> Sequence[Group]:
        epoch, place = divmod(step - 1, self._epoch_steps)
        if epoch not in self._orders:
            shuffler = random.Random(f"{self._settings.seed} {epoch}")
            self._orders = {epoch: shuffler.sample(self._plan.train, len(self._plan.train))}
        return self._orders[epoch][place * self._step_size : (place + 1) * self._step_size]

    def _rate(self, step: int) -> float:
        warm = int(self._settings.warmup * self.steps)
        if step <= warm:
            return self._plan.peak_rate * step / warm
        return self._plan.peak_rate * (1 + math.cos(math.pi * (step - 1 - warm) / (self.steps - warm))) / 2

    @torch.no_grad()
    def _evaluate(self, step: int, recent: Sequence[dict[str, Any]] = ()) -> list[dict[str, Any]]:
        """Report progress, with the dev loss if there are rows for it."""
        losses = [record["loss"] for record in recent if record["split"] == "train"]
        figures, records = [f"loss {fmean(losses):.3f}"] if losses else [], []
        if self._plan.dev:
            self._module.eval()
            results = []
            with progress_bar("Dev loss", len(self._plan.dev), "texts") as bar:
                for batch, is_real, _ in self._batches(self._plan.dev):
                    result = self._forward(batch, self._settings.seed)
                    results += [{name: values.tolist() for name, values in result.items()}] * is_real
                    bar.update(len(batch) * self._accelerator.num_processes)
            measures = _joined(results)
            records.append(self._record("dev", step, measures))
            if step in (0, self.steps):
                records[0]["values"] = measures
            figures.append(f"dev loss {records[0]['loss']:.3f}")
        if figures:
            log.info("%s, step %d of %d: %s", self._plan.name, step, self.steps, ", ".join(figures))
        return records

    def _record(self, split: str, step: int, measures: Measures) -> dict[str, Any]:
        means = {name: fmean(values) for name, values in measures.items()}
        return {"stage": self._plan.name, "split": split, "step": step, **means}


def _joined(results: list[Measures]) -> Measures:
    """The values of every process."""
    joined: Measures = defaultdict(list)
    for result in gather_object(results):
        for name, values in result.items():
            joined[name] += values
    return dict(joined)
