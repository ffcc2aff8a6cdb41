"""Running a causal model over answers: first its states at their positions, then logits a chunk at a time."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from outwright.progress import log
from outwright.training.attention import ATTENTION
from outwright.training.hardware import compute_dtype
from outwright.training.head import LinearLogProbs
from outwright.training.losses import token_log_probs
from outwright.training.packing import Exchange, Layout, shared_length
from outwright.training.shortcuts import take_shortcuts

CHUNK = 128
"""Positions whose logits exist at one time."""

Groups = Sequence[Sequence[Exchange]]
"""Exchanges, grouped by the article that their prompts open with."""


def chunks(count: int) -> Iterator[slice]:
    return (slice(start, min(start + CHUNK, count)) for start in range(0, count, CHUNK))


class Reader(nn.Module):
    """Shares each article among its answers, where a trial shows that the architecture allows it."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        config = model.config.get_text_config()
        self._scale = (getattr(config, "logit_scale", None) or 1) / (
            getattr(config, "logits_scaling", None) or 1
        )
        self._cap = getattr(config, "final_logit_softcapping", None)
        self.shares = False
        if obstacle := self._start_sharing():
            log.info("Each answer is read apart from the others, which is slower: %s.", obstacle)
        else:
            take_shortcuts(model)

    def states(self, groups: Groups, opposites: Groups | None = None) -> tuple[Tensor, Tensor | None]:
        """A row for each answer token of `groups`; and the same, without gradient, for `opposites`."""
        if not self.shares:
            states = self._apart(groups)
            with torch.no_grad():
                return states, self._apart(opposites) if opposites else None
        first = Layout(keeps=bool(opposites))
        second = Layout(earlier=first)
        for index, exchanges in enumerate(groups):
            others = opposites[index] if opposites else ()
            shared = shared_length([*exchanges, *others])
            second.add(others, shared, first.add(exchanges, shared))
        states = self._together(first)
        with torch.no_grad():
            opposite = self._together(second) if opposites else None
        # Checkpoints hold on to the layout, and would fill it again.
        first.kept = None
        return states, opposite

    def logits(self, states: Tensor) -> Tensor:
        if not self.shares:
            return states
        logits = self.model.get_output_embeddings()(states)
        if self._scale != 1:
            logits = logits * self._scale
        return (logits / self._cap).tanh() * self._cap if self._cap else logits

    def log_probs(self, states: Tensor, tokens: Tensor) -> Tensor:
        """The log-probabilities of `tokens` [positions, n]."""
        head = self.model.get_output_embeddings()
        is_bare = type(head) is nn.Linear and head.bias is None and self._scale == 1 and not self._cap
        if self.shares and is_bare:
            return LinearLogProbs.apply(states.to(compute_dtype(head.weight)), head.weight, tokens)
        return self.reduce(states, lambda logits, at: token_log_probs(logits, tokens[at]))

    def reduce(self, states: Tensor, keep: Callable[[Tensor, slice], Tensor]) -> Tensor:
        """What `keep` makes of each chunk's logits. None is stored: the backward pass computes them again."""

        def reduced(piece: Tensor, places: slice) -> Tensor:
            return keep(self.logits(piece), places)

        pieces = zip(states.split(CHUNK), chunks(len(states)), strict=True)
        return torch.cat([checkpoint(reduced, *piece, use_reentrant=False) for piece in pieces])

    def _tensor(self, values: Sequence[Any]) -> Tensor:
        return torch.tensor(values, device=self.model.get_input_embeddings().weight.device)

    def _together(self, layout: Layout) -> Tensor:
        layout.tensors["predicting"] = places = self._tensor(layout.predicting)
        output = self.model.base_model(
            input_ids=self._tensor([layout.tokens]),
            position_ids=self._tensor([layout.positions]),
            use_cache=False,
            outwright_layout=layout,
        )
        return output.last_hidden_state.squeeze(0).index_select(0, places)

    def _apart(self, groups: Groups) -> Tensor:
        """The model's own logits. The padding follows the text, so no mask is needed."""
        exchanges = [exchange for group in groups for exchange in group]
        rows = [[*prompt, *answer[:-1]] for prompt, answer in exchanges]
        width = max(map(len, rows))
        tokens = self._tensor([row + row[-1:] * (width - len(row)) for row in rows])
        logits = self.model(input_ids=tokens, use_cache=False).logits
        places = [
            index * width + len(prompt) - 1 + offset
            for index, (prompt, answer) in enumerate(exchanges)
            for offset in range(len(answer))
        ]
        return logits.flatten(0, 1)[self._tensor(places)]

    @torch.no_grad()
    def _start_sharing(self) -> str | None:
        """Turn sharing on if it gives the model's own logits. Otherwise, say why not."""
        model, config = self.model, self.model.config.get_text_config()
        if not model.is_backend_compatible():
            return f"{type(model).__name__} doesn't use transformers' attention interface"
        # The lowest ids are often control tokens, on which bfloat16's own rounding would fail the trial.
        ids = list(range(min(320, model.get_input_embeddings().weight.shape[0]))[-15:])
        trial = [[Exchange(ids[:5], ids[5:11]), Exchange([*ids[:3], ids[11]], ids[12:])]]
        layout = Layout()
        layout.add(trial[0], shared_length(trial[0]))
        expected, usual = self._apart(trial).float(), model.config._attn_implementation
        self.shares, obstacle = True, None
        try:
            model.set_attn_implementation(ATTENTION)
            found = self.logits(self._together(layout)).float()
            tolerance = max(1e-3, 8 * torch.finfo(model.dtype).eps)
            kinds = set(getattr(config, "layer_types", None) or ())
            slides = "sliding_attention" in kinds if kinds else getattr(config, "sliding_window", None)
            if kinds - {"full_attention", "sliding_attention"} or (slides and not layout.windows):
                obstacle = "some of its layers are not plain attention"
            elif not (found - expected).norm() <= tolerance * expected.norm():
                obstacle = "sharing changed its predictions"
        except Exception as error:  # An architecture may object in any way.
            obstacle = " ".join(str(error).split())[:120]
        if obstacle:
            self.shares = False
            model.set_attn_implementation(usual)
        return obstacle
