"""Finding headings that are only typed, not marked: "CHAPTER IV", "2.1 Clay", a short first line.

A heading that is missed is found again as a change of topic, while a false one spoils the outline.
So each sort needs support: a second of its kind, a number that follows on, and text beneath it.
"""

from collections.abc import Sequence
from dataclasses import replace

import regex

from outwright.reading.blocks import HIDDEN, Block
from outwright.reading.headings import (
    CHAPTER,
    decimal_number,
    heading_key,
    is_label,
    is_numbered,
    named_rank,
    names_contents,
)
from outwright.text.sentences import ends_sentence, split_sentences, unwrap
from outwright.text.words import count_words

_MAX_WORDS = 14
_BODY_WORDS = 25
_ROMAN = regex.compile(r"(?=[IVXL])(?:XL|L?X{0,3})(?:IX|IV|V?I{0,3})(?:\.?|\.\s+\p{Lu}.*)")
_PAGE_REFERENCE = regex.compile(r"(?r)(?:(?:[.·…] ?){3}|\s\s|\t)\s*\d+\Z")
_RUNS_ON = regex.compile(r"\S+\s+\S+[,\s]+\p{Ll}|.*[。，；]$")
_LEVEL = 100  # below any heading that is marked


def mark_headings(text: str, blocks: Sequence[Block]) -> list[Block]:
    """`blocks`, with those that are evidently headings or the title marked as such."""
    marked = list(blocks)
    lines = {
        i: unwrap(source)
        for i, block in enumerate(blocks)
        if block.kind in ("prose", "item") and _is_short(source := text[block.start : block.end].strip())
    }
    found: set[int] = set()
    if sum(block.kind == "heading" for block in blocks) < 2:
        listed = _contents_entries(lines)
        candidates = {i: line for i, line in lines.items() if i not in listed}
        found = _named(candidates) | _numbered(candidates, blocks)
        found |= _bare(candidates, blocks, capitals_only=bool(found))
    for i in found:
        numbered = decimal_number(lines[i]) and blocks[i].kind == "item"
        source = text[blocks[i].start : blocks[i].end] if numbered else blocks[i].text
        marked[i] = Block("heading", source, blocks[i].start, _LEVEL)
    for i in sorted(found):
        if i + 1 in lines and i + 1 not in found and _is_subtitle(lines[i], lines[i + 1]):
            gap = " " * (blocks[i + 1].start - marked[i].end)
            marked[i] = replace(marked[i], text=marked[i].text + gap + blocks[i + 1].text)
            marked[i + 1] = replace(blocks[i + 1], text=HIDDEN)
    if 0 in lines and len(blocks) > 1 and _is_title(marked, lines):
        marked[0] = replace(blocks[0], kind="title")
    return marked


def _is_short(source: str) -> bool:
    if len(source) > 200 or source.count("\n") > 1 or _PAGE_REFERENCE.match(source):
        return False
    return 0 < count_words(source) <= (_MAX_WORDS if source.isascii() else 2 * _MAX_WORDS)


def _is_title(blocks: Sequence[Block], lines: dict[int, str]) -> bool:
    if blocks[0].kind == "item" or is_numbered(lines[0]):
        return False
    if blocks[0].kind == "heading" or not is_label(lines[0]) or "\n" in blocks[0].text:
        return False
    return any(block.kind != "prose" or ends_sentence(block.plain) for block in blocks[1:20])


def _is_subtitle(line: str, following: str) -> bool:
    bare_number = count_words(line) <= 2 or regex.fullmatch(r"第\w{1,5}", line)
    has_number = named_rank(line) is not None or _ROMAN.fullmatch(line)
    in_capitals = following.isupper() and not regex.search(r"\p{Lo}", following)
    names_it = is_label(following) and len(split_sentences(following)) == 1
    return bool(bare_number and has_number) and (names_it or in_capitals)


