"""Natural language inference on the engine: whether one text follows from another."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from outwright.models.encoder import Encoder
from outwright.vectors import Vectors

LABELS = ("entailment", "neutral", "contradiction")
HEAD = "head.npz"


class Entailer:
    """A RoBERTa or XLM-R classifier that was trained on MNLI or the like."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._encoder = Encoder(name, "classifier")
        # A user's "</s>" is text, not the border between premise and hypothesis.
        self._encoder.tokenizer.encode_special_tokens = True
        with np.load(self._encoder.model.folder / HEAD) as head:
            self._head = dict(head)

    def probabilities(self, pairs: Sequence[tuple[str, str]]) -> Vectors:
        """A row of `LABELS` for each premise and hypothesis.

        A pair too long for the model is read in pieces. Each piece of the hypothesis counts by the
        piece of the premise that says most about it.
        """
        rows = {pair: row for row, pair in enumerate(dict.fromkeys(pairs))}
        owners, inputs = [], []
        for row, (premise, hypothesis) in enumerate(rows):
            for part, windows in enumerate(self._pieces(premise, hypothesis)):
                owners += [(row, part)] * len(windows)
                inputs += windows
        found: list[dict[int, Vectors]] = [{} for _ in rows]
        for index, states in self._encoder.states(inputs):
            (row, part), shares = owners[index], classify(states[0], self._head)
            found[row][part] = min(shares, found[row].get(part, shares), key=lambda shares: shares[1])
        means = [np.mean(list(parts.values()), axis=0) for parts in found]
        return np.array([means[rows[pair]] for pair in pairs], dtype=np.float32).reshape(-1, len(LABELS))

    def _pieces(self, premise: str, hypothesis: str) -> list[list[list[int]]]:
        tokenizer = self._encoder.tokenizer
        room = self._encoder.window - tokenizer.num_special_tokens_to_add(True)
        first, second = (
            tokenizer.encode(text, add_special_tokens=False).ids for text in (premise, hypothesis)
        )
        opening, border, _, closing = tokenizer.encode("", "").ids
        share = max(1, min(len(second), room // 2))
        step = room - share
        return [
            [
                [opening, *first[i : i + step], border, border, *second[j : j + share], closing]
                for i in range(0, len(first) or 1, step)
            ]
            for j in range(0, len(second) or 1, share)
        ]


def classify(states: Vectors, head: Mapping[str, Vectors]) -> Vectors:
    """The probabilities of `LABELS`, from the first token's last hidden state."""
    logits = np.tanh(states @ head["dense"].T + head["dense_bias"]) @ head["out"].T + head["out_bias"]
    return np.exp(logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True))


@cache
def load_entailer(name: str) -> Entailer:
    return Entailer(name)
