"""How a cell's weights are spread: quantiles, who carries half, and the concentration curve."""

import numpy as np

from essreport.analysis.scales import Scale
from essreport.analysis.segments import Segments

PERCENTILES = (1, 25, 50, 75, 99)
CURVE_PERCENTS = (0, 1, 2, 3, 4, 5, 6, 8, *range(10, 101, 5))


def percentile(cells: Segments, percent: int, scale: Scale) -> np.ndarray:
    """R's type 7, with the position worked out in whole numbers."""
    rank, hundredths = np.divmod((cells.counts - 1) * percent, 100)
    return scale.plain(scale.between(cells.at(rank), cells.at(rank + (hundredths > 0)), hundredths / 100))


def n_half(cells: Segments, relative: np.ndarray, total: np.ndarray) -> np.ndarray:
    """The fewest weights that make up at least half of the sum; NaN unless the sum is positive."""
    fewest = np.full(len(total), np.nan)
    for which, where in cells.blocks():
        block = cells.block(relative, where)
        size = block.shape[1]
        running = np.cumsum(block[:, ::-1][:, : (size + 1) // 2], axis=1)
        # Ten weights of 0.1: five of them carry half, whichever way the sums round.
        half = total[which] * (0.5 - size * np.finfo(float).eps / 4)
        fewest[which] = (running >= half[:, None]).argmax(axis=1) + 1
    return np.where(total > 0, fewest, np.nan)


def concentration_curve(cells: Segments, relative: np.ndarray, total: np.ndarray) -> np.ndarray:
    """The share of the sum that the heaviest `CURVE_PERCENTS` carry, a row per cell; linear between people."""
    shares = np.full((len(total), len(CURVE_PERCENTS)), np.nan)
    for which, where in cells.blocks():
        block = cells.block(relative, where)[:, ::-1]
        people = np.array(CURVE_PERCENTS) * block.shape[1] / 100
        last = np.maximum(np.ceil(people).astype(int) - 1, 0)
        carried = np.cumsum(block, axis=1)[:, last] - block[:, last] * (last + 1 - people)
        shares[which] = carried / total[which, None]
    return np.where(total[:, None] > 0, shares, np.nan)
