"""Weighted risks and the hazard ratio from each time's totals, and their robust variances.

A row's influence on any of them is its weight times (`at_event` if it has the event, less the sum of
`per_time` over the times at which it is at risk). The second pass over the histories sums that by person.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from essreport.analysis.kernels.events import AtRisk, FollowUp
from essreport.model.rows import Histories
from essreport.support.arrays import crossed, run_starts

_NEWTON_STEPS, _LONGEST_STEP = 200, 2.0


class Influence(NamedTuple):
    """Both by group and time, and zero beyond the horizon."""

    at_event: np.ndarray
    per_time: np.ndarray


def hazards(
    weight_at_risk: np.ndarray, of_events: np.ndarray, n: np.ndarray, events: np.ndarray
) -> np.ndarray:
    """The counts say exactly where it is 0 or 1, which sums of weights say only to rounding."""
    return np.where(events == 0, 0.0, np.where(events == n, 1.0, of_events / weight_at_risk))


def risks(hazard: np.ndarray) -> np.ndarray:
    return -np.expm1(np.cumsum(np.log1p(-hazard), axis=-1)) + 0.0


def influence_on_risk(weight_at_risk: np.ndarray, hazard: np.ndarray, horizon: int) -> Influence:
    counts = (hazard != 0) & (hazard != 1) & (np.arange(hazard.shape[-1]) <= horizon)
    survival = np.prod(1 - hazard[..., : horizon + 1], axis=-1, keepdims=True)
    at_event = np.where(counts, survival / (weight_at_risk * (1 - hazard)), 0.0)
    return Influence(at_event, at_event * hazard)


def hazard_ratio(
    weight_at_risk: np.ndarray, of_events: np.ndarray, pair: Sequence[int], horizon: int
) -> tuple[float, Influence]:
    """Cox's log hazard ratio of the second group of `pair`, with Breslow's ties. NaN if it is infinite."""
    at_event, per_time = np.zeros((2, *of_events.shape))
    both = (weight_at_risk[list(pair)] > 0).all(axis=0) & of_events[list(pair)].any(axis=0)
    times = np.flatnonzero(both)
    times = times[times <= horizon]
    (w0, w1), (d0, d1) = (values[list(pair)][:, times] for values in (weight_at_risk, of_events))
    if not (d0.sum() > 0 and d1.sum() > 0):
        return np.nan, Influence(at_event, per_time)
    beta, events = 0.0, d0 + d1
    for step in range(_NEWTON_STEPS):
        share = w1 * np.exp(beta) / (w0 + w1 * np.exp(beta))
        information = np.sum(events * share * (1 - share))
        limit = _LONGEST_STEP * 0.98**step  # A limit that shrinks keeps the steps from going to and fro.
        beta += (change := np.clip(np.sum(d1 - events * share) / information, -limit, limit))
        if abs(change) < 1e-13:
            break
    for group, residual, part in zip(pair, (-share, 1 - share), ((1 - share) / w0, share / w1)):
        at_event[group, times] = residual / information
        per_time[group, times] = residual * events * part / information
    return beta, Influence(at_event, per_time)


class Summed(NamedTuple):
    """Influences, by measure, summed for each owner in each group."""

    owner: np.ndarray
    group: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, owner: np.ndarray, group: np.ndarray, values: Sequence[np.ndarray]) -> "Summed":
        pair, owner, group = crossed(owner, group)
        sums = [np.bincount(pair, one, len(owner)) for one in values]
        return cls(owner, group, np.reshape(sums, (len(sums), len(owner))))


class Variances(NamedTuple):
    """By measure."""

    by_group: np.ndarray
    whole: np.ndarray
    """With an owner's groups taken together, as a difference between clones needs."""
    largest: np.ndarray
    owner: np.ndarray
    """Of the largest part of `whole`."""


def summed_influences(
    task: FollowUp, influences: Sequence[tuple[int, Influence]], histories: Histories
) -> Summed:
    """`influences` are the measures, each with its truncation."""
    rows = histories.rows
    which, spells, group, event = AtRisk.of(task, rows)
    weights, over_spells = (
        task.weigher.truncations(rows["weight"][which]),
        spells.reader(group, len(task.clock)),
    )
    events = np.flatnonzero(event)
    ending = group[events], spells.last[events]
    owner = rows[next(name for name in ("cluster", "person", "unit") if name in rows)][which]
    first = run_starts(owner, group)

    def of_runs(level: int, influence: Influence) -> np.ndarray:
        values = over_spells(-influence.per_time)
        values[events] += influence.at_event[ending]
        return np.add.reduceat(np.multiply(values, weights[level], out=values), first)

    return Summed.of(owner[first], group[first], [of_runs(*measure) for measure in influences])


def variances(n_groups: int, ranks: Callable[[np.ndarray], np.ndarray], summed: Summed) -> Variances:
    by_group = np.array([np.bincount(summed.group, one * one, n_groups) for one in summed.values])
    owner, _, values = Summed.of(summed.owner, np.zeros_like(summed.group), list(summed.values))
    squares = values * values
    return Variances(
        by_group, squares.sum(axis=1), *largest_of(squares, np.broadcast_to(owner, squares.shape), ranks)
    )


def largest_of(
    squares: np.ndarray, owners: np.ndarray, ranks: Callable[[np.ndarray], np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Of each row, and whose it is. Ties go by id."""
    largest, whose = squares.max(axis=1, initial=0), np.zeros(len(squares), int)
    for at in np.flatnonzero(largest > 0):
        tied = owners[at][squares[at] >= largest[at] * (1 - 1e-9)]
        whose[at] = tied[ranks(tied).argmin()] if len(tied) > 1 else tied[0]
    return largest, whose
