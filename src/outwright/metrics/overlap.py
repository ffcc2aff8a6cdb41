"""Metrics that count words: ROUGE, BLEU-4, Distinct-4, WN and HN."""

from collections import Counter
from collections.abc import Sequence
from importlib.metadata import version

import numpy as np

from outwright.metrics.measures import Array, Measure, listed, mean_of
from outwright.metrics.rouge import Rouge, rouge
from outwright.metrics.samples import Sample, Settings
from outwright.metrics.tokens import ngrams, plain_tokens
from outwright.outlines.tree import Outline
from outwright.rows.outlines import cell_outline
from outwright.text.words import count_words

# sacreBLEU's own Japanese tokenizer needs MeCab, and it has none for the other unspaced scripts.
_BLEU_TOKENIZERS = {"zh": "zh"} | dict.fromkeys(("ja", "th", "lo", "km", "my"), "char")


def measure_rouge(samples: Sequence[Sample], _: Settings) -> dict[str, Measure]:
    scores = [rouge(sample.prediction, sample.reference, sample.language) for sample in samples]
    signature = f"f1|{rouge_signature(samples)}"
    return {name: mean_of((getattr(score, name) for score in scores), signature) for name in Rouge._fields}


def rouge_signature(samples: Sequence[Sample]) -> str:
    stems = listed("porter" if sample.language == "en" else "none" for sample in samples)
    return f"{_token_signature(samples)}|stem:{stems}"


def _token_signature(samples: Sequence[Sample]) -> str:
    return "tok:" + listed("ascii" if sample.language == "en" else "unicode" for sample in samples)


def measure_bleu(samples: Sequence[Sample], _: Settings) -> dict[str, Measure]:
    from sacrebleu.metrics.bleu import BLEU

    tokenizers = [_BLEU_TOKENIZERS.get(sample.language, "13a") for sample in samples]
    scorers = {name: BLEU(tokenize=name, force=True) for name in set(tokenizers)}
    scores = [
        scorers[name].corpus_score([sample.prediction], [[sample.reference]])
        for sample, name in zip(samples, tokenizers, strict=True)
    ]
    table = np.array([[s.sys_len, s.ref_len, *s.counts, *s.totals] for s in scores], dtype=float)

    def combine(sums: Array) -> Array:
        lines = sums.round().astype(int).tolist()
        return np.array([min(100, BLEU.compute_bleu(s[2:6], s[6:], s[0], s[1], "exp").score) for s in lines])

    signature = f"corpus|case:mixed|tok:{listed(tokenizers)}|smooth:exp|sacrebleu:{version('sacrebleu')}"
    too_short = table[:, 0].any() and not table[:, -1].any()
    note = "BLEU-4 is 0 because no prediction has four tokens." if too_short else None
    return {"bleu4": Measure(signature, lambda chosen: table[list(chosen)], combine, note)}


def measure_distinct(samples: Sequence[Sample], _: Settings) -> dict[str, Measure]:
    ids: dict[tuple[object, ...], int] = {}
    grams = [
        [ids.setdefault(gram, len(ids)) for gram in ngrams(plain_tokens(s.prediction, s.language), 4)]
        for s in samples
    ]

    def statistics(chosen: Sequence[int]) -> Array:
        # A row drawn twice would count as repetition. So each row is credited, once, with the 4-grams
        # that would go if it went, and with a share of the rest in proportion to its length.
        kinds = [set(grams[index]) for index in chosen]
        rows_with = Counter(gram for kind in kinds for gram in kind)
        own = np.array([sum(rows_with[gram] == 1 for gram in kind) for kind in kinds])
        totals = np.array([len(grams[index]) for index in chosen])
        credit = own + (len(rows_with) - own.sum()) * totals / max(1, totals.sum())
        return np.column_stack([credit, totals, np.ones(len(chosen))])

    def combine(sums: Array) -> Array:
        return np.minimum(100, 100 * sums[:, 0] / np.maximum(1, sums[:, 1]))

    return {"distinct4": Measure(f"corpus|{_token_signature(samples)}", statistics, combine)}


def outline_size(outline: Outline) -> tuple[int, int]:
    """Its words, without numbering or markup; and its headings, without the title."""
    nodes = [path[-1] for path in outline.walk()]
    texts = [outline.title, *(node.heading for node in nodes), *(node.point for node in nodes)]
    return sum(count_words(text) for text in texts if text), len(nodes)


def measure_size(samples: Sequence[Sample], _: Settings) -> dict[str, Measure]:
    def ratios(sample: Sample) -> list[float]:
        if not sample.prediction:
            return [0.0, 0.0]
        sizes = (outline_size(cell_outline(sample.row, column)) for column in ("prediction", "reference"))
        return [100 * min(pair) / max(*pair, 1) for pair in zip(*sizes, strict=True)]

    words, headings = zip(*map(ratios, samples), strict=True)
    return {
        "wn": mean_of(words, "min/max|words|numbering:no"),
        "hn": mean_of(headings, "min/max|headings|title:no"),
    }
