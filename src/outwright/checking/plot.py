"""The heat map of points against sentences (Li et al., EACL 2024, Fig. 5)."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator
from wcwidth import wrap

from outwright.checking.report import Report
from outwright.checking.strips import score_labels, status, summary
from outwright.errors import InputError
from outwright.files import StrPath, check_output, replacing
from outwright.progress import log

PLOT_FORMATS = ("png", "svg", "pdf")
_MOST_LABELS = 120
_LABEL_WIDTH = 48
_FAULT = "#b3261e"


def plot_format(path: StrPath) -> str:
    """The picture format that `path` asks for, if it can be written."""
    check_output(path)
    if (format := Path(path).suffix.lower().removeprefix(".") or "png") not in PLOT_FORMATS:
        raise InputError(f"Can't save a plot as {path}. End its name with .png, .svg or .pdf.")
    return format


def save_heat_map(report: Report, path: StrPath) -> None:
    format = plot_format(path)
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
    with replacing(path) as scratch:
        figure.savefig(scratch, format=format, dpi=130)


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
    families, lacking = _fonts_for("".join(texts))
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


def _fonts_for(text: str) -> tuple[list[str], set[str]]:
    """Installed font families that between them hold the characters of `text`, and those left over."""
    families, lacking = [], {character for character in text if not character.isspace()}
    # The Last Resort font claims every character, and draws boxes.
    fonts = [
        font
        for font in font_manager.fontManager.ttflist
        if "Last Resort" not in font.name.replace("LastR", "Last R")
    ]
    for font in sorted(
        fonts, key=lambda font: (font.name != "DejaVu Sans", "Sans" not in font.name, font.name)
    ):
        if font.name in families or font.style != "normal" or not Path(font.fname).is_file():
            continue
        face = font_manager.get_font(font.fname)
        if held := {character for character in lacking if face.get_char_index(ord(character))}:
            families.append(font.name)
            lacking -= held
        if not lacking:
            break
    return families, lacking
