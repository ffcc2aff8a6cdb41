"""Sentence boundaries."""

from collections.abc import Iterator
from itertools import pairwise

import regex
import sentencex

from outwright.text.words import WORD

Span = tuple[int, int]

MAX_WORDS = 120
"""A longer sentence is taken for text without punctuation, and broken up."""
_UNIT_WORDS = 30
# sentencex takes quadratic time on a long paragraph full of quotations.
_WINDOW = 4000

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\u3001-\u303f\uff01-\uff60]"
_UNSPACED_WRAP = regex.compile(rf"(?<={_UNSPACED}[”’…—]{{0,2}})[ \t]*\n\s*(?=[“‘…—]{{0,2}}{_UNSPACED})")
_WRAP = regex.compile(r"(?<!\n[ \t\r]*)\n(?![ \t\r]*\n)")
# sentencex keeps a line that opens with a bullet in one piece.
_LIST_MARKER = regex.compile(r"^[ \t]*(?:[^\w\s\p{Ps}\p{Pi}\"']|\(?\w{1,3}\))(?= )", regex.MULTILINE)
_FULL_STOP_BEFORE_LOWER_CASE = regex.compile(r"[。！？](?=[a-z])")
_CLOSERS = regex.compile(r"[”’」』）》】)\]]+")
_ENDS_SENTENCE = regex.compile(r"(?r)[\p{Sentence_Terminal}…][\p{Pe}\p{Pf}\p{Pi}\"'*_]*(?:\[\^?\w+\])*\s*\Z")
_LEADS_ON = regex.compile(
    r"(?r)(?:^(?:\d{1,3}(?:\.\d{1,3})*|[IVX]+|\p{L})|\b(?:Mrs?|Ms|Dr|Prof|[Ee]\.g|[Ii]\.e|cf|vs))\.\s*\Z"
)
_LETTER_OR_DIGIT = regex.compile(r"[\p{L}\p{N}]")
_PAUSE = regex.compile(r"[,;:，；：、—\n]")


def sentence_spans(text: str, language: str = "en") -> list[Span]:
    """The offsets of each sentence of `text`, without the white space around it.

    A blank line ends a sentence; a single line break doesn't.
    """
    flat = _WRAP.sub(" ", text) if "\n" in text else text
    spans: list[Span] = []
    missed = (stop.end() for stop in _FULL_STOP_BEFORE_LOWER_CASE.finditer(flat))
    for start, end in pairwise(sorted({0, *_boundaries(flat, language), *missed, len(text)})):
        start, end = trimmed(text, start, end)
        if start == end:
            continue
        if spans and _belongs_with(flat, spans[-1], (start, end)):
            start = spans.pop()[0]
        spans.append((start, end))
    return [unit for span in spans for unit in _short_units(text, *span)]


def split_sentences(text: str, language: str = "en") -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text, language)]


def ends_sentence(text: str) -> bool:
    """Whether `text` closes with a full stop or the like, perhaps inside quotes or before a footnote mark."""
    return _ENDS_SENTENCE.match(text) is not None


def unwrap(text: str) -> str:
    """`text` on one line. A line break between Chinese or Japanese characters leaves no space."""
    return " ".join((_UNSPACED_WRAP.sub("", text) if "\n" in text else text).split())


def trimmed(text: str, start: int, end: int) -> Span:
    """The span without the white space at its ends."""
    piece = text[start:end].lstrip()
    return end - len(piece), end - len(piece) + len(piece.rstrip())


def _boundaries(text: str, language: str) -> Iterator[int]:
    position = 0
    while position < len(text):
        window = _LIST_MARKER.sub(lambda marker: " " * len(marker[0]), text[position : position + _WINDOW])
        ends = [
            position + found["end_index"] for found in sentencex.get_sentence_boundaries(language, window)
        ]
        if position + _WINDOW < len(text):
            # Those near the window's edge are found again with the text that follows them.
            ends = [end for end in ends if end < position + _WINDOW * 3 // 4]
            position = max(ends[-1], position + 1) if ends else position + _WINDOW // 2
        else:
            position = len(text)
        for end in ends:
            closers = _CLOSERS.match(text, end) if not text[end - 1].isspace() else None
            yield closers.end() if closers else end


def _belongs_with(text: str, before: Span, after: Span) -> bool:
    """Whether a split strands a number, a title such as "Dr.", punctuation or a quotation's tag."""
    if "\n" in text[before[1] : after[0]]:
        return False
    quote_runs_on = text[before[1] - 1] in "'\"’”)" and text[after[0]].islower()
    inside_a_word = before[1] == after[0] and text.endswith(" .", *before)
    if quote_runs_on or inside_a_word or not _LETTER_OR_DIGIT.search(text, *after):
        return True
    return _LEADS_ON.match(text[max(before[0], before[1] - 20) : before[1]]) is not None


def _short_units(text: str, start: int, end: int) -> list[Span]:
    # A word takes a character at least, and in ASCII another to part it from the next.
    may_be_long = end - start > MAX_WORDS * (1 + text[start:end].isascii())
    found = list(WORD.finditer(text, start, end)) if may_be_long else []
    if len(found) <= MAX_WORDS:
        return [(start, end)]

    def gap(word: int) -> str:
        return text[found[word - 1].end() : found[word].start()]

    cuts, word = [start], 0
    while len(found) - word > 2 * _UNIT_WORDS:
        near = sorted(range(-_UNIT_WORDS // 2, _UNIT_WORDS // 2), key=abs)
        word = max(
            (word + _UNIT_WORDS + step for step in near),
            key=lambda i: (ends_sentence(gap(i)), bool(_PAUSE.search(gap(i))), " " in gap(i)),
        )
        opening_marks = regex.search(r"(?r)(?:(?<=\s)\S*|[\p{Ps}\p{Pi}]*)\Z", gap(word))
        cuts.append(found[word].start() - len(opening_marks[0] if opening_marks else ""))
    return [trimmed(text, *span) for span in pairwise([*cuts, end])]
