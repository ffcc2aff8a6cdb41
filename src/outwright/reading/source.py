"""Getting at the bytes and characters of an input, within limits. Every reader starts here."""

import io
import os
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from outwright.errors import InputError
from outwright.files import StrPath

MAX_BYTES = 500_000_000
"""The most that is read from one input, or unpacked from one archive."""

# Given every code page to choose from, the detector misreads most short Western and Chinese files.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "gb18030"]
# These can be told from the above only in a long text that is mostly in their own script.
_OTHER_SCRIPTS = ["cp1251", "cp932", "big5", "cp949"]
_ASCII = bytes(range(128))


def read_bytes(path: StrPath) -> bytes:
    """The content of a file, or of standard input for "-"."""
    name = "Standard input" if path == "-" else os.fspath(path)
    try:
        if path == "-":
            data = sys.stdin.buffer.read(MAX_BYTES + 1)
        elif Path(path).is_dir():
            raise InputError(f"{name} is a folder. Give the name of a file.")
        else:
            _check_size(Path(path).stat().st_size, name)
            with Path(path).open("rb") as file:
                data = file.read(MAX_BYTES + 1)
    except FileNotFoundError as error:
        remedy = "Save the page and give that file." if "://" in name else "Check the name and the folder."
        raise InputError(f"{name} doesn't exist. {remedy}") from error
    except (OSError, ValueError) as error:
        raise InputError(f"Can't read {name}: {getattr(error, 'strerror', None) or error}.") from error
    _check_size(len(data), name)
    return data


def decode(data: bytes, name: str | None = None) -> str:
    """`data` as text, with LF line ends and no byte-order mark."""
    import charset_normalizer

    mostly_foreign = len(data.translate(None, _ASCII)) > max(400, len(data) // 3)
    matches = charset_normalizer.from_bytes(
        data,
        cp_isolation=_ENCODINGS + _OTHER_SCRIPTS * mostly_foreign,
        threshold=0.5,
        preemptive_behaviour=False,
    )
    match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if match is None or "\0" in str(match):
        raise InputError(
            f"{name or 'The input'} is binary, or text in an encoding other than UTF-8, UTF-16, "
            "Windows-1252 or GB18030. If it is text, save it as UTF-8."
        )
    return normalise_newlines(str(match))


def normalise_newlines(text: str) -> str:
    """`text` with LF line ends and no byte-order mark."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def open_zip(data: bytes, name: str) -> Iterator[zipfile.ZipFile]:
    """Open an archive that unpacks to a safe size. Damage found inside the block is an `InputError`."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            # zipfile never returns more than a member's declared size.
            _check_size(sum(member.file_size for member in archive.infolist()), f"Unpacked, {name}")
            if any(member.flag_bits & 1 for member in archive.infolist()):
                raise InputError(f"{name} is encrypted. Save a copy without the password.")
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError) as error:
        raise InputError(f"{name} is damaged ({error}). Save or download it again.") from error


def _check_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} is over the limit of {MAX_BYTES // 1_000_000} MB. Split it into parts.")
