"""The time of a writer's training step: outline control in one pass, against one example for each point.

    python benchmarks/writers_speed.py --data DATA [--model openai-community/gpt2] [--full] [--dual]
    python benchmarks/writers_speed.py --shape qwen2.5-3b --batch-size 4

With DATA, the texts are the five-point stories of stories.jsonl.xz. With --shape, the weights are random, and
so are the stories: a 35-token opening, five 27-token points and five snippets of 70 to 150 tokens.

"one example a point" is the paper's layout: the opening, the earlier snippets, one point and its snippet. It
gets all our other savings: no padding, and logits only where the loss falls. Arms take the same batches in
turn, after an untimed one. A step is the forward pass, the backward pass and the optimiser.
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from itertools import accumulate
from pathlib import Path

import peft
import torch
import transformers
from common import interval, load_rows

from outwright.partition import even_runs
from outwright.prompts.frames import Framer
from outwright.prompts.writer_recipe import WriterRecipe
from outwright.training.hardware import frozen_dtype, reusing_memory, start_accelerator
from outwright.training.loop import Plan, Trainer
from outwright.training.settings import WriterSettings
from outwright.training.weights import Weights, lora_config, streamline
from outwright.training.writer.objective import Example, WriterObjective
from outwright.training.writer.passes import Laid, lay, lay_summaries, lay_writing
from outwright.training.writer.texts import read_texts
from outwright.training.writer.vocabulary import Vocabulary

POINTS = 5


def qwen(width, inner, layers, heads, vocabulary):
    sizes = {"hidden_size": width, "intermediate_size": inner, "num_hidden_layers": layers}
    sizes |= {"num_attention_heads": heads, "num_key_value_heads": 2, "vocab_size": vocabulary}
    return transformers.Qwen2Config(tie_word_embeddings=True, **sizes)


def bart(width, layers, heads, vocabulary):
    sizes = {"layers": layers, "attention_heads": heads, "ffn_dim": 4 * width}
    sides = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
    return transformers.BartConfig(d_model=width, vocab_size=vocabulary, **sides)


SHAPES = {
    "qwen2.5-3b": lambda: qwen(2048, 11008, 36, 16, 151_936),
    "gpt2": transformers.GPT2Config,
    "bart-base": lambda: bart(768, 6, 12, 50_265),
    "tiny-qwen": lambda: qwen(32, 64, 2, 4, 1000),
    "tiny-bart": lambda: bart(32, 1, 4, 1000),
}


def random_model(config, settings, accelerator):
    kind = (
        transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else transformers.AutoModelForCausalLM
    )
    with accelerator.device:
        model = kind.from_config(config, dtype=torch.float32 if settings.full else frozen_dtype(accelerator))
        if not settings.full:
            peft.get_peft_model(model, lora_config(model, settings.rank))
    streamline(model)
    return model


def random_stories(count):
    draw = random.Random(0)

    def words(length):
        return "".join(f" w{draw.randrange(10**6)}" for _ in range(length))

    return [
        (words(35), [words(27) for _ in range(POINTS)], [words(draw.randint(70, 150)) for _ in range(POINTS)])
        for _ in range(count)
    ]


def real_stories(data, count):
    rows = [row for row in load_rows(data, "stories", "train") if len(row["outline"]) == POINTS][:count]
    texts = read_texts(
        [r | {"opening": r["prompt"], "text": r["story"]} for r in rows], None, 0, 0, Counter()
    )
    return [(text.opening, text.points, text.answers(even_runs(len(text.ends), POINTS))) for text in texts]


def apart(framer, opening, points, snippets):
    answers = [framer.encode(snippet) for snippet in snippets]
    rows = zip(points, accumulate(answers, initial=framer.opening(opening)), answers, strict=False)
    laid = [lay([(framer.point(point, earlier), [*own, framer.recipe.end])]) for point, earlier, own in rows]
    return Laid([each for one in laid for each in one.passes], [one.lengths[0] for one in laid])


def arms(framers, dual, opening, points, snippets):
    """One story's example in each arm."""
    text, (whole, by_point) = "".join(snippets), framers
    writing = [lay_writing(by_point, opening, points, snippets), lay_writing(whole, opening, points, [text])]
    if dual:
        return {
            "oc+dual": Example(writing[0], lay_summaries(by_point, snippets, points)[0], [0.0] * POINTS),
            "dual": Example(writing[1], lay_summaries(whole, [text], [whole.outline(points)])[0], [0.0]),
        }
    examples = {"oc": Example(writing[0]), "baseline": Example(writing[1])}
    if not whole.recipe.encoder_decoder:
        examples["one example a point"] = Example(apart(by_point, opening, points, snippets))
    return examples


