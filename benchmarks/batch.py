"""`batch outline` against a loop over `outline`, and against the engine alone. Needs an idle machine.

    python benchmarks/batch.py DATA_FOLDER [--articles 200] [--model NAME]

The articles have no headings, so every section is found and named. The engine's limit is the time spent
inside it on one core, divided by the cores, as if they scaled perfectly and nothing else took any time.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import psutil
from common import interval, load_rows

import outwright
from outwright.models.encoder import EngineEmbedder
from outwright.models.local import LocalGenerator
from outwright.models.runtime import core_count

OUTWRIGHT = [sys.executable, "-m", "outwright"]
POOLED_ARTICLES = 20


def loop(files: list[Path], options: list[str]) -> tuple[list[float], list[dict]]:
    seconds, results = [], []
    for file in files:
        start = time.perf_counter()
        command = [*OUTWRIGHT, "outline", file, "--format", "json", *options]
        results.append(json.loads(subprocess.run(command, capture_output=True, check=True).stdout))
        seconds.append(time.perf_counter() - start)
    return seconds, results


def batch(folder: Path, output: Path, options: list[str]) -> tuple[float, int]:
    """The seconds taken, and the peak memory of all its processes."""
    start, peak = time.perf_counter(), 0
    run = psutil.Popen([*OUTWRIGHT, "batch", "outline", folder, "-o", output, *options])
    while True:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in (run, *run.children())))
        with suppress(psutil.TimeoutExpired):
            if run.wait(0.25):
                sys.exit("The batch failed.")
            return time.perf_counter() - start, peak


def engine(files: list[Path], model: str | None) -> tuple[list[float], float, str]:
    """On one core: each article's seconds in the engine, the total if requests are pooled, and what that changes."""
    seconds, generating, calls = [], [], defaultdict(list)
    generate, embed = LocalGenerator.generate, EngineEmbedder.embed

    def timed(function, spent):
        def run(*arguments, **options):
            start = time.perf_counter()
            result = function(*arguments, **options)
            spent.append(time.perf_counter() - start)
            return result

        return run

    def recorded(generator, requests, sampling, *arguments, **options):
        answers = timed(generate, generating)(generator, requests, sampling, *arguments, **options)
        calls[generator, sampling] += zip(requests, answers, strict=True)
        return answers

    outwright.outline("Clay holds water well. It cracks in summer.", model=model)
    for file in files:
        embedding, before = [], sum(generating)
        with (
            patch.object(LocalGenerator, "generate", recorded),
            patch.object(EngineEmbedder, "embed", timed(embed, embedding)),
        ):
            outwright.outline(file, model=model)
        seconds.append(sum(embedding) + sum(generating) - before)
    pooled, changed = [], []
    for (generator, sampling), pairs in calls.items():
        answers = timed(generate, pooled)(generator, [request for request, _ in pairs], sampling)
        if not sampling.temperature:
            changed += [100 * (new.text != old.text) for new, (_, old) in zip(answers, pairs, strict=True)]
    return seconds, sum(seconds) - sum(generating) + sum(pooled), interval(changed, digits=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--articles", type=int, default=200)
    parser.add_argument("--looped", type=int, help="Time the loop on only this many of them")
    parser.add_argument("--model")
    given = parser.parse_args()
    options = ["--model", given.model] if given.model else []
    cores = core_count()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "articles")).mkdir()
        for number, row in enumerate(load_rows(given.data, "outlines", limit=given.articles)):
            (folder / f"{number:04}.txt").write_text("\n\n".join(row["paragraphs"]), "utf-8")
        files, output = sorted(folder.iterdir()), Path(scratch, "out.jsonl")
        Path(scratch, "warm.txt").write_text("Clay holds water well. It cracks in summer.")
        loop([Path(scratch, "warm.txt")], options)

        total, peak = batch(folder, output, options)
        each = total / len(files)
        print(f"{len(files)} articles, {cores} cores. Seconds an article, with 95% intervals over articles:")
        print(f"batch, one run: {each:.2f}, at a peak of {peak / 1e9:.1f} GB", flush=True)
        seconds, results = loop(files[: given.looped], options)
        print(f"loop, on {len(seconds)}: {interval(seconds, digits=2)}")
        print(f"batch's throughput over the loop's: {interval([s / each for s in seconds], digits=2)}")
        lines = map(json.loads, output.read_bytes().splitlines())
        same = sum(line.items() >= result.items() for line, result in zip(lines, results, strict=False))
        print(f"results equal to the loop's: {same} of {len(results)}", flush=True)

        os.environ["OMP_NUM_THREADS"] = "1"
        sample = files[:POOLED_ARTICLES]
        inside, pooled, changed = engine(sample, given.model)
        # The loop's times say how the sample's articles compare with the rest.
        scale = sum(seconds) / len(seconds) / (sum(seconds[: len(sample)]) / len(sample)) / cores
        limit = [scale * spent for spent in inside]
        print(f"engine's limit, from {len(sample)} articles: {interval(limit, digits=2)}")
        print(f"batch's throughput as % of that: {interval([100 * s / each for s in limit], digits=0)}")
        pooled *= scale / len(sample)
        print(f"engine's limit with requests pooled: {pooled:.2f}; batch reaches {100 * pooled / each:.0f}%")
        print(f"% of greedy answers that pooling changes: {changed}")


if __name__ == "__main__":
    main()
