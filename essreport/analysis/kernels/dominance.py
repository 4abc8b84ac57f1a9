"""The heaviest contributors of each cell, and the cell's ESS without each of them."""

from collections.abc import Callable

import numpy as np

from essreport.analysis.kernels.kish import Sums, ess_less
from essreport.analysis.kernels.scales import Scale
from essreport.analysis.kernels.segments import Segments
from essreport.support.arrays import ranges, starts_of

TOP = 5


def heaviest(
    weight: np.ndarray, counts: np.ndarray, ranked: Segments, id_ranks: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Positions in `weight` of each cell's heaviest, a row per cell, padded with -1. Ties go by id.

    `weight` holds candidates cell by cell, `counts` of them in each; `ranked` is the whole cells.
    """
    n_cells = len(counts)
    lightest = ranked.at(np.maximum(ranked.counts - TOP, 0))
    candidates = Segments(weight, counts)
    heavy = weight >= candidates.spread(lightest)
    chosen, cell = np.flatnonzero(heavy), np.repeat(np.arange(n_cells), candidates.count(heavy))
    wanted = np.minimum(ranked.counts, TOP)
    if len(chosen) > wanted.sum():
        ranks = np.where(
            weight[chosen] > lightest[cell], np.iinfo(np.int64).min, id_ranks(chosen).astype(np.int64)
        )
        by_rank = Segments.sorting(ranks.copy(), np.bincount(cell, minlength=n_cells))
        inside = ranks <= by_rank.values[by_rank.starts[cell] + wanted[cell] - 1]
        chosen, cell = chosen[inside], cell[inside]
    slots = cell * TOP + np.arange(len(chosen)) - starts_of(wanted)[cell]
    positions, keys = np.full(n_cells * TOP, -1), np.full((n_cells, TOP), np.nan)
    positions[slots], keys.ravel()[slots] = chosen, -weight[chosen]
    top = ranked.at(ranked.counts - 1 - np.arange(TOP)[:, None])
    if (top[1:] == top[:-1]).any():  # Putting text ids in order is costly, so only ties ask for it.
        ties = np.zeros((n_cells, TOP), np.int64)
        ties.ravel()[slots] = id_ranks(chosen)
        order = np.lexsort((ties, keys))
    else:
        order = np.argsort(keys)
    return positions[order + np.arange(n_cells)[:, None] * TOP]


def top_weights(cells: Segments, sums: Sums, scale: Scale) -> dict[str, np.ndarray]:
    """Weight, share and `ess_without` of the heaviest, a row per cell."""
    weight = cells.at(cells.counts - 1 - np.arange(TOP)[:, None])
    relative = scale.relative(weight, sums.shift if sums.shift.any() else None)

    def the_rest(unsafe: np.ndarray) -> Segments:
        """In each cell, at most one weight can dwarf the others."""
        counts = np.where(unsafe.any(axis=0), cells.counts - 1, 0)
        positions = ranges(cells.starts, counts)
        positions += positions >= np.repeat(cells.starts + counts - unsafe.argmax(axis=0), counts)
        return Segments(cells.values[positions], counts)

    without = ess_less(sums, np.ones(1, int), relative, relative * relative, the_rest, scale)
    without[np.stack([weight[1], *[weight[0]] * (TOP - 1)]) < scale.zero] = np.nan  # Only negatives are left.
    share = relative / np.where(sums.total > 0, sums.total, np.nan)
    return {"weight": scale.plain(weight).T, "share": share.T, "ess_without": without.T}
