"""Time and peak memory of a training step: ours, TKPO as published, and TRL's DPO.

    python benchmarks/training.py results.jsonl [--arms tkpo published] [--scale 0.25] [--layers 6]
    python benchmarks/training.py results.jsonl --shape qwen2.5-3b --precision bf16 --runs 3 --repeats 5

The workload is one 1,400-token article with outlines of 45, 180 and 620 tokens. By default, all of
SmolLM2-135M-Instruct's weights are trained in float32. What is measured is the forward and backward passes
of the three rows, without AdamW's 8 bytes for each trained weight. In "tkpo-one" each outline has an article
to itself. A run loads the model, makes an untimed pass, and times --repeats steps. On a CPU it has a process
of its own, whose peak is the memory; on a GPU, that is the peak of torch's allocations.
Results are appended to the file, and runs already in it are skipped.
"""

import argparse
import gc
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

import torch
from common import interval

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SHAPES = {  # Built with random weights, which cost the same to train as real ones.
    "qwen2.5-3b": {
        "model_type": "qwen2",
        "vocab_size": 151_936,
        "hidden_size": 2048,
        "intermediate_size": 11_008,
        "num_hidden_layers": 36,
        "num_attention_heads": 16,
        "num_key_value_heads": 2,
        "tie_word_embeddings": True,
    }
}
ON_GPU = torch.cuda.is_available()
ARTICLE_TOKENS = 1400
OUTLINE_TOKENS = {"concise": 45, "moderate": 180, "comprehensive": 620}
OPPOSITES = {"concise": "comprehensive", "moderate": "concise", "comprehensive": "concise"}
REQUIREMENT_TOKENS = 20

