"""Whether an outline is for a story or an article, where the user hasn't said."""

from collections.abc import Sequence

import regex

from outwright.checking.claims import is_statement
from outwright.models.loading import load_embedder
from outwright.prompts.writing import Kind

_PERSON = regex.compile(r"\b(?:he|she|him|his|her|himself|herself|narrator)\b|[他她](?!们)", regex.I)
# Figures, attributions, full names and acronyms.
_FACT = regex.compile(
    r"\d|\b(?:say|says|said|officials?|police)\b(?! that)|\p{Lu}\p{Ll}+ \p{Lu}|\p{Lu}\.?\p{Lu}"
)
_STORIES = (
    "A girl finds an old key and opens the locked door.",
    "The stranger arrives at night, and the frightened boy hides.",
    "She realises the truth, says goodbye and sails home.",
    "The old king meets a dragon and begs for mercy.",
    "The detective wakes up alone and follows a voice.",
)
_ARTICLES = (
    "Officials say the new law will take effect next year.",
    "The method reduces costs and improves performance.",
    "The species is found in warm regions and feeds on plants.",
    "He was elected in 1990 and won the national championship.",
    "Regular care and the right tools prevent most problems.",
)
_PERSON_WEIGHT, _FACT_WEIGHT, _THRESHOLD = 0.08, 0.12, 0.055


def guess_kind(claims: Sequence[str], language: str) -> Kind:
    claims = claims[:20]
    if 2 * sum(map(is_statement, claims)) < len(claims):
        return "article"
    embedder = load_embedder(language)
    direction = embedder.embed(_STORIES).mean(0) - embedder.embed(_ARTICLES).mean(0)
    personal = sum(bool(_PERSON.search(claim)) for claim in claims) / len(claims)
    leaning = float((embedder.embed(claims) @ direction).mean()) + _PERSON_WEIGHT * personal
    leaning -= _FACT_WEIGHT * sum(bool(_FACT.search(claim)) for claim in claims) / len(claims)
    return "story" if leaning > _THRESHOLD else "article"