@reusing_memory()
def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--data", type=Path)
    source.add_argument("--shape", choices=SHAPES)
    parser.add_argument("--model", default="openai-community/gpt2")
    parser.add_argument("--steps", type=int, default=8)
    parser.add_argument("--batch-size", type=int, default=1)
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--dual", action="store_true", help="Time dual and oc+dual instead.")
    parser.add_argument("--cpu-time", action="store_true", help="For one thread of a busy machine.")
    arguments = parser.parse_args()
    size, methods = arguments.batch_size, ("baseline", "oc")
    settings, accelerator = WriterSettings(full=arguments.full, batch_size=size), start_accelerator("auto")
    if arguments.shape:
        config, stories = SHAPES[arguments.shape](), random_stories(size * arguments.steps)
        models = [random_model(config, settings, accelerator) for _ in range(1 + arguments.dual)]
        recipes = [
            WriterRecipe(method, config.is_encoder_decoder, 1024, [2], 2, [0], [2]) for method in methods
        ]
        framers = [Framer(r, lambda text: [3 + hash(word) % 990 for word in text.split()]) for r in recipes]
    else:
        vocabulary, stories = (
            Vocabulary(arguments.model),
            real_stories(arguments.data, size * arguments.steps),
        )
        models = [
            Weights(arguments.model, settings, frozen_dtype(accelerator)).model
            for _ in range(1 + arguments.dual)
        ]
        framers = [Framer(vocabulary.recipe(method), vocabulary.encode) for method in methods]
    examples = [arms(framers, arguments.dual, *story) for story in stories]
    batch = [[]] * size
    plan = Plan("speed", batch, [], settings, settings.peak_rate)
    trainer = Trainer(WriterObjective(*models, dual_weight=1), plan, accelerator, Path(tempfile.gettempdir()))
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    seconds, step = {arm: [] for arm in examples[0]}, 0
    for start in [0, *range(0, len(examples) - size + 1, size)]:
        for arm, own in seconds.items():
            # Each step is an epoch of this one batch.
            batch[:], step = [[each[arm]] for each in examples[start : start + size]], step + 1
            started = clock()
            trainer.step(step)
            if accelerator.device.type == "cuda":
                torch.cuda.synchronize()
            own.append(clock() - started)
    print(f"{arguments.shape or arguments.model}, {'all weights' if settings.full else 'LoRA'}, ", end="")
    print(f"{accelerator.device.type}, mixed precision {accelerator.mixed_precision}, batches of {size}\n")
    first = next(iter(seconds))
    print(f"| arm | tokens read for a story | seconds a step | against {first} |\n| --- | --- | --- | --- |")
    for arm, own in seconds.items():
        passes = [
            p
            for each in examples
            for laid in (each[arm].writing, each[arm].summaries)
            if laid
            for p in laid.passes
        ]
        tokens = sum(len(each.source) + len(each.tokens) for each in passes) / len(examples)
        ratio = interval(own[1:], seconds[first][1:], digits=2)
        print(f"| {arm} | {tokens:.0f} | {interval(own[1:], digits=3)} | {ratio} |")
    if accelerator.device.type == "cuda":
        print(f"\nPeak memory of all arms: {torch.cuda.max_memory_allocated() / 1e9:.1f} GB")


if __name__ == "__main__":
    main()
