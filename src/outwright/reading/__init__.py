"""Reading a document of any supported format into a `Document`."""

from outwright.reading.formats import parse_text, read_document

__all__ = ["parse_text", "read_document"]
