"""BERTScore F1 (Zhang et al., ICLR 2020), unscaled and without idf. A long text is read whole, in windows."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch
import transformers

from outwright.errors import InputError, ModelError
from outwright.metrics.measures import Measure, mean_of
from outwright.metrics.samples import Sample, Settings, main_language
from outwright.models.hub import model_folder
from outwright.models.pretrained import best_device, load_tokenizer, loading
from outwright.partition import even_runs
from outwright.progress import progress_bar

_MODELS = {"en": "FacebookAI/roberta-large", "zh": "google-bert/bert-base-chinese"}
_MULTILINGUAL = "google-bert/bert-base-multilingual-cased"
# The layers that BERTScore's authors found best.
_LAYERS = {
    "roberta-large": 17,
    "roberta-base": 10,
    "distilroberta-base": 5,
    "bert-base-uncased": 9,
    "bert-large-uncased": 18,
    "bert-base-chinese": 8,
    "bert-base-multilingual-cased": 9,
    "distilbert-base-uncased": 5,
    "distilbert-base-multilingual-cased": 5,
    "xlm-roberta-base": 9,
    "xlm-roberta-large": 17,
}
_HELD_CHARACTERS = 200_000
"""Bounds the memory of the token vectors that are kept at once."""
_MATCH_ROWS = 1024


def measure_bertscore(samples: Sequence[Sample], settings: Settings) -> dict[str, Measure]:
    name = settings.bertscore_model or _MODELS.get(main_language(samples) or "", _MULTILINGUAL)
    layer = settings.bertscore_layer or _LAYERS.get(Path(name).name)
    if layer is None:
        raise InputError(f"BERTScore has no standard layer for {name}. Choose one with --bertscore-layer.")
    scorer = load_scorer(name, layer)
    scores = scorer.score([(sample.prediction, sample.reference) for sample in samples])
    signature = f"f1|model:{name}|layer:{layer}|idf:no|rescale:no|window:{scorer.window}"
    return {"bertscore": mean_of(scores, f"{signature}|transformers:{transformers.__version__}")}


class BertScorer:
    def __init__(self, name: str, layer: int) -> None:
        folder = model_folder(name)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._device = best_device()
        with loading(name, "for BERTScore"):
            config = transformers.AutoConfig.from_pretrained(folder)
            if config.is_encoder_decoder or not 1 <= layer <= config.num_hidden_layers:
                raise ValueError(f"it must be a BERT-like encoder that has a layer {layer}")
            config.num_hidden_layers = layer
            model = transformers.AutoModel.from_pretrained(folder, config=config, dtype=torch.float32)
            self._tokenizer = load_tokenizer(folder)
        self._model = model.eval().to(self._device)
        self._edges = self._tokenizer("")["input_ids"]
        if len(self._edges) != 2:
            raise ModelError(f"Can't use {name} for BERTScore: it has no start and end token, as BERT has.")
        reserved = 2 if "roberta" in config.model_type or config.model_type == "mpnet" else 0
        self.window: int = min(self._tokenizer.model_max_length, config.max_position_embeddings - reserved)
        # `bert_score` asks for this space, and got it until transformers 5. Published figures include it.
        self._lead = " " if isinstance(self._tokenizer, transformers.RobertaTokenizer) else ""

    def score(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """The F1, from 0 to 100, of each prediction and reference."""
        # Sorted, so that a reference shared by two systems is read once.
        todo = sorted(
            {pair for pair in pairs if all(map(str.strip, pair))}, key=lambda p: (len(p[1]), p[::-1])
        )
        scores: dict[tuple[str, str], float] = {}
        with progress_bar("BERTScore", len(todo), "pairs") as bar, torch.inference_mode():
            for chunk in _chunks(todo):
                vectors = self._vectors(list(dict.fromkeys(text for pair in chunk for text in pair)))
                scores |= {pair: _f1(vectors[pair[0]], vectors[pair[1]]) for pair in chunk}
                bar.update(len(chunk))
        return [scores.get(pair, 0.0) for pair in pairs]

    def _vectors(self, texts: list[str]) -> dict[str, tuple[Any, Any]]:
        """For each text, the unit vectors of its own tokens; and those with its start and end tokens too."""
        encoded = self._tokenizer([self._lead + text.strip() for text in texts], add_special_tokens=False)
        windows = [
            (text, [self._edges[0], *piece, self._edges[1]])
            for text, ids in zip(texts, encoded["input_ids"], strict=True)
            for piece in _even_pieces(ids, self.window - 2)
        ]
        windows.sort(key=lambda window: len(window[1]))
        states: dict[str, list[Any]] = {text: [] for text in texts}
        budget = 1024 if self._device.type == "cpu" else 16384
        while windows:
            size = min(len(windows), max(1, budget // len(windows[-1][1])))
            batch = [windows.pop() for _ in range(size)]
            inputs = self._tokenizer.pad({"input_ids": [ids for _, ids in batch]}, return_tensors="pt")
            hidden = self._model(**inputs.to(self._device)).last_hidden_state
            for (text, ids), vectors in zip(
                batch, torch.nn.functional.normalize(hidden, dim=-1), strict=True
            ):
                states[text].append(vectors[: len(ids)])
        return {
            text: (torch.cat([s[1:-1] for s in parts]), torch.cat(parts)) for text, parts in states.items()
        }


@lru_cache(maxsize=1)
def load_scorer(name: str, layer: int) -> BertScorer:
    return BertScorer(name, layer)


def _f1(predicted: tuple[Any, Any], wanted: tuple[Any, Any]) -> float:
    if not len(predicted[0]) or not len(wanted[0]):
        return 0.0
    precision, recall = (
        float(torch.cat([(rows @ targets.T).amax(1) for rows in tokens.split(_MATCH_ROWS)]).mean())
        for tokens, targets in ((predicted[0], wanted[1]), (wanted[0], predicted[1]))
    )
    return min(100.0, 200 * precision * recall / (precision + recall)) if precision + recall else 0.0


def _even_pieces(ids: list[int], most: int) -> list[list[int]]:
    starts = even_runs(len(ids), max(1, -(-len(ids) // most)))
    return [ids[start:end] for start, end in pairwise([*starts, len(ids)])]


def _chunks(pairs: Sequence[tuple[str, str]]) -> Iterator[list[tuple[str, str]]]:
    chunk: list[tuple[str, str]] = []
    size = 0
    for pair in pairs:
        if size > _HELD_CHARACTERS:
            yield chunk
            chunk, size = [], 0
        chunk.append(pair)
        size += len(pair[0]) + len(pair[1])
    if chunk:
        yield chunk
