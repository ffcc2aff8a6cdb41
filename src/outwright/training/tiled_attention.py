"""Causal attention on a CPU, as plain matrix products over a few queries at a time.

torch's kernel computes more of the hidden pairs, and its backward pass gives each thread whole heads, which
seldom divide evenly.
"""

import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

TILE_ROWS = 256
"""For each thread."""


class TiledAttention(torch.autograd.Function):
    """From [heads, positions, size] to [positions, heads, size]. The queries are the keys' last positions."""

    @staticmethod
    def forward(context: Any, query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
        groups, length = len(key), query.shape[1]
        # Scores are in bits, since exp2 takes half the time of exp.
        query = _folded(query.transpose(0, 1), groups) * (scale / math.log(2))
        key, value = key.contiguous(), value.contiguous()
        output, log_totals = (
            query.new_empty(*query.shape[:2], value.shape[2]),
            query.new_empty(*query.shape[:2], 1),
        )
        for rows, seen, scores in _tiles(query, key, length):
            top = scores.amax(1, keepdim=True)
            total = scores.sub_(top).exp2_().sum(1, keepdim=True)
            torch.mm(scores, value[seen], out=output[rows]).div_(total)
            log_totals[rows] = total.log2_().add_(top)
        context.save_for_backward(query, key, value, output, log_totals)
        context.scale = scale
        return _unfolded(output, length)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        query, key, value, output, log_totals = context.saved_tensors
        length, gradient = len(gradient), _folded(gradient, len(key))
        means = (gradient * output).sum(2, keepdim=True)
        for_query, for_key, for_value = (
            torch.empty_like(query),
            torch.zeros_like(key),
            torch.zeros_like(value),
        )
        for rows, seen, scores in _tiles(query, key, length):
            weights = scores.sub_(log_totals[rows]).exp2_()
            for_value[seen].addmm_(weights.T, gradient[rows])
            for_scores = (gradient[rows] @ value[seen].T).sub_(means[rows]).mul_(weights)
            torch.mm(for_scores, key[seen], out=for_query[rows])
            for_key[seen].addmm_(for_scores.T, query[rows], alpha=math.log(2))
        return _unfolded(for_query.mul_(context.scale), length).transpose(0, 1), for_key, for_value, None


def _folded(tensor: Tensor, groups: int) -> Tensor:
    """[positions, heads, size] as [key heads, rows, size], where a position has a row for each query head."""
    return tensor.unflatten(1, (groups, -1)).transpose(0, 1).contiguous().flatten(1, 2)


def _unfolded(tensor: Tensor, length: int) -> Tensor:
    return tensor.unflatten(1, (length, -1)).transpose(0, 1).flatten(1, 2)


_Index = tuple[int, slice]


def _tiles(query: Tensor, key: Tensor, length: int) -> Iterator[tuple[_Index, _Index, Tensor]]:
    """Some rows of the folded queries, the keys that they see, and their scores, which the next tile overwrites."""
    heads, before = query.shape[1] // length, key.shape[1] - length
    step = min(length, max(1, TILE_ROWS * torch.get_num_threads() // heads))
    hidden = query.new_full((step, step), -torch.inf).triu_(1).repeat_interleave(heads, 0)
    room = query.new_empty(step * heads * key.shape[1])
    for group in range(len(key)):
        for start in range(0, length, step):
            count = min(step, length - start)
            end = before + start + count
            rows, seen = (group, slice(start * heads, (start + count) * heads)), (group, slice(end))
            scores = torch.mm(query[rows], key[seen].T, out=room[: count * heads * end].view(-1, end))
            scores[:, -count:].add_(hidden[: count * heads, :count])
            yield rows, seen, scores
