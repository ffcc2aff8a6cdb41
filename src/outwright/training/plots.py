"""A run's pictures: loss curves, the token margin (Fig. 11) and the JS-divergence histogram (Fig. 4c)."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from outwright.metrics.figures import panels

History = Sequence[dict[str, Any]]


def save_plots(history: History, folder: Path) -> None:
    """Each plot that `history` has the figures for."""
    _curves(history, "loss", "Loss", folder / "loss.png")
    _curves(
        history, "margin", "Accepted token's probability less the rejected ones' mean", folder / "margin.png"
    )
    _curves(history, "dual", "Dual term, before its weight", folder / "dual.png")
    if measured := [record for record in history if "js" in record.get("values", ())]:
        _divergences(measured[0], measured[-1], folder / "divergence.png")


def _curves(history: History, name: str, title: str, path: Path) -> None:
    records = [record for record in history if name in record]
    if not (stages := list(dict.fromkeys(record["stage"] for record in records))):
        return
    with panels(path, len(stages), 2.8, title) as axes:
        for stage, panel in zip(stages, axes, strict=True):
            for split, colour in (("train", "C0"), ("dev", "C1")):
                points = [(r["step"], r[name]) for r in records if (r["stage"], r["split"]) == (stage, split)]
                if not points:
                    continue
                steps, values = np.array(points).T
                if split == "train" and (width := len(points) // 15) > 1:
                    panel.plot(steps, values, color=colour, alpha=0.2, linewidth=0.6)
                    steps, values = (
                        np.convolve(each, np.ones(width) / width, "valid") for each in (steps, values)
                    )
                panel.plot(steps, values, color=colour, label=split, marker="o" if len(steps) < 15 else None)
            panel.set(title=stage, xlabel="step")
            panel.xaxis.get_major_locator().set_params(integer=True)
            panel.legend(frameon=False)


def _divergences(before: dict[str, Any], after: dict[str, Any], path: Path) -> None:
    values = [-np.log(np.maximum(record["values"]["js"], 1e-20)) for record in (before, after)]
    edges = np.histogram_bin_edges(np.concatenate(values), 40)
    with panels(path, 1, 3, "Next-token distributions under an attribute and its opposite") as [panel]:
        for each, label in zip(values, ("before training", "after"), strict=True):
            panel.hist(each, edges, alpha=0.55, label=f"{label} (median {np.median(each):.1f})")
        panel.set(xlabel="-log JS divergence (lower is more distinct)", ylabel="dev tokens")
        panel.legend(frameon=False)
