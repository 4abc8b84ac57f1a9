"""Weights are held as they are or as logarithms. Either way, sums are taken relative to a cell's largest.

A *shift* is what a cell's weights are divided by: a power of two, which is exact, or a power of e.
Weights of ordinary size have none.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

_ORDINARY = 100


class Scale(ABC):
    zero: float

    @abstractmethod
    def contributes(self, weight: np.ndarray) -> np.ndarray:
        """Neither zero nor missing."""

    @abstractmethod
    def shift(self, low: np.ndarray, high: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def relative(self, weight: np.ndarray, shift: np.ndarray | None) -> np.ndarray:
        """Plain numbers, after the shift."""

    @abstractmethod
    def unshifted(self, relative: np.ndarray, shift: np.ndarray) -> np.ndarray:
        """It may overflow or underflow."""

    @abstractmethod
    def between(self, low: np.ndarray, high: np.ndarray, part: np.ndarray) -> np.ndarray:
        """The weight (1 - part) low + part high."""

    def natural(self, relative: np.ndarray, shift: np.ndarray) -> np.ndarray:
        """On the scale of the weights as given; NaN where float64 cannot hold the number."""
        if not shift.any():
            return relative
        value = self.unshifted(relative, shift)
        return np.where(np.isinf(value) | ((value == 0) & (relative != 0)), np.nan, value)

    def plain(self, weight: np.ndarray) -> np.ndarray:
        return weight


class Linear(Scale):
    zero = 0.0

    def contributes(self, weight: np.ndarray) -> np.ndarray:
        return (weight > 0) | (weight < 0)

    def shift(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        exponent = np.frexp(np.maximum(high, -low))[1]
        return exponent * (np.abs(exponent) > _ORDINARY)

    def relative(self, weight: np.ndarray, shift: np.ndarray | None) -> np.ndarray:
        return weight if shift is None else np.ldexp(weight, -shift)

    def unshifted(self, relative: np.ndarray, shift: np.ndarray) -> np.ndarray:
        return np.ldexp(relative, shift)

    def between(self, low: np.ndarray, high: np.ndarray, part: np.ndarray) -> np.ndarray:
        return np.where(low == high, low, (1 - part) * low + part * high)


class Logarithmic(Scale):
    zero = -np.inf

    def contributes(self, weight: np.ndarray) -> np.ndarray:
        return weight > -np.inf

    def shift(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        return np.where(np.isfinite(high) & (np.abs(high) > _ORDINARY), high, 0.0)

    def relative(self, weight: np.ndarray, shift: np.ndarray | None) -> np.ndarray:
        return np.exp(weight if shift is None else weight - shift)

    def unshifted(self, relative: np.ndarray, shift: np.ndarray) -> np.ndarray:
        return np.where(shift == 0, relative, np.exp(np.log(relative) + shift))

    def between(self, low: np.ndarray, high: np.ndarray, part: np.ndarray) -> np.ndarray:
        mixed = np.logaddexp(low + np.log1p(-part), high + np.log(part))
        return np.where((low == high) | (part == 0), low, mixed)

    def plain(self, weight: np.ndarray) -> np.ndarray:
        value = np.exp(weight)
        return np.where(np.isinf(value) | (value == 0), np.nan, value)


class Weigher(NamedTuple):
    """Turns one set's contributing weights into plain numbers that are safe to sum."""

    scale: Scale
    shift: np.ndarray
    cut_offs: np.ndarray

    def __call__(self, weight: np.ndarray) -> np.ndarray:
        return self.scale.relative(weight, self.shift if self.shift else None)

    def truncations(self, weight: np.ndarray) -> list[np.ndarray]:
        """As given, and then for each percent."""
        return [self(weight), *(self(np.clip(weight, *limits)) for limits in self.cut_offs)]


def scale_of(log: bool) -> Scale:
    return Logarithmic() if log else Linear()
