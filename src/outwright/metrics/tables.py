"""Plain-text tables."""

from collections.abc import Sequence

from wcwidth import wcswidth

from outwright.outlines.markdown import one_line


def aligned(lines: Sequence[Sequence[str]], left: int = 1) -> str:
    """A header and rows, with the first `left` columns flush left and the rest flush right."""
    cells = [[cell if cell.isprintable() else one_line(cell) for cell in line] for line in lines]
    widths = [max(map(wcswidth, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])

    def padded(column: int, cell: str) -> str:
        space = " " * (widths[column] - wcswidth(cell))
        return cell + space if column < left else space + cell

    return "".join("  ".join(padded(*pair) for pair in enumerate(line)).rstrip() + "\n" for line in cells)
