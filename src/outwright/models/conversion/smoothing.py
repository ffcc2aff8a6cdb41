"""SmoothQuant (Xiao et al. 2023): move the size of outlying activations into the weights.

A few channels of some models reach the thousands on chat text, and int8 rounds all the others to zero
beside them. Dividing a channel where it is made and multiplying it where it is used changes nothing in float.
"""

from collections.abc import Iterator
from typing import Any

import torch

# The scales fold in exactly only where a norm multiplies by its weight and the MLP is gated.
_FOLDABLE = {"llama", "mistral", "qwen2", "qwen3"}
_AFTER_NORM, _BEFORE_GATE, _BEFORE_DOWN = 0.7, 0.75, 0.5
"""The share of an outlier that is moved. At the paper's 0.5, a token with a huge activation loses its small
channels. SmolLM2-1.7B needs them to cancel that activation later, and otherwise writes a random word."""


def smooth(model: Any, calibration: list[int]) -> None:
    """Rescale `model` in place, by the activations that it has on `calibration`."""
    if model.config.model_type not in _FOLDABLE:
        return
    links = list(_links(model))
    peaks: dict[Any, Any] = {}

    def record(module: Any, inputs: Any) -> None:
        peaks[module] = inputs[0].abs().flatten(0, -2).amax(0)

    hooks = [users[0].register_forward_pre_hook(record) for _, users, _ in links]
    model.model(torch.tensor([calibration]))
    for hook in hooks:
        hook.remove()
    for maker, users, strength in links:
        weight_peaks = torch.stack([user.weight.abs().amax(0) for user in users]).amax(0).clamp(min=1e-5)
        scales = peaks[users[0]].clamp(min=1e-5) ** strength / weight_peaks ** (1 - strength)
        maker.weight /= scales if maker.weight.ndim == 1 else scales[:, None]
        if getattr(maker, "bias", None) is not None:
            maker.bias /= scales
        for user in users:
            user.weight *= scales


def _links(model: Any) -> Iterator[tuple[Any, list[Any], float]]:
    """Each module that makes an activation, with the linear layers that use it and the strength for them."""
    for layer in model.model.layers:
        attention, mlp = layer.self_attn, layer.mlp
        yield layer.input_layernorm, [attention.q_proj, attention.k_proj, attention.v_proj], _AFTER_NORM
        yield layer.post_attention_layernorm, [mlp.gate_proj, mlp.up_proj], _BEFORE_GATE
        yield mlp.up_proj, [mlp.down_proj], _BEFORE_DOWN
