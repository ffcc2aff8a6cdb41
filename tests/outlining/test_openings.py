"""The section finder's network runs in NumPy, and must be the one that its recipe trains."""

import runpy
from pathlib import Path

import numpy as np
import torch

from outwright.outlining import openings
from outwright.outlining.passages import Passages
from outwright.reading import read_document

ROOT = Path(__file__).parents[2]


def test_the_shipped_weights_give_the_same_odds_in_torch(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    passages = Passages(read_document(ROOT / "examples/bees.txt"))
    sentences = passages.sentences
    vectors = passages.vectors(range(len(sentences)))
    signs = np.hstack([openings.topic_signs(sentences, vectors), openings.layout_signs(sentences)])
    network = runpy.run_path(ROOT / "recipes/section_openings.py")["Network"](
        vectors.shape[1] + signs.shape[1]
    )
    network.load_state_dict({name: torch.from_numpy(value) for name, value in openings._weights().items()})
    inputs = (torch.from_numpy(each)[None] for each in (vectors, signs, openings.first_words(sentences)))
    expected = network.eval()(*inputs)[0].detach().numpy().T
    opens, is_major = openings.opening_odds(sentences, vectors)
    np.testing.assert_allclose([opens, is_major], expected, atol=1e-3)
    assert sentences[1 + int(opens[1:].argmax())].opens_paragraph
