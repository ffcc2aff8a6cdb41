"""Keeping only the prose of a model's answer: whole sentences, with no chat filler and no repeats."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import regex

from outwright.text.chatter import is_chatter, without_preamble
from outwright.text.sentences import ends_sentence, split_sentences
from outwright.text.words import count_words, folded_words
from outwright.writing.draft import sentence_gap

_NOT_PROSE = regex.compile(
    r"^(?:#|```|~~~|\||[-*_= ]{3,}$|\*\*[^*]+\*\*:?$|(?:title|outline)\W{0,2}:)", regex.I
)
_MARKER = regex.compile(r"^(?:[-*•>]|\d{1,2}[.)])\s+")
_GERMAN_DATE = regex.compile(r"\d{1,2}\. (?:Jan|Feb|März|Apr|Mai|Ju[nl]i|Aug|Sep|Okt|Nov|Dez|Jahrhundert)")
_LABEL = regex.compile(r"^\**(?:part|paragraph|scene|point|first sentence) ?\d*\**:\**\s*", regex.I)
_BOLD = regex.compile(r"(?<!\w)\*\*(\S[^*]*)\*\*")
_NOISE = regex.compile(r"\b(the|an?|of) (?=\1 )|[\x00-\x08\x0b-\x1f\x7f\u200b\ufffd]")
_BROKEN_OFF_SPEECH = regex.compile(r"[—–-][\"”]$")
_QUOTES = str.maketrans("“”„「」", '"""""')
_STUB_WORDS = 35
_STANDS_ALONE = regex.compile(r'"|- |[^.,:]{1,45}: \p{Lu}')
_GRAM, _MOST_SEEN = 4, 0.55


@dataclass(frozen=True)
class Line:
    """A sentence, or several inside one quotation."""

    text: str
    opens_paragraph: bool

    @property
    def words(self) -> int:
        return count_words(self.text)


def prose_lines(answer: str, language: str, runs_on: bool = False) -> list[Line]:
    """With `runs_on`, the answer carries on a paragraph unless it starts with a line break."""
    lines: list[Line] = []
    paragraphs = [paragraph.strip() for paragraph in answer.splitlines() if paragraph.strip()]
    paragraphs = [paragraph for paragraph in _unwrapped(paragraphs) if not _NOT_PROSE.match(paragraph)]
    for paragraph, following in zip(paragraphs, [*paragraphs[1:], ""], strict=False):
        paragraph = _BOLD.sub(r"\1", _LABEL.sub("", paragraph if lines else without_preamble(paragraph)))
        is_item = _MARKER.match(paragraph) and not _GERMAN_DATE.match(paragraph)
        paragraph = _NOISE.sub("", _MARKER.sub("", paragraph) if is_item else paragraph)
        if is_item and following and count_words(paragraph) and not _is_whole(paragraph, language):
            lines.append(
                Line(f"- {paragraph.rstrip(',;:')}{'。' if not sentence_gap(language) else '.'}", True)
            )
            continue
        opens, held = bool(lines) or not runs_on or answer.startswith("\n"), ""
        for sentence in split_sentences(_quotes_closed(paragraph), language):
            if not held and is_chatter(sentence):
                continue
            held += sentence_gap(language) + sentence if held else sentence
            leads_on = bool(following) and held.endswith((":", "："))
            if not _quote_is_open(held) and (leads_on or _is_whole(held, language)):
                lines.append(Line(held, opens))
                opens, held = False, ""
    return ending_whole(lines)


def all_lines(text: str, language: str) -> list[Line]:
    """Every sentence of `text`, which carries on a paragraph unless it starts with a line break."""
    return [
        Line(sentence, number > 0 and not place)
        for number, paragraph in enumerate(text.splitlines())
        for place, sentence in enumerate(split_sentences(paragraph, language))
    ]


def ending_whole(lines: list[Line]) -> list[Line]:
    """`lines` without a last one that only leads on to something."""
    return ending_whole(lines[:-1]) if lines and lines[-1].text.endswith((":", "：")) else lines


