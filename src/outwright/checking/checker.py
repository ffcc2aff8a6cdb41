"""Checking a whole text against an outline."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from outwright.checking.claims import is_statement
from outwright.checking.judge import EntailmentJudge, Judge, default_nli
from outwright.checking.order import order_score, orderly_choices, out_of_order
from outwright.checking.report import PointResult, Report, Scores
from outwright.checking.search import Index, Passage, Search
from outwright.checking.spread import distribution_variation, peak_distance
from outwright.checking.tellings import Telling, judge_candidates, standing
from outwright.document import Document
from outwright.errors import InputError
from outwright.inputs import DocumentInput, OutlineInput, as_document, as_outline
from outwright.models.loading import ModelChoice, load_embedder, load_generator, server_url
from outwright.text.language import detect_language

_CANDIDATES = 3


def check(
    outline: OutlineInput,
    text: DocumentInput,
    *,
    nli: str | None = None,
    model: ModelChoice = None,
    base_url: str | None = None,
    seed: int | None = None,
) -> Report:
    """Find whether, where and in what order `text` tells each point of `outline`."""
    plan, document = as_outline(outline), as_document(text)
    points = [path[-1].claim for path in plan.points()]
    language = document.language
    judge = EntailmentJudge(nli or default_nli(language))
    embedder = load_embedder(language)
    index = Index(document.sentences, embedder.embed([s.plain for s in document.sentences]), language)
    vectors = embedder.embed(points)
    candidates = [Search(index, *pair).best(_CANDIDATES) for pair in zip(points, vectors, strict=True)]
    chosen = orderly_choices(candidates)
    queues = [[c, *(p for p in ps if p is not c)] for c, ps in zip(chosen, candidates, strict=True)]
    told = [standing(tellings) for tellings in judge_candidates(judge, points, queues)]
    covered = [i for i, t in enumerate(told) if t.judgement.verdict == "covered"]
    places = [told[i].passage.first for i in covered]
    strays = dict(zip(covered, out_of_order(places), strict=True))
    results = []
    for i, t in enumerate(told):
        span = (document.sentences[t.passage.first].start, document.sentences[t.passage.end - 1].end)
        span = (None, None) if t.judgement.verdict == "missing" else span
        results.append(PointResult(points[i], t.judgement.verdict, strays.get(i, False), False, *span, t.judgement.support))
    similarity = vectors @ index.vectors.T
    scores = Scores(len(covered) / len(points), order_score(places), distribution_variation(similarity), peak_distance(similarity))
    return Report(tuple(results), scores, judge.name, document, similarity)
