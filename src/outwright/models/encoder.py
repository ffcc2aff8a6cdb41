"""Running a BERT-like encoder on the engine."""

from collections.abc import Iterator, Sequence

import numpy as np
from tokenizers import Tokenizer

from outwright.errors import ModelError
from outwright.models.runtime import core_count, ctranslate2
from outwright.models.store import Kind, converted
from outwright.progress import progress_bar
from outwright.vectors import Vectors, unit

_BATCH_TOKENS = 1024


class Encoder:
    def __init__(self, name: str, kind: Kind = "encoder") -> None:
        self.name = name
        self.model = converted(name, kind)
        if self.model.unsupported:
            raise ModelError(f"Can't use {name}: {self.model.unsupported}.")
        self.window: int = self.model.manifest["window"]
        self.tokenizer = Tokenizer.from_file(str(self.model.folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self._engine = ctranslate2.Encoder(str(self.model.folder), intra_threads=core_count())

    def states(self, inputs: Sequence[list[int]]) -> Iterator[tuple[int, Vectors]]:
        """Each input's index with its last hidden states, longest first, so that batches need little padding."""
        order = sorted(range(len(inputs)), key=lambda index: -len(inputs[index]))
        done = 0
        with progress_bar("Reading", len(inputs), "passages") as bar:
            while done < len(order):
                longest = len(inputs[order[done]])
                batch = order[done : done + max(1, _BATCH_TOKENS // longest)]
                batch = [index for index in batch if len(inputs[index]) >= 0.7 * longest]
                states = np.array(self._engine.forward_batch([inputs[i] for i in batch]).last_hidden_state)
                for row, index in enumerate(batch):
                    yield index, states[row, : len(inputs[index])]
                done += len(batch)
                bar.update(len(batch))


class EngineEmbedder:
    """A sentence-transformers model with mean pooling."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._encoder = Encoder(name)
        self._encoder.tokenizer.enable_truncation(self._encoder.window)

    def embed(self, texts: Sequence[str]) -> Vectors:
        rows = {text: row for row, text in enumerate(dict.fromkeys(texts or [""]))}
        owners, windows = [], []
        for row, text in enumerate(rows):
            encoding = self._encoder.tokenizer.encode(text)
            for window in (encoding, *encoding.overflowing):
                owners.append(row)
                windows.append(window.ids)
        sums: Vectors | None = None
        for index, states in self._encoder.states(windows):
            if sums is None:
                sums = np.zeros((len(rows), states.shape[1]), dtype=np.float32)
            sums[owners[index]] += states.sum(0)
        assert sums is not None
        return unit(sums)[[rows[text] for text in texts]]
