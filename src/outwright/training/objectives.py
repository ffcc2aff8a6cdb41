"""From a batch of articles to each row's loss, for every objective."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from outwright.training import losses
from outwright.training.packing import Exchange
from outwright.training.reader import Reader, chunks
from outwright.training.settings import PAIRED, Settings


@dataclass(frozen=True, slots=True)
class Example:
    """One row, as tokens."""

    number: int
    """Seeds its rejected tokens, so that they don't depend on how rows are batched."""
    prompt: Sequence[int]
    opposite_prompt: Sequence[int]
    answer: Sequence[int]
    rejected: Sequence[int] = ()
    """The same article's answer under the opposite attribute, for the objectives that need pairs."""
    weight: float = 0.5
    """TKPO's lambda."""
    attributes: tuple[str, ...] = ()


Batch = Sequence[Sequence[Example]]


class Objective(nn.Module):
    """All use of the weights is inside `forward`, as DDP and FSDP require."""

    def __init__(self, model: Any, settings: Settings) -> None:
        super().__init__()
        self.reader = Reader(model)
        self._settings = settings
        self._no_split_modules = list(model._no_split_modules or ())
        # A list hides the reference from the optimiser, the checkpoints and the distributed wrappers.
        self._reference = [_frozen_copy(self.reader)] if settings.objective in ("dpo", "cpo", "tdpo") else []

    def forward(self, batch: Batch, seed: int) -> dict[str, Tensor]:
        """Each row's "loss" and "cross_entropy"; in evaluation, each token's "margin" and "js" as well."""
        settings, rows = self._settings, [row for group in batch for row in group]
        is_paired = settings.objective in PAIRED
        groups = [
            [
                Exchange(row.prompt, answer)
                for row in group
                for answer in (row.answer, row.rejected)[: 1 + is_paired]
            ]
            for group in batch
        ]
        contrasts = settings.objective == "tkpo" or not self.training
        opposites = [[Exchange(row.opposite_prompt, row.answer) for row in group] for group in batch]
        states, opposite = self.reader.states(groups, opposites if contrasts else None)
        answers = [exchange.answer for group in groups for exchange in group]
        lengths = [len(answer) for answer in answers]
        tokens = torch.tensor([[token] for answer in answers for token in answer], device=states.device)
        measures = {}
        if is_paired:
            measures = self._compare(groups, states, tokens, lengths)
            if opposite is None:
                return measures
            states, tokens = (torch.cat(each.split(lengths)[::2]) for each in (states, tokens))
            lengths = lengths[::2]
        if opposite is not None:
            tokens = torch.cat([tokens, self._reject(opposite, tokens[:, 0], rows, seed)], 1)
        log_probs = self.reader.log_probs(states, tokens)
        by_row = log_probs.split(lengths)
        measures["cross_entropy"] = torch.stack([-each[:, 0].mean() for each in by_row])
        if settings.objective == "tkpo":
            each_row = zip(by_row, rows, strict=True)
            measures["loss"] = torch.stack(
                [losses.tkpo(each, row.weight, settings.tau, settings.reduction) for each, row in each_row]
            )
        if opposite is not None:
            measures["margin"] = losses.token_margin(log_probs)
            if not self.training:
                measures["js"] = self.reader.reduce(
                    states, lambda logits, at: losses.js_divergence(logits, self.reader.logits(opposite[at]))
                )
        return {"loss": measures["cross_entropy"]} | measures

    @torch.no_grad()
    def _reject(self, opposite: Tensor, accepted: Tensor, rows: Sequence[Example], seed: int) -> Tensor:
        sources = []
        for row in rows:
            source = torch.Generator(opposite.device).manual_seed(hash((seed, row.number)) % 2**32)
            sources += [source] * len(row.answer)
        rejected = []
        for at in chunks(len(opposite)):
            logits, noise = self.reader.logits(opposite[at]), None
            if self._settings.sampling == "multinomial":
                noise = torch.empty_like(logits, dtype=torch.float32)
                for line, source in zip(noise, sources[at], strict=True):
                    line.uniform_(generator=source)
            rejected.append(losses.rejected_tokens(logits, accepted[at], self._settings.k, noise))
        return torch.cat(rejected)

    def _compare(
        self, groups: Sequence[Sequence[Exchange]], states: Tensor, tokens: Tensor, lengths: list[int]
    ) -> dict[str, Tensor]:
        """The losses of pairs. Answers alternate: chosen, rejected."""
        settings = self._settings

        def totals(values: Tensor) -> Tensor:
            return torch.stack([each.sum(0) for each in values.split(lengths)])

        def with_divergence(logits: Tensor, at: slice) -> Tensor:
            divergence = losses.kl_divergence(reference.logits(reference_states[at]), logits)
            return torch.cat([losses.token_log_probs(logits, tokens[at]), divergence[:, None]], 1)

        if self._reference:
            reference = self._placed_reference()
            with torch.no_grad():
                reference_states, _ = reference.states(groups)
                baseline = totals(reference.log_probs(reference_states, tokens))[:, 0]
        if settings.objective == "tdpo":
            sums = totals(self.reader.reduce(states, with_divergence))
        else:
            sums = totals(self.reader.log_probs(states, tokens))
        means = sums[:, 0] / torch.tensor(lengths, device=states.device)
        if settings.objective == "simpo":
            loss = losses.simpo(means[::2], means[1::2], settings.beta or 2.0, settings.gamma)
        elif settings.objective == "orpo":
            loss = losses.orpo(means[::2], means[1::2], 0.1 if settings.weight is None else settings.weight)
        else:
            gains, beta = sums[:, 0] - baseline, settings.beta or 0.1
            if settings.objective == "tdpo":
                loss = losses.tdpo(gains[::2], gains[1::2], sums[::2, 1], sums[1::2, 1], beta)
            else:
                loss = losses.dpo(gains[::2], gains[1::2], beta)
        return {"loss": loss, "cross_entropy": -means[::2]}

    def _placed_reference(self) -> Reader:
        """On the model's device, and rounded as FSDP rounds the model, so that the two start out equal."""
        reference = self._reference[0]
        wanted, own = (each.model.get_input_embeddings().weight for each in (self.reader, reference))
        if own.dtype != wanted.dtype:
            for weight in reference.parameters():
                weight.data = weight.data.to(wanted.dtype)
        is_there = all(weight.device == wanted.device for weight in reference.parameters())
        return reference if is_there else reference.to(wanted.device)


def _frozen_copy(reader: Reader) -> Reader:
    """The model as training finds it. Only trainable weights are copied: under LoRA, the adapter."""
    untouched = {id(weight): weight for weight in reader.parameters() if not weight.requires_grad}
    return copy.deepcopy(reader, untouched).requires_grad_(False).eval()
