"""Video chapters by YouTube's rules: the first at 0:00, three or more, each ten seconds or longer."""

from outwright.document import Source
from outwright.errors import InputError
from outwright.outlines.markdown import one_line
from outwright.outlines.passages import clock, duration, time_range
from outwright.outlines.tree import Outline

_FEWEST, _SHORTEST = 3, 10
# YouTube refuses a description with angle brackets.
_BRACKETS = str.maketrans("<>", "‹›")


def check_times(source: Source) -> None:
    if not source.cues:
        raise InputError(
            f"Chapters need times, and {source.name or 'this text'} has none. "
            "Give subtitles (SRT or VTT), or choose another format."
        )
    if duration(source) < _FEWEST * _SHORTEST:
        raise InputError(
            f"The subtitles last {clock(duration(source))}, too short for {_FEWEST} chapters of "
            f"{_SHORTEST} seconds. Choose another format."
        )


def to_chapters(outline: Outline) -> str:
    """A chapter for each leaf, and for any long stretch of a parent before its first child."""
    check_times(outline.source)
    chapters = _merge_short(_starts(outline), int(duration(outline.source)))
    if len(chapters) >= _FEWEST:
        return "".join(f"{clock(at)} {one_line(name).translate(_BRACKETS)}\n" for at, name in chapters)
    raise InputError(
        f"The outline has fewer than {_FEWEST} sections of {_SHORTEST} seconds or more, which chapters need. "
        "Ask for more detail (--detail comprehensive), or choose another format."
    )


def _starts(outline: Outline) -> list[tuple[int, str]]:
    starts = []
    for path in outline.walk():
        if times := time_range(outline, path[-1].start, path[-1].end):
            starts.append((int(times[0]), path[-1].heading))
    return starts


def _merge_short(starts: list[tuple[int, str]], end: int) -> list[tuple[int, str]]:
    """Join each short chapter to the next, under the name of the longest part."""
    chapters: list[tuple[int, str]] = []
    opened, longest, name = 0, -1, ""
    for (start, heading), (stop, _) in zip(starts, [*starts[1:], (end, "")], strict=True):
        if stop - start > longest:
            longest, name = stop - start, heading
        if stop - opened >= _SHORTEST and end - opened >= _SHORTEST:
            chapters.append((opened, name))
            opened, longest = stop, -1
    return chapters
