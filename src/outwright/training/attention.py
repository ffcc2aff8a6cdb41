"""Attention over a layout: each answer sees its article and itself. Tensors are [1, heads, positions, size]."""

from functools import cache
from itertools import accumulate
from typing import Any

import torch
import transformers
from torch import Tensor
from torch.backends.cuda import SDPAParams, can_use_flash_attention
from torch.nn.functional import pad, scaled_dot_product_attention

from outwright.training.hardware import compute_dtype
from outwright.training.packing import Exchange, Layout
from outwright.training.tiled_attention import TiledAttention

ATTENTION = "outwright_shared"
TILED_FROM = 400
"""The number of queries from which tiles beat torch's CPU kernel."""
_FEW_PAIRS = 250 * 250
"""Up to this many pairs of query and key, that kernel is twice as fast in float32 as in bfloat16."""

_Pair = tuple[Tensor, Tensor]
"""Keys and values."""


def _attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Any,
    *,
    outwright_layout: Layout,
    outwright_is_last: bool = False,
    scaling: float | None = None,
    sliding_window: int | None = None,
    **options: Any,
) -> tuple[Tensor, None]:
    """transformers' attention interface."""
    if any(options.get(name) is not None for name in ("softcap", "s_aux", "position_bias")):
        raise NotImplementedError("its attention has caps, sinks or biases")
    layout, dtype = outwright_layout, compute_dtype(value)
    query, key, value = (tensor.to(dtype) for tensor in (query, key, value))
    scale = query.shape[3] ** -0.5 if scaling is None else scaling
    if sliding_window:
        layout.windows.add(sliding_window)
    if layout.kept is not None:
        layout.kept[module] = key.detach(), value.detach()
    earlier = layout.earlier.kept[module] if layout.earlier and layout.earlier.kept else None
    if query.is_cuda and _has_flash(query.device, dtype, query.shape[3], value.shape[3]):
        return _all_at_once(layout, query, (key, value), earlier, scale, sliding_window), None
    return _one_by_one(layout, query, (key, value), earlier, scale, sliding_window, outwright_is_last), None


def _one_by_one(
    layout: Layout,
    query: Tensor,
    keys_values: _Pair,
    earlier: _Pair | None,
    scale: float,
    window: int | None,
    is_last: bool = False,
) -> Tensor:
    lengths, outputs = [len(segment.places) for segment in layout.segments], []
    pieces = (tensor.split(lengths, 2) for tensor in (query, *keys_values))
    article: list[Tensor] = []
    for segment, queries, *own in zip(layout.segments, *pieces, strict=True):
        # Nothing reads what the last layer makes of the article.
        skipped = len(segment.article) * (is_last and segment.holds_article)
        queries = queries[:, :, skipped:] if skipped else queries
        if segment.holds_article:
            article = [each[:, :, : len(segment.article)] for each in own]
        else:
            if earlier:
                article = [each[:, :, segment.article.start : segment.article.stop] for each in earlier]
            own = [torch.cat(pair, 2) for pair in zip(article, own, strict=True)]
        output = _causal(layout, queries, own[0], own[1], scale, window)
        outputs.append(pad(output, (0, 0, 0, 0, skipped, 0)) if skipped else output)
    return torch.cat(outputs, 1) if len(outputs) > 1 else outputs[0].contiguous()


def _causal(
    layout: Layout, query: Tensor, key: Tensor, value: Tensor, scale: float, window: int | None
) -> Tensor:
    """[1, positions, heads, size], for queries at the keys' last positions."""
    length, keys = query.shape[2], key.shape[2]
    window = min(window or keys, keys)
    if query.is_cpu and query.dtype == torch.float32 and window == keys and length >= TILED_FROM:
        return TiledAttention.apply(*(each.squeeze(0) for each in (query, key, value)), scale)[None]
    if query.is_cpu and query.dtype != torch.float32 and length * keys <= _FEW_PAIRS:
        with torch.autocast("cpu", enabled=False):
            return _causal(layout, query.float(), key.float(), value.float(), scale, window).to(query.dtype)
    mask = None
    if min(length, window) < keys:
        if (length, keys, window) not in layout.tensors:
            places = torch.arange(keys, device=query.device)
            back = places[-length:, None] - places
            hidden = (back < 0) | (back >= window)
            layout.tensors[length, keys, window] = query.new_zeros(length, keys).masked_fill_(
                hidden, -torch.inf
            )
        mask = layout.tensors[length, keys, window]
    if not query.is_cpu:
        # Short of FlashAttention, a GPU's fused kernels don't take grouped heads.
        repeats = query.shape[1] // key.shape[1]
        key, value = key.repeat_interleave(repeats, 1), value.repeat_interleave(repeats, 1)
    options = {"is_causal": mask is None, "scale": scale, "enable_gqa": key.shape[1] != query.shape[1]}
    return scaled_dot_product_attention(query, key, value, mask, **options).transpose(1, 2)


def _all_at_once(
    layout: Layout, query: Tensor, own: _Pair, earlier: _Pair | None, scale: float, window: int | None
) -> Tensor:
    """One call of FlashAttention, with each segment's keys and values copied after its article's."""
    if "spans" not in layout.tensors:
        offset = earlier[0].shape[2] if earlier else 0
        seen = [
            [*(() if holds_article else article), *(offset + place for place in places)]
            for places, article, holds_article in layout.segments
        ]
        sizes = [len(segment.places) for segment in layout.segments], [len(each) for each in seen]
        layout.tensors["spans"] = (
            torch.tensor([place for each in seen for place in each], device=query.device),
            *(torch.tensor([0, *accumulate(each)], dtype=torch.int32, device=query.device) for each in sizes),
            *map(max, sizes),
        )
    index, *spans = layout.tensors["spans"]
    whole = [torch.cat(pair, 2) for pair in zip(earlier, own, strict=True)] if earlier else own
    key, value = (each.squeeze(0).transpose(0, 1).index_select(0, index) for each in whole)
    # This operator puts short queries at the keys' end. Its public wrappers don't all promise that.
    output, *_ = torch.ops.aten._flash_attention_forward(
        query.squeeze(0).transpose(0, 1),
        key,
        value,
        *spans,
        dropout_p=0.0,
        is_causal=True,
        return_debug_mask=False,
        scale=scale,
        **({"window_size_left": window - 1, "window_size_right": 0} if window else {}),
    )
    return output[None]


@cache
@torch.no_grad()
def _has_flash(device: Any, dtype: Any, key_size: int, value_size: int) -> bool:
    """By a trial, since the operator is torch's own, and takes only some cards, types and sizes."""
    layout, source = Layout(), torch.Generator().manual_seed(0)
    layout.add([Exchange(range(6), range(4)), Exchange(range(6), range(2))], shared=4)
    query, key, value = (
        torch.randn(1, heads, len(layout.tokens), size, generator=source).to(device, dtype)
        for heads, size in ((4, key_size), (2, key_size), (2, value_size))
    )
    trials = [(layout, query, (key, value), None, key_size**-0.5, window) for window in (None, 3)]
    try:
        return can_use_flash_attention(SDPAParams(query, key, value, None, 0.0, False, True)) and all(
            torch.allclose(_all_at_once(*each), _one_by_one(*each), atol=0.05) for each in trials
        )
    except (RuntimeError, TypeError, AttributeError):
        return False


transformers.AttentionInterface.register(ATTENTION, _attend)
