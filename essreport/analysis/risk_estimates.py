"""One weight set's events, risks and contrasts, from two passes over people's histories."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from essreport.analysis.clock import horizon_on
from essreport.analysis.estimates import Record
from essreport.analysis.grid import Grid
from essreport.analysis.kernels import survival
from essreport.analysis.kernels.events import EXITS, FollowUp, Tally, tally
from essreport.analysis.kernels.kish import sum_up
from essreport.analysis.kernels.scales import Linear
from essreport.analysis.kernels.segments import Segments
from essreport.analysis.kernels.survival import Influence, Summed, Variances
from essreport.analysis.thresholds import NOISE
from essreport.model.rows import Histories, Weights

NORMAL_975 = 1.959963984540054


class _Measure(NamedTuple):
    """`name` is "risk" for each group's own, or "pooled", or the name of a contrast."""

    name: str
    level: int
    influence: Influence
    estimate: float = np.nan


class RiskEstimates:
    """Arrays are by cell: the pooled one, and then the groups if there are any."""

    def __init__(self, grid: Grid, weights: Weights, position: int, clock: np.ndarray) -> None:
        self._grid, self._weights, self._position = grid, weights, position
        own, n_groups = weights.sets[position], len(grid.groups or [None])
        self._task = FollowUp(clock, horizon_on(grid, clock), n_groups, grid.weigher(position, own.log))
        tallies, groups, event_weights = zip(*own.map_histories(partial(tally, self._task)))
        self._tally = Tally(*(np.sum(parts, axis=0) for parts in zip(*tallies)))
        self._events = np.concatenate(groups), np.concatenate(event_weights)
        self.at_risk, self.events, weight, of_events = (self._by_cell(a, -2) for a in self._tally[:4])
        self._weight = np.where(self.at_risk > 0, weight, 0)
        self._hazard = survival.hazards(self._weight, of_events, self.at_risk, self.events)
        # Once nobody is at risk any more, nothing is known, unless all have had the event.
        watched = np.cumsum(self.at_risk[:, ::-1], axis=1)[:, ::-1] > 0
        risks = survival.risks(self._hazard)
        self.risks = np.where(watched | (risks == 1), risks, np.nan)

    def _by_cell(self, by_group: np.ndarray, axis: int) -> np.ndarray:
        pooled = by_group.sum(axis=axis, keepdims=True)
        return np.concatenate([pooled, by_group], axis=axis) if self._grid.groups else pooled

    def event_columns(self) -> dict[str, np.ndarray]:
        (group, weight), weigher = self._events, self._task.weigher
        cells = np.concatenate([0 * group, group + 1]) if self._grid.groups else group
        sums, _ = sum_up(
            Segments.collecting(np.resize(weight, len(cells)), cells, len(self.events)), Linear()
        )
        total = Linear().natural(sums.total, sums.shift)
        return {
            "events": sums.n,
            "weighted_events": weigher.scale.natural(total, weigher.shift),
            "effective_events": sums.ess(Linear()),
            "max_share": sums.high / total,
            **dict(zip(EXITS, self._by_cell(self._tally.exits, 0).T)),
            "n_missing": self._by_cell(self._tally.n_missing, 0),
        }

    def records(self) -> tuple[list[Record], list[Record]]:
        """Of `estimates` and of `contrasts`."""
        measures = [m for level in range(len(self._grid.study.percents) + 1) for m in self._measures(level)]
        estimates: list[Record] = []
        contrasts: list[Record] = []
        for measure, by_group, whole, largest, owner in zip(measures, *self._variances(measures)):
            if measure.name == "pooled":
                estimates.append(self._risk(measure.level, 0, whole))
            elif measure.name == "risk":
                estimates += [self._risk(measure.level, at + 1, one) for at, one in enumerate(by_group)]
            else:
                # Identical clones cancel, and nobody is behind the rounding error that is left.
                variance = whole * (whole > NOISE**2 * by_group.sum())
                contrasts.append(self._contrast(measure, variance, largest, owner))
        return estimates, contrasts

    def _measures(self, level: int) -> Iterator[_Measure]:
        study, horizon = self._grid.study, self._task.horizon
        pair = study.compared_groups
        if not study.switching:
            on_risk = survival.influence_on_risk(self._weight[level], self._hazard[level], horizon)
            for_all = (np.repeat(one[:1], self._task.n_groups, axis=0) for one in on_risk)
            yield _Measure("pooled", level, Influence(*for_all))
            if self._grid.groups:
                yield _Measure("risk", level, Influence(*(one[1:] for one in on_risk)))
            if pair:
                sign = np.zeros((self._task.n_groups, 1))
                sign[list(pair), 0] = -1, 1
                first, second = self.risks[level, np.add(pair, 1), horizon]
                yield _Measure(
                    "risk_difference", level, Influence(*(one[1:] * sign for one in on_risk)), second - first
                )
        if pair:
            of_events = self._tally.weight_of_events[level]
            beta, influence = survival.hazard_ratio(self._weight[level, 1:], of_events, pair, horizon)
            yield _Measure("log_hazard_ratio", level, influence, beta)

    def _variances(self, measures: Sequence[_Measure]) -> Variances:
        if not measures:
            return Variances(*np.empty((4, 0)))
        task, own = self._task, self._weights.sets[self._position]
        summing = partial(survival.summed_influences, task, [(m.level, m.influence) for m in measures])
        if self._grid.study.options.cluster:  # A cluster's people may lie in several parts.
            owner, group, values = (
                np.concatenate(part, axis=-1) for part in zip(*own.map_histories(summing))
            )
            return survival.variances(task.n_groups, np.asarray, Summed.of(owner, group, list(values)))
        ranks = (self._weights.people or self._weights.ids).ranks
        parts = own.map_histories(
            partial(_chained, summing, partial(survival.variances, task.n_groups, ranks))
        )
        by_group, whole, largest, owners = (np.array(part) for part in zip(*parts))
        return Variances(
            by_group.sum(axis=0), whole.sum(axis=0), *survival.largest_of(largest.T, owners.T, ranks)
        )

    def _keys(self, level: int) -> dict[str, Any]:
        study = self._grid.study
        percent = [0, *self._grid.study.percents][level]
        return {
            "set": self._position,
            "percent": percent,
            "time": study.horizon,
            "outcome": study.options.event,
        }

    def _risk(self, level: int, cell: int, variance: float) -> Record:
        risk = self.risks[level, cell, self._task.horizon]
        reason = "nobody" if np.isnan(risk) else {0: "no_events", 1: "risk_of_one"}.get(risk)
        se = np.sqrt(variance) if reason in (None, "no_events") else np.nan
        n = self._by_cell(self._tally.exits, 0)[cell].sum()
        numbers = {
            "estimate": risk,
            "se": se,
            "margin": NORMAL_975 * se,
            "effective_size": risk * (1 - risk) / se**2,
        }
        return self._keys(level) | {"cell": cell, "n": n, "reason": reason} | numbers

    def _contrast(self, measure: _Measure, variance: float, largest: float, owner: int) -> Record:
        study, horizon = self._grid.study, self._task.horizon
        assert study.contrast
        cells, record = (
            np.add(study.contrast.groups, 1),
            self._keys(measure.level) | {"measure": measure.name},
        )
        eventless = (self.events[cells, : horizon + 1].sum(axis=1) == 0).any()
        if measure.name == "risk_difference" and (self.risks[measure.level, cells, horizon] == 1).any():
            return record | {"estimate": measure.estimate, "reason": "risk_of_one"}
        if np.isnan(measure.estimate):
            is_ratio = measure.name == "log_hazard_ratio"
            return record | {"reason": ("no_events" if eventless else "no_overlap") if is_ratio else "nobody"}
        record |= {"estimate": measure.estimate, "se": np.sqrt(variance), "top_share": largest / variance}
        named = variance > 0 and not study.options.cluster
        return record | {"reason": "no_events" if eventless else None, "person": owner if named else -1}


def _chained(first: Any, second: Any, histories: Histories) -> Variances:
    return second(first(histories))
