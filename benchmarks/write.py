"""How well and how fast each method follows an outline: python benchmarks/write.py DATA_FOLDER STEP

draft   write the test outlines by each method into --runs; it resumes, and several can run at once
score   judge those texts with `check`, whose entailment model is not the one that `guided` selects with
length  `guided` from 200 to 5,000 words
speed   the methods side by side; needs an idle machine
  against_check  `write` and `check` on 1,000 words and 6 points; needs an idle machine
waves   `guided` with its parts drafted as by default, all after the opening, and in turn, on dev
"""

import argparse
import json
import re
import time
from itertools import pairwise
from pathlib import Path

from common import interval, load_rows
from filelock import FileLock, Timeout

import outwright
from outwright import writing
from outwright.files import write_file
from outwright.metrics.following import copy_rate, length_score
from outwright.models.loading import load_embedder
from outwright.text.sentences import split_sentences
from outwright.writing.draft import Usage
from outwright.writing.journal import Journal

METHODS = ["guided", "direct", "oc", "dual", "oc+dual"]


def cases(data: Path, split: str, count: int) -> list[dict]:
    """Stories and news in turn. The opening is the human text's first sentence of more than 7 words."""

    def case(row: dict, kind: str, points: list[str], text: str) -> dict:
        sentences = split_sentences(re.sub(r"^.{0,40}\(CNN\)\W*", "", text))
        opening = next(" ".join(s.split()) for s in sentences if len(s.split()) > 7)
        return {"id": row["id"], "kind": kind, "points": points, "opening": opening}

    stories = [case(r, "story", r["outline"], r["story"]) for r in load_rows(data, "stories", split, count)]
    news = [
        case(r, "news", r["highlights"].splitlines(), r["article"])
        for r in load_rows(data, "news", split, count)
    ]
    return [one for pair in zip(stories, news, strict=False) for one in pair][:count]


def written(case: dict, method: str, words: int, model: str) -> tuple[outwright.Draft, float]:
    start = time.perf_counter()
    options = {
        "opening": case["opening"],
        "kind": case["kind"],
        "words": words,
        "method": method,
        "model": model,
    }
    try:
        draft = outwright.write(case["points"], **options)
    except outwright.ModelError:
        draft = outwright.Draft(case["opening"], (), Usage())
    return draft, time.perf_counter() - start


class SharedJournal(Journal):
    """`oc+dual` opens with all of `oc`, and `dual` with `direct`, so those answers are kept for each other."""

    def __init__(self, model, identity):
        super().__init__(model, ("benchmark", identity[0].task))

    def close(self):
        pass


def draft(args: argparse.Namespace) -> None:
    args.runs.mkdir(exist_ok=True)
    for method in args.methods:
        writing.Journal = Journal if method == "guided" else SharedJournal
        for case in cases(args.data, args.split, args.count):
            path = args.runs / f"{method}-{case['id']}.json"
            try:
                with FileLock(f"{path}.lock", blocking=False):
                    if not path.exists():
                        write_file(path, written(case, method, args.words, args.model)[0].render("json"))
            except Timeout:
                continue


def score(args: argparse.Namespace) -> None:
    missed: dict[str, dict[str, float]] = {}
    print(
        "| method | texts | points missed % | order % | copy rate % | length score | tokens read, written |"
    )
    for method in args.methods:
        rows = []
        for case in cases(args.data, args.split, args.count):
            if (path := args.runs / f"{method}-{case['id']}.json").exists():
                rows.append((case, json.loads(path.read_bytes())))
        scores = [outwright.check(case["points"], run["text"]).scores for case, run in rows]
        missed[method] = {
            case["id"]: 100 - 100 * s.coverage for (case, _), s in zip(rows, scores, strict=True)
        }
        tokens = [
            sum(run["usage"][key] for _, run in rows) // len(rows)
            for key in ("prompt_tokens", "completion_tokens")
        ]
        cells = (
            interval(list(missed[method].values())),
            interval([100 * s.order for s in scores if s.order is not None]),
            interval([copy_rate(case["points"], run["text"]) for case, run in rows]),
            interval([length_score(args.words, run["words"]) for _, run in rows]),
        )
        print(f"| {method} | {len(rows)} | {' | '.join(cells)} | {tokens[0]}, {tokens[1]} |", flush=True)
    for method, theirs in list(missed.items())[1:]:
        ours = [missed[args.methods[0]][id_] for id_ in theirs]
        print(f"Points missed, {args.methods[0]} over {method}:", interval(ours, list(theirs.values()), 2))


