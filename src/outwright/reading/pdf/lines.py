"""A page's lines of type, from PDFium's characters."""

import ctypes
import math
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate

import pypdfium2 as pdfium
import pypdfium2.raw as raw
import regex

from outwright.reading.blocks import clean
from outwright.text.characters import without_surrogates

# At a hyphenated line end, PDFium gives one of two marks in place of the hyphen and the line break.
_LINE = regex.compile(r"[^\s\x02\ufffe][^\r\n\x02\ufffe]*[\x02\ufffe]?")
_BROKEN_END = regex.compile(r"[\x02\ufffe\xad]$")
_LOOKALIKES = regex.compile(r"[\ufb00-\ufb06\u2e80-\u2fdf]")
_BOLD = regex.compile(rb"(?i)bold|black|heavy|demi|-medi(?:ital)?$|cmbx|sfbx|simhei")
_FIXED = regex.compile(rb"(?i)mono(?!type)|courier|consol|menlo|cmtt|sftt|txtt|nimbusmon|typewriter|code")
_FORCE_BOLD = 1 << 18
DIGITS = regex.compile(r"[\d⁰¹²³⁴-⁹]+")
_SPACE = regex.compile(r"\s+")
_GUTTER = 1.7
"""From the start of a word's last letter to the next word, in ems. No justified line is so loose."""


@dataclass(frozen=True, slots=True)
class Gap:
    """A space as wide as that between a table's cells."""

    index: int
    left: float
    right: float


@dataclass(frozen=True, slots=True)
class Line:
    """A line of type. Distances are in points, and `y` is the baseline's height on the page."""

    text: str
    page: int
    left: float
    right: float
    y: float
    size: float
    bold: bool
    fixed: bool
    gaps: tuple[Gap, ...] = ()
    raised: tuple[tuple[int, int], ...] = ()
    """The span of each number that is set as a superscript."""


def page_lines(text_page: pdfium.PdfTextPage, page: int) -> list[Line]:
    rows: list[list[Line]] = []
    for piece in _pieces(text_page, page):
        last = rows[-1][-1] if rows else None
        # PDFium also breaks lines around superscripts.
        if (
            last
            and abs(piece.y - last.y) < 0.6 * max(last.size, piece.size)
            and piece.left > last.right - max(last.size, piece.size)
        ):
            rows[-1].append(piece)
        else:
            rows.append([piece])
    return [row[0] if len(row) == 1 else _joined(row) for row in rows]


def _joined(pieces: list[Line]) -> Line:
    main = max(pieces, key=lambda line: (len(line.text) > 3, line.size))
    text, right = "", pieces[0].left
    gaps: list[Gap] = []
    raised: list[tuple[int, int]] = []
    for piece in pieces:
        if piece.left - right > (_GUTTER - 0.5) * main.size:
            gaps.append(Gap(len(text), right, piece.left))
        text += " " * (piece.left - right > 0.15 * main.size)
        is_mark = DIGITS.fullmatch(piece.text) and piece.y > main.y + 0.2 * main.size
        spans = [(0, len(piece.text))] if is_mark else piece.raised
        gaps += [replace(gap, index=gap.index + len(text)) for gap in piece.gaps]
        raised += [(start + len(text), end + len(text)) for start, end in spans]
        text, right = text + piece.text, piece.right
    return replace(main, text=text, left=pieces[0].left, right=right, gaps=tuple(gaps), raised=tuple(raised))


def _pieces(text_page: pdfium.PdfTextPage, page: int) -> Iterator[Line]:
    whole, handle = text_page.get_text_range(errors="surrogatepass"), text_page.raw
    # PDFium counts in UTF-16.
    units = list(accumulate((1 + (character > "\uffff") for character in whole), initial=0))
    for match in _LINE.finditer(whole):
        text = match[0].rstrip()
        if _tidied(text):
            yield _Piece(handle, text, units[match.start() : match.end()]).line(page)


