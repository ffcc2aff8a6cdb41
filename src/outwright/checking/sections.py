"""Where a point belongs by the text's own structure. This says where to look, never what is there."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Sequence
from statistics import median

import regex

from outwright.checking.search import Index, Passage
from outwright.document import Document
from outwright.outlines.tree import Node
from outwright.vectors import unit

Range = tuple[int, int]

_NUMBERING = regex.compile(r"^\W*(?:(?:\d+|[IVX]+|[A-Z](?=[.)]))\b[\d.):\s]*|[一二三四五六七八九十]+[、）])")
_STOCK_HEADING = regex.compile(
    r"(?:the )?(?:introduction|intro|overview|background|summary|abstract|conclusions?|discussion|results"
    r"|preface|foreword|prologue|epilogue|afterword|opening|ending|appendix|notes|references|see also"
    r"|history|description|reception|legacy|methods?|resources|further reading|external links|next steps"
    r"|plot|synopsis|production|biography|career|(?:early|personal|later) life"
    r"|(?:chapter|part|section) \w+|\d*|引言|前言|简介|概述|背景|摘要|总结|小结|结论|结语|附录|资源|参考资料)"
)
"""Headings that name a part of a text, not a subject."""
_PLAIN_FIT, _LOOSE_FIT = (0.27, 0.3), (0.2, 0.6)
"""The least similarity, and the most by which another point may match the passage better."""
_PLAIN_MATCH = 0.45
_BELONGS = 0.45
"""The least cosine between a section and the rest of its text."""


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


def follows_outline(candidates: Sequence[Sequence[Passage]], index: Index) -> bool:
    """Whether the text plainly matches at least half of the points somewhere."""
    best = [max(passage.match for passage in passages) for passages in candidates]
    return median(best) >= _PLAIN_MATCH + _offset(index)


def fits(topic: str, passage: Passage, section: Range, index: Index, trusted: bool) -> bool:
    """Whether a topic is borne out by its own section, whose best passage is `passage`.

    The prose under "Second half" seldom says so. In a `trusted` text, one that follows its outline
    elsewhere, it is enough that the prose belongs with the rest and isn't plainly another point's.
    """
    if _STOCK_HEADING.fullmatch(_bare(topic)):
        return True
    least_similarity, most_lead = _LOOSE_FIT if trusted else _PLAIN_FIT
    if (passage.rival or 0) > passage.match + most_lead:
        return False
    if passage.similarity >= least_similarity + _offset(index) or passage.recall > 0.5:
        return True
    inside = index.vectors[slice(*section)].sum(0)
    return trusted and float(unit(inside) @ unit(index.total - inside)) >= _BELONGS + _offset(index)


def _offset(index: Index) -> float:
    """The multilingual embedder's cosines run higher."""
    return 0.0 if index.language == "en" else 0.1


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
