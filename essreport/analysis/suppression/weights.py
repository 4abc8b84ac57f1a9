"""The tables that describe the weights. Fractions and differences come from the rounded numbers."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from essreport.analysis.grid import BareGrid, lowest_over_time
from essreport.analysis.kernels.distribution import PERCENTILES
from essreport.analysis.keyed import floats
from essreport.analysis.suppression.rule import Rule, beside, blanked, blurred, only, spread_of
from essreport.analysis.topics import changes, pooling, sets, stages
from essreport.model.labels import Levels

_COUNTS = ("n_zero", "n_missing", "n_negative", "n_half", "n_clusters")
_MOMENTS = ("n", "mean", "sd", "min", "max")
_TOTALS = ("rows", "n", "n_zero", "n_missing", "n_negative")


def tables(rule: Rule) -> dict[str, pd.DataFrame]:
    given, cells = rule.view.tables, _cells(rule)
    at = rule.at(given["cells"])
    found = {"cells": only(given["cells"], {name: values[at] for name, values in cells.items()})}
    found["cells"]["redacted"] = rule.hidden[at]
    found |= {name: given[name].iloc[:0] for name in ("dominant", "heaviest") if name in given}
    found |= _derived(rule, cells)
    if "truncation" in given:
        found |= _truncation(rule, cells)
    if "concentration" in given:
        found["concentration"] = _concentration(rule, np.isnan(cells["sd"]))
    if "design" in given:
        found["design"] = _design(rule, given["design"])
    return found


def _design(rule: Rule, rows: pd.DataFrame) -> pd.DataFrame:
    shown = {"n_strata": floats(rows["n_strata"]), "n_lonely": rule.count(rows["n_lonely"])}
    shown["sampling_fraction"] = blurred(rows["sampling_fraction"])
    return only(rows, shown, rule.hidden[rule.at(rows)])


def _enough_beyond(rule: Rule, percent: Any, n: np.ndarray, rows_each: int = 1) -> np.ndarray:
    return np.ceil((n - 1) * np.minimum(percent, 100 - percent) / 100 - 1e-9) >= rule.least * rows_each


def _fraction(rule: Rule, ess: np.ndarray, cells: dict[str, np.ndarray]) -> np.ndarray:
    return ess / cells["rows" if rule.view.study.options.denominator == "rows" else "n"]


def _cells(rule: Rule) -> dict[str, np.ndarray]:
    view, columns = rule.view, rule.view.tables["cells"].columns
    cells = {name: rule.rounded(view.by_set(name)) for name in ("n", "rows", "n_people") if name in columns}
    cells["rows"][(view.by_set("n") == 0) & rule.is_small(view.by_set("rows"))] = np.nan
    for name in (name for name in _COUNTS if name in columns):
        counts = view.by_set(name)
        small = rule.is_small(counts)
        cells[name] = rule.count(counts, small if name == "n_half" else rule.with_pool(counts, small))
    for suffix in (suffix for suffix in ("", "_people", "_clusters") if f"ess{suffix}" in columns):
        cells[f"ess{suffix}"] = beside(cells[f"n{suffix}"], rule.rounded(view.by_set(f"ess{suffix}")))
    cells["ess_fraction"] = _fraction(rule, cells["ess"], cells)
    cells["deff"] = np.where(cells["ess"] > 0, cells["n"] / cells["ess"], np.nan)
    cells["cv"] = np.sqrt(cells["deff"] - 1)
    cells |= spread_of(rule.rows_each, *map(view.by_set, _MOMENTS))
    for name, percent in PERCENTILES.items():
        cells[name] = np.where(_enough_beyond(rule, percent, rule.size), blurred(view.by_set(name)), np.nan)
    return {name: np.where(rule.hidden, np.nan, values) for name, values in cells.items()}


def _derived(rule: Rule, cells: dict[str, np.ndarray]) -> dict[str, pd.DataFrame]:
    """The topics work their tables out again, from the rounded cells."""
    view, grid = rule.view, _grid(rule, cells)
    own = rule.hidden[: len(view.study.weight_names)]
    found = sets.tables(grid)
    found["sets"] = _sets(rule, found["sets"], cells)
    if "ranges" in found:
        found["ranges"] = blanked(found["ranges"], own.any(axis=0))
    if "pooling" in view.tables:
        found["pooling"] = blanked(pooling.tables(grid)["pooling"], rule.hidden.any(axis=2))
    if "stages" in view.tables:
        found["stages"] = blanked(stages.tables(grid)["stages"], own[1:] | own[:-1])
    if view.over_time:
        found["changes"] = _changes(rule, changes.tables(grid)["changes"])
    return found


def _grid(rule: Rule, cells: dict[str, np.ndarray]) -> BareGrid:
    view, each = rule.view, rule.view.each_set("sets")
    times, groups = (
        Levels(pa.array(labels)) if len(labels) else None
        for labels in (np.asarray(view.times.dropna()), view.tables["cells"]["group"].cat.categories)
    )
    overall = {name: floats(each[name])[:, None] for name in _MOMENTS}
    return BareGrid(view.study, times, groups, cells | (_stayers(rule) if view.over_time else {}), overall)


def _sets(rule: Rule, rows: pd.DataFrame, cells: dict[str, np.ndarray]) -> pd.DataFrame:
    """Each hidden count is at least 1, so their total can give them all. So can the rows less `n`."""
    each = rule.view.each_set("sets")
    lost = {name: np.isnan(cells[name][..., 0]).any(axis=1) for name in _TOTALS}
    lost["n"] = np.any(list(lost.values()), axis=0)
    shown = {name: rule.count(each[name], lost[name]) for name in _TOTALS}
    at_every_time = np.nansum(rule.rows_each[..., 0], axis=1)
    for name, values in spread_of(at_every_time, *(floats(each[name]) for name in _MOMENTS)).items():
        shown[name] = np.where(rule.hidden[..., 0].any(axis=1), np.nan, values)
    shown |= {name: floats(rows[name]) for name in ("median_fraction", "lowest_fraction", "ess_at_lowest")}
    kept = only(rows.astype(dict.fromkeys(_TOTALS, "Int64")), shown)
    return kept.assign(time_of_lowest=rows["time_of_lowest"])


def _stayers(rule: Rule) -> dict[str, np.ndarray]:
    """The ESS of those at two times in a row. Their rounded count could pass for nobody leaving."""
    view = rule.view
    ess, leavers = np.nan_to_num(view.by_set("ess")), view.by_set("leavers", "changes")
    return dict.fromkeys(("n_stays", "n_stayed"), np.full(ess.shape, np.nan)) | {
        "ess_stays": rule.rounded(ess + np.roll(leavers, -1, axis=1)),
        "ess_stayed": rule.rounded(ess - view.by_set("entrants", "changes")),
    }


def _changes(rule: Rule, rows: pd.DataFrame) -> pd.DataFrame:
    counts = {name: rule.view.by_set(name, "changes")[:, 1:] for name in ("n_left", "n_entered")}
    stayed = rule.view.by_set("n")[:, 1:] - counts["n_entered"]
    lost = rule.hidden[:, 1:] | rule.hidden[:, :-1] | rule.is_small(stayed)
    shown = {name: rule.count(own, rule.with_pool(own, rule.is_small(own))) for name, own in counts.items()}
    for name in rows.filter(like="_to_date"):
        shown[name] = np.where(np.logical_or.accumulate(lost, axis=1).ravel(), np.nan, floats(rows[name]))
    return blanked(rows, lost, **shown)


def hidden_truncations(rule: Rule, rows: pd.DataFrame) -> np.ndarray:
    """For rows with a set and a percent: whether too few people may lie beyond its cut-offs.

    What such a truncation changes would tell of their weights. One person can have a row at every time.
    """
    sets, percents = rule.at(rows)[0], floats(rows["percent"])
    total = np.nansum(rule.size[..., 0], axis=1)[sets]
    hidden = ~_enough_beyond(rule, percents, total, len(rule.view.times))
    for level in rule.view.tables.get("truncation", pd.DataFrame()).itertuples():
        if rule.is_small(level.n_changed / len(rule.view.times)):
            hidden |= (rows["set"] == level.set).to_numpy() & (percents == level.percent)
    return hidden & (percents > 0)


def _truncation(rule: Rule, cells: dict[str, np.ndarray]) -> dict[str, pd.DataFrame]:
    levels, rows = (rule.view.tables[name] for name in ("truncation", "truncated_cells"))
    at, ess = rule.at(rows), rule.rounded(floats(rows["ess"]))
    shown = {
        "ess": ess,
        "ess_fraction": _fraction(rule, ess, {name: cells[name][at] for name in ("n", "rows")}),
    }
    by_cell = only(rows, shown, rule.hidden[at] | hidden_truncations(rule, rows))
    pooled = by_cell[by_cell["group"].isna()]
    lowest = lowest_over_time(*(floats(pooled[name]).reshape(len(levels), -1) for name in shown))
    numbers = {name: blurred(levels[name]) for name in ("lower", "upper", "mean", "sd")} | lowest
    numbers["n_changed"] = rule.count(levels["n_changed"])
    return {"truncation": only(levels, numbers, hidden_truncations(rule, levels)), "truncated_cells": by_cell}


def _concentration(rule: Rule, hidden: np.ndarray) -> pd.DataFrame:
    """Two points lie as many people apart as the rule asks. The first would give a dominant weight."""
    rows = rule.view.tables["concentration"]
    fewest = rule.size[(rule.size > 0) & ~rule.hidden].min(initial=np.inf)
    step = next((step for step in (5, 10, 20, 25, 50) if step * fewest >= 100 * rule.least), 100)
    rows = rows[(rows["heaviest_percent"] % step == 0) & (step < 100)]
    return only(rows, {"share": blurred(rows["share"])}, hidden[rule.at(rows)])
