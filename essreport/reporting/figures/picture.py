"""A figure that is drawn when a writer first asks for it."""

import threading
import warnings
from collections.abc import Iterable
from functools import cached_property, partial
from importlib import import_module
from typing import Any

from essreport.reporting.fonts import warn_of_missing_glyphs

# matplotlib's settings are global.
_DRAWING = threading.Lock()


class LazyPicture:
    """`chart` names a function of the module `charts`, which gets a canvas and then `arguments`."""

    def __init__(self, chart: str, **arguments: Any) -> None:
        self._chart, self._arguments = chart, arguments

    @cached_property
    def svg(self) -> bytes:
        return self._render("svg")

    @cached_property
    def png(self) -> bytes:
        return self._render("png")

    def _render(self, kind: str) -> bytes:
        from essreport.reporting.figures import canvas

        draw = partial(
            getattr(import_module("essreport.reporting.figures.charts"), self._chart), **self._arguments
        )
        with _DRAWING:
            families, lacking = canvas.font_families(set("".join(_texts(self._arguments.values()))))
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", message="Glyph|Matplotlib currently does not support")
                picture = canvas.render(draw, kind, families)
        if kind == "png":  # In SVG the text stays text, and whoever shows it finds the font.
            warn_of_missing_glyphs(lacking, "the figures")
        return picture


def _texts(values: Iterable[Any]) -> Iterable[str]:
    for value in values:
        if isinstance(value, str):
            yield value
        elif isinstance(value, list | tuple):
            yield from _texts(value)
