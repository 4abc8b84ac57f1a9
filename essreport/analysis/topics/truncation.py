"""The ESS if the weights beyond two percentiles were set to those percentiles."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from essreport.analysis.grid import Grid, frame, lowest_over_time, positions
from essreport.analysis.keyed import Keyed, highest_at
from essreport.analysis.thresholds import FEW_CONTRIBUTORS, NOTICEABLE
from essreport.analysis.topics.events import by_cell, contrast
from essreport.model.result import Finding
from essreport.model.rows import Weights
from essreport.model.study import Study

RANKS = {"truncation": (0, 30)}


def applies(study: Study) -> bool:
    return bool(study.percents)


def tables(grid: Grid, weights: Weights) -> dict[str, pd.DataFrame]:
    (n_sets, n_times, n_cells), percents = grid.shape, grid.study.percents
    ess, fraction = (np.moveaxis(grid[name], -1, 1) for name in ("truncated_ess", "truncated_fraction"))
    sets, levels = positions(n_sets, len(percents))
    summary = {
        "set": grid.set_column(sets),
        "percent": np.take(percents, levels),
        **{name: values[:, 1:] for name, values in grid.overall.items()},
        **lowest_over_time(ess[..., 0], fraction[..., 0]),
    }
    sets, levels, times, cells = positions(n_sets, len(percents), n_times, n_cells)
    by_cell = {
        "set": grid.set_column(sets),
        "percent": np.take(percents, levels),
        "time": grid.time_column(times),
        "group": grid.group_column(cells),
        "ess": ess,
        "ess_fraction": fraction,
    }
    return {"truncation": frame(summary), "truncated_cells": frame(by_cell)}


def weakest(view: Keyed) -> tuple[int, int]:
    """The time and the cell with the lowest ESS fraction. A risk is judged at its horizon."""
    cells = view.leading_cells
    fractions = view.to_horizon(view.values("ess_fraction"))[:, cells]
    if "risks" in view.tables and not np.isnan(fractions[view.horizon]).all():
        fractions[: view.horizon] = np.nan
    if (enough := (view.values("n")[:, cells] >= FEW_CONTRIBUTORS) & ~np.isnan(fractions)).any():
        fractions[~enough] = np.nan
    time, at = highest_at(-fractions)
    return time, cells[at]


def answers(view: Keyed, percent: float) -> dict[str, dict[str, float]]:
    """What the study finds about its event, by measure, when the weights are truncated so."""
    found = {"risk": by_cell(view, "estimates", percent).get(0, {})} if len(view.arms) != 2 else {}
    for measure in ("risk_difference", "log_hazard_ratio"):
        found[measure] = next(iter(contrast(view, measure, percent).to_dict("records")), {})
    known = {measure: row for measure, row in found.items() if pd.notna(row.get("estimate"))}
    return {measure: {"estimate": row["estimate"], "se": row["se"]} for measure, row in known.items()}


def findings(view: Keyed) -> Iterator[Finding]:
    rows = view.rows("truncation")
    if not view.has_ess or rows.empty:
        return
    mildest = rows["percent"].to_numpy().argmin()
    numbers = {name: rows[name].iloc[mildest] for name in ("percent", "lower", "upper", "n_changed")}
    time, cell = weakest(view)
    after = view.values("ess", "truncated_cells", percent=numbers["percent"])[time, cell]
    if after >= view.values("ess")[time, cell] * (1 + NOTICEABLE) and pd.notna(numbers["n_changed"]):
        given, truncated = answers(view, 0), answers(view, numbers["percent"])
        prices = [{"measure": m, "before": given[m], "after": truncated[m]} for m in given if m in truncated]
        numbers = view.numbers(time, cell) | numbers | {"ess_after": after, "price": next(iter(prices), None)}
        yield Finding("truncation", "note", numbers, **view.place(time, cell))
