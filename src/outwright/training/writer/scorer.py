"""Each answer's log-probability, from a decoder-only model or an encoder-decoder."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from outwright.training.losses import token_log_probs
from outwright.training.packing import Exchange
from outwright.training.reader import Reader
from outwright.training.writer.passes import Laid, Pass

_MOST_PADDING = 0.1


class Scorer(nn.Module):
    """Logits are computed only where the loss falls."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.reader = _Seq2SeqReader(model) if model.config.is_encoder_decoder else Reader(model)

    def totals(self, laid: Sequence[Laid]) -> Tensor:
        """The summed log-probability of every answer, in order."""
        passes = [each for row in laid for each in row.passes]
        states = self._states(passes)
        targets = torch.tensor([[token] for each in passes for token in each.targets], device=states.device)
        log_probs = self.reader.log_probs(states, targets)[:, 0]
        return torch.stack([each.sum() for each in log_probs.split([n for row in laid for n in row.lengths])])

    def _states(self, passes: Sequence[Pass]) -> Tensor:
        if isinstance(self.reader, _Seq2SeqReader):
            return self.reader.read(passes)
        groups, wanted, offset = [], [], 0
        for each in passes:
            first = each.places[0]
            groups.append([Exchange(each.tokens[: first + 1], each.tokens[first + 1 :] + each.targets[-1:])])
            wanted += [offset + place - first for place in each.places]
            offset += len(each.tokens) - first
        states = self.reader.states(groups)[0]
        return states[torch.tensor(wanted, device=states.device)]


class _Seq2SeqReader(Reader):
    def _start_sharing(self) -> None:
        """Nothing is shared between passes, but as with sharing, states are taken before the head."""
        self.shares = True
        self._has_bias = bool(getattr(self.model, "final_logits_bias", torch.zeros(1)).any())
        if self.model.dtype == torch.bfloat16 and not torch.accelerator.is_available():
            # A CPU's fused kernel is slow in this type, and would add a quarter to the step.
            self.model.set_attn_implementation("eager")

    def logits(self, states: Tensor) -> Tensor:
        logits = super().logits(states)
        return logits + self.model.final_logits_bias if self._has_bias else logits

    def log_probs(self, states: Tensor, tokens: Tensor) -> Tensor:
        if self._has_bias:
            return self.reduce(states, lambda logits, at: token_log_probs(logits, tokens[at]))
        return super().log_probs(states, tokens)

    def read(self, passes: Sequence[Pass]) -> Tensor:
        """The head's input at every pass's places."""
        found = {}
        for batch in self._batches(passes):
            for number, states in zip(batch, self._before_head([passes[n] for n in batch]), strict=True):
                found[number] = states[torch.tensor(passes[number].places, device=states.device)]
        return torch.cat([found[number] for number in range(len(passes))])

    def _batches(self, passes: Sequence[Pass]) -> Iterator[list[int]]:
        """A CPU pays for padding and a GPU for calls. FSDP needs as many calls in every process."""
        if not self.model.get_input_embeddings().weight.is_cpu or torch.distributed.is_initialized():
            yield list(range(len(passes)))
            return
        sizes = [(len(each.source), len(each.tokens)) for each in passes]
        batch: list[int] = []
        for number in sorted(range(len(passes)), key=lambda number: sum(sizes[number])):
            own = [sizes[n] for n in (*batch, number)]
            padded = len(own) * sum(map(max, zip(*own, strict=True)))
            if padded > (1 + _MOST_PADDING) * sum(map(sum, own)):
                yield batch
                batch = []
            batch.append(number)
        yield batch

    def _before_head(self, passes: Sequence[Pass]) -> Tensor:
        device, caught = self.model.get_input_embeddings().weight.device, []

        def padded(rows: Sequence[Sequence[int]]) -> Tensor:
            width = max(map(len, rows))
            return torch.tensor([[*row, *[0] * (width - len(row))] for row in rows], device=device)

        def catch(_: Any, inputs: tuple[Tensor]) -> Tensor:
            # Each architecture scales its states in its own way, so they are taken as the head gets them.
            caught.append(inputs[0])
            return inputs[0][:, :0]

        with self.model.get_output_embeddings().register_forward_pre_hook(catch):
            self.model(
                input_ids=padded([each.source for each in passes]),
                attention_mask=padded([[1] * len(each.source) for each in passes]),
                decoder_input_ids=padded([each.tokens for each in passes]),
                use_cache=False,
            )
        return caught[0]
