"""Joining a PDF's lines into paragraphs, across hyphens, columns and pages."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise

import regex

from outwright.reading.blocks import Block, BlockKind, lay_out, note_block, table_text
from outwright.reading.markup import LIST_MARKER
from outwright.reading.pdf.lines import Line
from outwright.reading.pdf.marking import Marked, Structure
from outwright.reading.pdf.notes import Note
from outwright.reading.pdf.tables import cells
from outwright.text.sentences import ends_sentence, unwrap

_ITEM = regex.compile(rf"{LIST_MARKER}|[•◦▪\uf0b7\uf0a7]")
_BROKEN_WORD = regex.compile(r"(?r)(\p{L}+)[-‐]$")
_WORD = regex.compile(r"\p{L}+(?:-\p{L}+)*")


def rebuild(
    lines: Sequence[Line], structure: Structure, notes: Mapping[int, Sequence[Note]]
) -> tuple[str, list[Block], list[int]]:
    """The text, its blocks, and the offset at which each line begins."""
    vocabulary = Counter(_WORD.findall("\n".join(line.text for line in lines).lower()))
    offsets: list[int] = []
    blocks, offset = [], 0
    for start, run in _runs(lines, structure):
        pieces = _pieces(run.kind, lines[start : run.end], vocabulary)
        if run.wording:
            pieces = [run.wording, *[""] * (len(pieces) - 1)]
        offsets += accumulate(map(len, pieces[:-1]), initial=offset)
        found = [Block(run.kind, "".join(pieces), level=run.level)] + [
            note_block(note.number, "".join(_pieces("note", note.lines, vocabulary)))
            for i in range(start, run.end)
            for note in notes.get(i, ())
            if note.lines
        ]
        offset += sum(len(block.text) + 2 for block in found)
        blocks += found
    return *lay_out(blocks), offsets


def _pieces(kind: BlockKind, lines: Sequence[Line], vocabulary: Counter[str]) -> list[str]:
    """The text of each line of a block, with what joins it to the next."""
    texts = [table_text([cells(line)]) if kind == "table" else line.text for line in lines]
    return [
        text + "\n"
        if kind in ("code", "contents") or (kind == "table" and line.gaps)
        else _continued(text, following, vocabulary)
        for text, following, line in zip(texts, texts[1:], lines[1:], strict=False)
    ] + texts[-1:]


def _continued(line: str, following: str, vocabulary: Counter[str]) -> str:
    """`line` as it stands before the next: with a space, or without the hyphen that broke a word."""
    broken, rest = _BROKEN_WORD.search(line), _WORD.match(following)
    if not broken or not rest:
        return line + unwrap(f"{line[-1]}\n{following[0]}")[1:-1]
    head, tail = broken[1].lower(), rest[0].lower()
    if tail in ("and", "or", "und", "oder") and not vocabulary[head + tail]:
        return line + " "  # "pre- and post-war"
    # The document's own spelling elsewhere says whether the hyphen belongs to the word.
    compound = vocabulary[f"{head}-{tail}"] > vocabulary[head + tail]
    return line if compound or (following[0].isupper() and not broken[1].isupper()) else line[:-1]


def _runs(lines: Sequence[Line], structure: Structure) -> Iterator[tuple[int, Marked]]:
    """Each block, after the index of its first line."""
    gaps = _usual_gaps(lines)
    has_code = sum(line.fixed for line in lines) < 0.8 * len(lines)
    stops = {*structure.marked, *(i for i, _ in structure.unprinted), len(lines)}
    start = 0
    while start < len(lines):
        if marked := structure.marked.get(start):
            yield start, marked
            start = marked.end
            continue
        end, code = start + 1, has_code and lines[start].fixed
        while end not in stops and (
            lines[end].fixed if code else not _opens_paragraph(lines, start, end, gaps, has_code)
        ):
            end += 1
        yield start, Marked("code" if code else "item" if _ITEM.match(lines[start].text) else "prose", end)
        start = end


def _usual_gaps(lines: Sequence[Line]) -> dict[float, float]:
    """For each type size, the distance between the lines of a paragraph."""
    gaps: defaultdict[float, Counter[int]] = defaultdict(Counter)
    for line, following in pairwise(lines):
        if 0.8 * line.size < line.y - following.y < 3 * line.size and not ends_sentence(line.text):
            gaps[line.size][round(line.y - following.y)] += 1
    return {size: counts.most_common(1)[0][0] for size, counts in gaps.items()}


def _opens_paragraph(
    lines: Sequence[Line], start: int, i: int, gaps: dict[float, float], has_code: bool
) -> bool:
    above, line = lines[i - 1], lines[i]
    closed = ends_sentence(above.text) or above.text.endswith((":", "："))
    if abs(line.size - above.size) > 0.15 * above.size:
        return True
    same_column = line.page == above.page and line.y < above.y
    # A superscript pushes lines a little apart, so the middle of a sentence needs a wider gap.
    leeway = 1.5 if not closed and line.text[0].islower() else 1.2
    if same_column and above.y - line.y > leeway * gaps.get(above.size, 1.3 * above.size) + 0.5:
        return True
    nearby = [other for other in lines[max(0, i - 6) : i + 5] if other.page == above.page]
    margin = max(other.right for other in nearby if abs(other.left - above.left) <= 4 * above.size)
    first_word = len(line.text.split()[0]) if line.text[0].isascii() else 2
    ends_early = margin - above.right > (0.6 * first_word + 2) * above.size
    if _ITEM.match(line.text) or (has_code and line.fixed):
        return closed or ends_early or bool(_ITEM.match(line.text) and _ITEM.match(lines[start].text))
    if not closed:
        far_short = above.right - above.left < 0.6 * (margin - above.left)
        return ends_early and far_short and not line.text[0].islower()
    indented = same_column and line.left - above.left > 0.8 * line.size and not _ITEM.match(above.text)
    return ends_early or indented
