"""Weighted means by time and group, with their variances by linearization."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from essreport.analysis.kernels.balance import term_values
from essreport.analysis.kernels.rarity import extremes, rare_counts
from essreport.analysis.kernels.sampling import Domains, sampling_of
from essreport.analysis.kernels.scales import Weigher
from essreport.analysis.kernels.segments import Segments
from essreport.model.rows import Visits
from essreport.support.arrays import Columns, group_by, run_starts, stacked
from essreport.support.threads import map_threads

_ROWS_OF_A_LONG_PAIR = 16
Outcomes = Mapping[str, Sequence[int | None]]
"""For each array, the levels whose proportions are wanted, or None for its mean. Each is one term."""


class Task(NamedTuple):
    weigher: Weigher
    outcomes: Outcomes
    n_groups: int
    """0 without a group column."""
    compared: tuple[int, ...]
    """Two groups, the treated one last, or none."""
    linearized: bool


@np.errstate(all="ignore")
def means_of(task: Task, visits: Visits) -> Columns:
    """Arrays by truncation, time, cell and term. `difference_variance` has no axis for the cell."""
    design, columns = _Design(task, visits), {name: visits.rows[name] for name in task.outcomes}
    weights = task.weigher.truncations(visits.rows["weight"].take(design.rows))
    complete = _Observed(design, weights, None)

    def of_outcome(name: str) -> list[Columns]:
        observed, values = complete, columns[name].take(design.rows)
        if not (known := ~np.isnan(values)).all():
            observed, values = _Observed(design, weights, known), values[known]
        return [stacked(list(observed.means(term_values(values, level)))) for level in task.outcomes[name]]

    # A survey has one time, which alone would use one core.
    terms = [term for own in map_threads(of_outcome, list(columns), len(design.rows)) for term in own]
    return stacked(terms, -1)


class _Design:
    """The contributors, cell by cell. Within a cell, each unit's rows lie side by side and form a *pair*."""

    def __init__(self, task: Task, visits: Visits) -> None:
        sampling, self.task = sampling_of(visits), task
        self.shape, self.n_units = (len(visits.times), max(task.n_groups, 1)), len(sampling.stratum)
        rows = np.flatnonzero(task.weigher.scale.contributes(visits.rows["weight"]))
        if self.n_units < len(sampling.unit):
            rows = rows.take(group_by(sampling.unit.take(rows), self.n_units)[0])
        cell = visits.cells(self.shape[1]).take(rows)
        order, counts = group_by(cell, self.shape[0] * self.shape[1])
        self.rows, cell = rows.take(order), cell.take(order)
        first = run_starts(cell, unit := sampling.unit.take(self.rows))
        self.cells, self.pairs = (
            Segments(self.rows, counts),
            Segments(self.rows, np.diff(first, append=len(unit))),
        )
        self.unit, self.group = unit[first], cell[first].astype(np.intp) % self.shape[1]
        self.groups = self.pooled = Domains(sampling, self.unit, self.group, self.shape)
        if task.n_groups:
            units = np.arange(self.n_units)
            self.pooled = Domains(sampling, units, 0 * units, (self.shape[0], 1))

    def by_unit(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.unit, values, self.n_units)

    def at_pairs(self, by_cell: np.ndarray) -> np.ndarray:
        return np.broadcast_to(by_cell, self.shape).ravel()[self.groups.cell]

    def joined(self, pooled: np.ndarray, groups: np.ndarray) -> np.ndarray:
        groups = groups.reshape(self.shape)
        return np.column_stack([pooled, groups]) if self.task.n_groups else groups

    def with_sum(self, groups: np.ndarray) -> np.ndarray:
        return self.joined(groups.sum(axis=1), groups)


def _summing(pairs: Segments) -> Callable[[np.ndarray], np.ndarray]:
    """Summing pair by pair has a cost for each, so short ones are summed row by row."""
    if len(pairs.values) >= _ROWS_OF_A_LONG_PAIR * len(pairs.counts):
        return pairs.sum
    return partial(
        np.bincount, np.arange(len(pairs.counts)).repeat(pairs.counts), minlength=len(pairs.counts)
    )


