"""Building training rows from documents, and describing them."""

from outwright.data.build import Options
from outwright.data.dataset import Dataset, Dropped
from outwright.data.masking import mask
from outwright.data.outliner_rows import build_detail, build_style
from outwright.data.stats import Statistics, statistics
from outwright.data.writer_rows import build_news, build_stories

__all__ = [
    "Dataset",
    "Dropped",
    "Options",
    "Statistics",
    "build_detail",
    "build_news",
    "build_stories",
    "build_style",
    "mask",
    "statistics",
]