def joined(lines: Sequence[Line], language: str) -> str:
    gaps = ("\n\n" if line.opens_paragraph else sentence_gap(language) for line in lines)
    text = "".join(gap + line.text for gap, line in zip(gaps, lines, strict=True)).strip()
    # The text is Markdown, in which these would be live.
    return regex.sub(r"<(?=[\p{L}/!?|])|(?<=\])\(", r"\\\g<0>", text)


def without(lines: Sequence[Line], dropped: Sequence[bool]) -> list[Line]:
    """The lines that aren't `dropped`, with the paragraph breaks kept."""
    kept, opens = [], False
    for line, is_dropped in zip(lines, dropped, strict=True):
        opens |= line.opens_paragraph
        if not is_dropped:
            kept.append(Line(line.text, opens))
            opens = False
    return kept


def is_stub(lines: Sequence[Line]) -> bool:
    """Whether `lines` are too little for a paragraph. A line of dialogue is enough, and so is a list's item."""
    stands_alone = _STANDS_ALONE.match(lines[0].text.translate(_QUOTES))
    return sum(line.words for line in lines) < _STUB_WORDS and not stands_alone


def without_stubs(lines: list[Line]) -> list[Line]:
    """Cutting to length can leave the first sentence of a paragraph on its own; it joins the one before."""
    if len(lines) > 1 and is_stub(lines[-1:]):
        return [*lines[:-1], Line(lines[-1].text, False)]
    return lines


def at_sentence_end(text: str) -> bool:
    """Whether an answer that is still growing could stop here."""
    ending = text[-60:]
    is_short_form = regex.search(r"(?:\b(?:Mrs?|Ms|Dr|St|Prof|\p{L})|\d)\.$", ending)
    return (
        ends_sentence(ending) and not is_short_form and not _quote_is_open(text.rstrip().rpartition("\n")[2])
    )


def _is_whole(text: str, language: str) -> bool:
    # Thai and Lao have no full stop, and Greek asks with a semicolon.
    by_language = language in ("th", "lo") or (language == "el" and text.endswith(";"))
    return bool(count_words(text) and (by_language or ends_sentence(text) or _BROKEN_OFF_SPEECH.search(text)))


def _quote_is_open(text: str) -> bool:
    is_open = False
    for mark in regex.finditer('"', text.translate(_QUOTES)):
        is_inches = not is_open and text[mark.start() - 1 : mark.start()].isdigit()
        is_open ^= not is_inches
    return is_open


def _quotes_closed(paragraph: str) -> str:
    """Close a quotation that ends on a whole sentence, and drop one that breaks off."""
    if not _quote_is_open(paragraph):
        return paragraph
    start = paragraph.translate(_QUOTES).rindex('"')
    is_whole = ends_sentence(paragraph) and paragraph[start + 1 :].strip()
    return (
        paragraph + {"“": "”", "„": "“", "「": "」"}.get(paragraph[start], '"')
        if is_whole
        else paragraph[:start]
    )


def _unwrapped(paragraphs: list[str]) -> list[str]:
    """Some models break their lines at a fixed width."""
    whole: list[str] = []
    for paragraph in paragraphs:
        if (
            whole
            and paragraph[0].islower()
            and not ends_sentence(whole[-1])
            and not _NOT_PROSE.match(whole[-1])
        ):
            whole[-1] += f" {paragraph}"
        else:
            whole.append(paragraph)
    return whole


class Said:
    """The phrases of a text so far, for noticing a sentence that says them again."""

    def __init__(self, language: str) -> None:
        self._size = _GRAM * (2 if language in ("zh", "ja") else 1)
        self._grams: set[tuple[str, ...]] = set()

    def add(self, texts: Iterable[str]) -> None:
        for text in texts:
            self._grams |= self._grams_of(text)

    def fresh(self, lines: Sequence[Line]) -> list[Line]:
        """`lines` without those that repeat the text or each other."""
        own: set[tuple[str, ...]] = set()
        repeats = []
        for line in lines:
            grams = self._grams_of(line.text)
            repeats.append(
                sum(gram in self._grams or gram in own for gram in grams) > _MOST_SEEN * len(grams)
            )
            own |= grams
        return without(lines, repeats)

    def _grams_of(self, text: str) -> set[tuple[str, ...]]:
        words = folded_words(text)
        return {tuple(words[at : at + self._size]) for at in range(max(1, len(words) - self._size + 1))}
