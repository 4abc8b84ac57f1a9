"""What pooling the groups loses, and what it hides."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from essreport.analysis.grid import BareGrid, frame, positions
from essreport.analysis.keyed import Keyed, highest_at
from essreport.analysis.thresholds import FEW_CONTRIBUTORS
from essreport.model.result import Finding
from essreport.model.rows import Weights
from essreport.model.study import Study

RANKS = {"pooling-hides": (89, 0), "between-groups": (0, 32)}
POOLING_GAP = 0.10
"""A group's ESS fraction lies this far below the pooled one."""


def applies(study: Study) -> bool:
    return bool(study.options.group)


def tables(grid: BareGrid, weights: Weights | None = None) -> dict[str, pd.DataFrame]:
    """Together the two losses are n less the pooled ESS."""
    pooled, apart = grid["ess"][..., 0], np.nansum(grid["ess"][..., 1:], axis=-1)
    between = apart - pooled
    if not grid["n_negative"].any():
        between = np.maximum(between, 0)  # Only rounding can take it below.
    within = np.where(np.isnan(pooled), np.nan, grid["n"][..., 0] - apart)
    sets, times = positions(*grid.shape[:2])
    keys = {"set": grid.set_column(sets), "time": grid.time_column(times)}
    return {"pooling": frame(keys | {"within_loss": within, "between_loss": between})}


def hidden_by(view: Keyed) -> np.ndarray:
    """How far each cell's ESS fraction lies below the pooled one, unless it has too few contributors."""
    fraction = view.to_horizon(view.values("ess_fraction"))
    return np.where(view.values("n") >= FEW_CONTRIBUTORS, fraction[:, :1] - fraction, np.nan)


def findings(view: Keyed) -> Iterator[Finding]:
    if not view.has_ess or len(view.groups) < 3:
        return
    gap = hidden_by(view)
    time, cell = highest_at(gap)
    if gap[time, cell] >= POOLING_GAP:
        numbers = view.numbers(time, cell) | {"pooled": view.pooled("ess_fraction")[time]}
        numbers |= {"times_hidden": np.sum(gap[:, cell] >= POOLING_GAP), "times": view.horizon + 1}
        numbers |= {"secondary": view.study.has_arms and not view.over_time}
        yield Finding("pooling-hides", "attention", numbers, **view.place(time, cell))
    within, between = (view.to_horizon(view.pooled(f"{at}_loss", "pooling")) for at in ("within", "between"))
    (time,) = highest_at(between / view.pooled("n"))
    if view.study.has_arms and between[time] > np.maximum(within[time], POOLING_GAP * view.pooled("n")[time]):
        numbers = view.numbers(time) | {"within_loss": within[time], "between_loss": between[time]}
        yield Finding("between-groups", "note", numbers, **view.place(time))
