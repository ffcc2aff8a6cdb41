"""Where a point belongs by the text's own structure. This says where to look, never what is there."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Sequence

import regex

from outwright.checking.search import Passage
from outwright.document import Document
from outwright.outlines.tree import Node

Range = tuple[int, int]

_NUMBERING = regex.compile(r"^\W*(?:(?:\d+|[IVX]+|[A-Z](?=[.)]))\b[\d.):\s]*|[一二三四五六七八九十]+[、）])")
_PART_OF_ANY_TEXT = regex.compile(
    r"(?:the )?(?:introduction|intro|overview|background|summary|abstract|conclusions?|discussion|results"
    r"|preface|foreword|prologue|epilogue|afterword|opening|ending|appendix|notes|references|see also"
    r"|(?:chapter|part|section) \w+|\d*|引言|前言|简介|概述|背景|摘要|总结|小结|结论|结语|附录)"
)
_LEAST_SIMILARITY = 0.13
_CLEAR_LEAD = 0.6


def own_sections(nodes: Sequence[Node], outlined_text: str, document: Document) -> list[Range | None]:
    """For each node, the sentences that it was made from or that stand under the same heading, if any."""
    spans: list[Range | None]
    if outlined_text == document.text:
        spans = [(node.start, node.end) for node in nodes]
    else:
        headed = _headed_spans(document)
        spans = [queue.popleft() if (queue := headed[_bare(node.heading)]) else None for node in nodes]
    starts = [sentence.start for sentence in document.sentences]
    ranges = [span and (bisect_left(starts, span[0]), bisect_left(starts, span[1])) for span in spans]
    return [found if found and found[0] < found[1] else None for found in ranges]


def fits_its_heading(topic: str, passage: Passage) -> bool:
    """Whether the prose under a topic's own heading bears on it. "History" seldom says the word again."""
    if _PART_OF_ANY_TEXT.fullmatch(_bare(topic)):
        return True
    belongs_elsewhere = (passage.rival or 0) > passage.match + _CLEAR_LEAD
    return not belongs_elsewhere and (passage.similarity >= _LEAST_SIMILARITY or passage.recall >= 0.5)


def _headed_spans(document: Document) -> defaultdict[str, deque[Range]]:
    spans: defaultdict[str, deque[Range]] = defaultdict(deque)
    ends: dict[int, int] = {}
    for heading in reversed(document.headings):
        end = min((at for level, at in ends.items() if level <= heading.level), default=len(document.text))
        spans[_bare(heading.text)].appendleft((heading.end, end))
        ends[heading.level] = heading.start
    return spans


def _bare(heading: str) -> str:
    return " ".join(regex.findall(r"\w+", (_NUMBERING.sub("", heading) or heading).casefold()))
