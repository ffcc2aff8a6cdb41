"""Checking a whole text against an outline."""

from collections.abc import Sequence
from dataclasses import replace

from outwright.checking.judge import EntailmentJudge, Judge, Judgement, default_nli
from outwright.checking.order import order_score, orderly_choices, out_of_order
from outwright.checking.repeats import find_repeats
from outwright.checking.report import PointResult, Report, Scores
from outwright.checking.search import Index, Passage
from outwright.checking.sections import own_sections
from outwright.checking.spread import distribution_variation, peak_distance
from outwright.checking.tellings import find_tellings
from outwright.document import Document
from outwright.errors import InputError
from outwright.inputs import DocumentInput, OutlineInput, as_document, as_outline
from outwright.models.loading import ModelChoice, load_embedder, load_generator, server_url
from outwright.outlines.limits import MAX_POINTS
from outwright.text.language import detect_language

MAX_SENTENCES = 50_000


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
    tellings = find_tellings(judge, index, nodes, vectors, own_sections(nodes, plan.text, document))

    covered = [i for i, telling in enumerate(tellings) if telling.judgement.verdict == "covered"]
    told = [(points[i], vectors[i], tellings[i].passage) for i in covered]
    passages = [[telling.passage] for telling in tellings]
    for i, found in zip(covered, find_repeats(judge, index, told), strict=True):
        passages[i] = found
    # A parent's own point may be told anywhere among its children's.
    leaves = [i for i in covered if not nodes[i].children]
    # Of several tellings, all equally good, the one that counts is the first that keeps the order.
    choices = orderly_choices([[replace(passage, match=0) for passage in passages[i]] for i in leaves])
    for i, choice in zip(leaves, choices, strict=True):
        passages[i].sort(key=lambda passage: passage.window != choice.window)
    places = [choice.peak for choice in choices]
    strays = dict(zip(leaves, out_of_order(places), strict=True))
    results = [
        _result(document, point, tellings[i].judgement, passages[i], strays.get(i, False))
        for i, point in enumerate(points)
    ]
    similarity = vectors @ sentences.T
    scores = Scores(
        coverage=len(covered) / len(points),
        order=order_score(places),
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


def _result(
    document: Document, point: str, judgement: Judgement, passages: Sequence[Passage], stray: bool
) -> PointResult:
    sentences, verdict, support = document.sentences, judgement.verdict, round(judgement.support, 3)
    if verdict == "missing":
        return PointResult(point, verdict, False, False, None, None, support)
    (start, end), *repeats = ((sentences[p.first].start, sentences[p.end - 1].end) for p in passages)
    # What matches is often the request, and the refusal comes next.
    for following in sentences[passages[0].end : passages[0].end + 1]:
        if verdict == "contradicted" and not following.opens_paragraph:
            end = following.end
    return PointResult(point, verdict, stray, bool(repeats), start, end, support, tuple(repeats))
