"""The fine-tuning comparison of Li et al. (EACL 2024), at the scale of two CPU cores.

    python benchmarks/writers.py DATA OUT [--arms gpt2-baseline gpt2-oc] [--scale 0.1] [--report]

DATA holds news.jsonl.xz and stories.jsonl.xz. Every arm of a model takes the same steps over the same texts.
Each is trained, writes the test outlines and is scored. Work is kept in OUT, so the same command resumes at
any stage. After each arm, OUT/report.md and the heat maps are made again from the arms that are finished.
"""

import argparse
import json
import logging
import shutil
from dataclasses import asdict, astuple
from functools import cache
from pathlib import Path

from common import load_rows
from writers_report import report

from outwright.files import write_file
from outwright.progress import log

MODELS = {
    "gpt2": {"model": "openai-community/gpt2", "data": "stories", "steps": 160, "batch_size": 2, "tests": 23},
    "bart": {"model": "facebook/bart-base", "data": "news", "steps": 150, "batch_size": 3, "tests": 50},
}
ARMS = {  # The chief finding comes first.
    "gpt2-baseline": {"method": "baseline"},
    "gpt2-oc": {"method": "oc"},
    "bart-baseline": {"method": "baseline"},
    "bart-oc": {"method": "oc"},
    "bart-dual": {"method": "dual"},
    "bart-oc+dual": {"method": "oc+dual"},
    "bart-oc-average": {"method": "oc", "partition": "average"},
    "bart-oc-greedy": {"method": "oc", "partition": "greedy"},
}
LEARNING_RATE, NEWS_SENTENCES, DEV_TEXTS, WRITTEN_TOGETHER = 1e-3, 12, 16, 13
DUAL_WEIGHTS, TRIAL_SHARE = (0.1, 1.0, 10.0), 1 / 8
SUMMARISER = "HuggingFaceTB/SmolLM2-360M-Instruct"
COMPARED = ("rouge,distinct4", "dv,pd", "cd")
"""These are cheap to measure again, so they also get a paired difference from the baseline."""
METRICS = (*COMPARED, "coverage,order", "bertscore")
NEED_A_REFERENCE = ("rouge1", "rouge2", "rougeL", "bertscore")


def kept(path, make):
    """The JSON in `path`, made first if it isn't there."""
    if not path.is_file():
        value = make()
        path.parent.mkdir(parents=True, exist_ok=True)
        write_file(path, json.dumps(value, indent=1))
    return json.loads(path.read_bytes())


class Summariser:
    """CD's model, which keeps its answers: the baseline's are needed for every comparison."""

    name = SUMMARISER

    def __init__(self, path):
        self._path = path

    def reseed(self, seed):
        """Its decoding is greedy."""

    def generate(self, requests, on_done):
        from outwright.models.loading import load_generator
        from outwright.models.protocol import Completion

        answers = kept(self._path, dict)
        missing = [request for request in requests if request.messages[0].content not in answers]

        def keep(index, completion):
            answers[missing[index].messages[0].content] = astuple(completion)
            write_file(self._path, json.dumps(answers))
            on_done(index, completion)

        if missing:
            load_generator(SUMMARISER).generate(missing, on_done=keep)
        return [Completion(*answers[request.messages[0].content]) for request in requests]


