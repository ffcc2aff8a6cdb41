"""The processes and the precision that a run uses."""

import os
from typing import Any

import torch
from accelerate import Accelerator

from outwright.errors import InputError


def start_accelerator(precision: str) -> Any:
    """Joins the other processes, where `accelerate launch` or `torchrun` started several."""
    on_cpu = torch.accelerator.current_accelerator(check_available=True) is None
    if precision == "fp16" and on_cpu:
        raise InputError("fp16 needs a GPU. Leave the precision at auto, or use bf16.")
    if precision == "auto":
        precision = os.environ.get("ACCELERATE_MIXED_PRECISION") or _fastest_precision(on_cpu)
    try:
        return Accelerator(mixed_precision="no" if precision == "fp32" else precision, cpu=on_cpu)
    except ValueError as error:
        raise InputError(f"Accelerate can't start with precision {precision}: {error}") from error


def frozen_dtype(accelerator: Any) -> Any:
    """Weights that aren't trained can be held in half the memory, unless FSDP lays them beside the others."""
    halved = accelerator.mixed_precision == "bf16" and accelerator.distributed_type != "FSDP"
    return torch.bfloat16 if halved else torch.float32


def _fastest_precision(on_cpu: bool) -> str:
    if torch.cuda.is_available():
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    # Without instructions for it, bfloat16 is several times slower than float32.
    return "bf16" if on_cpu and torch.cpu._is_avx512_bf16_supported() else "fp32"
