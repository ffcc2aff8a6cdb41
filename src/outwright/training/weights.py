"""Making a model ready to train, and saving the result as a standard folder."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import peft
import torch

from outwright.models.hub import adapter_base, model_folder
from outwright.models.pretrained import load_model, loading
from outwright.progress import log
from outwright.training.settings import LoopSettings

_DROPOUT_RATES = ("dropout", "attention_dropout", "activation_dropout", "layerdrop")


class Weights:
    """`model` is the transformers model, with any adapter inside it."""

    def __init__(self, name: str, settings: LoopSettings, frozen_dtype: Any, fresh: bool = False) -> None:
        """An adapter folder is trained further, unless a `fresh` adapter is wanted on top of it."""
        folder = model_folder(name)
        base = None if settings.full or fresh else adapter_base(folder)
        self._adapted = None
        torch.manual_seed(settings.seed)
        with loading(name):
            dtype = torch.float32 if settings.full else frozen_dtype
            self.model = load_model(model_folder(base) if base else folder, dtype)
            if base:
                log.info("Carrying on from the adapter in %s.", name)
                self._adapted = peft.PeftModel.from_pretrained(self.model, folder, is_trainable=True)
            elif settings.full:
                self.model.requires_grad_(True)
            else:
                self._adapted = peft.get_peft_model(self.model, lora_config(self.model, settings.rank))
        if self._adapted is not None:
            self._adapted.peft_config["default"].base_model_name_or_path = base or lasting_name(name)
        streamline(self.model)
        self.model.eval()
        if settings.checkpointing:
            with loading(name):
                enable_checkpointing(self.model)

    def save(self, state: Mapping[str, Any], folder: Path) -> None:
        """`state` has whole tensors, named as in `model`."""
        if self._adapted is None:
            self.model.save_pretrained(folder, state_dict=dict(state))
        else:
            named = {f"base_model.model.{name}": tensor for name, tensor in state.items()}
            self._adapted.save_pretrained(folder, state_dict=named, save_embedding_layers=False)


def enable_checkpointing(model: Any) -> None:
    # transformers renamed this during version 5.
    getattr(model, "activation_checkpointing_enable", model.gradient_checkpointing_enable)()


def lasting_name(name: str) -> str:
    """A name for the model that holds in any working directory."""
    return str(Path(name).resolve()) if Path(name).is_dir() else name


def streamline(model: Any) -> None:
    for module in list(model.modules()):
        _stop_dropout(module)
        _fuse_activations(module)


def _stop_dropout(module: Any) -> None:
    """It would make the real, opposite and reference passes disagree, and a resumed run differ."""
    names = ("p",) if isinstance(module, torch.nn.Dropout) else _DROPOUT_RATES
    for name in names:
        if isinstance(getattr(module, name, None), float):
            setattr(module, name, 0.0)


def _fuse_activations(module: Any) -> None:
    """GPT-2 spells its GELU out in eight operations, and each would keep a tensor for the backward pass."""
    for name, child in module.named_children():
        if type(child).__name__ == "NewGELUActivation":
            setattr(module, name, torch.nn.GELU(approximate="tanh"))


def lora_config(model: Any, rank: int) -> Any:
    transposed = any(type(module).__name__ == "Conv1D" for module in model.modules())
    return peft.LoraConfig(
        r=rank,
        lora_alpha=2 * rank,
        target_modules="all-linear",
        fan_in_fan_out=transposed,
        task_type="SEQ_2_SEQ_LM" if model.config.is_encoder_decoder else "CAUSAL_LM",
    )
