"""From a chart's name and arguments to the bytes of a picture."""

import io
import threading
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib as mpl
import matplotlib.backends.backend_svg  # Now, while a helper has time to spare.
from matplotlib.font_manager import findSystemFonts, fontManager, get_font

from essreport.reporting.figures import charts
from essreport.reporting.figures.canvas import STYLE, Canvas
from essreport.reporting.fonts import TEXT_FAMILIES

_PNG_DPI = 220
_STAMPS = {
    "svg": ("Date", "Creator", "Format", "Type"),
    "png": ("Software",),
    "pdf": ("CreationDate", "Creator", "Producer"),
}
# matplotlib's settings are global.
_DRAWING = threading.Lock()


def draw(chart: str, arguments: Mapping[str, Any], kind: str) -> tuple[bytes, set[str]]:
    """The picture, and the characters that came out as boxes."""
    with _DRAWING, mpl.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph|Matplotlib currently does not support")
        characters = set("".join(_texts(arguments.values())))
        families, lacking = _font_families(characters)
        if lacking:
            _add_new_fonts()
            families, lacking = _font_families(characters)
        # SVG text can be selected, and its viewer finds the fonts; but WeasyPrint sets it letter by letter.
        as_text = kind == "svg" and not any(map(_needs_shaping, characters))
        mpl.rcdefaults()  # A user's matplotlibrc must not change the appendix.
        mpl.rcParams.update(STYLE)
        mpl.rc("font", **{"family": [families[0], "sans-serif", *families[1:]], "sans-serif": TEXT_FAMILIES})
        mpl.rc("svg", fonttype="none" if as_text else "path")
        mpl.rc("pdf", fonttype=42)  # Journals refuse the default, Type 3.
        canvas, buffer = Canvas(), io.BytesIO()
        getattr(charts, chart)(canvas, **arguments)
        metadata = dict.fromkeys(_STAMPS[kind])
        canvas.figure.savefig(buffer, format=kind, dpi=_PNG_DPI, metadata=metadata, facecolor="white")
    return buffer.getvalue(), set() if as_text else lacking


def _needs_shaping(character: str) -> bool:
    return unicodedata.bidirectional(character) in ("R", "AL") or unicodedata.category(character)[0] == "M"


def _texts(values: Iterable[Any]) -> Iterator[str]:
    for value in values:
        if isinstance(value, str):
            yield value
        elif isinstance(value, list | tuple):
            yield from _texts(value)


@cache
def _add_new_fonts() -> None:
    """matplotlib lists the fonts only once, so it would not see one that we asked the user to install."""
    for path in sorted(set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}):
        with suppress(OSError, RuntimeError, ValueError):  # Not every font is one that it can use.
            fontManager.addfont(path)


@cache
def _glyphs(path: str) -> frozenset[int]:
    return frozenset(get_font(path).get_charmap() if Path(path).exists() else ())


def _font_families(characters: set[str]) -> tuple[list[str], set[str]]:
    """Our fonts, then any others that these characters need; and the characters that no font has."""
    regular = [font for font in fontManager.ttflist if font.style == "normal" and font.weight == 400]
    fonts = {font.name: font.fname for font in sorted(regular, key=lambda font: font.fname, reverse=True)}
    families = [name for name in TEXT_FAMILIES if name in fonts]
    lacking = {ord(character) for character in characters if not (character.isascii() or character.isspace())}
    for name in [*families, *sorted(fonts)]:
        if lacking and not name.startswith("Last Resort") and lacking & _glyphs(fonts[name]):
            lacking -= _glyphs(fonts[name])
            families.append(name)
    return list(dict.fromkeys(families)), set(map(chr, lacking))
