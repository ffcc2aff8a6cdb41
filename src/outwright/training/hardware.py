"""The processes and the precision that a run uses."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import psutil
import torch
from accelerate import Accelerator
from accelerate.utils import disable_fsdp_ram_efficient_loading

from outwright.errors import InputError
from outwright.models.pretrained import best_device

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_SLACK_BYTES = 600 << 20


def start_accelerator(precision: str) -> Any:
    """Joins the other processes, where `accelerate launch` or `torchrun` started several."""
    on_cpu = best_device().type == "cpu"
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
    if not (libc := _glibc()):
        yield
        return
    libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
    libc.mallopt(_M_TRIM_THRESHOLD, -1)
    try:
        yield
    finally:
        libc.mallopt(_M_TRIM_THRESHOLD, 64 << 20)


class SheddingMemory(torch.autograd.graph.saved_tensors_hooks):
    """As each layer's input is saved or read, has glibc give back its heap's holes if the process has grown.

    Checkpointing leaves holes that are a few bytes too small to use again, and they outweigh what it keeps.
    """

    def __init__(self) -> None:
        super().__init__(self._shed, self._shed)
        self._memory, self._least = psutil.Process().memory_info, 0

    def _shed(self, tensor: torch.Tensor) -> torch.Tensor:
        libc, size = _glibc(), self._memory().rss
        if libc and size > self._least + _SLACK_BYTES:
            libc.malloc_trim(0)
            self._least = self._memory().rss
        self._least = min(self._least, size)
        return tensor.detach()


@cache
def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def frozen_dtype(accelerator: Any) -> Any:
    """Weights that aren't trained can be held in half the memory, unless FSDP lays them beside the others."""
    halved = accelerator.mixed_precision == "bf16" and accelerator.distributed_type != "FSDP"
    return torch.bfloat16 if halved else torch.float32


def compute_dtype(tensor: torch.Tensor) -> Any:
    """The type that a product with `tensor` is computed in."""
    device = tensor.device.type
    return torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else tensor.dtype


def _fastest_precision(on_cpu: bool) -> str:
    if torch.cuda.is_available():
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    # Without instructions for it, bfloat16 is several times slower than float32.
    return "bf16" if on_cpu and torch.cpu._is_avx512_bf16_supported() else "fp32"
