"""A writer's loss: cross-entropy and, under dual learning, the summariser's and the term that ties them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from outwright.training.writer.passes import Laid
from outwright.training.writer.scorer import Scorer


@dataclass(frozen=True, slots=True)
class Example:
    """One row, as tokens. It has a pair of outline and text for each point, or without OC, one in all."""

    writing: Laid
    summaries: Laid | None = None
    marginals: Sequence[float] = ()
    """For each pair, log P(outline) - log P(text)."""


def dual_term(marginals: Tensor, text: Tensor, outline: Tensor, tokens: Tensor) -> Tensor:
    """Eq. 4 for each pair, with the difference taken per token: zero where the two models obey Bayes' rule.

    Args:
        marginals: log P(outline) - log P(text).
        text: The writer's log P(text | outline).
        outline: The summariser's log P(outline | text).
        tokens: The length of outline and text together.
    """
    return ((marginals + text - outline) / tokens).square()


class WriterObjective(nn.Module):
    """All use of the weights is inside `forward`, as DDP and FSDP require."""

    def __init__(self, writer: Any, summariser: Any = None, *, dual_weight: float = 0.0) -> None:
        super().__init__()
        self.writer = Scorer(writer)
        self.summariser = None if summariser is None else Scorer(summariser)
        self._dual_weight = dual_weight
        self._no_split_modules = list(writer._no_split_modules or ())

    def forward(self, batch: Sequence[Sequence[Example]], seed: int) -> dict[str, Tensor]:
        """Each row's "loss" and the writer's "cross_entropy"; with a summariser, "summariser" and "dual"."""
        rows = [row for group in batch for row in group]
        pairs = [len(row.writing.lengths) for row in rows]

        def by_row(values: Tensor) -> Tensor:
            return torch.stack([each.sum() for each in values.split(pairs)])

        def scored(scorer: Scorer, laid: Sequence[Laid]) -> tuple[Tensor, Tensor]:
            totals = scorer.totals(laid)
            return totals, totals.new_tensor([length for each in laid for length in each.lengths])

        text, text_tokens = scored(self.writer, [row.writing for row in rows])
        measures = {"cross_entropy": -by_row(text) / by_row(text_tokens)}
        if self.summariser is None:
            return measures | {"loss": measures["cross_entropy"]}
        outline, outline_tokens = scored(self.summariser, [row.summaries for row in rows if row.summaries])
        marginals = text.new_tensor([value for row in rows for value in row.marginals])
        terms = dual_term(marginals, text, outline, text_tokens + outline_tokens)
        measures["summariser"] = -by_row(outline) / by_row(outline_tokens)
        measures["dual"] = by_row(terms) / terms.new_tensor(pairs)
        # Each model's own loss reaches only its weights, so one sum gives both the paper's gradients.
        loss = measures["cross_entropy"] + measures["summariser"] + self._dual_weight * measures["dual"]
        return measures | {"loss": loss}
