"""How fast and how well `outline` works: python benchmarks/outline.py DATA_FOLDER STEP

growth    whether each detail doubles the one before
speed     anchored, direct and plain transformers on 2,000-word articles; needs an idle machine
scale     the command on 20,000 and 200,000 words; needs an idle machine
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from bisect import bisect_left
from itertools import accumulate
from pathlib import Path

from common import interval, load_rows

import outwright
from outwright.models.loading import load_generator
from outwright.outlining import DIRECT_MODEL
from outwright.outlining.direct import direct_request
from outwright.outlining.trained import make_order
from outwright.text.words import count_words


def without_headings(markdown: str) -> str:
    return "\n".join(line for line in markdown.splitlines() if not line.startswith("#"))


def growth(data: Path, count: int) -> None:
    doubles = {"moderate": [], "comprehensive": []}
    for row in load_rows(data, "outlines", "test", count or 8):
        paths = list(outwright.outline("\n\n".join(row["paragraphs"]), detail="comprehensive").walk())
        concise = sum(count_words(path[0].heading) for path in paths if len(path) == 1)
        moderate = sum(count_words(path[-1].heading) for path in paths)
        doubles["moderate"].append(moderate / concise)
        doubles["comprehensive"].append(
            1 + sum(count_words(path[-1].point or "") for path in paths) / moderate
        )
    for detail, ratios in doubles.items():
        print(f"Words of {detail} over the detail before: {interval(ratios)}, least {min(ratios):.2f}")


def speed(data: Path, count: int) -> None:
    import torch
    import transformers

    texts = (without_headings(row["markdown"]) for row in load_rows(data, "sections_en", "test"))
    articles = [text for text in texts if 1850 <= count_words(text) <= 2150][: count or 3]
    tokenizer = transformers.AutoTokenizer.from_pretrained(DIRECT_MODEL)
    plain = transformers.AutoModelForCausalLM.from_pretrained(DIRECT_MODEL, dtype=torch.float32)

    def plain_transformers(article: str) -> None:
        """The direct method's prompt and stopping rule, in float32, the fastest type on a CPU."""
        request = direct_request(
            load_generator(DIRECT_MODEL), make_order("direct", None, None, None), article, "en"
        )
        turns = [{"role": message.role, "content": message.content} for message in request.messages]
        inputs = tokenizer.apply_chat_template(turns, add_generation_prompt=True, return_tensors="pt")
        start = inputs["input_ids"].shape[1]
        stop = [lambda ids, _, **__: torch.tensor([request.stop(tokenizer.decode(ids[0, start:]))])]
        plain.generate(**inputs, max_new_tokens=request.max_tokens, do_sample=False, stopping_criteria=stop)

    arms = {
        "anchored": outwright.outline,
        "direct": lambda article: outwright.outline(article, method="direct"),
        "plain transformers": plain_transformers,
    }
    outwright.outline(Path(__file__).parents[1] / "examples" / "bees.txt")
    seconds: dict[str, list[float]] = {name: [] for name in arms}
    for article in articles:
        for name, run in arms.items():
            start = time.perf_counter()
            run(article)
            seconds[name].append(time.perf_counter() - start)
            print(f"{name}: {seconds[name][-1]:.1f} s", file=sys.stderr, flush=True)
    for name, times in seconds.items():
        print(f"| {name} | {interval(times)} s | {interval(times, seconds['anchored'])}x |")


def scale(data: Path, _: int) -> None:
    lines = [
        line for row in load_rows(data, "literary") for line in without_headings(row["markdown"]).splitlines()
    ]
    sizes = list(accumulate(map(count_words, lines[:40_000])))
    for words in (20_000, 200_000):
        with tempfile.TemporaryDirectory() as folder:
            book = Path(folder, "book.txt")
            book.write_text("\n".join(lines[: bisect_left(sizes, words)]), encoding="utf-8")
            start = time.perf_counter()
            run = subprocess.Popen(
                [sys.executable, "-m", "outwright", "outline", book], stdout=subprocess.PIPE
            )
            printed = run.stdout.read().count(b"# ")
            peak = os.wait4(run.pid, 0)[2].ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6 / 1.024)
        print(
            f"| {words:,} words | {printed} headings | {time.perf_counter() - start:.1f} s | {peak:.2f} GB |",
            flush=True,
        )


if __name__ == "__main__":
    steps = {step.__name__: step for step in (growth, speed, scale)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("step", choices=steps)
    parser.add_argument("--count", type=int, default=0, help="How many documents")
    arguments = parser.parse_args()
    steps[arguments.step](arguments.data, arguments.count)
