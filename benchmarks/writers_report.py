"""The tables and heat maps of `writers.py`, from whatever arms are finished."""

import json

import numpy as np
from common import interval

from outwright.files import write_file
from outwright.text.sentences import split_sentences
from outwright.text.words import count_words

COLUMNS = {
    **{"rouge1": "R-1", "rouge2": "R-2", "rougeL": "R-L", "distinct4": "D-4", "bertscore": "BERTScore"},
    **{
        "dv": "DV",
        "pd": "PD",
        "cd": "CD",
        "coverage": "coverage",
        "order": "order",
        "copy_rate": "copy rate",
    },
}
PAPER = {  # Tables 1 and 3. All are on CDM.
    "bart-baseline": (38.79, 10.86, 16.26, 79.47, 84.62, 2.21, 1.09, 14.74),
    "bart-oc": (40.92, 11.82, 17.48, 87.94, 86.76, 2.94, 4.06, 21.62),
    "bart-dual": (39.66, 11.21, 16.67, 82.73, 85.17, 2.43, 2.37, 15.20),
    "bart-oc+dual": (40.47, 12.04, 17.30, 89.26, 87.21, 2.66, 2.93, 17.39),
    "bart-human": (None, None, None, 89.24, None, 3.16, 8.67, 29.62),
    "gpt2-baseline": (34.63, 8.29, 13.48, None, None, 1.92, 1.21, 9.76),
    "gpt2-oc": (36.92, 10.22, 15.53, None, None, 2.64, 3.39, 15.94),
}
TITLES = {"gpt2": "gpt2 on stories", "bart": "bart-base on news"}
GRID = 12


def read(path):
    return json.loads(path.read_bytes())


def table(header, lines):
    return "".join(f"| {' | '.join(line)} |\n" for line in [header, ["---"] * len(header), *lines])


def shown(name, score, sign=""):
    if not score or score["value"] is None:
        return ""
    value, low, high = (
        f"{score[key]:{sign}.{2 if name in ('dv', 'pd') else 1}f}" for key in ("value", "low", "high")
    )
    if not sign:
        return f"{value} ({low}-{high})"
    bold = "**" * (score["low"] > 0 or score["high"] < 0)
    return f"{bold}{value}{bold} ({low} to {high})"


def report(output, arms):
    parts, signatures = [], {}
    for family, title in TITLES.items():
        names = [arm for arm in [*arms, f"{family}-human"] if arm.startswith(family)]
        found = {arm: read(path) for arm in names if (path := output / arm / "scores.json").is_file()}
        if not found:
            continue
        rows = read(output / f"{family}-human" / "rows.json")
        texts = {arm: read(output / arm / "texts.json") for arm in found}
        parts += [
            f"### {title}\n",
            f"{len(rows['train'])} training texts and {len(rows['test'])} test outlines; 95% intervals. "
            "The paper's figures are for its news set.\n",
            scores_table(found, texts),
            differences_table(found),
        ]
        if (
            len(drawn := [f"{family}-{n}" for n in ("human", "baseline", "oc") if f"{family}-{n}" in found])
            > 1
        ):
            heat_maps(
                output / f"writers-{family}.png", title, rows["test"], {arm: texts[arm] for arm in drawn}
            )
            parts.append(f"![Heat maps of {title}](writers-{family}.png)\n")
        signatures |= {name: s["signature"] for each in found.values() for name, s in each["scores"].items()}
    if (path := output / "dual-weights.json").is_file():
        lines = [[w, str(r.pop("step")), *(f"{v:.4f}" for v in r.values())] for w, r in read(path).items()]
        header = ["weight", "steps", "writer's cross-entropy", "summariser's", "dual term"]
        parts += ["### The dual weight, on the dev split\n", table(header, lines)]
    parts += ["### Signatures\n", "".join(f"    {each}\n" for each in signatures.values())] * bool(signatures)
    text = "\n".join(filter(None, parts)) or "No arm is finished.\n"
    if output.is_dir():
        write_file(output / "report.md", text)
    return text


def scores_table(found, texts):
    lines = []
    for arm, result in found.items():
        words = interval([count_words(text) for text in texts[arm]], digits=0)
        lines.append([arm.partition("-")[2], *(shown(n, result["scores"].get(n)) for n in COLUMNS), words])
        if arm in PAPER:
            figures = ["" if value is None else f"*{value:.2f}*" for value in PAPER[arm]]
            lines.append(["*the paper's*", *figures, *[""] * (len(COLUMNS) + 1 - len(figures))])
    return table(["", *COLUMNS.values(), "words"], lines)


def differences_table(found):
    compared = {arm: result["differences"] for arm, result in found.items() if result["differences"]}
    names = [name for name in COLUMNS if any(name in gaps for gaps in compared.values())]
    lines = [[a.partition("-")[2], *(shown(n, gaps[n], "+") for n in names)] for a, gaps in compared.items()]
    note = "Paired differences from the baseline, in bold where the interval leaves out 0:\n\n"
    return note + table(["", *map(COLUMNS.get, names)], lines) if lines else ""


def heat_maps(path, title, rows, texts):
    """Above, the first test outline with the usual number of points. Below, the mean of all with that many."""
    from outwright.metrics.figures import panels
    from outwright.models.loading import load_embedder

    count = int(np.bincount([len(row["outline"]) for row in rows]).argmax())
    chosen = [number for number, row in enumerate(rows) if len(row["outline"]) == count]
    embed = load_embedder().embed
    with panels(
        path, 2 * len(texts), 2.3, f"{title}: each point's similarity to each sentence", len(texts)
    ) as axes:
        for column, (arm, own) in enumerate(texts.items()):
            maps = [embed(rows[n]["outline"]) @ embed(split_sentences(own[n]) or [""]).T for n in chosen]
            # Texts differ in length, so each is stretched to the same width.
            mean = np.mean([m.repeat(GRID, 1).reshape(count, GRID, -1).mean(2) for m in maps], 0)
            name, above, below = arm.partition("-")[2], axes[column], axes[len(texts) + column]
            style = {"aspect": "auto", "cmap": "Blues", "interpolation": "nearest"}
            across = (0.5, maps[0].shape[1] + 0.5, count + 0.5, 0.5)
            one = above.imshow(maps[0], vmin=0, vmax=0.9, extent=across, **style)
            every = below.imshow(mean, vmin=0.1, vmax=0.65, extent=(0, 100, count + 0.5, 0.5), **style)
            above.set(title=f"{name}: one text", xlabel="sentence")
            above.xaxis.get_major_locator().set_params(integer=True)
            below.set(title=f"{name}: mean of {len(maps)}", xlabel="% of the text")
            for panel in (above, below):
                panel.set(ylabel="point", yticks=range(1, count + 1))
        for image, panel in ((one, above), (every, below)):
            panel.figure.colorbar(image, ax=panel, label="cosine")
