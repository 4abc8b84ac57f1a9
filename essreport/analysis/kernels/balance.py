"""The means and variances of covariates at one time, before and after weighting."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from essreport.analysis.kernels.rarity import n_rare
from essreport.analysis.kernels.scales import scale_of
from essreport.model.rows import Rows
from essreport.support.arrays import group_by
from essreport.support.threads import map_threads


class Term(NamedTuple):
    """A covariate that is a number, or one level of a factor. The arrays are by group."""

    array: str
    level: int | None
    n_missing: int
    binary: bool
    unweighted: np.ndarray
    weighted: np.ndarray
    variance: np.ndarray
    """Before weighting."""
    n: np.ndarray
    n_rare: np.ndarray


@np.errstate(all="ignore")
def terms_of(
    arrays: Mapping[str, bool], n_groups: int, log: bool, time: int, rows: Rows
) -> tuple[int, list[Term]]:
    """`arrays` says of each whether it is a factor. A group beyond `n_groups` takes no part."""
    order, counts = group_by(rows["group"], n_groups + 1)
    base = rows.get("sampling_weight", np.ones(len(order)))
    members = np.split(order, np.cumsum(counts))[:n_groups]
    groups = [Weighting(scaled(base[own], False), scaled(rows["weight"][own], log)) for own in members]

    def of_array(name: str) -> list[Term]:
        values, terms = rows[name], []
        n_missing, by_group = int(np.isnan(values).sum()), [values.take(own) for own in members]
        observed = [group.observed(own) for group, own in zip(groups, by_group)]
        for level in levels_in(values, arrays[name]):
            binary = level is not None or is_binary(values)
            own = [(group, term_values(known, level)) for group, known in observed]
            found = [(*group.moments(x, binary), len(x), group.n_rare(x)) for group, x in own]
            terms.append(Term(name, level, n_missing, binary, *np.array(found).T))
        return terms

    return time, [term for terms in map_threads(of_array, list(arrays), len(order)) for term in terms]


def levels_in(values: np.ndarray, is_factor: bool) -> Sequence[int | None]:
    """Those that occur. None stands for the values themselves."""
    counts = np.bincount(values[~np.isnan(values)].astype(int)) if is_factor else np.zeros(0)
    return np.flatnonzero(counts).tolist() or [None]


def term_values(values: np.ndarray, level: int | None) -> np.ndarray:
    """The values themselves, or an indicator of one level."""
    return (values if level is None else values == level).astype(float, copy=False)


def is_binary(values: np.ndarray) -> bool:
    return bool(((values == 0) | (values == 1) | np.isnan(values)).all())


def scaled(weight: np.ndarray, log: bool) -> np.ndarray:
    """A weighted mean does not depend on the scale, so each group takes the one that suits it."""
    scale = scale_of(log)
    weight = np.where(scale.contributes(weight), weight, scale.zero)
    return scale.relative(weight, scale.shift(weight.min(initial=0), weight.max(initial=scale.zero)))


def _sum(values: np.ndarray) -> float:
    return np.sort(values).sum()  # Sorted, so that the order of the rows does not show in the last digit.


class Weighting:
    """Some rows' weights before and after weighting. Their own sums serve every covariate."""

    def __init__(self, base: np.ndarray, weight: np.ndarray) -> None:
        self.base, self.weight = base, weight
        self._base_total, self._base_squares, self._total = map(_sum, (base, base * base, weight))

    def observed(self, values: np.ndarray) -> tuple["Weighting", np.ndarray]:
        """Both without the rows whose value is missing."""
        known = ~np.isnan(values)
        return (
            (self, values)
            if known.all()
            else (Weighting(self.base[known], self.weight[known]), values[known])
        )

    def n_rare(self, values: np.ndarray) -> int:
        """Among all rows, or among those that have a weight, whichever is fewer."""
        counted = [values] if self.weight.all() else [values, values[self.weight != 0]]
        return min(filter(None, map(n_rare, counted)), default=0)

    def moments(self, values: np.ndarray, binary: bool) -> tuple[float, float, float]:
        """The mean before and after weighting, and the variance before."""
        if not len(values):
            return np.nan, np.nan, np.nan
        if values.min() == values.max():
            return (
                values[0],
                values[0] if self.weight.any() else np.nan,
                0.0 if binary or len(values) > 1 else np.nan,
            )
        before = _sum(self.base * values) / self._base_total
        after = _sum(self.weight * values) / self._total
        if binary:
            return before, after, before * (1 - before)
        scatter = _sum(self.base * np.square(values - before))
        return before, after, scatter / (self._base_total - self._base_squares / self._base_total)
