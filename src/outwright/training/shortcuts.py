"""Quicker ways through some of a model's modules, with the same results. Only these instances are changed."""

from types import MethodType
from typing import Any

import torch
from peft.tuners import lora
from torch import Tensor, nn

from outwright.training.packing import Layout


def take_shortcuts(model: Any) -> None:
    for module in model.modules():
        if type(module) is lora.Linear and _is_plain_adapter(module):
            module.forward = MethodType(_adapted, module)
        elif type(module).__name__.endswith("RMSNorm") and _is_plain_norm(module):
            module.forward = MethodType(_normalised, module)
    last = (getattr(model.base_model, "layers", None) or [None])[-1]
    if hasattr(last, "self_attn") and hasattr(getattr(last, "mlp", None), "down_proj"):
        _LastLayer(last)


def _is_plain_adapter(layer: Any) -> bool:
    return (
        list(layer.lora_A) == ["default"]
        and not layer.lora_variant
        and layer.lora_B["default"].bias is None
        and not getattr(layer.lora_dropout["default"], "p", 0)
    )


def _adapted(layer: Any, inputs: Tensor, *others: Any, **options: Any) -> Tensor:
    """PEFT copies the inputs to float32, and passes over the outputs twice more to scale and add."""
    if others or options or layer.disable_adapters or layer.merged or layer.active_adapters != ["default"]:
        return lora.Linear.forward(layer, inputs, *others, **options)
    rows = inputs.flatten(0, -2)
    outputs = layer.base_layer(rows)
    down, up = (each["default"].weight.to(outputs.dtype) for each in (layer.lora_A, layer.lora_B))
    narrow = nn.functional.linear(rows.to(outputs.dtype), down)
    return outputs.addmm_(narrow, up.T, alpha=layer.scaling["default"]).unflatten(0, inputs.shape[:-1])


@torch.no_grad()
def _is_plain_norm(norm: Any) -> bool:
    weight = getattr(norm, "weight", None)
    if weight is None or weight.dim() != 1 or not hasattr(norm, "variance_epsilon"):
        return False
    trial = torch.linspace(-1, 2, len(weight)).to(weight)[None, None]
    return torch.allclose(_normalised(norm, trial), norm(trial), rtol=0.02, atol=1e-6)


def _normalised(norm: Any, inputs: Tensor) -> Tensor:
    """On a GPU this is one kernel, where transformers' is eight."""
    weight = norm.weight
    if inputs.dtype != weight.dtype:
        return type(norm).forward(norm, inputs)
    with torch.autocast(inputs.device.type, enabled=False):
        return nn.functional.rms_norm(inputs, weight.shape, weight, norm.variance_epsilon)


class _LastLayer:
    """Of the last layer, only the keys and values are needed at places that predict nothing."""

    def __init__(self, layer: Any) -> None:
        self._places: Tensor | None = None
        self._length = 0
        # These modules, unlike the layer itself, are called again when a checkpoint is recomputed.
        layer.self_attn.register_forward_pre_hook(self._note, with_kwargs=True)
        layer.mlp.register_forward_pre_hook(self._narrow)
        layer.mlp.register_forward_hook(self._widen)

    def _note(self, _: Any, arguments: Any, options: dict[str, Any]) -> tuple[Any, dict[str, Any]] | None:
        layout: Layout | None = options.get("outwright_layout")
        self._places = layout and layout.tensors["predicting"]
        self._length = len(layout.tokens) if layout else 0
        return (arguments, options | {"outwright_is_last": True}) if layout else None

    def _narrow(self, _: Any, arguments: tuple[Tensor]) -> Tensor | None:
        return None if self._places is None else arguments[0].index_select(1, self._places)

    def _widen(self, _: Any, __: Any, outputs: Tensor) -> Tensor | None:
        if self._places is None:
            return None
        return outputs.new_zeros(1, self._length, outputs.shape[2]).index_copy_(1, self._places, outputs)
