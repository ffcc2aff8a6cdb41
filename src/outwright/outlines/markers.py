"""Bullets and numbers at the start of a line, told from years, amounts and initials by their sequence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_BULLET = re.compile(
    r"(?:[-*+–—·]\s+|-(?![-\d\s.>])|(?P<hollow>[◦○]\s*|o(?:\t|\s{2})\s*)|(?P<square>[▪■\uf0a7]\s*)"
    r"|[•●‣⁃・▸►➢➤\uf0b7]\s*)(?:\[[ xX]\]\s+)?"
)
_HAN = "[一二三四五六七八九十百零〇]{1,5}"
_UNMISTAKABLE = {
    "han": re.compile(rf"{_HAN}\s?[、.．]\s*"),
    "(han)": re.compile(rf"[(（]{_HAN}[)）][、.．]?\s*"),
    "(1)": re.compile(r"[(（]\d{1,3}[)）][、.．]?\s*"),
    "1)": re.compile(r"\d{1,3}[)）]\s*"),
    "circled": re.compile(r"[①-⑳][、.]?\s*"),
    "Ⅰ": re.compile(r"[Ⅰ-Ⅻ][、.．\s]\s*"),
}
_DECIMAL = re.compile(
    r"(\d{1,5}(?:[.．]\d{1,3}){0,31})(?!\d)(?:([.．、](?!\d)|、|\)|:(?=\s)|\s[-–](?=\s))\s*|\s*)"
)
_LETTER = re.compile(
    r"(\(?)([A-Za-z]|[IVXL]{2,7}|[ivxl]{2,7})(\.(?:\s+|(?=[^\x00-\x7f]))|[)、]\s*|\s[-–]\s+)"
)
_UNSPACED = re.compile(r"\d{1,3}\.[^\d\s]")
_UNIT = re.compile(r"[%‰°万亿倍]|(?:[mb]illions?|trillion|thousand|percent|per cent|times|x|k?m|kg)\b")
_ROMAN = {
    tens + units: 10 * ten + unit
    for ten, tens in enumerate(["", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx"])
    for unit, units in enumerate(["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"])
}
# These name a division of the text, so they stay in the heading, but they still tell its level.
_DIVISION = re.compile(
    rf"第(?:{_HAN}|\d+)(部分|[章节篇卷条幕])|(part|book|act|chapter|section|scene)\s+"
    r"(?:\d+|[IVXL]+|one|two|three|four|five|six|seven|eight|nine|ten)\s*(?:[:.–—-]|$)",
    re.IGNORECASE,
)

Number = tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Marker:
    kind: str
    """Items of one list share a kind."""
    length: int
    number: Number = ()
    """For decimal numbering: (2, 1) for "2.1"."""


def bullet(text: str) -> Marker | None:
    found = _BULLET.match(text)
    return Marker(f"bullet {found.lastgroup or 'round'}", found.end()) if found else None


def possible_marker(text: str) -> int:
    """The length of what might be read as a bullet or number in some outline, or 0."""
    if found := _DECIMAL.match(text):
        rest = text[found.end() :]
        spaced = found[0][-1].isspace()
        if found[2] or (found[1].isdigit() and spaced and len(found[1]) < 3 and not rest[:1].islower()):
            return found.end()
        if not found[1].isdigit() and not (spaced and _UNIT.match(rest)):
            return found.end()
    if found := re.match(r"\d+[.．](?=\d{4})", text):
        return found.end()
    patterns = (_BULLET, _LETTER, _DIVISION, *_UNMISTAKABLE.values())
    return next((found.end() for pattern in patterns if (found := pattern.match(text))), 0)


def _successors(number: Number) -> list[Number]:
    """The numbers that may come next: the first child, then the next item at each level, inside out."""
    return [(*number, 1), *((*number[:i], number[i] + 1) for i in reversed(range(len(number))))]


class Numbering:
    """Reads the numbers of an outline's lines, which must be given to `read` in order."""

    def __init__(self, lines: Sequence[str]) -> None:
        decimals = [_DECIMAL.match(line) for line in lines]
        self._numbers = {self._number(found[1]) for found in decimals if found}
        self._letters = {found[2] for line in lines if (found := _LETTER.match(line))}
        self._mixed = len(self._letters) > 1 or any(found and found[2] for found in decimals)
        self._unspaced = any(map(_UNSPACED.match, lines))
        self._last: Number = ()
        self._last_letter: dict[str, int] = {}

    def read(self, text: str) -> Marker | None:
        for kind, pattern in _UNMISTAKABLE.items():
            if found := pattern.match(text):
                return Marker(kind, found.end())
        if marker := self._decimal(text):
            self._last = marker.number
            return marker
        if found := _DIVISION.match(text):
            return Marker((found[1] or found[2]).lower(), 0)
        return self._lettered(text)

    @staticmethod
    def _number(digits: str) -> Number:
        return tuple(map(int, re.split("[.．]", digits)))

    def _decimal(self, text: str) -> Marker | None:
        found = _DECIMAL.match(text)
        if not found:
            return None
        number, rest = self._number(found[1]), text[found.end() :]
        spaced, expected = found[0][-1].isspace(), _successors(self._last)
        if self._unspaced and not spaced and not found[2]:
            # With no space after numbers, "1.6S管理" is item 1 and "2.12020年" is item 2.1.
            for candidate in sorted(expected, key=lambda candidate: candidate != number):
                digits = ".".join(map(str, candidate)) + "." * (len(candidate) == 1)
                if text.startswith(digits):
                    return Marker(f"decimal {len(candidate)}", len(digits), candidate)
        continued = any(following in self._numbers for following in _successors(number))
        if found[2]:
            counts = number in expected or number[0] < (200 if found[2][-1] in ".．、)" else 0)
            counts = counts and not (found[2] == "、" and rest[:1].isdigit() and not continued)
        elif _UNIT.match(rest):
            counts = False
        elif len(number) == 1:
            in_sequence = number in expected and (continued or bool(self._last))
            counts = spaced and number[0] < 100 and in_sequence and not rest[:1].islower()
        else:
            related = number[:-1] == self._last[: len(number) - 1] or continued
            counts = (number in expected or (continued and number[-1] == 1)) or (
                related and not rest[:1].islower()
            )
        return Marker(f"decimal {len(number)}", found.end(), number) if counts and rest else None

    def _lettered(self, text: str) -> Marker | None:
        found = _LETTER.match(text)
        if not found:
            return None
        letters = found[2]
        shape = f"{found[1]}{'A' if letters.isupper() else 'a'}{')' if ')' in found[3] else '.'}"
        readings = {f"roman {shape}": _ROMAN.get(letters.lower(), 0)}
        if len(letters) == 1:
            readings[f"letter {shape}"] = ord(letters.lower()) - ord("a") + 1
        second = {"A": "B", "a": "b", "I": "II", "i": "ii"}.get(letters)
        following = [kind for kind, value in readings.items() if value == self._last_letter.get(kind, -9) + 1]
        if following:
            kind = following[0]
        elif second and (second in self._letters or self._mixed or ")" in shape):
            kind = min(readings, key=lambda kind: readings[kind] != 1)
        elif len(letters) > 1 and readings[f"roman {shape}"]:
            kind = f"roman {shape}"
        else:
            return None
        self._last_letter[kind] = readings[kind]
        return Marker(kind, found.end())
