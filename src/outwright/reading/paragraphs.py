"""Which line breaks end a paragraph, in text that is hard-wrapped, one paragraph a line, or neither."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import regex

from outwright.text.sentences import ends_sentence

_WIDE = regex.compile(r"[\p{East_Asian_Width=W}\p{East_Asian_Width=F}]")
_INNER_STOP = regex.compile(r"\p{Ll}{2}[.!?][\"”’]? +\p{Lu}|[。！？]\W?\w")
_FIRST_WORD = regex.compile(r"\s*(\p{Han}|\S*)")
_WRAP_WIDTHS = range(28, 170)


def columns(line: str) -> int:
    """How wide `line` is on a terminal."""
    return len(line) if line.isascii() else len(line) + len(_WIDE.findall(line))


def indent(line: str) -> int:
    return columns(line[: len(line) - len(line.lstrip())].expandtabs(4))


@dataclass(frozen=True, slots=True)
class Layout:
    """How a text's lines are filled."""

    width: int | None
    """The column at which lines wrap, if they do."""
    spaced: bool
    """Whether blank lines part the paragraphs."""

    @classmethod
    def of(cls, runs: Sequence[Sequence[str]]) -> "Layout":
        """The layout of a text, given as its runs of lines between blank ones."""
        inner = [line.rstrip() for run in runs for line in run[:-1]]
        widths = sorted(columns(line) for line in inner)
        width = widths[len(widths) * 9 // 10] if widths else 0
        cut_short = sum(columns(line) > 0.7 * width and not ends_sentence(line) for line in inner)
        wraps = width in _WRAP_WIDTHS and cut_short > 0.25 * len(inner)
        return cls(width if wraps else None, spaced=len(runs) > 1 and len(inner) < 12 * len(runs))

    def paragraphs(self, lines: Sequence[str]) -> Iterator[tuple[int, int]]:
        """The range of lines of each paragraph in a run of lines that has no blank one."""
        sentence_a_line = self.spaced and not any(_INNER_STOP.search(line) for line in lines)
        breaks = (
            i
            for i in range(1, len(lines))
            if self._breaks(lines[i - 1].rstrip(), lines[i], sentence_a_line, long_run=len(lines) > 20)
        )
        return pairwise([0, *breaks, len(lines)])

    def _breaks(self, line: str, following: str, sentence_a_line: bool, long_run: bool) -> bool:
        closed = ends_sentence(line)
        if not closed and (following.lstrip()[:1].islower() or line.endswith((",", "，", "、"))):
            return False
        if not closed:
            return self._stands_alone(line, following)
        if self.width is None:
            return not sentence_a_line
        if indent(following) > indent(line) or columns(line) > 1.5 * self.width:
            return True
        return (long_run or not self.spaced) and columns(f"{line} {_first_word(following)}") < self.width - 1

    def _stands_alone(self, line: str, following: str) -> bool:
        """Whether a line with no full stop is whole all the same, as a heading or a caption is."""
        if columns(line) > _WRAP_WIDTHS.stop:
            return True
        width = self.width or 100
        short = columns(line) < 0.6 * width and columns(line + _first_word(following)) < 0.8 * width
        return short and not _INNER_STOP.search(line) and not (self.width and "，" in line)


def _first_word(line: str) -> str:
    return _FIRST_WORD.findall(line[:200])[0]
