"""Plain text: paragraphs, lists, and the headings that authors type without any markup."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby, pairwise

import regex

from outwright.reading.blocks import HIDDEN, Block, BlockKind
from outwright.reading.headings import is_label
from outwright.reading.markup import LIST_MARKER, hide_markup
from outwright.reading.paragraphs import Layout, columns, indent
from outwright.reading.typed_headings import mark_headings

_RULE = regex.compile(r"\s*([-=*~^#_+\"])(?: ?\1){2,}\s*")
_ITEM = regex.compile(rf"\s*{LIST_MARKER}\S")
_NUMBERED = regex.compile(r"\s*(?:\d{1,3}|[A-Z])(?:\.\d{1,3})+\.?\s+\P{Ll}")
_TABLE_ROW = regex.compile(r"\s*(?:[|│┌├└].*[|│┐┤┘]|\+[-=+]+\+)\s*|.*\S\t.*\t.*")
_PROSE_WORD = regex.compile(
    r"[\p{Pi}\p{Ps}\"'*_]*[\p{L}\p{M}][\p{L}\p{M}'’—-]*[\p{Pf}\p{Pe}\"'*_.,;:!?]*|.*\p{Han}.*"
)


class Lines:
    """A text's lines, from which blocks are cut."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.lines = text.split("\n")
        self.starts = [0, *accumulate(len(line) + 1 for line in self.lines)]

    def source(self, first: int, last: int) -> str:
        return self.text[self.starts[first] : self.starts[last]].rstrip()

    def block(self, kind: BlockKind, first: int, last: int, level: int = 0) -> Block:
        source = self.source(first, last)
        return Block(kind, source if kind == "code" else hide_markup(source), self.starts[first], level)

    def runs(self, first: int, last: int) -> list[tuple[int, int]]:
        """The ranges of lines between blank ones."""
        groups = groupby(range(first, last), key=lambda i: bool(self.lines[i].strip()))
        return [(run[0], run[-1] + 1) for run in (list(group) for filled, group in groups if filled)]

    def layout(self, runs: Sequence[tuple[int, int]]) -> Layout:
        return Layout.of([self.lines[first:last] for first, last in runs])

    def paragraphs(self, first: int, last: int, layout: Layout) -> Iterator[Block]:
        for start, end in layout.paragraphs(self.lines[first:last]):
            yield self.block("prose", first + start, first + end)


def reads_as_prose(text: str) -> bool:
    """Whether an indented passage is made of words, as a quotation is and a program isn't."""
    tokens = text.split()
    return sum(bool(_PROSE_WORD.fullmatch(token)) for token in tokens) >= 0.7 * len(tokens)


def plain_blocks(lines: Lines, first: int = 0) -> list[Block]:
    """The blocks of plain text from line `first` on."""
    runs = lines.runs(first, len(lines.lines))
    layout = lines.layout(runs)
    underlines: dict[str, int] = {}
    margin = min((indent(lines.lines[start]) for start, _ in runs), default=0)
    blocks = [block for run in runs for block in _run_blocks(lines, *run, layout, margin, underlines)]
    return mark_headings(lines.text, blocks)


def _run_blocks(
    lines: Lines, first: int, last: int, layout: Layout, margin: int, underlines: dict[str, int]
) -> Iterator[Block]:
    start = first
    for i in range(first, last):
        rule = _RULE.fullmatch(lines.lines[i])
        if not rule:
            continue
        above = lines.lines[i - 1].strip() if i > start else ""
        fits = abs(columns(above) - len(rule[0].strip())) <= 2
        alone = i - 1 == start and rule[1] in "=-" and len(above) < 80 and is_label(above)
        # Indented, with more lines straight after it, it is part of an example.
        overlined = i - 2 >= first and lines.lines[i - 2] == rule[0]
        quoted = indent(rule[0]) >= margin + 3 and i + 1 < last and not overlined
        if above and not quoted and (alone or (fits and (i - 1 == start or is_label(above)))):
            yield from _body_blocks(lines, start, i - 1, layout)
            level = underlines.setdefault(rule[1] * (1 + overlined), len(underlines) + 1)
            text = hide_markup("x" + lines.lines[i - 1])[1:] + HIDDEN * (1 + len(rule[0].rstrip()))
            yield Block("heading", text, lines.starts[i - 1], level)
        else:
            yield from _body_blocks(lines, start, i, layout)
        start = i + 1
    yield from _body_blocks(lines, start, last, layout)


def _body_blocks(lines: Lines, first: int, last: int, layout: Layout) -> Iterator[Block]:
    run = lines.lines[first:last]
    if not run:
        return
    if len(run) > 1 and all(_TABLE_ROW.fullmatch(line) for line in run):
        yield lines.block("table", first, last)
    elif min(map(indent, run)) >= 3 and not _opens(run[0]) and not reads_as_prose("\n".join(run)):
        yield lines.block("code", first, last)
    else:
        cuts = [first + i for i in range(1, len(run)) if _opens(run[i]) and not _wrapped(run, i, layout)]
        for start, end in pairwise([first, *cuts, last]):
            opening, *others = lines.paragraphs(start, end, layout)
            yield replace(opening, kind="item") if _ITEM.match(lines.lines[start]) else opening
            yield from others


def _opens(line: str) -> bool:
    return bool(_ITEM.match(line) or _NUMBERED.match(line))


def _wrapped(run: Sequence[str], i: int, layout: Layout) -> bool:
    """Whether line `i` opens with a dash or a number only because a sentence wrapped there."""
    above = run[i - 1].rstrip()
    in_list = _opens(run[0]) or _opens(above) or indent(above) != indent(run[i])
    return not in_list and len(above) > 0.8 * (layout.width or 1e9) and above[-1] not in ".:!?"
