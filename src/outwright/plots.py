"""Saving a figure. matplotlib is imported only once there is one."""

from pathlib import Path
from typing import Any

from outwright.errors import InputError
from outwright.files import StrPath, check_output, replacing

_FORMATS = ("png", "svg", "pdf")


def plot_format(path: StrPath) -> str:
    """The picture format that `path` asks for, if it can be written."""
    check_output(path)
    if (format := Path(path).suffix.lower().removeprefix(".") or "png") not in _FORMATS:
        raise InputError(f"Can't save a plot as {path}. End its name with .png, .svg or .pdf.")
    return format


def save_figure(figure: Any, path: StrPath) -> None:
    format = plot_format(path)
    with replacing(path) as scratch:
        figure.savefig(scratch, format=format, dpi=130)


def fonts_for(text: str) -> tuple[list[str], set[str]]:
    """Installed font families that between them hold the characters of `text`, and those left over."""
    from matplotlib import font_manager

    families, lacking = [], {character for character in text if not character.isspace()}
    # The Last Resort font claims every character, and draws boxes.
    fonts = [
        font
        for font in font_manager.fontManager.ttflist
        if "Last Resort" not in font.name.replace("LastR", "Last R")
    ]
    for font in sorted(
        fonts, key=lambda font: (font.name != "DejaVu Sans", "Sans" not in font.name, font.name)
    ):
        if font.name in families or font.style != "normal" or not Path(font.fname).is_file():
            continue
        face = font_manager.get_font(font.fname)
        if held := {character for character in lacking if face.get_char_index(ord(character))}:
            families.append(font.name)
            lacking -= held
        if not lacking:
            break
    return families, lacking
