"""How a text uses its outline: DV, PD, CD, coverage, order, copy rate and length score."""

from collections.abc import Sequence
from itertools import groupby

from outwright.document import Document
from outwright.errors import InputError
from outwright.metrics.boundaries import whole_numbers
from outwright.metrics.following import copy_rate, length_score
from outwright.metrics.measures import Measure, listed, mean_of
from outwright.metrics.overlap import rouge_signature
from outwright.metrics.rouge import rouge
from outwright.metrics.samples import Sample, Settings, main_language
from outwright.models.loading import MULTILINGUAL_MODEL, load_embedder, load_generator
from outwright.progress import progress_bar
from outwright.prompts.teacher import PROMPT_VERSION, summary_request
from outwright.rows.outlines import answer_points
from outwright.text.words import count_words

SUMMARISER = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
_EMBEDDED_ROWS = 64


def measure_spread(samples: Sequence[Sample], _: Settings) -> dict[str, Measure]:
    from outwright.checking.spread import TEMPERATURE, distribution_variation, peak_distance

    dvs, pds, names = [], [], []
    with progress_bar("DV and PD", len(samples), "rows") as bar:
        for start in range(0, len(samples), _EMBEDDED_ROWS):
            for language, run in groupby(samples[start : start + _EMBEDDED_ROWS], lambda s: s.language):
                embedder = load_embedder(language)
                pairs = [(sample.points, _sentences(sample)) for sample in run]
                vectors = embedder.embed([text for pair in pairs for side in pair for text in side])
                for points, sentences in pairs:
                    size = len(points) + len(sentences)
                    similarity = vectors[: len(points)] @ vectors[len(points) : size].T
                    vectors = vectors[size:]
                    dvs.append(distribution_variation(similarity) if sentences else _empty_score(points))
                    pds.append(peak_distance(similarity) if sentences else _empty_score(points))
                names.append(embedder.name)
                bar.update(len(pairs))
    signature = f"cosine|model:{listed(names)}"
    return {"dv": mean_of(dvs, f"{signature}|temperature:{TEMPERATURE}"), "pd": mean_of(pds, signature)}


def measure_coverage(samples: Sequence[Sample], settings: Settings) -> dict[str, Measure]:
    from outwright.checking import check, default_nli

    coverages, orders, judges = [], [], []
    with progress_bar("Coverage", len(samples), "rows") as bar:
        for sample in samples:
            if document := _document(sample):
                report = check(sample.points, document, nli=settings.nli or default_nli(sample.language))
                coverages.append(100 * report.scores.coverage)
                orders.append(None if report.scores.order is None else 100 * report.scores.order)
                judges.append(report.judge)
            else:
                coverages.append(0.0)
                orders.append(_empty_score(sample.points))
            bar.update()
    signature = f"judge:{listed(judges) or 'none'}"
    return {"coverage": mean_of(coverages, signature), "order": mean_of(orders, signature)}


def measure_consistency(samples: Sequence[Sample], settings: Settings) -> dict[str, Measure]:
    default = SUMMARISER if main_language(samples) == "en" else MULTILINGUAL_MODEL
    generator = load_generator(settings.model, settings.base_url, default)
    generator.reseed(settings.seed)
    written = [sample for sample in samples if sample.prediction]
    requests = [summary_request(s.prediction, len(s.points), s.language) for s in written]
    with progress_bar("CD", len(requests), "rows") as bar:
        answers = iter(generator.generate(requests, on_done=lambda *_: bar.update()))
    scores = []
    for sample in samples:
        summary = answer_points(next(answers).text)[: len(sample.points)] if sample.prediction else []
        scores.append(rouge("\n".join(summary), "\n".join(sample.points), sample.language).rougeL)
    signature = f"rougeL|{rouge_signature(samples)}|model:{generator.name}|prompt:{PROMPT_VERSION}|greedy"
    return {"cd": mean_of(scores, signature)}


def measure_copying(samples: Sequence[Sample], _: Settings) -> dict[str, Measure]:
    return {"copy_rate": mean_of((copy_rate(s.points, s.prediction) for s in samples), "run:80%|case:no")}


def measure_length(samples: Sequence[Sample], _: Settings) -> dict[str, Measure]:
    scores, sources = [], []
    for sample in samples:
        column = next(filter(sample.has, ("target_words", "words")), "reference")
        try:
            if column == "words" and "usage" in sample.row:
                raise InputError("words is the length that `write` gave. Add target_words, the length asked.")
            asked = (
                [count_words(sample.reference)] if column == "reference" else whole_numbers(sample, column)
            )
            if len(asked) != 1:
                raise InputError(
                    f"{column} must be one number, with no separator, not {sample.row[column]!r:.60}."
                )
            scores.append(length_score(asked[0], count_words(sample.prediction)))
        except InputError as error:
            raise sample.error(str(error)) from error
        sources.append(column)
    return {"length_score": mean_of(scores, f"longbench-write|asked:{listed(sources)}")}


def _empty_score(points: Sequence[str]) -> float | None:
    """An empty text scores 0, unless the metric is undefined for its outline anyway."""
    return 0.0 if len(points) > 1 else None


def _document(sample: Sample) -> Document | None:
    from outwright.reading import parse_text

    try:
        return parse_text(sample.prediction)
    except InputError:
        # It is empty, or holds only headings.
        return None


def _sentences(sample: Sample) -> list[str]:
    document = _document(sample)
    return [sentence.plain for sentence in document.sentences] if document else []