class _Piece:
    """Characters that PDFium puts on one line. Only a few are looked at: asking about all is slow."""

    def __init__(self, handle: object, text: str, units: list[int]) -> None:
        self.handle, self.text, self.units = handle, text, units

    def line(self, page: int) -> Line:
        inked = [i for i, character in enumerate(self.text) if character.isalnum()] or [0]
        picks = {inked[len(inked) * fifth // 5] for fifth in range(5)} | {inked[-1]}
        faces = sorted((*self.face(i), i) for i in picks)
        size, _, _, middle = faces[len(faces) // 2]
        text, left, y = _tidied(self.text), self.origin(0)[0], self.origin(middle)[1]
        right = self.origin(len(self.text) - 1)[0] + size * (0.5 if text[-1].isascii() else 1)
        bold, fixed = all(face[1] for face in faces), all(face[2] for face in faces)
        is_loose = right - left > 0.46 * size * len(text)
        gaps = tuple(self.gaps(size)) if is_loose else ()
        raised = tuple(self.raised(y + 0.2 * size))
        return Line(text, page, left, right, y, size, bold, fixed, gaps, raised)

    def gaps(self, size: float) -> Iterator[Gap]:
        for space in _SPACE.finditer(self.text):
            before, after = self.origin(space.start() - 1)[0], self.origin(space.end())[0]
            if after - before > size * (_GUTTER + 0.5 * (self.text[space.start() - 1] > "\u2e7f")):
                yield Gap(self.tidied_offset(space.start()), before + size / 2, after)

    def raised(self, height: float) -> Iterator[tuple[int, int]]:
        """Some fonts have superscript figures of their own, so the ink's place counts, not the baseline."""
        for number in DIGITS.finditer(self.text):
            left, right, bottom, top = (ctypes.c_double() for _ in range(4))
            raw.FPDFText_GetCharBox(self.handle, self.index(number.start()), left, right, bottom, top)
            if bottom.value > height or not number[0].isdecimal():
                end = self.tidied_offset(number.end())
                yield end - len(number[0]), end

    def tidied_offset(self, end: int) -> int:
        return len(_tidied(self.text[:end]))

    def index(self, offset: int) -> int:
        return raw.FPDFText_GetCharIndexFromTextIndex(self.handle, self.units[offset])

    def matrix(self, index: int) -> raw.FS_MATRIX:
        matrix = raw.FS_MATRIX(1, 0, 0, 1, 0, 0)
        raw.FPDFText_GetMatrix(self.handle, index, matrix)
        return matrix

    def face(self, offset: int) -> tuple[float, bool, bool]:
        """A character's size, whether it is bold, and whether it has a fixed width."""
        index = self.index(offset)
        matrix, font, flags = self.matrix(index), ctypes.create_string_buffer(128), ctypes.c_int()
        raw.FPDFText_GetFontInfo(self.handle, index, font, len(font), flags)
        size = abs(raw.FPDFText_GetFontSize(self.handle, index)) * math.hypot(matrix.c, matrix.d)
        bold = bool(_BOLD.search(font.value) or flags.value & _FORCE_BOLD)
        return round(_finite(size), 1), bold, bool(_FIXED.search(font.value))

    def origin(self, offset: int) -> tuple[float, float]:
        """A character's place, along and across the direction of writing, which a turned page changes."""
        index, x, y = self.index(offset), ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(self.handle, index, x, y)
        matrix = self.matrix(index)
        angle = math.atan2(matrix.b, matrix.a)
        cos, sin = math.cos(angle), math.sin(angle)
        return _finite(x.value * cos + y.value * sin), _finite(y.value * cos - x.value * sin)


def _finite(measure: float) -> float:
    return measure if math.isfinite(measure) else 0


def _tidied(text: str) -> str:
    text = _LOOKALIKES.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    text = clean(_BROKEN_END.sub("-", text))
    return " ".join(without_surrogates(text).split())
