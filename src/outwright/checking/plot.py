"""The heat map of points against sentences (Li et al., EACL 2024, Fig. 5)."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator
from wcwidth import wrap

from outwright.checking.report import Report
from outwright.checking.strips import score_labels, status, summary
from outwright.files import StrPath
from outwright.plots import fonts_for, save_figure
from outwright.progress import log

_MOST_LABELS = 120
_LABEL_WIDTH = 48
_FAULT = "#b3261e"


def save_heat_map(report: Report, path: StrPath) -> None:
    count, sentences = report.similarity.shape
    figure = Figure(
        figsize=(12, 1.8 + min(0.5 * count, 6 + 0.2 * min(count, _MOST_LABELS))), layout="constrained"
    )
    axes = figure.subplots()
    extent = (0.5, sentences + 0.5, count + 0.5, 0.5)
    top = max(0.7, float(report.similarity.max()))
    image = axes.imshow(
        report.similarity,
        aspect="auto",
        cmap="Blues",
        vmin=0,
        vmax=top,
        extent=extent,
        interpolation="nearest",
    )
    figure.colorbar(image, label="Cosine similarity", pad=0.015, fraction=0.025, aspect=30)
    _box_passages(axes, report)
    if count <= _MOST_LABELS:
        _label_points(axes, report)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set_xlabel("Sentence (a box marks each point's passage)")
    scores = "    ".join(f"{name} {value}" for name, value in score_labels(report).items())
    axes.set_title(f"{summary(report)}\n{scores}", loc="left", fontsize=11)
    save_figure(figure, path)


def _box_passages(axes: Any, report: Report) -> None:
    starts = [sentence.start for sentence in report.document.sentences]
    for number, point in enumerate(report.points, 1):
        for first, end in (np.searchsorted(starts, span) for span in point.spans):
            colour = _FAULT if point.findings else "black"
            box = Rectangle(
                (first + 0.5, number - 0.46), end - first, 0.92, fill=False, edgecolor=colour, linewidth=1.6
            )
            axes.add_patch(box)


def _label_points(axes: Any, report: Report) -> None:
    lines = 2 if len(report.points) <= 25 else 1
    texts = [
        "\n".join(wrap(f"{number}. {point.point}", _LABEL_WIDTH, max_lines=lines, placeholder="…"))
        for number, point in enumerate(report.points, 1)
    ]
    families, lacking = fonts_for("".join(texts))
    if lacking:
        log.warning(
            "No installed font has %r, so some points are shown by number. Install Noto fonts.", min(lacking)
        )
    labels = [
        (str(number) if lacking & set(text) else text) + (f" [{status(point)}]" if point.findings else "")
        for number, (text, point) in enumerate(zip(texts, report.points, strict=True), 1)
    ]
    axes.set_yticks(range(1, len(labels) + 1), labels, fontfamily=families, fontsize=9, parse_math=False)
    for label, point in zip(axes.get_yticklabels(), report.points, strict=True):
        label.set_color(_FAULT if point.findings else "black")
