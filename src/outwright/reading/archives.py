"""The XML parts of DOCX and EPUB files."""

import zipfile
from typing import TypeAlias

from lxml import etree

from outwright.errors import InputError

Element: TypeAlias = etree._Element


def read_part(archive: zipfile.ZipFile, path: str, name: str) -> bytes:
    try:
        return archive.read(path)
    except KeyError:
        raise InputError(
            f"{name} is damaged: its part {path} is missing. Save or download it again."
        ) from None


def read_xml(archive: zipfile.ZipFile, path: str, name: str, *, optional: bool = False) -> Element:
    """A part's tree, with entities left unexpanded. An optional part that is absent is an empty element."""
    if optional and path not in archive.namelist():
        return etree.Element("absent")
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    try:
        return etree.fromstring(read_part(archive, path, name).lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"{name} is damaged ({path}: {error.msg}). Save or download it again.") from error
