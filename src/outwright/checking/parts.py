"""Judging points against their own passages, as a writer does while it drafts."""

from collections.abc import Sequence

from outwright.checking.judge import MISSING, EntailmentJudge, Judgement, default_nli
from outwright.checking.search import Index, Search
from outwright.checking.tellings import judge_candidates, standing
from outwright.document import Sentence
from outwright.models.loading import load_embedder
from outwright.text.sentences import sentence_spans, unwrap


def judge_parts(
    pairs: Sequence[tuple[str, str]], language: str = "en", nli: str | None = None
) -> list[Judgement]:
    """Whether each text tells its point, for pairs of (point, plain text). All are judged together.

    `nli` names the entailment model. The default is the fast one, which `check` doesn't use for English.
    """
    embedder = load_embedder(language)
    told, candidates = [], []
    for number, (point, text) in enumerate(pairs):
        sentences = [Sentence(*span, unwrap(text[slice(*span)])) for span in sentence_spans(text, language)]
        if sentences:
            vectors = embedder.embed([point, *(sentence.plain for sentence in sentences)])
            told.append(number)
            candidates.append(Search(Index(sentences, vectors[1:], language), point, vectors[0]).best(2))
    judge = EntailmentJudge(nli or default_nli(language, fast=True))
    judged = judge_candidates(judge, [pairs[number][0] for number in told], candidates)
    found = {number: standing(tellings).judgement for number, tellings in zip(told, judged, strict=True)}
    return [found.get(number, MISSING) for number in range(len(pairs))]
