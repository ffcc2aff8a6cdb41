"""Human ratings of systems' outputs: blind, kept as they are given, and set beside the automatic metrics."""

from outwright.ratings.questions import QUESTIONS, SCALE
from outwright.ratings.store import Rating, RatingStore
from outwright.ratings.study import Output, Study, read_study
from outwright.ratings.summary import Estimate, Summary, summarise

__all__ = [
    "QUESTIONS",
    "SCALE",
    "Estimate",
    "Output",
    "Rating",
    "RatingStore",
    "Study",
    "Summary",
    "read_study",
    "summarise",
]
