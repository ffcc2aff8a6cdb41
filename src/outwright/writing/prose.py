"""Keeping only the prose of a model's answer: whole sentences, with no chat filler and no repeats."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import regex

from outwright.text.sentences import ends_sentence, split_sentences
from outwright.text.words import count_words, folded_words
from outwright.writing.draft import sentence_gap

_PRODUCT = (
    r"(?:paragraph|passage|scene|part|section|text|draft|version|story|article|report|continuation|outline)s?"
)
_PREAMBLE = regex.compile(
    r"^(?:(?:sure|certainly|of course|okay|absolutely)(?: thing)?(?:!|[,.](?= here| i\b|$))"
    r"|(?:好的|当然可以|当然)[，！。](?=以下|下面|这是|$))?\s*"
    rf"(?:(?:here(?:['’]s| is| are)|below is|i['’]d be happy to)\b(?! (?:where|how|why|what)\b)"
    rf"[^.!?:\n]{{0,60}}\b{_PRODUCT}\b[^.!?:\n]{{0,120}}(?:[.:!]|$)"
    r"|here you go[.:!]|(?:以下|下面|这)是[^。：\n]{0,40}(?:：|(?:段落|正文|文章|内容)。))?\s*",
    regex.I,
)
_CHATTER = regex.compile(
    r"^(?:let me know|please let me know|feel free to (?:ask|let|adjust|modify)|"
    r"i hope (?:this|that|you (?:like|enjoy))|"
    r"hope this helps|would you like (?:me|any|more)|(?:do you )?want me to|shall i (?:continue|go on)|"
    r"if you(?:['’]d| would| need| want)[^.]*(?:let me know|i can|just ask)|is there anything else|as an ai\b|"
    r"i['’]m sorry, but (?:as|i can)|i apologi[sz]e for|note:|word count|to be continued|the end\W*$|"
    r"希望(?:这|以上|对你|你喜欢)|如果?[你您]?(?:还)?(?:有|需要?)[^。]*(?:告诉我|随时|我可以))"
    r"|\b(?:this|the next|the previous) (?:paragraph|passage of the|scene (?:shows|sets|is))\b"
    r"|\bthe (?:given )?outline\b(?! of)"
    r"|^[(\[（].*(?:words|字)\W*$",
    regex.I,
)
_NOT_PROSE = regex.compile(
    r"^(?:#|```|~~~|\||[-*_= ]{3,}$|\*\*[^*]+\*\*:?$|(?:title|outline)\W{0,2}:)", regex.I
)
_LEAD = regex.compile(
    r"^(?:[-*•>]\s+|\d{1,2}[.)]\s+)?(?:\**(?:part|paragraph|scene|point|first sentence) ?\d*\**:\**\s*)?",
    regex.I,
)
_MARKUP = regex.compile(r"\b(the|an?|of) (?=\1 )|\*\*|__|[\x00-\x08\x0b-\x1f\x7f\u200b\ufffd]")
_QUOTES = str.maketrans("“”„「」", '"""""')
_STUB_WORDS = 35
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
    for paragraph in _unwrapped(paragraphs):
        if _NOT_PROSE.match(paragraph):
            continue
        paragraph = _MARKUP.sub("", _LEAD.sub("", paragraph if lines else _PREAMBLE.sub("", paragraph)))
        opens, held = bool(lines) or not runs_on or answer.startswith("\n"), ""
        for sentence in split_sentences(_quotes_closed(paragraph), language):
            if not held and _CHATTER.search(sentence):
                continue
            held += sentence_gap(language) + sentence if held else sentence
            if not _quote_is_open(held) and _is_whole(held, language):
                lines.append(Line(held, opens))
                opens, held = False, ""
    return lines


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
    """Whether `lines` are too little for a paragraph. A line of dialogue is enough."""
    return sum(line.words for line in lines) < _STUB_WORDS and lines[0].text[0].translate(_QUOTES) != '"'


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
    has_no_full_stop = language in ("th", "lo")
    return bool(count_words(text)) and (has_no_full_stop or ends_sentence(text))


def _quote_is_open(text: str) -> bool:
    return regex.sub(r'(?<=\d)"(?= )', "", text).translate(_QUOTES).count('"') % 2 == 1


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
