"""What each of two processes runs: one step's gradient, then whole runs that are stopped and resumed."""

import sys
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import torch
from accelerate import DistributedType, FullyShardedDataParallelPlugin
from accelerate.state import AcceleratorState
from torch.distributed.fsdp import MixedPrecisionPolicy
from training.tiny import outline_rows, random_batch, tiny_model

from outwright import train_outliner
from outwright.training.hardware import start_accelerator
from outwright.training.loop import Plan, Trainer
from outwright.training.objectives import Objective
from outwright.training.settings import Settings

_SHORT = {"steps": 4, "checkpointing": True, "save_every": 0}
RUNS = {
    "ddp": _SHORT,
    "fsdp": _SHORT | {"full": True, "learning_rate": 5e-4},
    "fsdp-lora": _SHORT | {"objective": "tdpo", "learning_rate": 5e-4},
}


def gradient(articles, **options):
    settings, model = Settings(full=True, **options), tiny_model()
    batch = random_batch((3, 1, 2, 2)[:articles])
    plan = Plan("tkpo", batch, [], settings, 0)
    Trainer(Objective(model, settings), plan, start_accelerator("fp32"), Path()).accumulate(batch, seed=1)
    return torch.cat([weight.grad.flatten() for weight in model.parameters()])


def stopped_at(last, stage=None):
    """Interrupts training as it is about to take a step."""
    take = Trainer.step

    def step(trainer, number):
        if number == last and stage in (None, trainer._plan.name):
            raise KeyboardInterrupt
        return take(trainer, number)

    return patch.object(Trainer, "step", step)


def shard_on_cpu():
    """Accelerate offers FSDP only on GPUs, though torch's works on CPUs too."""
    state = AcceleratorState()
    state.distributed_type = DistributedType.FSDP
    state.fsdp_plugin = FullyShardedDataParallelPlugin(
        fsdp_version=2,
        auto_wrap_policy="transformer_based_wrap",
        mixed_precision_policy=MixedPrecisionPolicy(torch.float32),
    )


def stop_and_resume(model, output, **options):
    with suppress(KeyboardInterrupt), stopped_at(3):
        train_outliner(outline_rows(), model, output, precision="fp32", **options)
    train_outliner(outline_rows(), model, output, precision="fp32", **options)


if __name__ == "__main__":
    model, folder = sys.argv[1], Path(sys.argv[2])
    gradients = [gradient(articles, accumulate=2) for articles in (4, 3)]
    torch.save(gradients, folder / f"gradients-{torch.distributed.get_rank()}.pt")
    for name, options in RUNS.items():
        if name == "fsdp":
            shard_on_cpu()
        stop_and_resume(model, folder / name, **options)
    torch.distributed.destroy_process_group()
