"""The comparison's tables, in Markdown, from whichever arms are finished."""

import json

import numpy as np
from outliners_paper import COLUMNS, PAPER

from outwright.files import write_file
from outwright.metrics import evaluate
from outwright.metrics.measures import ratio
from outwright.metrics.resampling import bootstrap

METRICS = {
    "ROUGE-1": "rouge1",
    "ROUGE-2": "rouge2",
    "ROUGE-L": "rougeL",
    "BLEU-4": "bleu4",
    "WN": "wn",
    "HN": "hn",
}
STYLES = {"OTE-O": "objective", "OTE-L": "literary"}


def report(folder, kind, order, setup):
    found = {path.name.removesuffix(".result.json"): path for path in sorted(folder.glob("*.result.json"))}
    arms = {name: json.loads(found[name].read_bytes()) for name in [*order, *found] if name in found}
    if not arms:
        return f"No arm is finished for {kind}.\n"
    if kind == "style":
        add_entropies(
            [row for arm in arms.values() for row in arm["rows"]], setup["model"], folder / "ote.json"
        )
    columns, paper, first = COLUMNS[kind], PAPER[kind], next(iter(arms.values()))
    scores, gaps = [], []
    for name, arm in arms.items():
        scores.append([name, *figures(columns, arm["rows"], None, paper.get(name))])
        if "tkpo" in arms and name != "tkpo":
            theirs = np.subtract(paper[name], paper["tkpo"]) if name in paper else None
            gaps.append([name, *figures(columns, arm["rows"], arms["tkpo"]["rows"], theirs)])
    costs = [
        [name, *(f"{arm[cost]:.1f}" for cost in ("training", "gb", "decoding")), share_cut(arm["rows"])]
        for name, arm in arms.items()
    ]
    tested = len({row["article"] for row in first["rows"]})
    parts = [
        f"### {kind.title()}",
        f"{setup['model']}, trained once on {first['articles']} articles and scored on {len(first['rows'])} "
        f"outlines of {tested} {setup['split']} articles. Brackets hold 95% bootstrap intervals over those "
        "articles. In italics is the paper's figure, for another model and other data.",
        table(["arm", *columns], scores),
        *(["Each arm less TKPO, paired by article:", table(["arm", *columns], gaps)] if gaps else []),
        table(["arm", "training minutes", "peak GB", "decoding minutes", "looped or overran"], costs),
    ]
    return "\n\n".join(parts) + "\n"


def share_cut(rows):
    return f"{np.mean([row['cut'] for row in rows]):.0%}"


def figures(columns, rows, others, paper):
    """The cells of one arm: its scores, or their differences from those of `others`."""
    wanted = [METRICS[column] for column in columns if column in METRICS]
    result, sign = evaluate(rows, wanted, against=others, language="en").overall, "+" * bool(others)
    for place, column in enumerate(columns):
        if column in METRICS:
            score = (result.differences if others else result.scores)[METRICS[column]]
            (value, low, high), shape = (score.value, score.low, score.high), f"{sign}.1f"
        else:
            (value, low, high), shape = entropy(rows, others, STYLES[column]), f"{sign}.2f"
        ours = "n/a" if value is None else f"{value:{shape}} [{low:{shape}}, {high:{shape}}]"
        yield ours if paper is None else f"{ours} *{paper[place]:{shape}}*"


def entropy(rows, others, style):
    lines = [
        (row["ote"] - other["ote"], 1)
        for row, other in zip(rows, others or [{"ote": 0}] * len(rows), strict=True)
        if row["style"] == style and None not in (row["ote"], other["ote"])
    ]
    return bootstrap(np.array(lines), ratio, 2000, 0) if lines else (None, None, None)


def add_entropies(rows, model, path):
    """Give each row its OTE. All the arms' new outlines share one reading of their article."""
    from outwright.metrics.entropy import load_entropy_model

    known = json.loads(path.read_bytes()) if path.exists() else {}
    for article in dict.fromkeys(row["article"] for row in rows):
        values = known.setdefault(article, {})
        texts = {row["prediction"] for row in rows if row["article"] == article}
        if missing := sorted(text for text in texts - values.keys() if text.strip()):
            values.update(zip(missing, load_entropy_model(model).entropies(article, missing), strict=True))
            write_file(path, json.dumps(known))
    for row in rows:
        row["ote"] = known[row["article"]].get(row["prediction"])


def table(header, lines):
    return "\n".join(f"| {' | '.join(line)} |" for line in [header, ["---"] * len(header), *lines])
