"""Balance after the first time, at which clones are identical and weights are often all 1."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from essreport.analysis.baseline import least_balanced, term_columns
from essreport.analysis.clock import reported_clock
from essreport.analysis.follow_up import is_followed
from essreport.analysis.grid import Grid, frame, positions
from essreport.analysis.kernels.balance_over_time import Task, differences, n_rare_by_time, sums_by_stratum
from essreport.analysis.keyed import Keyed
from essreport.analysis.thresholds import FEW_CONTRIBUTORS, IMBALANCE
from essreport.model.labels import plain_label
from essreport.model.result import Finding, level_if
from essreport.model.rows import Weights
from essreport.model.study import Study
from essreport.support.arrays import finite

RANKS = {"balance-over-time": (97, 66)}


def applies(study: Study) -> bool:
    return bool(study.options.covariates and study.timed and study.compared_groups)


def tables(grid: Grid, weights: Weights) -> dict[str, pd.DataFrame]:
    if not is_followed(grid):
        return {}
    parts = [_table(grid, weights, position) for position in range(len(grid.study.weight_names))]
    return {"balance_over_time": pd.concat(parts, ignore_index=True)}


def _table(grid: Grid, weights: Weights, position: int) -> pd.DataFrame:
    study, own, baseline = grid.study, weights.sets[position], grid.baselines[position]
    terms = [(term.array, term.level) for term in baseline.terms]
    task = Task(reported_clock(grid), grid.weigher(position, own.log), study.switching, terms)
    sums = np.sum(own.map_histories(partial(sums_by_stratum, task)), axis=0)
    smds = differences(sums) * np.diff(study.compared_groups) / baseline.deviations[:, None, None]
    term, time = positions(len(terms), grid.shape[1] + 1)
    every_time = time == grid.shape[1]
    times = pd.Series(grid.time_column(np.where(every_time, 0, time)))
    return frame(
        {
            "set": grid.set_column(np.full(len(term), position)),
            "time": (times.astype("Int64") if times.dtype.kind == "i" else times).mask(every_time).array,
            **term_columns(*zip(*(baseline.names[at] for at in term))),
            "smd_unweighted": finite(smds[:, 0]),
            "smd_weighted": finite(smds[:, 1]),
            "n_rare": n_rare_by_time(sums, np.array([term.binary for term in baseline.terms])),
            "term": term.astype(np.int64) + 1,
        }
    )


def judged_times(view: Keyed) -> np.ndarray:
    """Up to the horizon, where each arm has enough of an ESS for a difference to mean something."""
    return np.flatnonzero(view.values("ess")[: view.horizon + 1, view.arms].min(axis=1) >= FEW_CONTRIBUTORS)


def findings(view: Keyed) -> Iterator[Finding]:
    if "balance_over_time" not in view.tables or not view.has_ess:
        return
    rows = (
        view.rows("balance_over_time").dropna(subset=["smd_unweighted", "smd_weighted"]).sort_values("term")
    )
    rows = rows[~rows["covariate"].isin(view.study.description.numerator)]
    overall = rows[rows["time"].isna()]
    if overall.empty:
        return
    numbers: dict[str, Any] = {"switching": view.study.switching, "overall": _worst(overall), "worst": None}
    row = overall.iloc[least_balanced(overall["smd_unweighted"])]
    numbers["unweighted"] = {
        name: plain_label(row[name]) for name in ("covariate", "level", "smd_unweighted")
    }
    judged = rows[rows["time"].isin(view.times.iloc[judged_times(view)])].sort_values("time", kind="stable")
    if len(judged) and not view.study.switching:  # Single visits are noisy where treatment changes.
        numbers["worst"] = worst = _worst(judged)
        at = [plain_label(time) for time in view.times].index(worst["time"])
        worst["ess"] = view.values("ess")[at, view.arms].min()
    largest = max(abs(found["after"]) for found in (numbers["overall"], numbers["worst"]) if found)
    time = numbers["worst"] and numbers["worst"]["time"]
    yield Finding("balance-over-time", level_if(largest > IMBALANCE), numbers, view.focus, time)


def _worst(rows: pd.DataFrame) -> Any:
    row = rows.iloc[least_balanced(rows["smd_weighted"])]
    place = {name: plain_label(row[name]) for name in ("covariate", "level", "time")}
    return place | {"before": row["smd_unweighted"], "after": row["smd_weighted"]}