ARMS = ("tkpo", "tkpo-one", "published", "tkpo-checkpointed", "published-checkpointed", "dpo", "trl-dpo")
OBJECTIVES = ("tkpo", "sft", "dpo", "simpo", "orpo", "cpo", "tdpo")
MORE_ARMS = [kind + variant for kind in OBJECTIVES for variant in ("", "-checkpointed")]
ALL_ARMS = list(dict.fromkeys([*ARMS, *MORE_ARMS]))
COMPARISONS = (  # Ours, theirs, and the targets for speed and memory at the default settings.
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


def ours(model, precision, objective, variant):
    from outwright.training.hardware import start_accelerator
    from outwright.training.loop import Plan, Trainer
    from outwright.training.objectives import Example, Objective
    from outwright.training.settings import Settings

    settings = Settings(objective=objective, checkpointing=variant == "checkpointed")
    plan = Plan(objective, [[]], [], settings, 1e-5)
    trainer = Trainer(
        Objective(model, settings), plan, start_accelerator(precision), Path(tempfile.gettempdir())
    )

    def step(rows):
        examples = [Example(number, *row) for number, row in enumerate(rows)]
        trainer.accumulate([[example] for example in examples] if variant == "one" else [examples], seed=0)

    return step


def published(model, precision):
    """The steps of the paper's Appendix C.1, a row at a time, with no gradient through the opposite pass."""
    device, half = model.train().device, torch.float16 if precision == "fp16" else torch.bfloat16

    @torch.autocast(device.type, half, enabled=precision != "fp32")
    def loss(prompt, opposite_prompt, answer):
        tokens = torch.tensor([*prompt, *answer], device=device)
        following, is_answer = tokens[1:, None], torch.arange(1, len(tokens), device=device) >= len(prompt)
        logits = model(tokens[None], use_cache=False).logits[0, :-1]
        with torch.no_grad():
            again = torch.tensor([[*opposite_prompt, *answer]], device=device)
            opposite = model(again, use_cache=False).logits[0, :-1]
            rejected = opposite.scatter_(1, following, -torch.inf).softmax(1).multinomial(50)
        probs = logits.softmax(1)
        accepted = (probs.gather(1, following)[:, 0] / 0.15).exp()
        ratios = accepted / (accepted + (probs.gather(1, rejected) / 0.15).exp().sum(1))
        labels = following[:, 0].masked_fill(~is_answer, -100)
        return torch.nn.functional.cross_entropy(logits, labels) - 0.5 * ratios[is_answer].mean().log()

    def step(rows):
        for row in rows:
            (loss(*row[:3]) / len(rows)).backward()

    return step


def trl_dpo(model, precision):
    """TRL's own collator and training step, one pair at a time."""
    import copy

    from datasets import Dataset
    from tokenizers import Tokenizer, models
    from transformers import PreTrainedTokenizerFast
    from trl import DPOConfig, DPOTrainer

    config = DPOConfig(
        tempfile.gettempdir(),
        max_length=None,
        bf16=precision == "bf16",
        fp16=precision == "fp16",
        gradient_checkpointing=False,
        use_cpu=not ON_GPU,
    )
    # The trainer insists on text, though its steps are given tokens.
    words = Tokenizer(models.WordLevel({"end": 0, "word": 1}, "word"))
    trainer = DPOTrainer(
        model,
        None if hasattr(model, "peft_config") else copy.deepcopy(model),
        config,
        train_dataset=Dataset.from_list([{"prompt": "a", "chosen": " b", "rejected": " c"}]),
        processing_class=PreTrainedTokenizerFast(tokenizer_object=words, eos_token="end", pad_token="end"),
    )
    model = trainer.accelerator.prepare(model)

    def step(rows):
        trainer.current_gradient_accumulation_steps = len(rows)
        for prompt, _, chosen, rejected in rows:
            pair = {"prompt_ids": prompt, "chosen_ids": chosen, "rejected_ids": rejected}
            trainer.training_step(model, trainer.data_collator([pair]))

    return step


def make_model(size):
    import peft
    from transformers import AutoConfig, AutoModelForCausalLM

    dtype = torch.bfloat16 if size["lora"] and size["precision"] == "bf16" else torch.float32
    device = torch.device("cuda" if ON_GPU else "cpu")
    layers = {"num_hidden_layers": size["layers"]} if size["layers"] else {}
    if size["shape"]:
        with device:
            config = AutoConfig.for_model(**SHAPES[size["shape"]] | layers)
            model = AutoModelForCausalLM.from_config(config, dtype=dtype).eval()
    else:
        from outwright.models.hub import model_folder
        from outwright.models.pretrained import load_causal_model

        model = load_causal_model(model_folder(MODEL), dtype).to(device)
        if layers:
            del model.model.layers[size["layers"] :]
            model.config.update(layers)
    adapter = peft.LoraConfig(r=16, lora_alpha=32, target_modules="all-linear", task_type="CAUSAL_LM")
    return peft.get_peft_model(model, adapter) if size["lora"] else model


def clock():
    if ON_GPU:
        torch.cuda.synchronize()
    return time.perf_counter()


def peak_gb():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return (torch.cuda.max_memory_allocated() if ON_GPU else peak) / 1e9


def measure(arm, size, repeats):
    from outwright.training.hardware import reusing_memory
    from outwright.training.weights import enable_checkpointing

    kind, _, variant = arm.partition("-")
    model, precision = make_model(size), size["precision"]
    inner = model.get_base_model() if size["lora"] else model
    if variant == "checkpointed":
        enable_checkpointing(inner)
    baseline = {"published": published, "trl": trl_dpo}.get(kind)
    step = baseline(model, precision) if baseline else ours(inner, precision, kind, variant)
    rows, seconds = workload(size["scale"], kind == "published"), []
    with nullcontext() if baseline else reusing_memory():
        # A GPU chooses kernels for each new length; a CPU only needs its memory.
        step(rows if ON_GPU else rows[-1:])
        used = time.process_time()
        for _ in range(repeats):
            model.zero_grad()
            started = clock()
            step(rows)
            seconds.append(clock() - started)
    return {
        "seconds": seconds,
        "cpu_seconds": (time.process_time() - used) / repeats,
        "gb": peak_gb(),
        "device": torch.cuda.get_device_name() if ON_GPU else f"{torch.get_num_threads()} CPU threads",
    }


def record(path, arm, size, repeats):
    if ON_GPU:
        gc.collect()
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()
    found = {"arm": arm, "size": size, **measure(arm, size, repeats)}
    with path.open("a") as file:
        print(json.dumps(found), file=file)


def results(path, size):
    records = [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []
    return {arm: [r for r in records if r["arm"] == arm and r["size"] == size] for arm in ALL_ARMS}


def report(found, has_targets):
    times = {arm: [each for run in runs for each in run["seconds"]] for arm, runs in found.items() if runs}
    memory = {arm: median(run["gb"] for run in found[arm]) for arm in times}

    def figure(values, over=None, digits=2):
        text = interval(values, over, digits)
        return text if len(values) > 1 else text.split()[0]

    print("| arm | steps | mean seconds (95% interval) | peak GB |\n| --- | --- | --- | --- |")
    for arm, seconds in times.items():
        print(
            f"| {arm} | {len(seconds)} | {figure(seconds, digits=3 if ON_GPU else 1)} | {memory[arm]:.2f} |"
        )
    print("\n| ours | against | times the throughput | memory |\n| --- | --- | --- | --- |")
    for mine, other, speed, share in COMPARISONS:
        if mine in times and other in times:
            count = min(len(times[mine]), len(times[other]))
            faster = figure(times[other][:count], times[mine][:count])
            faster += f", target {speed}" if speed and has_targets else ""
            smaller = f"{memory[mine] / memory[other]:.0%}"
            smaller += f", target {share:.0%}" if share and has_targets else ""
            print(f"| {mine} | {other} | {faster} | {smaller} |")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("results", type=Path)
    parser.add_argument("--arms", nargs="+", choices=ALL_ARMS, default=list(ARMS))
    parser.add_argument("--runs", type=int, default=1, help="how many runs each arm should have")
    parser.add_argument("--repeats", type=int, default=1, help="timed steps in each run")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies every length")
    parser.add_argument("--layers", type=int, default=0, help="keep only this many of the model's layers")
    parser.add_argument("--shape", choices=SHAPES, help="random weights in this model's shape")
    parser.add_argument("--precision", choices=("fp32", "bf16", "fp16"), default="fp32")
    parser.add_argument("--lora", action="store_true", help="train an adapter of rank 16 in every arm")
    parser.add_argument("--here", choices=ALL_ARMS, help=argparse.SUPPRESS)
    options = parser.parse_args()
    size = {name: getattr(options, name) for name in ("scale", "layers", "shape", "precision", "lora")}
    has_targets = not ON_GPU and all(value == parser.get_default(name) for name, value in size.items())
    if options.here:
        record(options.results, options.here, size, options.repeats)
        return
    for run in range(options.runs):
        for arm in options.arms:
            if len(results(options.results, size)[arm]) <= run:
                print(f"Running {arm}.", file=sys.stderr)
                if ON_GPU:
                    record(options.results, arm, size, options.repeats)
                else:
                    subprocess.run([sys.executable, *sys.argv, "--here", arm], check=True)
    report(results(options.results, size), has_targets)


if __name__ == "__main__":
    main()
