"""Log-probabilities through a bare linear head, a stretch of the vocabulary at a time.

Chunks of positions would read all the head's weights, and add to all their gradients, once for each chunk.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

CPU_LOGITS, GPU_LOGITS = 1 << 21, 1 << 26
"""How many exist at one time. A CPU's stay in its cache."""


class LinearLogProbs(torch.autograd.Function):
    """The log-probabilities of `tokens` [positions, n]. Products are computed in the type of `states`."""

    @staticmethod
    def forward(context: Any, states: Tensor, weight: Tensor, tokens: Tensor) -> Tensor:
        picked, tops, totals = torch.zeros_like(tokens, dtype=torch.float32), [], []
        for _, _, logits, places, inside in _stretches(states, weight, tokens):
            picked = logits.gather(1, places).where(inside, picked)
            tops.append(logits.amax(1, keepdim=True))
            totals.append(logits.sub_(tops[-1]).exp_().sum(1, keepdim=True))
        top = torch.stack(tops).amax(0)
        log_total = (torch.stack(totals) * (torch.stack(tops) - top).exp()).sum(0).log()
        context.save_for_backward(states, weight, tokens, top + log_total)
        return picked - top - log_total

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor | None, None]:
        states, weight, tokens, log_total = context.saved_tensors
        for_states, spread = torch.zeros_like(states, dtype=torch.float32), -gradient.sum(1, keepdim=True)
        for_weight = torch.empty_like(weight) if context.needs_input_grad[1] else None
        for stretch, rows, logits, places, inside in _stretches(states, weight, tokens):
            for_logits = logits.sub_(log_total).exp_().mul_(spread)
            for_logits = for_logits.scatter_add_(1, places, gradient * inside).to(states.dtype)
            for_states += for_logits @ rows
            if for_weight is not None:
                for_weight[stretch] = for_logits.T @ states
        return for_states, for_weight, None


def _stretches(
    states: Tensor, weight: Tensor, tokens: Tensor
) -> Iterator[tuple[slice, Tensor, Tensor, Tensor, Tensor]]:
    """Each stretch, its weights, its logits, the tokens' places in it, and whether they lie in it."""
    # A GPU's fast kernels need a multiple of 8.
    width = max(1, (CPU_LOGITS if states.is_cpu else GPU_LOGITS) // len(states) // 64) * 64
    for start in range(0, len(weight), width):
        stretch, offsets = slice(start, start + width), tokens - start
        rows = weight[stretch].to(states.dtype)
        places = offsets.clamp(0, len(rows) - 1)
        yield stretch, rows, (states @ rows.T).float(), places, places == offsets
