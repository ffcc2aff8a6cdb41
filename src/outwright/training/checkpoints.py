"""Saving a run's state, so that after a kill it carries on as if nothing had happened.

The order of rows, the learning rate and all sampling follow from the step's number, so the state is only
the trainable weights, the optimiser and the history.
"""

import json
import shutil
import warnings
from pathlib import Path
from typing import Any

import torch.distributed.checkpoint as storage
from torch.distributed.checkpoint import state_dict as states

from outwright.errors import InputError
from outwright.files import write_file

_PROGRESS = "progress.json"
"""Written last: a folder without it was interrupted."""


class Checkpoints:
    """Each process writes its own shard, so on several machines `folder` must be shared."""

    def __init__(
        self, folder: Path, accelerator: Any, module: Any, optimizer: Any, trainable: set[str]
    ) -> None:
        self._folder, self._accelerator, self._module = folder, accelerator, module
        self._optimizer, self._trainable = optimizer.optimizer, trainable

    def save(self, step: int, history: list[dict[str, Any]]) -> None:
        accelerator, target = self._accelerator, self._folder / f"step-{step:09}"
        self._transfer(storage.save, self._state(), target)
        if accelerator.is_main_process:
            scaler = accelerator.scaler.state_dict() if accelerator.scaler else None
            write_file(target / _PROGRESS, json.dumps({"step": step, "history": history, "scaler": scaler}))
            for older in set(self._folder.glob("step-*")) - {target}:
                shutil.rmtree(older)
        accelerator.wait_for_everyone()

    def restore(self) -> tuple[int, list[dict[str, Any]]]:
        """Load the newest whole checkpoint, and give its step and history."""
        newest = max(self._folder.glob(f"step-*/{_PROGRESS}"), default=None)
        if newest is None:
            return 0, []
        state, progress = self._state(), json.loads(newest.read_bytes())
        self._transfer(storage.load, state, newest.parent)
        states.set_model_state_dict(
            self._module, state["model"], options=states.StateDictOptions(strict=False)
        )
        states.set_optimizer_state_dict(self._module, self._optimizer, state["optimizer"])
        if self._accelerator.scaler:
            self._accelerator.scaler.load_state_dict(progress["scaler"])
        return progress["step"], progress["history"]

    def whole_weights(self) -> dict[str, Any]:
        """The module's tensors, gathered from their shards. Only the main process is sure to get them."""
        options = states.StateDictOptions(full_state_dict=True, cpu_offload=True)
        return states.get_model_state_dict(self._module, options=options)

    def _state(self) -> dict[str, Any]:
        weights, optimizer = states.get_state_dict(self._module, self._optimizer)
        return {"model": {n: w for n, w in weights.items() if n in self._trainable}, "optimizer": optimizer}

    def _transfer(self, direction: Any, state: dict[str, Any], folder: Path) -> None:
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "torch.distributed is|Detected an existing checkpoint")
                direction(state, checkpoint_id=folder)
        except storage.CheckpointException as error:
            cause = next(iter(error.failures.values()))[0]
            raise InputError(
                f"Can't use the checkpoint {folder}: {cause}. "
                "Check the free disk space, or delete it to start again."
            ) from error
