"""Finding a list of contents that is typed out like any other text."""

from collections.abc import Sequence

import regex

from outwright.reading.headings import heading_key, names_contents

_FEWEST_ENTRIES = 5
_NUMBERS = regex.compile(r"\A(?:第.{1,6}?[章节]|(?:\p{L}+ )?(?:\d+|[A-Z]\b)(?:\.\d+)*[.:]?)|(?<=\s)\d+\Z")


def contents_lists(lines: Sequence[str], headings: set[int]) -> list[range]:
    """The runs of `lines` that repeat later headings, with any "Contents" above them.

    One short line that isn't an entry, such as "Appendices", doesn't end a run.
    """
    last = {_key(lines[i]): i for i in sorted(headings)}
    runs: list[list[int]] = []
    for i, line in enumerate(lines):
        if i not in headings and len(line) < 200 and (key := _key(line)) and last.get(key, 0) > i:
            if runs and runs[-1][-1] >= i - 1 - (len(lines[i - 1]) < 100):
                runs[-1].append(i)
            else:
                runs.append([i])
    return [
        range(run[0] - (run[0] > 0 and names_contents(lines[run[0] - 1])), run[-1] + 1)
        for run in runs
        if len({_key(lines[i]) for i in run}) >= max(_FEWEST_ENTRIES, (run[-1] - run[0]) * 0.6)
    ]


def _key(line: str) -> str:
    return heading_key(_NUMBERS.sub("", line))
