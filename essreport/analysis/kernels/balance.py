"""The means and variances of covariates at one time, before and after weighting."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from essreport.analysis.kernels.rarity import n_rare
from essreport.analysis.kernels.scales import scale_of
from essreport.model.rows import Rows
from essreport.support.arrays import group_by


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
    groups = [(own, scaled(base[own], False), scaled(rows["weight"][own], log)) for own in members]
    terms = []
    for name, is_factor in arrays.items():
        observed = ~np.isnan(rows[name])
        for level, values in variables(rows[name], is_factor):
            binary = bool(np.isin(values[observed], (0, 1)).all())
            found = []
            for own, before, after in groups:
                x, known = values[own], observed[own]
                rare = min(filter(None, (n_rare(x[known]), n_rare(x[known & (after != 0)]))), default=0)
                found.append((*moments(x, known, before, after, binary), known.sum(), rare))
            terms.append(Term(name, level, int((~observed).sum()), binary, *np.array(found).T))
    return time, terms


def variables(values: np.ndarray, is_factor: bool) -> Iterator[tuple[int | None, np.ndarray]]:
    """The values themselves, or an indicator for each level that occurs."""
    observed = values[~np.isnan(values)]
    if not is_factor or not len(observed):
        yield None, values.astype(float, copy=False)
        return
    for level in np.unique(observed).astype(int).tolist():
        yield level, np.where(np.isnan(values), np.nan, values == level)


def scaled(weight: np.ndarray, log: bool) -> np.ndarray:
    """A weighted mean does not depend on the scale, so each group takes the one that suits it."""
    scale = scale_of(log)
    weight = np.where(scale.contributes(weight), weight, scale.zero)
    return scale.relative(weight, scale.shift(weight.min(initial=0), weight.max(initial=scale.zero)))


def _sum(values: np.ndarray) -> np.floating:
    return np.sort(values).sum()  # Sorted, so that the order of the rows does not show in the last digit.


def moments(
    values: np.ndarray, observed: np.ndarray, base: np.ndarray, weight: np.ndarray, binary: bool
) -> tuple[float, float, float]:
    """One group's mean before and after weighting, and its variance before."""
    if not observed.all():
        values, base, weight = values[observed], base[observed], weight[observed]
    if not len(values):
        return np.nan, np.nan, np.nan
    if values.min() == values.max():
        return values[0], values[0] if weight.any() else np.nan, 0.0 if binary or len(values) > 1 else np.nan
    total = _sum(base)
    before = _sum(base * values) / total
    after = _sum(weight * values) / _sum(weight)
    if binary:
        return float(before), float(after), float(before * (1 - before))
    scatter = _sum(base * np.square(values - before))
    return float(before), float(after), float(scatter / (total - _sum(base * base) / total))
