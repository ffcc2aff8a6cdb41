"""The processes and the precision that a run uses."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import disable_fsdp_ram_efficient_loading

from outwright.errors import InputError

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def start_accelerator(precision: str) -> Any:
    """Joins the other processes, where `accelerate launch` or `torchrun` started several."""
    on_cpu = torch.accelerator.current_accelerator(check_available=True) is None
    if precision == "fp16" and on_cpu:
        raise InputError("fp16 needs a GPU. Leave the precision at auto, or use bf16.")
    if precision == "auto":
        precision = os.environ.get("ACCELERATE_MIXED_PRECISION") or _fastest_precision(on_cpu)
    try:
        accelerator = Accelerator(mixed_precision="no" if precision == "fp32" else precision, cpu=on_cpu)
    except ValueError as error:
        raise InputError(f"Accelerate can't start with precision {precision}: {error}") from error
    if accelerator.distributed_type == "FSDP":
        if not accelerator.is_fsdp2:
            raise InputError("FSDP must be of version 2. Add --fsdp_version 2 to `accelerate launch`.")
        # Every process needs real weights, for the reference model and for the trial of sharing.
        disable_fsdp_ram_efficient_loading()
        accelerator.state.fsdp_plugin.cpu_ram_efficient_loading = False
    return accelerator


@contextmanager
def reusing_memory() -> Iterator[None]:
    """Keep glibc from giving back each step's activations, which the next would have to fault in again."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
    libc.mallopt(_M_TRIM_THRESHOLD, -1)
    try:
        yield
    finally:
        libc.mallopt(_M_TRIM_THRESHOLD, 64 << 20)


def frozen_dtype(accelerator: Any) -> Any:
    """Weights that aren't trained can be held in half the memory, unless FSDP lays them beside the others."""
    halved = accelerator.mixed_precision == "bf16" and accelerator.distributed_type != "FSDP"
    return torch.bfloat16 if halved else torch.float32


def _fastest_precision(on_cpu: bool) -> str:
    if torch.cuda.is_available():
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    # Without instructions for it, bfloat16 is several times slower than float32.
    return "bf16" if on_cpu and torch.cpu._is_avx512_bf16_supported() else "fp32"
