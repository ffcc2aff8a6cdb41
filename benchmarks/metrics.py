"""Human news beside the paper's ground truth, and our ROUGE and BERTScore beside the usual libraries.

python benchmarks/metrics.py DATA [human] [rouge] [bertscore]
"""

import argparse
import time
from pathlib import Path

import numpy as np
from common import interval, load_rows

from outwright.data import build_news
from outwright.metrics import evaluate
from outwright.metrics.rouge import rouge

GROUND_TRUTH = {"dv": 3.16, "pd": 8.67, "distinct4": 89.24}
"""Table 1 of Li et al., EACL 2024, for CDM."""
BLOCKS = 10


def human(folder: Path, limit: int | None) -> None:
    dataset = build_news(load_rows(folder, "news"))
    held_out = [row for row in dataset.rows if row["split"] != "train"][:limit]
    print("metric     rows  ours (95% interval)  paper")
    # Distinct-4 falls as a corpus grows, so it is also taken at the size of the paper's test set.
    for rows, names in ((held_out, "dv,pd,distinct"), (dataset.rows[:1149], "distinct")):
        scores = evaluate(
            [{"prediction": row["text"], "outline": row["outline"]} for row in rows], names
        ).scores
        for name in filter(scores.__contains__, GROUND_TRUTH):
            score = scores[name]
            ours = f"{score.value:.2f} ({score.low:.2f}-{score.high:.2f})"
            print(f"{name:<9} {score.rows:>5}  {ours:<19}  {GROUND_TRUTH[name]}")


def race(name, ours, theirs, pairs) -> None:
    """Time both on the same blocks of pairs, in turn, so that a busy machine slows both alike."""
    seconds, values = {ours: [], theirs: []}, {ours: [], theirs: []}
    size = -(-len(pairs) // BLOCKS)
    for number, start in enumerate(range(0, len(pairs), size)):
        for scorer in (ours, theirs)[:: (-1) ** number]:
            began = time.perf_counter()
            values[scorer] += scorer(pairs[start : start + size])
            seconds[scorer].append(time.perf_counter() - began)
    gap = np.abs(np.array(values[ours]) - np.array(values[theirs])).max()
    print(
        f"{name}, {len(pairs)} pairs: ours {sum(seconds[ours]):.1f} s, theirs {sum(seconds[theirs]):.1f} s, "
        f"{interval(seconds[theirs], seconds[ours], 2)} times as fast; largest difference {gap:.1g} of 100"
    )


def rouge_speed(folder: Path, limit: int | None) -> None:
    from rouge_score.rouge_scorer import RougeScorer

    texts = [words for row in load_rows(folder, "news") if len(words := row["article"].split()) >= 700]
    texts = [" ".join(words[:700]) for words in texts]
    pairs = [
        (texts[i % len(texts)], texts[(i + 1 + i // len(texts)) % len(texts)]) for i in range(limit or 1000)
    ]
    scorer = RougeScorer(["rouge1", "rouge2", "rougeL"], use_stemmer=True)
    race(
        "ROUGE",
        lambda block: [rouge(*pair) for pair in block],
        lambda block: [[100 * s.fmeasure for s in scorer.score(b, a).values()] for a, b in block],
        pairs,
    )


def bertscore_speed(folder: Path, limit: int | None) -> None:
    from bert_score import BERTScorer

    from outwright.metrics.bertscore import BertScorer
    from outwright.models.hub import model_folder

    name = "FacebookAI/roberta-large"
    ours, theirs = BertScorer(name, 17), BERTScorer(model_type=str(model_folder(name)), num_layers=17)
    # On transformers 5, bert_score's request for a leading space is ignored. This puts it back.
    theirs._tokenizer.backend_tokenizer.pre_tokenizer.add_prefix_space = True
    # Short enough that bert_score cuts nothing, so that both do the same work.
    rows = load_rows(folder, "news", limit=limit or 80)
    pairs = [
        (" ".join(row["article"].split()[: 2 * len(row["highlights"].split())]), row["highlights"])
        for row in rows
    ]
    for warm_up in (ours.score, lambda block: theirs.score(*zip(*block, strict=True))):
        warm_up(pairs[:1])
    race(
        "BERTScore",
        ours.score,
        lambda block: (100 * theirs.score(*zip(*block, strict=True))[2]).tolist(),
        pairs,
    )


def main() -> None:
    parts = {"human": human, "rouge": rouge_speed, "bertscore": bertscore_speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--limit", type=int, help="use only this many rows or pairs")
    arguments = parser.parse_args()
    for part in arguments.parts or parts:
        parts[part](arguments.data, arguments.limit)


if __name__ == "__main__":
    main()
