"""A run is one or more stages. Each leaves its result on disk, so a resumed run skips those that are done."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch

from outwright.errors import ModelError
from outwright.files import write_file
from outwright.outlining.steering import EXPERTS_FOLDER
from outwright.training.folder import RunFolder
from outwright.training.fudge import PrefixLoss
from outwright.training.hardware import frozen_dtype
from outwright.training.loop import Plan, Trainer
from outwright.training.objectives import Example, Objective
from outwright.training.settings import Settings
from outwright.training.weights import Weights

Splits = Mapping[str, Sequence[Sequence[Example]]]
History = list[dict[str, Any]]


@dataclass(frozen=True)
class Learner:
    """A model to train."""

    start: str
    target: Path
    prefix: str
    """Its path inside the module that is trained."""
    is_extra: bool = False
    """Whether it is a new adapter that is only ever used beside the model `start`."""


@dataclass(frozen=True)
class Stages:
    folder: RunFolder
    accelerator: Any
    tokenizer: Any

    def tune(
        self,
        start: str,
        examples: Splits,
        settings: Settings,
        target: Path,
        share: float = 1.0,
        expert: str = "",
    ) -> History:
        """Train the model `start`, and save it or its adapter in `target`."""
        name = f"{expert} expert" if expert else settings.objective
        plan = Plan(name, examples["train"], examples["dev"], settings, settings.peak_rate, share)
        learner = Learner(start, target, "reader.model.", is_extra=bool(expert))
        return self.learn(plan, [learner], lambda model: Objective(model, settings))

    def learn(self, plan: Plan, learners: Sequence[Learner], objective: Callable[..., Any]) -> History:
        """Train the module that `objective` makes of the learners' models, and save each of them."""

        def train(work: Path) -> History:
            dtype = frozen_dtype(self.accelerator)
            weights = [Weights(each.start, plan.settings, dtype, fresh=each.is_extra) for each in learners]
            trainer = Trainer(objective(*(each.model for each in weights)), plan, self.accelerator, work)
            history, state = trainer.fit(), trainer.checkpoints.whole_weights()
            if self.accelerator.is_main_process:
                for learner, trained in zip(learners, weights, strict=True):
                    trained.save(_within(state, learner.prefix), learner.target)
                    if not learner.is_extra:
                        self.tokenizer.save_pretrained(learner.target)
            return history

        return self._once(plan.name, train)

    def experts(self, base: str, examples: Splits, settings: Settings) -> History:
        """DExperts: for each attribute, an adapter that has seen only its rows."""
        history, supervised = [], replace(settings, objective="sft")
        for name in _names(examples["train"]):
            own = {
                split: [
                    rows for group in groups if (rows := [row for row in group if name in row.attributes])
                ]
                for split, groups in examples.items()
            }
            history += self.tune(
                base, own, supervised, self.folder.result / EXPERTS_FOLDER / name, expert=name
            )
        # An expert's prompt has no attribute, so these figures would mean nothing.
        return [
            {k: v for k, v in record.items() if k not in ("margin", "js", "values")} for record in history
        ]

    def classifier(self, examples: Splits, settings: Settings, kinds: Mapping[str, str]) -> History:
        """FUDGE. `kinds` gives each attribute's kind."""

        def train(work: Path) -> History:
            names = _names([*examples["train"], *examples["dev"]])
            module = PrefixLoss(len(self.tokenizer), {name: kinds[name] for name in names}, settings.seed)
            plan = Plan("fudge", examples["train"], examples["dev"], settings, settings.peak_rate)
            trainer = Trainer(module, plan, self.accelerator, work)
            history, state = trainer.fit(), trainer.checkpoints.whole_weights()
            if self.accelerator.is_main_process:
                self.folder.result.mkdir(exist_ok=True)
                module.classifier.save(_within(state, "classifier."), self.folder.result)
            return history

        return self._once("fudge", train)

    def _once(self, name: str, train: Callable[[Path], History]) -> History:
        receipt = self.folder.work / f"{name}.json"
        if receipt.is_file():
            return json.loads(receipt.read_bytes())
        try:
            history = train(self.folder.work / name)
        except torch.OutOfMemoryError as error:
            raise ModelError(
                "Training ran out of GPU memory. Add --checkpointing, or lower --batch-size or --max-length."
            ) from error
        finally:
            self.accelerator.free_memory()
        if self.accelerator.is_main_process:
            write_file(receipt, json.dumps(history))
        self.accelerator.wait_for_everyone()
        return history


def _names(groups: Sequence[Sequence[Example]]) -> list[str]:
    return sorted({name for group in groups for row in group for name in row.attributes})


def _within(state: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    return {name.removeprefix(prefix): tensor for name, tensor in state.items() if name.startswith(prefix)}
