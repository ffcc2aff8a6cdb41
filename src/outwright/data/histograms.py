"""A data set's distributions as a picture."""

from typing import Any

import numpy as np
from matplotlib.ticker import LogLocator, NullFormatter, ScalarFormatter

from outwright.data.stats import Statistics, series
from outwright.files import StrPath
from outwright.metrics.figures import panels

_BINS, _CATEGORIES, _LEGEND = 30, 10, 10


def save_histograms(statistics: Statistics, path: StrPath) -> None:
    charts: dict[str, dict[str, list[float]]] = {}
    for title, groups in statistics.tables.items():
        for label, rows in groups.items():
            for name, values in series(rows).items():
                chart = charts.setdefault(f"{title}: {name.replace('_', ' ')}", {})
                chart[label] = values
    # Every style and detail shares its articles, and one line says so better than six on top of each other.
    for chart in charts.values():
        if len({tuple(values) for values in chart.values()}) == 1:
            for label in list(chart)[1:]:
                del chart[label]
    categories = statistics.counts.get("category")
    with panels(path, len(charts) + bool(categories), 2.8, "Share of each group's rows, in percent") as axes:
        for (title, by_group), panel in zip(charts.items(), axes, strict=False):
            _draw(panel, by_group)
            panel.set_title(title)
        if categories:
            names, counts = zip(*reversed(categories.most_common(_CATEGORIES)), strict=True)
            shares = 100 * np.array(counts) / categories.total()
            axes[-1].barh(range(len(names)), shares, tick_label=[_short(name) for name in names])
            axes[-1].set_title("Largest categories")


def _short(label: str) -> str:
    return label if len(label) <= 28 else f"{label[:13]}…{label[-14:]}"


def _draw(panel: Any, groups: dict[str, list[float]]) -> None:
    everything = np.concatenate(list(groups.values()))
    low, high = everything.min(), everything.max()
    if high - low < 2 * _BINS and (everything % 1 == 0).all():
        edges = np.arange(low - 0.5, high + 1)
    elif low > 0 and high > 6 * low:
        edges = np.geomspace(low, high, _BINS + 1)
        panel.set_xscale("log")
        panel.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
        panel.xaxis.set_major_formatter(ScalarFormatter())
        panel.xaxis.set_minor_formatter(NullFormatter())
    else:
        edges = np.histogram_bin_edges(everything, _BINS)
    for place, (label, values) in enumerate(groups.items()):
        shares = 100 * np.histogram(values, edges)[0] / len(values)
        # Groups often coincide, as the two styles do in their number of headings.
        panel.stairs(shares, edges, label=_short(label), linewidth=1.4, linestyle=("-", "--")[place % 2])
    if 1 < len(groups) <= _LEGEND:
        panel.set_ylim(top=panel.get_ylim()[1] * (1 + 0.13 * len(groups)))
        panel.legend(fontsize=7, frameon=False, loc="upper right")
