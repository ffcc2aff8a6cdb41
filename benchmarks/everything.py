"""Time and peak memory of every feature, through the library, the command and HTTP.

python benchmarks/everything.py DATA RESULTS.jsonl [PATTERN...]

A case is named FEATURE/WAY/SIZE, and a pattern such as 'check/*' or '*/small' chooses some. Each result is
appended to RESULTS, so the same command resumes. It needs Linux or macOS, and an idle machine.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import everything_cases as cases
import psutil

from outwright.files import cache_folder

OUTWRIGHT, WORKER = [sys.executable, "-m", "outwright"], [sys.executable, os.path.realpath(cases.__file__)]
NOT_SERVED = ("eval", "data", "batch")
CASES = ["help/command/small"] + [
    f"{feature}/{way}/{size}"
    for size in ("small", "large")
    for feature in cases.SIZES
    for way in ("library", "command", "http")
    if not (way == "http" and feature in NOT_SERVED)
]
SAMPLING_SECONDS = 0.25


class Failure(Exception):
    pass


@contextmanager
def running(command, folder, result, good=(0,)):
    """Yield a process, then wait for it, and add its peak memory to `result`."""
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=errors, text=True)
        over, totals = threading.Event(), [0]
        threading.Thread(target=sample_memory, args=(process.pid, over, totals), daemon=True).start()
        try:
            yield process
        except BaseException:
            os.kill(process.pid, signal.SIGKILL)  # Popen's own would reap it, and lose its usage.
            raise
        finally:
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            process.stdout.close()
            over.set()
        errors.seek(0)
        said = errors.read().decode(errors="replace").strip()
        if process.returncode not in good or "Traceback" in said:
            raise Failure(f"exit status {process.returncode}: {said[-300:]}")
    result["peak_mb"] = max(*totals, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)) / 1e6


def sample_memory(pid, over, totals):
    """The system records the peak of one process, but a batch has several at once."""
    while not over.wait(SAMPLING_SECONDS):
        with suppress(psutil.Error):
            parent = psutil.Process(pid)
            totals.append(sum(each.memory_info().rss for each in (parent, *parent.children(recursive=True))))


def library(feature, folders, models, result):
    with running([*WORKER, "call", feature, json.dumps(models), *folders], None, result) as process:
        times = process.stdout.read()
    result["first"], result["seconds"] = map(float, times.split())


def command(feature, folders, models, result):
    line = [*OUTWRIGHT, *cases.arguments(feature, folders[-1]), *flags(models)]
    start = time.perf_counter()
    with running(line, folders[-1], result, good=(0, 1) if feature == "check" else (0,)) as process:
        process.stdout.read()
    result["seconds"] = time.perf_counter() - start


def http(feature, folders, models, result):
    line = [*OUTWRIGHT, "serve", "--port=0", "--seed=0", *flags(models)]
    with running(line, None, result, good=(0, -signal.SIGTERM)) as server:
        if not (address := server.stdout.readline().strip()):
            return
        for name, folder in zip(("first", "seconds"), folders, strict=True):
            path, body = cases.request(feature, folder)
            request = Request(f"{address}api/{path}", body, {"Content-Type": "application/json"})
            start = time.perf_counter()
            try:
                with build_opener(ProxyHandler({})).open(request) as answer:
                    answer.read()
            except OSError as error:
                raise Failure(error.read().decode() if isinstance(error, HTTPError) else error) from error
            result[name] = time.perf_counter() - start
        os.kill(server.pid, signal.SIGTERM)


def flags(models):
    return [f"--{name}={value}" for name, value in models.items()]


def models_for(case, options):
    chosen = {
        "outline": {"model": options.outliner},
        "batch": {"model": options.outliner},
        "write": {"model": options.writer},
        "check": {"nli": options.nli},
    }.get(case.partition("/")[0], {})
    return {name: os.path.realpath(v) if Path(v).is_dir() else v for name, v in chosen.items() if v}


def measure(case, options, cache):
    feature, way, size = case.split("/")
    result = {"case": case, "models": models_for(case, options)}
    with tempfile.TemporaryDirectory() as scratch:
        # The models are shared, but not the unfinished texts: a stopped `write` would resume from its own.
        for kept in cache.iterdir():
            if kept.name != "unfinished":
                Path(scratch, kept.name).symlink_to(kept)
        os.environ["OUTWRIGHT_CACHE"] = scratch
        folders = [Path(scratch, name) for name in ("first", size)[way == "command" :]]
        for folder in folders:
            folder.mkdir()
            if feature != "help":
                # In another process, since a child's peak memory is never below its parent's.
                subprocess.run([*WORKER, "make", feature, folder.name, folder, options.data], check=True)
        {"library": library, "command": command, "http": http}[way](
            feature, folders, result["models"], result
        )
    return result


def runs_of(case, options):
    lines = options.results.read_text().splitlines() if options.results.exists() else []
    wanted = {"case": case, "models": models_for(case, options)}
    return [result for result in map(json.loads, lines) if wanted.items() <= result.items()]


def report(chosen, options):
    from common import interval

    def shown(runs, name, digits):
        values = [run[name] for run in runs if name in run]
        return interval(values, digits=digits) if values[1:] else "".join(f"{v:.{digits}f}" for v in values)

    print("| feature | way | input | seconds | first call, seconds | peak MB | runs |\n" + "| --- " * 7 + "|")
    for case in sorted(chosen, key=lambda case: CASES.index(case.replace("large", "small"))):
        feature, way, size = case.split("/")
        if runs := runs_of(case, options):
            sizes = cases.SIZES.get(feature)
            amount = f"{sizes[size == 'large']:,} {sizes[2]}" if sizes else ""
            figures = (shown(runs, "seconds", 2), shown(runs, "first", 2), shown(runs, "peak_mb", 0))
            print("|", " | ".join((feature, way, amount, *figures, str(len(runs)))), "|")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("patterns", nargs="*", metavar="PATTERN", help="by default, all cases")
    parser.add_argument("--runs", type=int, default=1, help="of each case; 0 prints what is finished")
    parser.add_argument("--writer", metavar="MODEL", help="in place of the default of `write`")
    parser.add_argument("--outliner", metavar="MODEL", help="in place of the default of `outline`")
    parser.add_argument("--nli", metavar="MODEL", help="in place of the default of `check`")
    options = parser.parse_intermixed_args()
    chosen = [case for case in CASES if any(fnmatch(case, each) for each in options.patterns or ["*"])]
    if not chosen:
        parser.error(f"no case matches. They are {', '.join(CASES)}")
    for name in ("OUTWRIGHT_BASE_URL", "OUTWRIGHT_TOKEN"):
        os.environ.pop(name, None)
    cache, failed = cache_folder().resolve(), False
    (cache / "models").mkdir(parents=True, exist_ok=True)
    for run in range(options.runs):
        for case in (case for case in chosen if len(runs_of(case, options)) <= run):
            try:
                result = measure(case, options, cache)
            except Failure as error:
                print(f"{case} failed: {error}", file=sys.stderr)
                failed = True
                continue
            with options.results.open("a") as file:
                print(json.dumps(result), file=file)
            print(f"{case}: {result['seconds']:.2f} s, {result['peak_mb']:.0f} MB", file=sys.stderr)
    report(chosen, options)
    sys.exit(failed)


if __name__ == "__main__":
    main()
