"""Time and peak memory of a training step: ours, TKPO as published, and TRL's DPO.

    python benchmarks/training.py results.jsonl [--arms tkpo published] [--scale 0.25] [--layers 6]

The workload is one 1,400-token article with outlines of 45, 180 and 620 tokens, and all of
SmolLM2-135M-Instruct's weights trained in float32. What is measured is the forward and backward
passes of the three rows; AdamW's state would add 1.08 GB to every arm. In "tkpo-one" each outline has an
article to itself. Each arm runs in a process of its own, after an untimed pass over the longest row.
Results are appended to the file, and arms already in it are skipped.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path
from statistics import median

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ARTICLE_TOKENS = 1400
OUTLINE_TOKENS = {"concise": 45, "moderate": 180, "comprehensive": 620}
OPPOSITES = {"concise": "comprehensive", "moderate": "concise", "comprehensive": "concise"}
REQUIREMENT_TOKENS = 20

ARMS = ("tkpo", "tkpo-one", "published", "tkpo-checkpointed", "published-checkpointed", "dpo", "trl-dpo")
COMPARISONS = (  # Ours, theirs, and the targets for speed and memory.
    ("tkpo", "published", 3.2, None),
    ("tkpo-one", "published", 1.9, None),
    ("tkpo-checkpointed", "published-checkpointed", 3.2, 0.60),
    ("tkpo", "trl-dpo", 8, 0.35),
    ("dpo", "trl-dpo", None, None),
)


def workload(scale, attribute_first):
    """Each row's prompt, opposite prompt, answer and rejected answer. Only their lengths affect the cost."""
    draw = random.Random(0)

    def tokens(count):
        return [draw.randrange(100, 40_000) for _ in range(max(2, round(count * scale)))]

    article = tokens(ARTICLE_TOKENS)
    asks = {detail: tokens(REQUIREMENT_TOKENS) for detail in OPPOSITES}
    prompts = {detail: ask + article if attribute_first else article + ask for detail, ask in asks.items()}
    answers = {detail: tokens(count) for detail, count in OUTLINE_TOKENS.items()}
    return [(prompts[d], prompts[OPPOSITES[d]], answers[d], answers[OPPOSITES[d]]) for d in OPPOSITES]


def ours(model, objective, shares_article):
    from outwright.training.hardware import start_accelerator
    from outwright.training.loop import Plan, Trainer
    from outwright.training.objectives import Example, Objective
    from outwright.training.settings import Settings

    settings = Settings(objective=objective, full=True)
    plan = Plan(objective, [[]], [], settings, 1e-5)
    trainer = Trainer(
        Objective(model, settings), plan, start_accelerator("fp32"), Path(tempfile.gettempdir())
    )

    def step(rows):
        examples = [Example(number, *row) for number, row in enumerate(rows)]
        trainer.accumulate([examples] if shares_article else [[example] for example in examples], seed=0)

    return step


def published(model):
    """The steps of the paper's Appendix C.1, a row at a time, with no gradient through the opposite pass."""
    import torch

    model.train()

    def loss(prompt, opposite_prompt, answer):
        tokens = torch.tensor([*prompt, *answer])
        following, is_answer = tokens[1:, None], torch.arange(1, len(tokens)) >= len(prompt)
        logits = model(tokens[None], use_cache=False).logits[0, :-1]
        with torch.no_grad():
            opposite = model(torch.tensor([[*opposite_prompt, *answer]]), use_cache=False).logits[0, :-1]
            rejected = opposite.scatter_(1, following, -1e6).softmax(1).multinomial(50)
        probs = logits.softmax(1)
        accepted = (probs.gather(1, following)[:, 0] / 0.15).exp()
        ratios = accepted / (accepted + (probs.gather(1, rejected) / 0.15).exp().sum(1))
        labels = following[:, 0].masked_fill(~is_answer, -100)
        return torch.nn.functional.cross_entropy(logits, labels) - 0.5 * ratios[is_answer].mean().log()

    def step(rows):
        for row in rows:
            (loss(*row[:3]) / len(rows)).backward()

    return step


