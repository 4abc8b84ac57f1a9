"""How few people a mean can speak of. Suppression asks, since a mean near an extreme gives them away."""

import numpy as np

from essreport.analysis.kernels.segments import Segments


def extremes(cells: Segments) -> tuple[np.ndarray, np.ndarray]:
    """Of cells in any order. An empty one has infinity as its lowest."""
    return cells.reduce(np.minimum, cells.values, np.inf), cells.reduce(np.maximum, cells.values, -np.inf)


def rare_counts(cells: Segments, ends: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """Those above the lowest value or those below the highest, whichever are fewer; all if none differ."""
    apart = cells.counts - np.maximum(*(cells.count(cells.values == cells.spread(end)) for end in ends))
    return np.where(apart > 0, apart, cells.counts)


def n_rare(values: np.ndarray) -> int:
    cell = Segments(values, np.array([len(values)]))
    return int(rare_counts(cell, extremes(cell))[0])
