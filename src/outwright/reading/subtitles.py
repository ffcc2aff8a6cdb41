"""SRT, WebVTT and SBV subtitles, as running text in which each cue keeps its time."""

import html
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import pysubs2
import regex

from outwright.document import Document, Source
from outwright.errors import InputError
from outwright.reading.blocks import Block, assemble, clean
from outwright.text.sentences import MAX_WORDS, ends_sentence, unwrap
from outwright.text.words import count_words

_PAUSE_SECONDS = 2.0
_UNIT_WORDS = 20
_TAGS = regex.compile(r"</?[a-zA-Z][^<>]*>|<[\d:.]+>|\{\\[^{}]*\}")
# pysubs2 would read these as part of the cue before: WebVTT's comments, styles and cue names.
_NOT_CUES = regex.compile(r"(?<=\n\n)(?:(?:NOTE|STYLE|REGION)\b(?:.+|\n(?!\n))*+|.*\n(?=[\d:.]+ +--> ))")
_SBV_TIMES = regex.compile(r"^(\d+:\d\d:\d\d\.\d{3}),(?=\d+:\d\d:\d\d\.\d{3} *$)", regex.MULTILINE)


@dataclass(frozen=True, slots=True)
class _Cue:
    start: float
    end: float
    text: str


def read_subtitles(text: str, name: str) -> Document:
    try:
        cues = list(_cues(_SBV_TIMES.sub(r"\1 --> ", text)))
    except ValueError as error:
        raise InputError(f"{name} has a time that can't be read. Export it again as SRT or VTT.") from error
    if not cues:
        raise InputError(f"{name} has no subtitles with both a time and text. Export it again as SRT or VTT.")
    blocks, times, offset = [], [], 0
    for group in _paragraphs(cues):
        pieces = [group[0].text, *(_joint(before.text) + cue.text for before, cue in pairwise(group))]
        for cue, piece in zip(group, pieces, strict=True):
            times.append((offset + len(piece) - len(cue.text), cue.start))
            offset += len(piece)
        blocks.append(Block("prose", "".join(pieces)))
        offset += 2
    duration = max(cue.end for cue in cues)
    return replace(assemble(blocks), source=Source(cues=tuple(times), duration=duration))


def _joint(before: str) -> str:
    """A space, or nothing after Chinese punctuation. Elsewhere in Chinese the space marks a pause."""
    return "" if before[-1] in "。，！？；：、" else " "


def _cues(text: str) -> Iterator[_Cue]:
    """The cues in order of time, each with only the words that the one before didn't show."""
    form = "srt" if regex.search(r"\d:\d\d:\d\d,\d+ *-->", text) else "vtt"
    # Tags go first, because a line with two karaoke times in it would be taken for a new cue.
    bare = _TAGS.sub("", _NOT_CUES.sub("", text) if form == "vtt" else text)
    # pysubs2 takes quadratic time on a run of blank lines.
    events = pysubs2.SSAFile.from_string(
        regex.sub(r"\n{3,}", "\n\n", bare), format_=form, keep_html_tags=True
    )
    shown: list[str] = []
    waiting: _Cue | None = None
    for event in sorted(events, key=lambda event: event.start):
        lines = [line for raw in event.text.split(r"\N") if (line := unwrap(clean(html.unescape(raw))))]
        start, end = event.start / 1000, event.end / 1000
        follows_on = waiting is not None and start - waiting.end < _PAUSE_SECONDS
        fresh = _new_words(shown, lines) if follows_on else " ".join(lines)
        shown = lines or shown
        if fresh:
            yield from [waiting] if waiting else []
            waiting = _Cue(start, end, fresh)
        elif waiting:
            waiting = replace(waiting, end=max(end, waiting.end))
    yield from [waiting] if waiting else []


def _new_words(shown: Sequence[str], lines: Sequence[str]) -> str:
    """`lines` without what rolled over from the cue before: whole lines, or three or more words."""
    for count in range(min(len(shown), len(lines), 10), 0, -1):
        if shown[-count:] == lines[:count]:
            return " ".join(lines[count:])
    before, after = " ".join(shown).split()[-40:], " ".join(lines).split()
    for count in range(min(len(before), len(after)), 0, -1):
        if before[-count:] == after[:count] and (count >= 3 or count == len(before)):
            return " ".join(after[count:])
    return " ".join(after)


def _paragraphs(cues: Sequence[_Cue]) -> Iterator[Sequence[_Cue]]:
    """Cues grouped at long pauses; and with no punctuation, into runs about as long as a sentence."""
    stops = sum(len(regex.findall(r"[。！？]|[.!?](?!\S)", cue.text)) for cue in cues)
    punctuated = stops * MAX_WORDS / 2 > sum(count_words(cue.text) for cue in cues)
    first, words = 0, 0
    for i, (before, cue) in enumerate(pairwise(cues), 1):
        words += count_words(before.text)
        paused = cue.start - before.end >= _PAUSE_SECONDS
        if (paused and ends_sentence(before.text)) if punctuated else (paused or words >= _UNIT_WORDS):
            yield cues[first:i]
            first, words = i, 0
    yield cues[first:]
