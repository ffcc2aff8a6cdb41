"""Headings and points taken from the passage itself, where no model can word them."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import count

import regex

from outwright.outlining.candidates import candidate_phrases
from outwright.outlining.digest import first_words, ranked_sentences
from outwright.outlining.grounding import capitalised
from outwright.outlining.passages import Passages
from outwright.outlining.rules import LONGEST_HEADING, Rules
from outwright.text.sentences import ends_sentence
from outwright.text.words import count_words, stems

_SENTENCES_SEARCHED = 30
_SHORTLIST = 30
_FULL_HEADING = 2.5
_JOINERS = {
    "en": " and ",
    "zh": "与",
    "ja": "と",
    "de": " und ",
    "es": " y ",
    "fr": " et ",
    "it": " e ",
    "pt": " e ",
}
_LEANS_BACK = regex.compile(
    r"(?:this|these|that|it|he|she|they|his|her|but|however|so|and)\b|[这那它他她但而]", regex.I
)


def key_phrase(passages: Passages, span: range, rules: Rules) -> str:
    """The phrase that best tells what `span` is about, and that no other heading has used."""
    return next(heading for heading in _proposals(passages, span) if rules.is_free(heading))


def key_sentence(passages: Passages, span: range) -> str | None:
    """The passage's most telling sentence, preferring one that is whole and stands on its own."""
    prose = [
        i for i in ranked_sentences(passages, span, 6) if passages.sentences[i].kind in ("prose", "item")
    ]

    def faults(index: int) -> int:
        text = passages.sentences[index].plain
        odd_length = not 7 <= passages.words[index] <= 45
        return 2 * (not ends_sentence(text)) + 2 * odd_length + bool(_LEANS_BACK.match(text))

    return passages.sentences[min(prose, key=faults)].plain if prose else None


def _proposals(passages: Passages, span: range) -> Iterator[str]:
    language = passages.language
    phrases = _ranked_phrases(passages, span)
    for phrase in phrases:
        if count_words(phrase) * passages.scale < _FULL_HEADING:
            # One or two words rarely say what a section is about, so a second topic joins them.
            for other in (p for p in phrases[:8] if count_words(p) * passages.scale <= 4):
                joined = _spaced_out(phrase + _JOINERS.get(language, ", ") + other)
                fits = count_words(joined) * passages.scale <= LONGEST_HEADING - 2
                repeats = (
                    stems(phrase, language) & stems(other, language)
                    or _JOINERS.get(language, ",") in phrase + other
                )
                if fits and not repeats:
                    yield capitalised(joined)
                    break
        yield capitalised(phrase)
    opening = first_words(" ".join(passages.text(span).split()), round(6 / passages.scale))[:60]
    opening = opening.rstrip(".。") or "…"
    yield opening
    # Only a text that repeats itself gets this far. A letter tells its sections apart without adding a number.
    for number in count(2):
        yield f"{opening} ({_letters(number)})"


def _spaced_out(text: str) -> str:
    """Chinese is set with a space on either side of a Latin word."""
    return regex.sub(r"(?<=[A-Za-z\d])(?=与)|(?<=与)(?=[A-Za-z\d])", " ", text)


def _letters(number: int) -> str:
    return (_letters((number - 1) // 26) if number > 26 else "") + chr(ord("a") + (number - 1) % 26)


def _ranked_phrases(passages: Passages, span: range) -> list[str]:
    language = passages.language
    telling = ranked_sentences(passages, span, _SENTENCES_SEARCHED)
    prose = [index for index in telling if passages.sentences[index].kind != "code"] or telling
    wholeness: dict[str, float] = {}
    uses: Counter[str] = Counter()
    for index in prose:
        for phrase, whole in candidate_phrases(passages.sentences[index].plain, language):
            wholeness[phrase] = max(whole, wholeness.get(phrase, 0))
            uses[phrase] += 1
    here = Counter(stem for index in span for stem in stems(passages.sentences[index].plain, language))

    def salience(phrase: str) -> float:
        """High for a whole phrase whose words are frequent here and rare elsewhere."""
        parts = stems(phrase, language)
        shares = [
            math.log1p(here[s]) * math.sqrt(here[s] / max(1, passages.sentence_counts[s])) for s in parts
        ]
        size = min(count_words(phrase) * passages.scale, 3)
        return (
            sum(shares) / max(1, len(parts))
            + 0.4 * math.log(uses[phrase])
            + 1.5 * wholeness[phrase]
            + 0.2 * size
        )

    scores = {phrase: salience(phrase) for phrase in wholeness}
    shortlist = sorted(scores, key=lambda phrase: -scores[phrase])[:_SHORTLIST]
    if not shortlist:
        return []
    closeness = dict(zip(shortlist, passages.embed(shortlist) @ passages.topic(span), strict=True))
    return sorted(shortlist, key=lambda phrase: -closeness[phrase] - 0.2 * scores[phrase])
