"""Where sections open, and which of them are major, by a small recurrent network over the sentences.

The weights are for the English embedder; `recipes/section_openings.py` rebuilds them.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from outwright.document import Sentence
from outwright.vectors import Vectors, unit

WORD_BUCKETS = 4096
LAYERS = 2
_WINDOWS = (1, 2, 4, 8)
_PUNCTUATION = ".,;:!?()[]\"'“”‘’"


def opening_odds(sentences: Sequence[Sentence], vectors: Vectors) -> tuple[Vectors, Vectors]:
    """For each sentence, the log-odds that it opens a section and, if it does, that the section is major."""
    weights = _weights()
    words = weights["words.weight"][first_words(sentences)].reshape(len(sentences), -1)
    inputs = np.hstack([vectors, topic_signs(sentences, vectors), layout_signs(sentences), words])
    states = np.maximum(inputs @ weights["entry.weight"].T + weights["entry.bias"], 0)
    for layer in range(LAYERS):
        backwards = _recur(states[::-1], weights, f"l{layer}_reverse")[::-1]
        states = np.hstack([_recur(states, weights, f"l{layer}"), backwards])
    opens, is_major = (states @ weights["exit.weight"].T + weights["exit.bias"]).T
    return opens, is_major


def first_words(sentences: Sequence[Sentence]) -> NDArray[np.int64]:
    """Each sentence's first two words, hashed. An embedding blurs the "However" or "She" that carries on."""
    firsts = ([*sentence.plain.casefold().split(maxsplit=2), "", ""][:2] for sentence in sentences)
    shapes = (["0" * len(word) if word[:1].isdigit() else word for word in two] for two in firsts)
    return np.array([[crc32(ascii(word).encode()) % WORD_BUCKETS for word in two] for two in shapes])


def topic_signs(sentences: Sequence[Sentence], vectors: Vectors) -> Vectors:
    """How alike the text is on the two sides of each sentence's start, in meaning and in words."""
    count = len(vectors)
    at = np.arange(count)
    centred = unit(vectors - vectors.mean(0))
    sums = np.vstack([np.zeros_like(centred[:1]), centred.cumsum(0)])
    signs = [vectors @ unit(vectors.mean(0)), vectors @ vectors[0]]
    for window in _WINDOWS:
        left = unit(sums[at] - sums[np.maximum(at - window, 0)])
        right = unit(sums[np.minimum(at + window, count)] - sums[at])
        signs += [(left * right).sum(1), (left * centred).sum(1), (centred[at - 1] * right).sum(1)]
    last_seen: dict[str, int] = {}
    repeats = []
    for index, sentence in enumerate(sentences):
        words = [word.strip(_PUNCTUATION) for word in sentence.plain.casefold().split()]
        telling = {word[:6] for word in words if len(word) > 3}
        gaps = [index - last_seen[word] for word in telling if word in last_seen]
        shares = (sum(gap <= window for gap in gaps) / (len(telling) + 1) for window in (*_WINDOWS, count))
        repeats.append([np.log1p(len(words)) / 4, *shares])
        last_seen |= dict.fromkeys(telling, index)
    return np.column_stack([*signs, repeats]).astype(np.float32)


def layout_signs(sentences: Sequence[Sentence]) -> Vectors:
    has_paragraphs = any(sentence.opens_paragraph for sentence in sentences[1:])
    signs = [
        (has_paragraphs, s.opens_paragraph, s.kind == "item", s.kind != "prose", s.plain.endswith(":"))
        for s in sentences
    ]
    return np.array(signs, dtype=np.float32)


def _recur(inputs: Vectors, weights: Mapping[str, Vectors], name: str) -> Vectors:
    """One direction of one layer of torch's GRU, which would take seconds to import."""
    gates = inputs @ weights[f"gru.weight_ih_{name}"].T + weights[f"gru.bias_ih_{name}"]
    matrix, bias = weights[f"gru.weight_hh_{name}"], weights[f"gru.bias_hh_{name}"]
    size = matrix.shape[1]
    states = np.zeros((len(inputs) + 1, size), dtype=np.float32)
    for at, given in enumerate(gates):
        carried = matrix @ states[at] + bias
        opened = (1 + np.tanh((given[:-size] + carried[:-size]) / 2)) / 2
        new = np.tanh(given[-size:] + opened[:size] * carried[-size:])
        states[at + 1] = new + opened[size:] * (states[at] - new)
    return states[1:]


@cache
def _weights() -> dict[str, Vectors]:
    with files(__package__).joinpath("openings.npz").open("rb") as file:
        return {name: value.astype(np.float32) for name, value in np.load(file).items()}