def length(args: argparse.Namespace) -> None:
    asked, scores = [200, 200, 350, 500, 1000, 2000, 5000], []
    for case, words in zip(cases(args.data, args.split, len(asked)), asked, strict=True):
        result, _ = written(case, "guided", words, args.model)
        scores.append(length_score(words, result.words))
        print(f"{words} asked, {result.words} written, {result.usage}", flush=True)
        write_file(args.runs / f"length-{words}-{case['id']}.md", result.text)
    print("Length score:", interval(scores))


def speed(args: argparse.Namespace) -> None:
    chosen = cases(args.data, args.split, args.count)
    written(chosen[0] | {"points": chosen[0]["points"][:1]}, "guided", 80, args.model)
    runs = {
        m: [written(case, m, args.words, args.model) for case in chosen]
        for m in ("guided", "direct", "oc+dual")
    }
    seconds = {method: [took for _, took in some] for method, some in runs.items()}
    per_word = {
        method: [1000 * took / result.words for result, took in some] for method, some in runs.items()
    }
    for method in runs:
        print(f"{method}: {interval(seconds[method])} s, {interval(per_word[method], digits=0)} ms a word")
    print("Time, oc+dual over guided:", interval(seconds["oc+dual"], seconds["guided"], 2))
    print("Time a word, direct over guided:", interval(per_word["direct"], per_word["guided"], 2), flush=True)


def against_check(args: argparse.Namespace) -> None:
    trees = (row["sections"] for row in load_rows(args.data, "outlines", args.split))
    lists = ([leaf["point"] for top in tree for leaf in top["children"] or [top]] for tree in trees)
    case = {"points": next(some for some in lists if len(some) == 6), "opening": None, "kind": "article"}
    result, took = written(case, "guided", 1000, args.model)
    start = time.perf_counter()
    outwright.check(case["points"], result.text)
    print(
        f"1,000 words, 6 points: write {took:.1f} s, check {time.perf_counter() - start:.1f} s with loading"
    )


def waves(args: argparse.Namespace) -> None:
    from outwright.writing import guided, scenes

    default = (guided.LOCAL_POINTS_IN_TURN, scenes.SLIGHT_POINT_WORDS)
    for name, settings in (("default", default), ("all at once", (1, 1000)), ("in turn", (1000, 1000))):
        guided.LOCAL_POINTS_IN_TURN, scenes.SLIGHT_POINT_WORDS = settings
        seconds, seams, unmet = [], [], []
        for case in cases(args.data, "dev", args.count):
            result, took = written(case, "guided", args.words, args.model)
            parts = [split_sentences(result.text[part.start : part.end]) for part in result.sections]
            ends = [load_embedder().embed([a[-1], b[0]]) for a, b in pairwise(parts) if a and b]
            seconds.append(took)
            seams += [float(last @ first) for last, first in ends]
            unmet += [100 * (not part.met) for part in result.sections]
        print(
            f"| {name} | {interval(seconds)} s | seam cosine {interval(seams, digits=2)} | unmet {interval(unmet)}% |"
        )


if __name__ == "__main__":
    steps = {step.__name__: step for step in (draft, score, length, speed, against_check, waves)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("step", choices=steps)
    parser.add_argument("--runs", type=Path, default=Path("write-runs"))
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--split", default="test")
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--words", type=int, default=200)
    arguments = parser.parse_args()
    steps[arguments.step](arguments)
