"""Sums of each covariate by stratum and group, from which balance at every time follows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from essreport.analysis.kernels.balance import term_values
from essreport.analysis.kernels.scales import Weigher
from essreport.analysis.kernels.spells import Spells
from essreport.model.rows import Histories

_GROUPS, _HISTORIES = 2, 4
"""Before a row, someone was in one of the two groups, in neither, or had no row."""


class Task(NamedTuple):
    clock: np.ndarray
    weigher: Weigher
    switching: bool
    terms: Sequence[tuple[str, int | None]]
    """An array, and a level if it is a factor."""


def sums_by_stratum(task: Task, histories: Histories) -> np.ndarray:
    """By term; count, unweighted and weighted; the weights and the weighted values; history; group; time."""
    rows = histories.rows
    group, spells = rows["group"].astype(np.intp), Spells.of(rows, task.clock)
    contributes = task.weigher.scale.contributes(rows["weight"])
    counted = np.flatnonzero(contributes & (group < _GROUPS) & (spells.first <= spells.last))
    key = histories.previous(group, _HISTORIES - 1) * _GROUPS + group if task.switching else group
    # With fixed strategies, later values are affected by the treatment, so the first one stands.
    source = counted if task.switching else np.repeat(histories.first, histories.counts)[counted]
    totals = spells.only(counted).tallier(key[counted], shape := (_HISTORIES * _GROUPS, len(task.clock)))
    base = rows["sampling_weight"][counted] if "sampling_weight" in rows else None
    weight = task.weigher(rows["weight"][counted])

    def three_ways(values: np.ndarray) -> list[np.ndarray]:
        plain = totals(values)
        return [plain, plain if base is None else totals(base * values), totals(weight * values)]

    whole = three_ways(np.ones(len(counted)))
    sums = np.zeros((len(task.terms), len(whole), 2, *shape))
    for at, (name, level) in enumerate(task.terms):
        missing = np.isnan(values := rows[name].take(source))
        values = term_values(values, level)
        values[missing] = 0
        sums[at, :, 0] = three_ways(~missing) if missing.any() else whole
        sums[at, :, 1] = three_ways(values)
    return sums.reshape(*sums.shape[:3], _HISTORIES, _GROUPS, -1)


def n_rare_by_time(sums: np.ndarray, binary: np.ndarray) -> np.ndarray:
    """As `rarity.n_rare`, in the group that has fewer: by term and time; 0 for all times together."""
    n, have = np.moveaxis(sums[:, 0].sum(axis=-3).round(), 1, 0)
    fewer = np.where(binary[:, None, None], np.minimum(have, n - have), 0)
    return np.pad(np.where(fewer > 0, fewer, n).min(axis=1), ((0, 0), (0, 1))).astype(np.int64)


def differences(sums: np.ndarray) -> np.ndarray:
    """The second group's mean less the first's: by term, unweighted and weighted, and time; all times last.

    It is the coefficient of the group in a weighted regression on group and stratum.
    """
    holds_both = (sums[:, :1, 0] > 0.5).all(axis=-2)
    (w0, w1), (x0, x1) = (np.moveaxis(sums[:, 1:, which], -2, 0) for which in (0, 1))
    k = np.where(holds_both, w0 * w1 / (w0 + w1), 0)
    parts = (values.sum(axis=-2) for values in (np.where(holds_both, k * (x1 / w1 - x0 / w0), 0), k))
    above, below = (np.concatenate([part, part.sum(axis=-1, keepdims=True)], axis=-1) for part in parts)
    return above / below
