"""CTranslate2, set up for a machine that is doing other things too."""

import ctypes
import os
import platform
from typing import Any

import psutil

_M_TOP_PAD, _M_MMAP_THRESHOLD = -2, -3


def _load() -> Any:
    # OpenMP reads this as it loads. With its long default spin, one busy core slows the engine tenfold.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    is_glibc = platform.libc_ver()[0] == "glibc"
    if is_glibc:
        # The engine copies its keys and values at every step; without these, into fresh pages each time.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TOP_PAD, 64 << 20)
    # With a thread on every core, GNU's OpenMP otherwise hardly spins at all, and sleeps between operations.
    if sets_policy := is_glibc and "OMP_WAIT_POLICY" not in os.environ:
        os.environ["OMP_WAIT_POLICY"] = "ACTIVE"
    try:
        import ctranslate2
    finally:
        # Other makers' OpenMP would spin for ever.
        if sets_policy:
            del os.environ["OMP_WAIT_POLICY"]
    return ctranslate2


ctranslate2 = _load()


def core_count() -> int:
    """OMP_NUM_THREADS if set; otherwise the cores open to this process, up to 8."""
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdigit() and int(asked):
        return int(asked)
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(allowed, max(psutil.cpu_count(logical=False) or allowed, 2), 8)
