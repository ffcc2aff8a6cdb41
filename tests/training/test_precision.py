"""Mixed precision, on a GPU if there is one: our gradient errs about as little as the plain version's."""

import pytest
import torch
from conftest import SMALL_MODEL
from training.plain import BATCH, SEED, gradient, moved_objective, plain_losses

from outwright.training.reader import Reader
from outwright.training.settings import PAIRED, Settings
from outwright.training.weights import Weights

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
ON_GPU = DEVICE == "cuda"
LOSS_SCALE = 256
"""Keeps float16's gradients from vanishing, as the trainer's scaler does."""


def errors(architecture, settings, dtype):
    """Of our gradient and of the plain one, both in `dtype`, relative to the plain one in float32."""
    objective, plain, reference = (each.to(DEVICE) for each in moved_objective(architecture, settings))

    def run(model, losses, dtype):
        with torch.autocast(DEVICE, dtype, enabled=dtype != torch.float32):
            loss = losses().mean()
        (LOSS_SCALE * loss).backward()
        found = gradient(model)
        model.zero_grad()
        return found

    def plainly():
        return torch.stack(list(plain_losses(plain, reference, settings)))

    exact = run(plain, plainly, torch.float32)
    passes = (objective, lambda: objective(BATCH, SEED)["loss"]), (plain, plainly)
    return [float((run(*each, dtype) - exact).norm() / exact.norm()) for each in passes]


@pytest.mark.parametrize("dtype", [torch.bfloat16, *[torch.float16, torch.float32] * ON_GPU], ids=str)
@pytest.mark.parametrize("objective", ["tkpo", "tdpo", *["sft", *PAIRED[:3]] * ON_GPU])
@pytest.mark.parametrize(
    ("architecture", "full"),
    [("qwen2", False), ("qwen2", True), ("scaled", True), *[("windowed", True), ("gpt2", False)] * ON_GPU],
)
def test_gradients_stay_close_to_float(architecture, full, objective, dtype):
    settings = Settings(objective=objective, k=7, full=full, checkpointing=full == (objective == "tdpo"))
    ours, plain = errors(architecture, settings, dtype)
    assert ours < 2 * plain + 1e-3


def test_a_real_model_shares_its_articles_in_bfloat16():
    """Its attention scores are far larger than a random model's, and don't bear rounding."""
    assert Reader(Weights(SMALL_MODEL, Settings(), torch.bfloat16).model).shares
