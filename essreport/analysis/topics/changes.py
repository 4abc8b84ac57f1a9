"""Why the ESS moved from one time to the next."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from essreport.analysis.grid import BareGrid, frame, positions, whole_numbers
from essreport.analysis.keyed import Keyed, highest_at, whole
from essreport.analysis.thresholds import FEW_CONTRIBUTORS
from essreport.model.result import Finding, level_if
from essreport.model.rows import Weights
from essreport.model.study import Study
from essreport.support.arrays import Columns

RANKS = {"ess-change": (87, 87), "ess-drop": (68, 16), "ess-rises": (0, 25)}
STEEP_DROP = 0.10
"""Concentration alone takes this part of the ESS from one time to the next."""
_LEAST_STEP = 0.01
_PARTS = ("leavers", "reweighting", "entrants", "from_count", "from_concentration")
_COUNTS = ("n_left", "n_entered")


def applies(study: Study) -> bool:
    return study.timed


def count_and_concentration(n: np.ndarray, ess: np.ndarray, axis: int) -> Columns:
    """Each step along an axis, in two parts. The ESS of nobody counts as 0, so that they add up."""
    fraction = np.nan_to_num(ess) / np.maximum(n, 1)
    before, after = (np.s_[:,] * axis + (part,) for part in np.s_[:-1, 1:])
    return {
        "ess_from": ess[before],
        "ess_to": ess[after],
        "from_count": (n[after] - n[before]) * fraction[before],
        "from_concentration": n[after] * (fraction[after] - fraction[before]),
    }


def _steps(grid: BareGrid) -> Columns:
    """Arrays by set, step and cell."""
    ess, n = np.nan_to_num(grid["ess"]), grid["n"]
    before, after = np.s_[:, :-1], np.s_[:, 1:]
    parts = count_and_concentration(n, grid["ess"], axis=1)
    if not grid.study.linked:
        unknown = np.full(ess[after].shape, np.nan)
        return parts | dict.fromkeys(("n_left", "n_entered", "leavers", "reweighting", "entrants"), unknown)
    earlier = np.where(grid["n_stays"] == n, ess, np.nan_to_num(grid["ess_stays"]))[before]
    later = np.where(grid["n_stayed"] == n, ess, np.nan_to_num(grid["ess_stayed"]))[after]
    return parts | {
        "n_left": (n - grid["n_stays"])[before],
        "n_entered": (n - grid["n_stayed"])[after],
        "leavers": earlier - ess[before],
        "reweighting": later - earlier,
        "entrants": ess[after] - later,
    }


def tables(grid: BareGrid, weights: Weights | None = None) -> dict[str, pd.DataFrame]:
    if grid.shape[1] == 1:
        return {}
    parts = _steps(grid)
    sets, times, cells = positions(*parts["ess_from"].shape)
    # The step up from nobody, before anyone contributes, explains nothing.
    begun = np.logical_or.accumulate(~np.isnan(parts["ess_from"][..., :1]), axis=1)
    columns = {
        "set": grid.set_column(sets),
        "group": grid.group_column(cells),
        "time_from": grid.time_column(times),
        "time_to": grid.time_column(times + 1),
        **parts,
        **{name: whole_numbers(parts[name]) for name in _COUNTS},
        **{f"{name}_to_date": np.cumsum(parts[name] * begun, axis=1) for name in _PARTS},
    }
    return {"changes": frame(columns)}


def findings(view: Keyed) -> Iterator[Finding]:
    if not view.over_time or view.own_times or np.isnan(ess := view.to_horizon(view.pooled("ess"))).all():
        return
    steps = {name: view.pooled(name, "changes")[1:] for name in (*_PARTS, *_COUNTS)}
    # A step is told only if both of its ends and all of its parts are known.
    parts = sum(steps[name] for name in _PARTS[0 if view.study.linked else 3 :])
    known = (view.pooled("ess_from", "changes")[1:] == ess[:-1]) & ~np.isnan(parts)
    change = np.where(known, np.diff(ess), np.nan)
    first, last = np.flatnonzero(~np.isnan(ess))[[0, -1]]
    # Across an empty time, everyone would count as leaver and entrant.
    if not np.isnan(change[first:last]).any() and abs(ess[last] - ess[first]) >= 0.01 * ess[first]:
        numbers = {name: values[first:last].sum() for name, values in steps.items()}
        numbers |= {name: whole(numbers[name]) for name in _COUNTS}
        numbers |= {
            "change": ess[last] - ess[first],
            "first": view.numbers(first),
            "last": view.numbers(last),
            "whole": last - first == len(change),
        }
        yield Finding("ess-change", "note", numbers | {"secondary": view.study.has_arms}, **view.place())

    def step(index: int) -> dict[str, object]:
        ends = {"before": view.numbers(index), "after": view.numbers(index + 1), "change": change[index]}
        counts = {name: whole(steps[name][index]) for name in _COUNTS}
        return {name: steps[name][index] for name in _PARTS} | counts | ends

    noticeable = np.maximum(_LEAST_STEP * ess[:-1], 0.2)  # Or it might print as "from 1.2 to 1.2".
    if (falls := change < -noticeable).any():
        enough = falls & (view.pooled("n")[1:] >= FEW_CONTRIBUTORS)
        concentration = np.where(enough, -steps["from_concentration"] / ess[:-1], 0)
        steep = concentration.max() >= STEEP_DROP
        (index,) = highest_at(concentration if steep else -change)
        yield Finding("ess-drop", level_if(steep), step(index), **view.place(index + 1))
    if (rises := change > noticeable).any():
        (index,) = highest_at(change)
        numbers = step(index) | {"rises": rises.sum(), "steps": view.horizon}
        yield Finding("ess-rises", "note", numbers, **view.place(index + 1))
