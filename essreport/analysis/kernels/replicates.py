"""How far the means under each replicate weight lie from those under the weight itself."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from essreport.analysis.kernels.balance import term_values
from essreport.analysis.kernels.means import Task
from essreport.analysis.kernels.sampling import fault_at
from essreport.model.rows import Visits
from essreport.support.arrays import Columns, finite, group_by
from essreport.support.threads import map_threads

_ROWS_IN_CACHE = 1 << 14
_SUMS_IN_FLIGHT = 1 << 24
_LARGEST_PRODUCT = 1 << 19
"""Beyond it OpenBLAS uses threads, which made this 15 times slower on a busy machine."""
_MOST_RATIO = 2


class _Term(NamedTuple):
    values: np.ndarray
    level: int | None
    origin: float
    """It is taken off, so that no digits cancel."""


@np.errstate(all="ignore")
def replicate_scatter(task: Task, names: Sequence[str], visits: Visits) -> Columns:
    """Sums of squares by time, cell and term. A replicate that leaves a cell empty adds nothing there."""
    sums = _sums(task, names, visits)
    _check(task, names, visits, sums[..., 0].sum(axis=(0, 1)))
    if task.n_groups:
        sums = np.concatenate([sums.sum(axis=1, keepdims=True), sums], axis=1)
    means = sums[..., 1::2] / sums[..., 2::2]
    gaps = finite(means)[:, :, 1:] - means[:, :, :1]
    other, treated = (gaps[:, group + 1] for group in task.compared) if task.compared else (gaps[:, 0],) * 2
    return {
        "variance": np.nansum(gaps**2, axis=2),
        "difference_variance": np.nansum((treated - other) ** 2, axis=1),
    }


def _sums(task: Task, names: Sequence[str], visits: Visits) -> np.ndarray:
    """By time, group and weight: its total, and then each term's numerator and denominator."""
    rows, shape = visits.rows, (len(visits.times), max(task.n_groups, 1))
    n_cells = shape[0] * shape[1]
    cell = np.where(task.weigher.scale.contributes(rows["weight"]), visits.cells(shape[1]), n_cells)
    weights = [task.weigher(rows["weight"]), *(rows[name] for name in names)]
    terms = [
        _Term(rows[name], level, np.nan_to_num(np.fmin.reduce(rows[name], initial=np.nan)) * (level is None))
        for name, levels in task.outcomes.items()
        for level in levels
    ]
    sums = np.zeros((n_cells, len(weights), 1 + 2 * len(terms)))
    work, starts = partial(_block_sums, cell, n_cells, weights, terms), range(0, len(cell), _ROWS_IN_CACHE)
    at_once = max(_SUMS_IN_FLIGHT // sums.size, 1)
    for some in (starts[at : at + at_once] for at in range(0, len(starts), at_once)):
        for cells, own in map_threads(work, some, _ROWS_IN_CACHE * len(weights)):
            sums[cells] += own
    return sums.reshape(*shape, *sums.shape[1:])


def _block_sums(
    cell: np.ndarray, n_cells: int, weights: Sequence[np.ndarray], terms: Sequence[_Term], start: int
) -> tuple[np.ndarray, np.ndarray]:
    """The cells that some consecutive rows fall in, and their sums: a matrix product for each."""
    order, counts = group_by(cell[start : start + _ROWS_IN_CACHE], n_cells + 1)
    order = start + order[: len(order) - counts[-1]]
    matrix, columns, places = np.empty((len(weights), len(order))), [np.ones(len(order))], [0]
    for weight, line in zip(weights, matrix):
        weight.take(order, out=line, mode="wrap")
    for values, level, origin in terms:
        known = ~np.isnan(values := values[order])
        places += [len(columns), 0]  # With no value missing, the denominator is the total.
        columns.append(np.where(known, term_values(values, level) - origin, 0))
        if not known.all():
            places[-1] = len(columns)
            columns.append(known)
    table, ends, cells = np.array(columns, float), np.cumsum(counts), np.flatnonzero(counts[:-1])
    sums = np.zeros((len(cells), len(weights), len(table)))
    step = max(_LARGEST_PRODUCT // (len(weights) * len(table)), 32)
    for own, end, count in zip(sums, ends[cells].tolist(), counts[cells].tolist()):
        for first in range(end - count, end, step):
            part = slice(first, min(first + step, end))
            own += matrix[:, part] @ table[:, part].T
    return cells, sums[..., places]


def _check(task: Task, names: Sequence[str], visits: Visits, totals: np.ndarray) -> None:
    counted = task.weigher.scale.contributes(visits.rows["weight"])
    for name, total in zip(names, totals[1:]):
        if not np.isfinite(total):
            row = int((counted & ~np.isfinite(visits.rows[name])).argmax())
            problem = "The replicate weight {0} is missing or infinite in {where}, which has a weight. "
            raise fault_at(visits, row, problem + "Give it a number; 0 is allowed.", name.partition(":")[2])
    ratio = totals[1:].mean() / task.weigher.scale.unshifted(totals[0], task.weigher.shift)
    if counted.any() and not 1 / _MOST_RATIO <= ratio <= _MOST_RATIO:
        problem = (
            f"On average the replicate weights add up to {ratio:.3g} times the weight, so they are not whole "
            "weights. If they are factors, multiply each by the weight first."
        )
        raise fault_at(visits, int(counted.argmax()), problem)
