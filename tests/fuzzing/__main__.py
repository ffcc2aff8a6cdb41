"""Fuzz the parsers with seeded changes to small files.

    cd tests && python -m fuzzing --seconds 600 [--seed N] [TARGET ...]

Each input that fails, or takes over two seconds, is saved. The exit status is 1 if there was one.
"""

import argparse
import logging
import sys
import tempfile
import time
import traceback
from pathlib import Path

from fuzzing.mutation import attempts
from fuzzing.targets import TARGETS

SLOW_SECONDS = 2


def fuzz(name, seconds, seed, folder):
    started, count, read, faults = time.process_time(), 0, 0, set()
    for attempt in attempts(TARGETS[name], seed):
        count, read = count + 1, read + attempt.was_read
        fault = "slow" if attempt.seconds > SLOW_SECONDS else None
        if attempt.error:
            frame = traceback.extract_tb(attempt.error.__traceback__)[-1]
            fault = f"{type(attempt.error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
        if fault and fault not in faults:
            faults.add(fault)
            (path := folder / f"{name}-{seed}-{count}").write_bytes(attempt.data)
            print(f"  {fault}: {attempt.error!s:.100} ({path})", flush=True)
        if time.process_time() - started > seconds:
            break
    print(
        f"{name}: {count:,} inputs, {read:,} read, {len(faults)} faults, {seconds:g} CPU seconds", flush=True
    )
    return len(faults)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("targets", nargs="*", help=f"by default all: {', '.join(TARGETS)}")
    parser.add_argument("--seconds", type=float, default=600, help="of CPU time for each target")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.disable()
    folder = Path(tempfile.mkdtemp(prefix="outwright-fuzz-"))
    sys.exit(any([fuzz(name, options.seconds, options.seed, folder) for name in options.targets or TARGETS]))  # noqa: C419


if __name__ == "__main__":
    main()
