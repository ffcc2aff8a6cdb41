"""Scores and their intervals as a picture."""

from outwright.files import StrPath
from outwright.metrics.catalog import METRICS
from outwright.metrics.figures import panels
from outwright.metrics.results import Evaluation

_HINTS = {"pk": " (lower is better)", "windowdiff": " (lower is better)"}


def save_scores(evaluation: Evaluation, path: StrPath) -> None:
    groups, systems = (evaluation.overall, *evaluation.groups), evaluation.systems
    height = 0.8 + 0.33 * len(groups) * len(systems)
    with panels(path, len(evaluation.scores), height, "Scores with 95% intervals") as axes:
        for name, panel in zip(evaluation.scores, axes, strict=True):
            for system, label in enumerate(systems):
                for place, group in enumerate(groups):
                    score = (group.baseline if system else group.scores)[name]
                    if score.value is None:
                        continue
                    y = place + 0.4 * (system - (len(systems) - 1) / 2)
                    panel.plot([score.low, score.high], [y, y], color=f"C{system}")
                    panel.plot(score.value, y, "os"[system], color=f"C{system}", markersize=5, label=label)
                    panel.annotate(
                        f"{score.value:.2f}", (score.value, y), (0, 4), textcoords="offset points",
                        ha="center", size=8,
                    )  # fmt: skip
            panel.set_title(METRICS[name].label + _HINTS.get(name, ""))
            panel.set_yticks(range(len(groups)), [group.label[:30] for group in groups])
            panel.set_ylim(len(groups) - 0.5, -0.65)
            panel.margins(x=0.12)
        if len(systems) == 2:
            marks = [axes[0].plot([], [], "os"[system], color=f"C{system}")[0] for system in (0, 1)]
            axes[0].figure.legend(marks, systems, loc="outside lower center", ncols=2, frameon=False)
