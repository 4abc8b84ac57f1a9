"""Many cells' values end to end in one array.

`ends` and `at` need each cell sorted. Sums over sorted values do not depend on the order of the rows,
down to the last bit.
"""

import copy
from collections.abc import Iterator

import numpy as np

from essreport.support.arrays import chosen, group_by, ranges, starts_of

# From this size on, a call per cell costs less than copying cells of one size into a block.
_LARGE_CELL = 256


class Segments:
    def __init__(self, values: np.ndarray, counts: np.ndarray) -> None:
        self.values, self.counts = values, counts
        self.starts = starts_of(counts)
        self._filled = chosen(counts)

    @classmethod
    def sorting(cls, values: np.ndarray, counts: np.ndarray) -> "Segments":
        """Sorts `values` in place, cell by cell."""
        segments = cls(values, counts)
        for _, where in segments.blocks():
            block = segments.block(values, where)
            block.sort()
            if isinstance(where, np.ndarray):
                values[where] = block
        return segments

    @classmethod
    def collecting(cls, values: np.ndarray, cells: np.ndarray, n_cells: int) -> "Segments":
        order, counts = group_by(cells, n_cells)
        return cls.sorting(values.take(order), counts)

    def holding(self, values: np.ndarray) -> "Segments":
        """The same cells with other values, which must be in order too."""
        other = copy.copy(self)
        other.values = values
        return other

    def blocks(self) -> Iterator[tuple[np.ndarray | slice, np.ndarray | tuple[int, int, int]]]:
        """Cells of one size, and where their values are. `block` makes that a matrix with a row per cell."""
        counts = self.counts
        if len(counts) and counts[0] and (counts == counts[0]).all():
            yield slice(None), (0, len(counts), int(counts[0]))
            return
        for cell in np.flatnonzero(counts >= _LARGE_CELL).tolist():
            yield slice(cell, cell + 1), (int(self.starts[cell]), 1, int(counts[cell]))
        small = np.flatnonzero((counts > 0) & (counts < _LARGE_CELL))
        if small.size:
            order, per_size = group_by(counts[small], _LARGE_CELL)
            first = starts_of(per_size)
            for size in np.flatnonzero(per_size).tolist():
                cells = small[order[first[size] : first[size] + per_size[size]]]
                yield cells, self.starts[cells, None] + np.arange(size)

    @staticmethod
    def block(values: np.ndarray, where: np.ndarray | tuple[int, int, int]) -> np.ndarray:
        if isinstance(where, np.ndarray):
            return values.take(where)
        start, cells, size = where
        return values[start : start + cells * size].reshape(cells, size)

    def sum(self, values: np.ndarray) -> np.ndarray:
        """Per cell, for any array that is laid out as `self.values` is."""
        return self.reduce(np.add, values, 0.0)

    def reduce(self, function: np.ufunc, values: np.ndarray, empty: float) -> np.ndarray:
        found = np.full(len(self.counts), empty)
        found[self._filled] = function.reduceat(values, self.starts[self._filled])
        return found

    def count(self, mask: np.ndarray) -> np.ndarray:
        if len(self.counts) == 1:
            return np.array([np.count_nonzero(mask)])
        return np.diff(np.searchsorted(np.flatnonzero(mask), self.starts + self.counts), prepend=0)

    def ends(self) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's lowest and highest weight, or NaN."""
        if isinstance(self._filled, slice):
            return self.values.take(self.starts), self.values.take(self.starts + self.counts - 1)
        return self.at(0), self.at(self.counts - 1)

    def only(self, cells: np.ndarray) -> "Segments":
        return Segments(self.values[ranges(self.starts[cells], self.counts[cells])], self.counts[cells])

    def spread(self, per_cell: np.ndarray) -> np.ndarray:
        """Each cell's value, once for each of its weights."""
        return per_cell if len(per_cell) == 1 else np.repeat(per_cell, self.counts)

    def at(self, rank: np.ndarray | int) -> np.ndarray:
        """The weight at this zero-based rank in each cell, or NaN. Cells run along the last axis."""
        inside = (rank >= 0) & (rank < self.counts)
        if not len(self.values):
            return np.full(inside.shape, np.nan)
        found = self.values.take(self.starts + rank, mode="clip")
        return found if inside.all() else np.where(inside, found, np.nan)