class _Observed:
    """The contributors who have a value of one outcome."""

    def __init__(self, design: _Design, weights: Sequence[np.ndarray], known: np.ndarray | None) -> None:
        self.design, self.cells, self.weights, pairs = design, design.cells, weights, design.pairs
        if known is not None:
            self.weights = [weight[known] for weight in weights]
            self.cells, pairs = (Segments(self.weights[0], own.count(known)) for own in (self.cells, pairs))
        self._by_pair = _summing(pairs)
        self.summed = [self._by_pair(weight) for weight in self.weights]
        self.totals = [self._by_cell(weight) for weight in self.weights]
        self.squares = [design.with_sum(self._by_cell(weight * weight)) for weight in self.weights]
        self.n, present = self.cells.counts.reshape(design.shape), pairs.counts > 0
        groups = design.groups.counts(present)
        pooled = design.pooled.counts(design.by_unit(present) > 0) if design.task.n_groups else groups
        units, strata = map(design.joined, pooled, groups)
        self.counts = {"n": design.with_sum(self.n), "units": units, "df": units - strata}

    def _by_cell(self, values: np.ndarray) -> np.ndarray:
        return self.cells.sum(values).reshape(self.design.shape)

    def means(self, values: np.ndarray) -> Iterator[Columns]:
        """For each truncation. `values` become deviations from the cells' plain means: no digits cancel."""
        design, n, cells = self.design, self.n, self.cells.holding(values)
        low, high = (end.reshape(n.shape) for end in extremes(cells))
        lowest, highest = low.min(axis=1), high.max(axis=1)
        rare = design.joined(
            rare_counts(Segments(values, n.sum(axis=1)), (lowest, highest)),
            rare_counts(cells, (low.ravel(), high.ravel())),
        )
        varies = design.joined(lowest < highest, low < high)
        centre = np.where(low == high, low, self._by_cell(values) / np.maximum(n, 1))
        origin = np.nan_to_num(lowest[:, None], posinf=0)
        deviation = np.subtract(values, cells.spread(centre.ravel()), out=values)
        moment = np.empty(len(values))
        for weight, summed, total, squares in zip(self.weights, self.summed, self.totals, self.squares):
            np.multiply(weight, deviation, out=moment)
            moments = self._by_pair(moment) if design.task.linearized else None
            first, second = self._by_cell(moment), self._by_cell(np.multiply(moment, deviation, out=moment))
            whole = total.sum(axis=1, keepdims=True)
            pooled = (first + (centre - origin) * total).sum(axis=1, keepdims=True) / whole
            # How far each group's centre lies from its own mean, and from the pooled one.
            offsets = np.nan_to_num(-first / total), centre - origin - pooled
            own, common = (second + offset * (2 * first + offset * total) for offset in offsets)
            totals = design.with_sum(total)
            columns = self.counts | {
                "varies": varies,
                "n_rare": rare,
                "ess": totals**2 / squares,
                "estimate": design.joined(origin + pooled, centre + first / total),
                "scatter": design.joined(common.sum(axis=1), own) / totals,
            }
            influences = (
                np.nan_to_num((moments + design.at_pairs(offset) * summed) / design.at_pairs(divisor))
                for offset, divisor in zip(offsets, (total, whole))
            )
            yield columns | _variances(design, influences)


def _variances(design: _Design, influences: Iterator[np.ndarray]) -> Columns:
    """From each pair's influence on its group's mean, and then on the pooled mean."""
    task, difference = design.task, np.full(design.shape[0], np.nan)
    pooled, groups = difference, np.full(design.shape, np.nan)
    if task.linearized:
        groups = design.groups.variance(own := next(influences))
        if task.n_groups:
            pooled = design.pooled.variance(design.by_unit(next(influences)))
        if task.compared:
            sign = (design.group == task.compared[1]).astype(float) - (design.group == task.compared[0])
            difference = design.pooled.variance(design.by_unit(sign * own))
    return {"variance": design.joined(pooled, groups), "difference_variance": difference}
