"""How much each sentence reads like the start of a section, by a small learned model.

The weights are for the English embedder; `recipes/section_openings.py` rebuilds them.
"""

from functools import cache
from importlib.resources import files

import numpy as np

from outwright.vectors import Vectors, unit

_WINDOWS = (1, 2, 4, 8)


def opening_features(vectors: Vectors, words: Vectors) -> Vectors:
    """For each sentence: what it and the one before say, and how the text differs on its two sides."""
    count = len(vectors)
    at = np.arange(count)
    before, after = np.maximum(at - 1, 0), np.minimum(at + 1, count - 1)
    centred = unit(vectors - vectors.mean(0))
    sums = np.vstack([np.zeros_like(centred[:1]), centred.cumsum(0)])
    signs = [vectors @ unit(vectors.mean(0)), np.log1p(words) / 4]
    for window in _WINDOWS:
        left = unit(sums[at] - sums[np.maximum(at - window, 0)])
        right = unit(sums[np.minimum(at + window, count)] - sums[at])
        signs += [(left * right).sum(1), (left * centred).sum(1), (centred[before] * right).sum(1)]
    around = np.stack(signs, axis=1)
    return np.hstack(
        [4 * vectors, 4 * vectors[before], 4 * around, 4 * around[before], 4 * around[after]]
    ).astype(np.float32)


def opening_odds(vectors: Vectors, words: Vectors) -> Vectors:
    """The log-odds that each sentence opens a section, against those of an average sentence."""
    weights = _weights()
    hidden = np.maximum(opening_features(vectors, words) @ weights["hidden"] + weights["hidden_bias"], 0)
    return hidden @ weights["output"] + weights["output_bias"]


@cache
def _weights() -> dict[str, Vectors]:
    with files(__package__).joinpath("openings.npz").open("rb") as file:
        return {name: value.astype(np.float32) for name, value in np.load(file).items()}
