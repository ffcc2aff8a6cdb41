"""Checking a whole text against an outline."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from outwright.checking.claims import is_statement
from outwright.checking.judge import EntailmentJudge, Judge, Judgement, default_nli
from outwright.checking.order import order_score, orderly_choices, out_of_order
from outwright.checking.repeats import find_repeats
from outwright.checking.report import PointResult, Report, Scores
from outwright.checking.search import Index, Passage, Search
from outwright.checking.sections import Range, fits_its_heading, own_sections
from outwright.checking.spread import distribution_variation, peak_distance
from outwright.checking.tellings import Telling, judge_candidates, standing
from outwright.document import Document
from outwright.errors import InputError
from outwright.inputs import DocumentInput, OutlineInput, as_document, as_outline
from outwright.models.loading import ModelChoice, load_embedder, load_generator, server_url
from outwright.outlines.tree import Node
from outwright.text.language import detect_language
from outwright.vectors import Vectors

MAX_POINTS = 2_000
MAX_SENTENCES = 50_000
_CANDIDATES = 3
_UNDER_ITS_HEADING = Judgement("covered", 0.5)


def check(
    outline: OutlineInput,
    text: DocumentInput,
    *,
    nli: str | None = None,
    model: ModelChoice = None,
    base_url: str | None = None,
    seed: int = 0,
) -> Report:
    """Find whether, where and in what order `text` tells each point of `outline`.

    The judge is the entailment model `nli`, by default one for the text's language. With `model` or a
    server, a chat model judges instead, and is sent each point with its few best passages.
    """
    plan, document = as_outline(outline), as_document(text)
    nodes = [path[-1] for path in plan.points()]
    points = [node.claim for node in nodes]
    _check_size(points, document)
    language = document.language if document.language != "en" else detect_language(" ".join(points))
    judge = _load_judge(language, nli, model, base_url, seed)
    embedder = load_embedder(language)
    sentences = embedder.embed([sentence.plain for sentence in document.sentences])
    index, vectors = Index(document.sentences, sentences, document.language), embedder.embed(points)
    tellings = _find_tellings(judge, index, nodes, vectors, own_sections(nodes, plan.text, document))

    covered = [i for i, telling in enumerate(tellings) if telling.judgement.verdict == "covered"]
    told = [(points[i], vectors[i], tellings[i].passage) for i in covered]
    retold = dict(zip(covered, find_repeats(judge, index, told), strict=True))
    # A parent's own point may be told anywhere among its children's.
    places = {i: retold[i][0].peak for i in covered if not nodes[i].children}
    strays = dict(zip(places, out_of_order(list(places.values())), strict=True))
    results = [
        _result(
            document, point, telling.judgement, *retold.get(i, (telling.passage, [])), strays.get(i, False)
        )
        for i, (point, telling) in enumerate(zip(points, tellings, strict=True))
    ]
    similarity = vectors @ sentences.T
    scores = Scores(
        coverage=len(covered) / len(points),
        order=order_score(list(places.values())),
        dv=distribution_variation(similarity),
        pd=peak_distance(similarity),
    )
    return Report(tuple(results), scores, judge.name, document, similarity)


def _check_size(points: Sequence[str], document: Document) -> None:
    if not points or not document.sentences:
        raise InputError(f"The {'text' if points else 'outline'} is empty.")
    if len(points) > MAX_POINTS:
        raise InputError(f"The outline has more than {MAX_POINTS:,} points. Check it a part at a time.")
    if len(document.sentences) > MAX_SENTENCES:
        raise InputError(f"The text has more than {MAX_SENTENCES:,} sentences. Check it a part at a time.")


def _load_judge(language: str, nli: str | None, model: ModelChoice, base_url: str | None, seed: int) -> Judge:
    if nli and (model or base_url):
        raise InputError("Choose one judge: an entailment model (--nli), or a chat model or server.")
    if nli or not (model or server_url(base_url)):
        return EntailmentJudge(nli or default_nli(language))
    from outwright.checking.chat_judge import ChatJudge

    generator = load_generator(model, base_url)
    generator.reseed(seed)
    return ChatJudge(generator)


def _find_tellings(
    judge: Judge, index: Index, nodes: Sequence[Node], vectors: Vectors, sections: Sequence[Range | None]
) -> list[Telling]:
    """The passage and judgement that decide each point."""
    candidates = _find_candidates(index, nodes, vectors, sections)
    settled = {
        i: Telling(candidates[i][0], _UNDER_ITS_HEADING)
        for i, node in enumerate(nodes)
        if sections[i] and not is_statement(node.claim) and fits_its_heading(node.claim, candidates[i][0])
    }
    leaves = [i for i, node in enumerate(nodes) if not node.children]
    options = [candidates[i][:1] if sections[i] else candidates[i] for i in leaves]
    for i, choice in zip(leaves, orderly_choices(options), strict=True):
        candidates[i].sort(key=lambda passage: passage is not choice)
    unsettled = [i for i in range(len(nodes)) if i not in settled]
    judged = judge_candidates(judge, [nodes[i].claim for i in unsettled], [candidates[i] for i in unsettled])
    settled |= {i: standing(tellings) for i, tellings in zip(unsettled, judged, strict=True)}
    return [settled[i] for i in range(len(nodes))]


def _find_candidates(
    index: Index, nodes: Sequence[Node], vectors: Vectors, sections: Sequence[Range | None]
) -> list[list[Passage]]:
    """Each point's best passages, led by the best in its own section if it has one."""
    candidates = []
    best, second = np.full((2, len(index.firsts)), -np.inf)
    for node, vector, section in zip(nodes, vectors, sections, strict=True):
        search = Search(index, node.claim, vector)
        at_home = search.best(1, index.within(*section)) if section else []
        candidates.append(at_home + search.best(_CANDIDATES, index.beside(*at_home) if at_home else None))
        if not node.children:
            best, second = np.maximum(best, search.match), np.maximum(second, np.minimum(best, search.match))

    def with_rival(passage: Passage) -> Passage:
        rival = float((second if best[passage.window] == passage.match else best)[passage.window])
        return replace(passage, rival=rival if np.isfinite(rival) else None)

    return [
        passages if node.children else list(map(with_rival, passages))
        for node, passages in zip(nodes, candidates, strict=True)
    ]


def _result(
    document: Document,
    point: str,
    judgement: Judgement,
    passage: Passage,
    repeats: list[Passage],
    stray: bool,
) -> PointResult:
    def span(passage: Passage) -> Range:
        return document.sentences[passage.first].start, document.sentences[passage.end - 1].end

    start, end = (None, None) if judgement.verdict == "missing" else span(passage)
    support = round(judgement.support, 3)
    return PointResult(
        point, judgement.verdict, stray, bool(repeats), start, end, support, tuple(map(span, repeats))
    )