def _contents_entries(lines: dict[int, str]) -> set[int]:
    """The lines of a table of contents: next to each other, and printed again further on."""

    def key(line: str) -> str:
        # A list may give "Chapter 2" its name where the text doesn't.
        return heading_key(line if named_rank(line) is None or line[0] == "第" else "".join(line.split()[:2]))

    last = {key(line): i for i, line in lines.items()}
    early = {i for i, line in lines.items() if last[key(line)] > i}
    return {i + step for i in early if i + 1 in early and i + 2 in early for step in range(3)}


def _named(lines: dict[int, str]) -> set[int]:
    ranks = {i: named_rank(line) for i, line in lines.items() if not _RUNS_ON.match(line)}
    found = {i for i, rank in ranks.items() if rank is not None}
    # "一、" also numbers the items of a list, which have no text between them.
    found -= {
        i + step
        for i in found
        if (ranks[i] or 0) > CHAPTER and ranks.get(i + 1) == ranks[i]
        for step in (0, 1)
    }
    romans = {i for i, line in lines.items() if _ROMAN.fullmatch(line) and (is_label(line) or len(line) < 8)}
    romans = {i for i in romans if i - 1 not in romans and i + 1 not in romans}
    return found | (romans if len(romans) > 1 else set())


def _numbered(lines: dict[int, str], blocks: Sequence[Block]) -> set[int]:
    """The longest chain of numbered lines in which each number follows on from the one before."""
    numbers = {
        i: tuple(int(part) if part.isdecimal() else 1000 + ord(part) for part in parts)
        for i, line in lines.items()
        if (parts := decimal_number(line))
        and (is_label(line) or (len(parts) > 1 and not _RUNS_ON.match(line)))
    }
    listed = {
        i + step
        for i, number in numbers.items()
        if len(number) == len(numbers.get(i + 1, ())) == 1
        for step in (0, 1)
    }
    chains: dict[tuple[int, ...], tuple[int, int]] = {}  # by next number: (length, last block)
    before: dict[int, int | None] = {}
    best: tuple[int, int | None] = (0, None)
    for i, number in numbers.items():
        if i in listed or i + 1 == len(blocks):
            continue
        length, before[i] = chains.get(number) or (0, None)
        best = max(best, (length + 1, i), key=lambda chain: chain[0])
        for following in _successors(number):
            chains[following] = max(chains.get(following, (0, 0)), (length + 1, i))
    found, link = set(), best[1]
    while link is not None:
        found.add(link)
        link = before[link]
    return found if len(found) > 1 else set()


def _successors(number: tuple[int, ...]) -> list[tuple[int, ...]]:
    """The numbers that may follow, allowing for one that is skipped, and for an appendix."""
    stems = [(*number[:i], number[i] + step) for i in range(len(number)) for step in (1, 2)]
    stems += [(1000 + ord("A"),)] * (number[0] < 1000)
    return [*stems, *((*stem, step) for stem in (number, *stems) for step in (1, 2))]


def _bare(lines: dict[int, str], blocks: Sequence[Block], capitals_only: bool) -> set[int]:
    """Short unnumbered lines, each used once, that stand between a finished paragraph and a full one."""
    found = {
        i
        for i, line in lines.items()
        if blocks[i].kind == "prose"
        and is_label(line)
        and not line.endswith(("?", "？"))
        and not decimal_number(line)
        and not names_contents(line)
        and (not capitals_only or (line.isupper() and line.isascii()))
        and count_words(line) <= 10
        and i + 1 < len(blocks)
        and blocks[i + 1].kind == "prose"
        and count_words(blocks[i + 1].text[:500]) >= _BODY_WORDS
        and (i == 0 or (i == 1 and 0 in lines) or ends_sentence(blocks[i - 1].plain))
    }
    distinct = {heading_key(lines[i]) for i in found}
    # Lines that keep coming back are the speakers of a play or a transcript.
    return found if len(distinct) >= max(2 + (0 in found), 0.8 * len(found)) else set()