class Comparison:
    """One model's arms."""

    def __init__(self, family, data, output, scale):
        self.family, self.output, self.plan = family, output, MODELS[family]
        self.steps = max(1, round(scale * self.plan["steps"]))
        self.rows = kept(output / f"{family}-human" / "rows.json", lambda: self._rows(data, min(scale, 1)))

    def _rows(self, data, share):
        from outwright.data import build_news, build_stories

        source, sizes = load_rows(data, self.plan["data"]), {"train": self.steps * self.plan["batch_size"]}
        sizes |= {"dev": max(2, round(share * DEV_TEXTS)), "test": max(2, round(share * self.plan["tests"]))}
        # A few are lost to the filters.
        source = [row for s, n in sizes.items() for row in [r for r in source if r["split"] == s][: 2 * n]]
        if self.plan["data"] == "news":
            built = build_news(source, max_sentences=NEWS_SENTENCES)
        else:
            built = build_stories(source, max_tokens=100_000)
        return {split: built.split(split)[:size] for split, size in sizes.items()}

    def run(self, arm):
        human = [row["text"] for row in self.rows["test"]]
        self.score(arm, self.write(arm))
        self.score(
            f"{self.family}-human", kept(self.output / f"{self.family}-human/texts.json", lambda: human)
        )

    def train(self, folder, steps, **options):
        from outwright import train_writer

        size = self.plan["batch_size"]
        options |= {"steps": steps, "eval_every": steps, "batch_size": size, "learning_rate": LEARNING_RATE}
        rows = self.rows["train"][: steps * size]
        return train_writer(rows, self.plan["model"], folder, dev=self.rows["dev"], **options)

    def dual_weight(self):
        """The one whose short trial leaves the writer with the least cross-entropy on the dev split."""

        def trials():
            folder, steps, found = self.output / "dual-trials", max(1, round(TRIAL_SHARE * self.steps)), {}
            for weight in DUAL_WEIGHTS:
                last = self.train(folder / str(weight), steps, method="dual", dual_weight=weight).history[-1]
                found[weight] = {name: last[name] for name in ("step", "cross_entropy", "summariser", "dual")}
            return found

        found = kept(self.output / "dual-weights.json", trials)
        shutil.rmtree(self.output / "dual-trials", ignore_errors=True)
        return float(min(found, key=lambda weight: found[weight]["cross_entropy"]))

    def write(self, arm):
        folder, tests = self.output / arm, self.rows["test"]

        def batch(start):
            from outwright.models.loading import load_generator
            from outwright.writing.continuing import Job, write_answers
            from outwright.writing.trained import trained_framer

            options = ARMS[arm] | ({"dual_weight": self.dual_weight()} if "dual" in arm else {})
            model = load_generator(self.train(folder / "model", self.steps, **options).folder)
            log.info("%s: writing from outline %d of %d.", arm, start + 1, len(tests))
            model.reseed(start)
            rows = tests[start : start + WRITTEN_TOGETHER]
            jobs = [Job(row["outline"], row["opening"]) for row in rows]
            answers = write_answers(jobs, trained_framer(model), model.generate)
            # A text is scored as its reference is: with a first sentence, but without a writing prompt.
            return [
                (row["opening"] * row["text"].startswith(row["opening"]) + "".join(parts)).strip()
                for row, parts in zip(rows, answers, strict=True)
            ]

        def texts():
            starts = range(0, len(tests), WRITTEN_TOGETHER)
            return [text for at in starts for text in kept(folder / f"texts-{at}.json", lambda: batch(at))]  # noqa: B023

        return kept(folder / "texts.json", texts)

    def score(self, arm, texts):
        folder, is_human = self.output / arm, arm.endswith("human")
        baseline = None if is_human or "baseline" in arm else self.write(f"{self.family}-baseline")

        def scored(predictions):
            return [
                {"prediction": text, "reference": row["text"], "outline": row["outline"]}
                for text, row in zip(predictions, self.rows["test"], strict=True)
            ]

        def measure(names):
            from outwright.metrics import evaluate

            log.info("%s: scoring %s.", arm, names)
            against = scored(baseline) if baseline and names in COMPARED else None
            summariser = Summariser(self.output / "summaries.json")
            return asdict(
                evaluate(scored(texts), names, against=against, language="en", model=summariser).overall
            )

        def scores():
            found = {"scores": {}, "differences": {}}
            for names in METRICS[: len(METRICS) - is_human]:
                group = kept(folder / f"scores-{names}.json", lambda: measure(names))  # noqa: B023
                for key, values in found.items():
                    values |= {
                        n: v for n, v in group[key].items() if not (is_human and n in NEED_A_REFERENCE)
                    }
            return found

        kept(folder / "scores.json", scores)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument(
        "--arms", nargs="+", choices=ARMS, default=list(ARMS), help="Each needs its baseline."
    )
    parser.add_argument(
        "--scale", type=float, default=1.0, help="Of the steps and, below 1, of the outlines."
    )
    parser.add_argument("--report", action="store_true", help="Only report what is finished.")
    arguments = parser.parse_args()
    output = arguments.output
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    log.setLevel(logging.INFO)
    if not arguments.report:
        if (scale := kept(output / "scale.json", lambda: arguments.scale)) != arguments.scale:
            parser.error(f"{output} holds a run at --scale {scale}.")
        comparison = cache(lambda family: Comparison(family, arguments.data, output, scale))
        for arm in arguments.arms:
            if not (output / arm / "done").exists():
                comparison(arm.partition("-")[0]).run(arm)
                report(output, ARMS)
                (output / arm / "done").touch()
    print(report(output, ARMS))


if __name__ == "__main__":
    main()
