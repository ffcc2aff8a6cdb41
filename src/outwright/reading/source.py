"""Getting at the bytes and characters of an input. Every reader starts here."""

import io
import os
import re
import sys
from pathlib import Path
from typing import BinaryIO

from outwright.errors import InputError
from outwright.files import StrPath
from outwright.reading.limits import check_size
from outwright.text.characters import normalised

_USUAL = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "gb18030"]
# Given every code page to choose from, the detector misreads many short files.
_ENCODINGS = [
    *_USUAL,
    *"big5hkscs cp932 euc_jis_2004 cp949 cp874 cp1250 cp1253 cp1254 cp1255 cp1256 iso8859-2".split(),
]
_SURE = 0.1
_UTF8_AS_CP1252 = re.compile("Ã[\xa0-\xbf]|â€.")
_CHUNK = 1 << 20


def name_of(path: StrPath) -> str:
    """What a message calls the input at `path`."""
    return "Standard input" if path == "-" else os.fspath(path)


def read_bytes(path: StrPath) -> bytes:
    """The content of a file, or of standard input for "-"."""
    name = name_of(path)
    try:
        if path == "-":
            return read_stream(sys.stdin.buffer, name)
        if Path(path).is_dir():
            raise InputError(f"{name} is a folder. Give the name of a file.")
        check_size(Path(path).stat().st_size, name)
        with Path(path).open("rb") as file:
            return read_stream(file, name)
    except FileNotFoundError as error:
        remedy = "Save the page and give that file." if "://" in name else "Check the name and the folder."
        raise InputError(f"{name} doesn't exist. {remedy}") from error
    except (OSError, ValueError) as error:
        raise InputError(f"Can't read {name}: {getattr(error, 'strerror', None) or error}.") from error


def read_stream(stream: BinaryIO, name: str) -> bytes:
    """All of `stream`, which is refused as soon as it passes the limit."""
    content = io.BytesIO()
    while chunk := stream.read(_CHUNK):
        content.write(chunk)
        check_size(content.tell(), name)
    return content.getvalue()


def decode(data: bytes, name: str = "The input", *, may_declare: bool = False) -> str:
    """`data` as normalised text. With `may_declare`, as for HTML, it can name any encoding as its own."""
    import chardet

    guess = chardet.detect(
        data.replace(b"\x1b[", b" ["),  # Colour codes would pass for binary.
        max_bytes=len(data) + 1,
        include_encodings=None if may_declare else _ENCODINGS,
        no_match_encoding=None,
        prefer_superset=True,
        compat_names=False,
    )
    encoding = guess["encoding"]
    if encoding is None:
        raise InputError(f"{name} is binary, or in an unknown encoding. If it is text, save it as UTF-8.")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise InputError(
            f"{name} is cut short or damaged at byte {error.start:,}. Save it as UTF-8."
        ) from error
    if encoding not in _USUAL and guess["confidence"] < _SURE and text != data.decode("cp1252", "replace"):
        raise InputError(f"{name} is not UTF-8, and its encoding can't be told for sure. Save it as UTF-8.")
    if encoding == "cp1252" and (garbled := _UTF8_AS_CP1252.search(text)):
        raise InputError(f"{name} mixes UTF-8 with another encoding, near {garbled[0]!r}. Save it as UTF-8.")
    return normalised(text)
