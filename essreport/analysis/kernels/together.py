"""Kish's ESS if rows that belong together were one: a patient's clones, or a cluster's members."""

import numpy as np

from essreport.analysis.kernels.kish import kish
from essreport.support.arrays import crossed


def count_and_ess(
    weight: np.ndarray, cell: np.ndarray, owner: np.ndarray, n_cells: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each cell: how many owners its contributors have, and the ESS of the owners' summed weights."""
    pair, cell, _ = crossed(cell, owner)
    summed = np.bincount(pair, weight, len(cell))
    n, total, squares = (np.bincount(cell, values, n_cells) for values in (None, summed, summed * summed))
    return n, np.where(total > 0, kish(n, total, squares), np.nan)
