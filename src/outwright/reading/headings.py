"""What headings say about themselves: their numbers, their levels, and which of them is the title."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import regex

from outwright.document import Heading
from outwright.text.sentences import ends_sentence
from outwright.text.words import count_words

_HAN_NUMBER = r"[一二三四五六七八九十百千零〇两\d]+"
_COUNT = (
    r"(?:\d{1,3}|[IVXLC]+|[A-Z]|(?i:(?:the )?(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven"
    r"|twelve|\w+teen|(?:twen|thir|for|fif)ty(?:-\w+)?|first|second|third|fourth|fifth|last)))(?!\w|\.\d)"
)
_PARTS = "part|book|volume|act|teil|buch|partie|livre|parte|libro|часть"
_CHAPTERS = "chapter|appendix|letter|scene|canto|kapitel|anhang|chapitre|annexe|cap[ií]tulo|capitolo|глава"
PART, CHAPTER = 0, 1
_RANKED = [
    (PART, regex.compile(rf"(?i:{_PARTS})\s+{_COUNT}|第\s*{_HAN_NUMBER}\s*[部卷篇编]")),
    (CHAPTER, regex.compile(rf"(?i:{_CHAPTERS})\s+{_COUNT}|第\s*{_HAN_NUMBER}\s*[章回]|附录\s*[A-Z]")),
    (2, regex.compile(rf"第\s*{_HAN_NUMBER}\s*节")),
    (3, regex.compile(r"[一二三四五六七八九十]+、")),
    (4, regex.compile(r"[（(][一二三四五六七八九十]+[）)]")),
]
_ONLY_NUMBER = regex.compile(
    rf"(?:(?:(?i:{_PARTS}|{_CHAPTERS})\s+|(?![ABD-HJKM-UWYZ]\b)){_COUNT}|第\s*{_HAN_NUMBER}\s*[部卷篇编章回节]"
    r"|[一二三四五六七八九十]+)[.:、]?"
)
_DECIMAL = regex.compile(
    rf"(?i:(?:{_CHAPTERS}|section)\s+|第\s*)?(\d{{1,3}}(?:\.\d{{1,3}})*|[A-Z](?:\.\d{{1,3}})+)"
    r"(?:[.)、:]?\s|[.、]?(?=\p{Han})|\.?$)"
)
_CONTENTS = regex.compile(
    "(?:tableof)?contents|listof(?:figures|tables)|inhalt(?:sverzeichnis)?|tabledesmatières|sommaire|[ií]ndice"
    "|contenidos?|sumário|содержание|оглавление|目[录錄次]"
)
_BACK_MATTER = regex.compile("index|glossary|bibliography|colophon|stichwortverzeichnis|索引")
_APPARATUS = regex.compile(
    "references|notesandreferences|(?:end|foot)notes|workscited|citations|furtherreading|externallinks|seealso"
    "|literatur(?:verzeichnis)?|einzelnachweise|weblinks|références|bibliographie|referencias|bibliografía"
    "|参考(?:文献|资料)|外部链接"
)
_CAPTION = regex.compile(r"(?i)(?:fig(?:ure|\.)|table|listing|abbildung|tabelle|[图表]) ?\d|arxiv:")
_OPENING = regex.compile(
    r"(?i)abstract|summary|pr[eé]face|foreword|prolog|introduc|overview|background|about|getting|vorwort|einleitung"
    r"|[前引序导]言|序|楔子|摘要|简介|概述"
)
_JUNK_TITLE = regex.compile(
    r"(?i)^(?:(?:untitled|unknown|unbenannt|no title|title|(?:word )?do[ck]ument|presentation|slide|index"
    r"|home|main|none|(?:table of )?contents|无标题|未命名)(?: document)?[\s\d-]*|about:blank|[\W\d_]*|microsoft \w+ - .*|\w+://.*"
    r"|.*\.(?:docx?|pdf|txt|rtf|odt|tex|dvi|indd|qxd|x?html?|md|e?ps|epub)|[\da-f-]{16,})$"
)


def decimal_number(text: str) -> tuple[str, ...]:
    """The parts of the number that opens a heading: ("2", "1") for "2.1 Clay"."""
    match = _DECIMAL.match(text)
    return tuple(match[1].split(".")) if match else ()


def named_rank(text: str) -> int | None:
    """How deep a heading such as "Part Two", "CHAPTER IV" or "（一）" lies among headings of that sort."""
    return next((rank for rank, pattern in _RANKED if pattern.match(text)), None)


def names_contents(text: str) -> bool:
    """Whether `text` is the heading of a table of contents."""
    return _CONTENTS.fullmatch(heading_key(text)) is not None


def names_back_matter(text: str) -> bool:
    """Whether `text` heads a part, such as an index, that belongs to no chapter."""
    return _BACK_MATTER.fullmatch(heading_key(text)) is not None


def names_reference_list(text: str) -> bool:
    """Whether `text` heads a part, such as the references, whose entries follow no line of thought."""
    key = heading_key(text).lstrip("0123456789")
    return bool(_BACK_MATTER.fullmatch(key) or _APPARATUS.fullmatch(key))


def is_only_number(text: str) -> bool:
    """Whether `text`, such as "IV" or "Chapter Two", says nothing of what follows."""
    return _ONLY_NUMBER.fullmatch(text) is not None


def is_label(line: str) -> bool:
    """Whether `line` is worded as a heading: it neither opens nor closes as part of a sentence does."""
    asks = line.endswith(("?", "？"))
    opens = line.lstrip("*_¿《")[:1].isalnum() and not line[0].islower()
    return opens and (asks or not ends_sentence(line)) and line[-1] not in ",;:，；：—-"


def is_caption(text: str) -> bool:
    return _CAPTION.match(text) is not None


def is_numbered(text: str) -> bool:
    return bool(decimal_number(text)) or named_rank(text) is not None


def heading_key(text: str) -> str:
    """The letters and digits of `text`, for matching a heading against another printing of it."""
    return "".join(filter(str.isalnum, text.casefold()))


def settle_headings(
    headings: Sequence[Heading], *, marked_title: str | None, metadata_title: str | None, body_start: int
) -> tuple[str | None, list[Heading]]:
    """The title, and the other headings with levels that start at 1 and skip none."""
    stated = " ".join((metadata_title or "").split())
    title = marked_title or (stated if count_words(stated) <= 40 and not _JUNK_TITLE.match(stated) else None)
    if headings and headings[0].start <= body_start:
        first, rest = headings[0], headings[1:]
        if title and heading_key(title) == heading_key(first.text):
            headings = rest
        elif not marked_title and first.start < first.end and _stands_above(first, rest):
            title, headings = first.text, rest
    # News sites mark the line that sums up a story as a heading.
    sentences = [heading for heading in headings if _is_sentence(heading.text)]
    if title and sentences and sentences == list(headings[:1]) and sentences[0].start <= body_start:
        headings = headings[1:]
    headings = list(_without_index_letters(headings))
    return title, _without_gaps(headings, _depths(headings))


def _is_sentence(text: str) -> bool:
    return text.endswith((".", "。")) and count_words(text) > 6 and not is_numbered(text)


def _without_index_letters(headings: Sequence[Heading]) -> Iterator[Heading]:
    in_index = False
    for heading in headings:
        if not (in_index and (len(heading.text) == 1 or heading.text == "Symbols")):
            in_index = names_back_matter(heading.text)
            yield heading


def _stands_above(first: Heading, rest: Sequence[Heading]) -> bool:
    if all(heading.level > first.level for heading in rest):
        return True
    # A title is often marked like the chapters, and then differs from them only in having no number.
    peers = [heading.text for heading in rest if heading.level <= first.level]
    return not is_numbered(first.text) and not _OPENING.match(first.text) and all(map(is_numbered, peers))


def _depths(headings: Sequence[Heading]) -> list[tuple[int, ...]]:
    """A sort key for each heading's depth: its marked level, then what its number adds."""
    top_rank: defaultdict[int, int] = defaultdict(lambda: len(_RANKED))
    open_numbers: defaultdict[int, list[tuple[str, ...]]] = defaultdict(list)
    latest: dict[int, int] = {}
    depths: list[tuple[int, ...]] = []
    for heading in headings:
        level, rank, number = heading.level, named_rank(heading.text), decimal_number(heading.text)
        path = open_numbers[level]
        path[:] = [outer for outer in path if len(outer) < len(number) and number[: len(outer)] == outer]
        if rank is not None:
            latest[level], top_rank[level] = rank, min(rank, top_rank[level])
            depths.append((level, rank, 0))
        elif number and level in latest:
            depths.append((level, latest[level], max(1, len(number) - 1, len(path))))
        else:
            depths.append((level, top_rank[level], len(path)))
        if number:
            path.append(number)
    return depths


def _without_gaps(headings: Sequence[Heading], depths: Sequence[tuple[int, ...]]) -> list[Heading]:
    settled = []
    above: list[tuple[int, ...]] = []
    for heading, depth in zip(headings, depths, strict=True):
        while above and above[-1] >= depth:
            above.pop()
        above.append(depth)
        settled.append(replace(heading, level=len(above)))
    return settled
