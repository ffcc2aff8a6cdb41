"""How evenly a text uses its outline: DV and PD (Li et al., EACL 2024, Eq. 5 and 6).

`similarity` holds the cosine of each point (rows) with each sentence (columns).
"""

import numpy as np

from outwright.vectors import Vectors

TEMPERATURE = 0.08


def distribution_variation(similarity: Vectors) -> float | None:
    """DV: the mean KL divergence between two points' distributions over sentences. None for one point."""
    count, sentences = similarity.shape
    if count < 2 or not sentences:
        return None
    logits = similarity.astype(np.float64) / TEMPERATURE
    logs = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    # The sum of KL(i, j) over all j needs only the mean of the logs, not every pair.
    return max(0.0, float((np.exp(logs) * (logs - logs.mean(0))).sum() / (count - 1)))


def peak_distance(similarity: Vectors) -> float | None:
    """PD: the mean distance, in sentences, between two points' best sentences. None for one point."""
    count, sentences = similarity.shape
    if count < 2 or not sentences:
        return None
    peaks = similarity.argmax(1)
    return float(np.abs(peaks[:, None] - peaks).sum() / (count * (count - 1)))
