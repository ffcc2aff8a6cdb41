import numpy as np
import pytest

from outwright.checking import PointResult, Report, Scores
from outwright.reading import parse_text


@pytest.fixture
def make_report():
    """A report of three sentences, with a covered, a repeated and a missing point."""

    def make(
        first="Mara finds the key.", text="Mara found the key. She opened the shed.\n\nShe opened it again."
    ):
        document = parse_text(text)
        one, two, three = ((s.start, s.end) for s in document.sentences)
        points = (
            PointResult(first, "covered", False, False, *one, 0.9),
            PointResult("She opens the shed.", "covered", False, True, *two, 0.9, (three,)),
            PointResult("A storm comes.", "missing", False, False, None, None, 0.1),
        )
        similarity = np.array([[0.9, 0.2, 0.1], [0.2, 0.9, 0.7], [0.0, 0.1, 0.0]], dtype=np.float32)
        return Report(points, Scores(2 / 3, 1.0, 3.0, 1.0), "a judge", document, similarity)

    return make