def trl_dpo(model):
    """TRL's own collator and training step, one pair at a time."""
    import copy

    from datasets import Dataset
    from transformers import AutoTokenizer
    from trl import DPOConfig, DPOTrainer

    from outwright.models.hub import model_folder

    config = DPOConfig(
        tempfile.gettempdir(), max_length=None, bf16=False, gradient_checkpointing=False, use_cpu=True
    )
    trainer = DPOTrainer(
        model,
        copy.deepcopy(model),
        config,
        train_dataset=Dataset.from_list([{"prompt": "a", "chosen": " b", "rejected": " c"}]),
        processing_class=AutoTokenizer.from_pretrained(model_folder(MODEL)),
    )

    def step(rows):
        trainer.current_gradient_accumulation_steps = len(rows)
        for prompt, _, chosen, rejected in rows:
            pair = {"prompt_ids": prompt, "chosen_ids": chosen, "rejected_ids": rejected}
            trainer.training_step(model, trainer.data_collator([pair]))

    return step


def measure(arm, size):
    import torch

    from outwright.models.hub import model_folder
    from outwright.models.pretrained import load_causal_model
    from outwright.training.hardware import reusing_memory
    from outwright.training.weights import enable_checkpointing

    kind, _, variant = arm.partition("-")
    model = load_causal_model(model_folder(MODEL), torch.float32)
    if size["layers"]:
        del model.model.layers[size["layers"] :]
        model.config.num_hidden_layers = size["layers"]
    if variant == "checkpointed":
        enable_checkpointing(model)
    baselines = {"published": published, "trl": trl_dpo}
    step = baselines[kind](model) if kind in baselines else ours(model, kind, variant != "one")
    rows = workload(size["scale"], kind == "published")
    with nullcontext() if kind in baselines else reusing_memory():
        step(rows[-1:])
        model.zero_grad()
        started, used = time.perf_counter(), time.process_time()
        step(rows)
    times = {"seconds": time.perf_counter() - started, "cpu_seconds": time.process_time() - used}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"arm": arm, "size": size, **times, "gb": peak / 1e9, "threads": torch.get_num_threads()}


def results(path, size):
    records = [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []
    return {arm: [r for r in records if r["arm"] == arm and r["size"] == size] for arm in ARMS}


def report(found):
    def middle(arm, name):
        return median(record[name] for record in found[arm])

    print("| arm | runs | seconds: median (range) | peak GB |\n| --- | --- | --- | --- |")
    for arm in filter(found.get, ARMS):
        times = [record["seconds"] for record in found[arm]]
        spread = f" ({min(times):.1f}-{max(times):.1f})" if len(times) > 1 else ""
        print(f"| {arm} | {len(times)} | {median(times):.1f}{spread} | {middle(arm, 'gb'):.2f} |")
    print("\n| ours | against | throughput | memory |\n| --- | --- | --- | --- |")
    for mine, other, speed, memory in COMPARISONS:
        if found[mine] and found[other]:
            faster = f"{middle(other, 'seconds') / middle(mine, 'seconds'):.2f}x"
            smaller = f"{middle(mine, 'gb') / middle(other, 'gb'):.0%}"
            faster += f" (target {speed}x)" if speed else ""
            smaller += f" (target {memory:.0%})" if memory else ""
            print(f"| {mine} | {other} | {faster} | {smaller} |")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("results", type=Path)
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=list(ARMS))
    parser.add_argument("--runs", type=int, default=1, help="how many results each arm should have")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies every length")
    parser.add_argument("--layers", type=int, default=0, help="keep only this many of the model's layers")
    parser.add_argument("--here", choices=ARMS, help=argparse.SUPPRESS)
    options = parser.parse_args()
    size = {"scale": options.scale, "layers": options.layers}
    if options.here:
        record = measure(options.here, size)
        with options.results.open("a") as file:
            print(json.dumps(record), file=file)
        return
    for run in range(options.runs):
        for arm in options.arms:
            if len(results(options.results, size)[arm]) <= run:
                print(f"Running {arm}.", file=sys.stderr)
                subprocess.run([sys.executable, *sys.argv, "--here", arm], check=True)
    report(results(options.results, size))


if __name__ == "__main__":
    main()
