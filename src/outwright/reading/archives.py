"""ZIP archives, and the XML parts of DOCX and EPUB files."""

import io
import lzma
import zipfile
import zlib
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeAlias

from outwright.errors import InputError
from outwright.reading.limits import check_markup, check_size

if TYPE_CHECKING:
    from lxml import etree

Element: TypeAlias = "etree._Element"

ZIP_SIGNATURES = (b"PK\3\4", b"PK\5\6")
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError, OSError, ValueError)


class Archive:
    """An archive in memory that unpacks to a safe size. Any damage is an `InputError`."""

    def __init__(self, data: bytes, name: str) -> None:
        self.name = name
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except _DAMAGE as error:
            raise self._damaged(error) from error
        self.sizes = {member.filename: member.file_size for member in self._zip.infolist()}
        check_size(sum(self.sizes.values()), f"Unpacked, {name}")
        if any(member.flag_bits & 1 for member in self._zip.infolist()):
            raise InputError(f"{name} is encrypted. Save a copy without the password.")

    def check_markup(self, paths: Iterable[str]) -> None:
        """Refuse, before unpacking them, parts that are together too large to parse."""
        check_markup(sum(self.sizes.get(path, 0) for path in paths), f"Unpacked, {self.name}")

    def read(self, path: str) -> bytes:
        if path not in self.sizes:
            raise self._damaged(f"its part {path} is missing")
        try:
            with self._zip.open(path) as part:
                # Asked for everything, zipfile would unpack a part that understates its size whole.
                return part.read(self.sizes[path] + 1)
        except _DAMAGE as error:
            raise self._damaged(error) from error

    def xml(self, path: str, *, optional: bool = False) -> Element:
        """A part's tree, with entities left unexpanded. An optional part that is absent is an empty element."""
        from lxml import etree

        if optional and path not in self.sizes:
            return etree.Element("absent")
        self.check_markup([path])
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        try:
            return etree.fromstring(self.read(path).lstrip(), parser)
        except etree.XMLSyntaxError as error:
            if "Excessive depth" in error.msg:
                raise InputError(
                    f"{self.name} has XML nested over 256 deep. Save it as text or PDF."
                ) from error
            raise self._damaged(f"{path}: {error.msg}") from error

    def _damaged(self, cause: object) -> InputError:
        return InputError(f"{self.name} is damaged ({cause}). Save or download it again.")
