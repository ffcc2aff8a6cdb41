"""Scores for outlines and texts, each with a signature and an interval."""

from outwright.metrics.catalog import METRICS
from outwright.metrics.evaluation import evaluate
from outwright.metrics.following import copy_rate, length_score
from outwright.metrics.results import Difference, Evaluation, Group, Score
from outwright.metrics.sections import boundary_f1, pk, window_diff

__all__ = [
    "METRICS",
    "Difference",
    "Evaluation",
    "Group",
    "Score",
    "boundary_f1",
    "copy_rate",
    "evaluate",
    "length_score",
    "pk",
    "window_diff",
]
