"""Laying many prompts and answers in one unpadded sequence, with each article in it once.

    [article][prompt's end + answer 1][prompt's end + answer 2] [next article]...

Attention is told the layout, so each answer sees its article and itself. A passed cache would do the
same, but transformers drops it under activation checkpointing; a 4D mask would compute the hidden pairs too.
"""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import torch
import transformers
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

ATTENTION = "outwright_shared"


class Exchange(NamedTuple):
    prompt: Sequence[int]
    answer: Sequence[int]


def shared_length(exchanges: Sequence[Exchange]) -> int:
    """How many tokens all the prompts open with. A prompt's last token predicts, so it is never shared."""
    columns = zip(*(exchange.prompt[:-1] for exchange in exchanges), strict=False)
    return sum(1 for _ in takewhile(lambda tokens: len(set(tokens)) == 1, columns))


class _Segment(NamedTuple):
    length: int
    group: int
    shared: int
    holds_article: bool


_Articles = dict[tuple[Any, int], tuple[Tensor, Tensor]]
"""Keys and values, by layer and group."""


class Layout:
    """One forward pass. It is no dataclass, because FSDP would hand each layer a copy of one."""

    def __init__(self, articles: _Articles | None = None) -> None:
        """Empty `articles` are filled by the pass, for a later one that holds only what follows them."""
        self.articles = articles
        self.tokens: list[int] = []
        self.positions: list[int] = []
        self.predicting: list[int] = []
        """The places that predict the answers' tokens, in the order that the exchanges were given."""
        self.segments: list[_Segment] = []
        self.windows: set[int] = set()
        self._masks: dict[tuple[int, int, int | None], Tensor] = {}

    def add(self, group: int, exchanges: Sequence[Exchange], shared: int, with_article: bool) -> None:
        places: dict[int, range] = {}
        # The longest answer follows the article, as plain causal attention is the fastest kind.
        for index in sorted(range(len(exchanges)), key=lambda index: -len(exchanges[index].answer)):
            prompt, answer = exchanges[index]
            holds_article = with_article and not places
            first = 0 if holds_article else shared
            tokens = [*prompt, *answer[:-1]][first:]
            self.tokens += tokens
            self.positions += range(first, first + len(tokens))
            self.segments.append(_Segment(len(tokens), group, shared, holds_article))
            places[index] = range(len(self.tokens) - len(answer), len(self.tokens))
        self.predicting += [place for index in sorted(places) for place in places[index]]

    def mask(self, query: Tensor, keys: int, window: int | None) -> Tensor | None:
        """What the last positions of `keys` may see, or None where that is the plain causal mask."""
        length = query.shape[2]
        if length == keys and (window is None or window >= keys):
            return None
        if (length, keys, window) not in self._masks:
            places = torch.arange(keys, device=query.device)
            back = places[-length:, None] - places
            hidden = (back < 0) | (back >= (window or keys))
            self._masks[length, keys, window] = query.new_zeros(length, keys).masked_fill_(hidden, -torch.inf)
        return self._masks[length, keys, window]


def _attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Any,
    *,
    outwright_layout: Layout,
    scaling: float | None = None,
    sliding_window: int | None = None,
    **options: Any,
) -> tuple[Tensor, None]:
    """transformers' attention interface. Tensors are [1, heads, positions, size]."""
    if any(options.get(name) is not None for name in ("softcap", "s_aux", "position_bias")):
        raise NotImplementedError("its attention has caps, sinks or biases")
    layout, outputs = outwright_layout, []
    if sliding_window:
        layout.windows.add(sliding_window)
    lengths = [segment.length for segment in layout.segments]
    pieces = (tensor.split(lengths, 2) for tensor in (query, key, value))
    article: tuple[Tensor, Tensor] | None = None
    for segment, queries, keys, values in zip(layout.segments, *pieces, strict=True):
        if segment.holds_article:
            article = keys[:, :, : segment.shared], values[:, :, : segment.shared]
            if layout.articles is not None:
                layout.articles[module, segment.group] = article[0].detach(), article[1].detach()
        else:
            before = article or (layout.articles or {})[module, segment.group]
            keys, values = torch.cat([before[0], keys], 2), torch.cat([before[1], values], 2)
        mask = layout.mask(queries, keys.shape[2], sliding_window)
        if mask is not None and query.device.type != "cpu":
            # A GPU's fused kernels take a mask or grouped heads, but not both.
            repeats = query.shape[1] // key.shape[1]
            keys, values = keys.repeat_interleave(repeats, 1), values.repeat_interleave(repeats, 1)
        output = scaled_dot_product_attention(
            queries,
            keys,
            values,
            mask,
            is_causal=mask is None,
            scale=scaling,
            enable_gqa=keys.shape[1] != queries.shape[1],
        )
        outputs.append(output.transpose(1, 2))
    return (torch.cat(outputs, 1) if len(outputs) > 1 else outputs[0].contiguous()), None


transformers.AttentionInterface.register(ATTENTION, _attend)
