"""A figure as plain values, with no matplotlib in them. It is drawn when a writer first asks for it."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from essreport.reporting.fonts import warn_of_missing_glyphs
from essreport.support import helpers

GREY_STYLE = 12
"""For what a series is set against, such as its unweighted values."""


class Series(NamedTuple):
    label: str
    values: np.ndarray
    style: int = 0
    """0 is the pooled or main series. A group has the same number, and so the same look, in every figure."""
    low: np.ndarray | None = None
    high: np.ndarray | None = None

    def at(self, rows: np.ndarray) -> "Series":
        low, high = (None if values is None else values[rows] for values in (self.low, self.high))
        return Series(self.label, self.values[rows], self.style, low, high)


class Curve(NamedTuple):
    """A series with positions of its own."""

    label: str
    x: np.ndarray
    values: np.ndarray
    style: int


def set_style(position: int) -> int:
    """After the first, sets get the later colours, so that none is taken for one of the first groups."""
    return position and position + 6


class Panel(NamedTuple):
    title: str
    series: Sequence[Series]
    include: tuple[float, ...] = (0,)
    """Values that the axis has to show, whatever the data."""


class Timeline(NamedTuple):
    name: str
    x: np.ndarray
    labels: Sequence[str] | None
    """None where `x` speaks for itself."""


class Spread(NamedTuple):
    """Quantiles of weights: min, p01, p25, p50, p75, p99 and max along the first axis."""

    label: str
    quantiles: np.ndarray
    style: int


class LazyPicture:
    """`chart` names a function of the module `charts`, which gets a canvas and then `arguments`."""

    def __init__(self, chart: str, **arguments: Any) -> None:
        self._chart, self._arguments = chart, arguments

    @cached_property
    def svg(self) -> bytes:
        return self._draw("svg")

    @cached_property
    def png(self) -> bytes:
        return self._draw("png")

    @cached_property
    def pdf(self) -> bytes:
        return self._draw("pdf")

    def _draw(self, kind: str) -> bytes:
        picture, lacking = helpers.call(helpers.DRAWING, "draw", self._chart, self._arguments, kind)
        warn_of_missing_glyphs(lacking, "the figures")
        return picture
