"""Several sets of weights side by side: alternatives, repeats, and the factors of a product."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from essreport.analysis.grid import BareGrid, frame, lowest_over_time, positions
from essreport.analysis.keyed import Keyed
from essreport.analysis.thresholds import NOTICEABLE
from essreport.model.result import Finding
from essreport.model.rows import Weights
from essreport.support.arrays import lowest_at

RANKS = {"ess-range": (109, 109), "sets-compared": (0, 90), "factor-cost": (0, 70)}


def tables(grid: BareGrid, weights: Weights | None = None) -> dict[str, pd.DataFrame]:
    return {"sets": _sets_table(grid)} | ({"ranges": _ranges_table(grid)} if grid.study.repeated else {})


def _sets_table(grid: BareGrid) -> pd.DataFrame:
    """Each set in one row. Its ESS figures are those of single pooled cells, never of several times."""
    fraction, counts = grid["ess_fraction"][..., 0], ("rows", "n", "n_zero", "n_missing", "n_negative")
    columns = {
        "set": grid.set_column(np.arange(grid.shape[0])),
        "role": [role for _, role in grid.study.sets],
        **{name: grid[name][..., 0].sum(axis=1) for name in counts},
        **{name: grid.overall[name][:, 0] for name in ("mean", "sd", "min", "max")},
        "median_fraction": _median(fraction, axis=1),
        **lowest_over_time(grid["ess"][..., 0], fraction),
        "time_of_lowest": grid.time_column(lowest_at(fraction)),
    }
    return frame(columns)


def _ranges_table(grid: BareGrid) -> pd.DataFrame:
    """Across repeated sets, such as imputations."""
    times, cells = positions(*grid.shape[1:])
    columns = {"time": grid.time_column(times), "group": grid.group_column(cells)}
    for name in ("n", "ess", "ess_fraction"):
        values = grid[name][: len(grid.study.weight_names)].astype(float)
        columns |= {
            f"{name}_min": np.fmin.reduce(values),
            f"{name}_median": _median(values, axis=0),
            f"{name}_max": np.fmax.reduce(values),
        }
    return frame(columns)


def _median(values: np.ndarray, axis: int) -> np.ndarray:
    ordered = np.sort(values, axis=axis)  # NaN sorts last.
    known = np.sum(~np.isnan(values), axis=axis, keepdims=True)
    low, high = (np.take_along_axis(ordered, rank, axis) for rank in ((known - 1) // 2, known // 2))
    return ((low + high) / 2).squeeze(axis)


def findings(view: Keyed) -> Iterator[Finding]:
    if view.has_ess and len(view.study.sets) > 1:
        yield from _compared(view)
        yield from _factors(view)


def _compared(view: Keyed) -> Iterator[Finding]:
    sets = view.each_set("sets")
    weights = sets[
        (sets["role"] == "weight") & sets["lowest_fraction"].notna() & sets["ess_at_lowest"].notna()
    ]
    if len(weights) < 2 or view.study.sets_are == "stages":
        return
    numbers = {"sets": len(weights), "several_times": view.over_time}
    if view.study.repeated:
        for name in ("lowest_fraction", "ess_at_lowest"):
            numbers[name] = weights[name].agg(["min", "median", "max"]).tolist()
        yield Finding("ess-range", "note", numbers)
    else:
        each = weights[["set", "lowest_fraction", "ess_at_lowest"]].to_dict("records")
        yield Finding("sets-compared", "note", numbers | {"each": each})


def _factors(view: Keyed) -> Iterator[Finding]:
    """At the time at which the product does worst, how each factor does by itself."""
    time = int(lowest_at(view.pooled("ess_fraction")))
    study, fraction = view.study, view.by_set("ess_fraction")[:, time, 0]
    n_columns = len(study.options.weight)
    column, level = divmod(view.position, study.n_levels)
    # The factors at this level of the set column: first each weight column, and then the shared ones.
    positions = range(len(study.weight_names) + level, len(study.sets), study.n_levels)
    factors = [
        {"set": study.sets[position].name, "ess_fraction": fraction[position]}
        for position in (*positions[column : column + 1], *positions[n_columns:])
        if fraction[position] >= 0
    ]
    if len(factors) > 1 and fraction[view.position] < 1 - NOTICEABLE:
        factors.sort(key=lambda factor: factor["ess_fraction"])
        clear = factors[1]["ess_fraction"] - factors[0]["ess_fraction"] >= NOTICEABLE
        numbers = view.numbers(time) | {"factors": factors, "clear": clear}
        yield Finding("factor-cost", "note", numbers, **view.place(time))
