"""Findings that set one version of the weights against another: sets, factors, truncation, no weights."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from essreport.analysis import thresholds
from essreport.analysis.findings import Finding, level_if
from essreport.analysis.grid import Grid


def comparison_findings(grid: Grid, tables: Mapping[str, pd.DataFrame]) -> Iterator[Finding]:
    fraction = grid["ess_fraction"][..., 0]
    time = int(np.nan_to_num(fraction[0], nan=np.inf).argmin())
    yield from _sets(grid, tables["sets"])
    yield from _factors(grid, time)
    if "truncation" in tables:
        yield from _truncation(grid, tables["truncation"].iloc[0], time)
    if "balance" in tables:
        yield from _balance(grid, tables["balance"])


def _sets(grid: Grid, sets: pd.DataFrame) -> Iterator[Finding]:
    weights = sets[(sets["role"] == "weight") & sets["lowest_fraction"].notna()]
    if len(weights) < 2:
        return
    numbers = {"sets": len(weights), "several_times": grid.shape[1] > 1}
    if grid.study.repeated:
        for name in ("lowest_fraction", "ess_at_lowest"):
            numbers[name] = weights[name].agg(["min", "median", "max"]).tolist()
        yield Finding("ess-range", "note", numbers)
    else:
        each = weights[["set", "lowest_fraction", "ess_at_lowest"]].to_dict("records")
        yield Finding("sets-compared", "note", numbers | {"each": each})


def _factors(grid: Grid, time: int) -> Iterator[Finding]:
    """At the time at which the product does worst, how each factor does by itself."""
    study, fraction = grid.study, grid["ess_fraction"][:, time, 0]
    options = study.options
    n_levels = len(study.weight_names) // len(options.weight)
    # The first level's factors, less the other weight columns, which are not part of the first set.
    positions = list(range(len(study.weight_names), len(study.sets), n_levels))
    del positions[1 : len(options.weight)]
    factors = [
        {"set": study.sets[p].name, "ess_fraction": fraction[p]} for p in positions if fraction[p] >= 0
    ]
    if len(factors) > 1 and fraction[0] < 1 - thresholds.TRUNCATION_GAIN:
        factors.sort(key=lambda factor: factor["ess_fraction"])
        yield Finding("factor-cost", "note", grid.numbers(time) | {"factors": factors}, **grid.place(time))


def _truncation(grid: Grid, mildest: pd.Series, time: int) -> Iterator[Finding]:
    after = grid["truncated_ess"][0, time, 0, 0]
    if after >= grid["ess"][0, time, 0] * (1 + thresholds.TRUNCATION_GAIN):
        numbers = {name: mildest[name] for name in ("percent", "lower", "upper", "n_changed")}
        yield Finding(
            "truncation", "note", grid.numbers(time) | numbers | {"ess_after": after}, **grid.place(time)
        )


def _balance(grid: Grid, balance: pd.DataFrame) -> Iterator[Finding]:
    """Over repeated sets the worst of them counts, since one unbalanced imputation is worth knowing."""
    study = grid.study
    rows = balance[balance["set"].isin(study.weight_names if study.repeated else study.weight_names[:1])]
    rows = rows.dropna(subset=["smd_unweighted", "smd_weighted"])
    if rows.empty:
        return
    before, after = rows["smd_unweighted"].abs(), rows["smd_weighted"].abs()

    def worst(size: pd.Series) -> dict[str, object]:
        row = rows.loc[size.idxmax()]
        return {
            "covariate": row["covariate"],
            "level": None if pd.isna(row["level"]) else row["level"],
            "smd": size.max(),
        }

    numbers = {
        "before": worst(before),
        "after": worst(after),
        "unbalanced": rows["covariate"][after > thresholds.IMBALANCE].nunique(),
        "covariates": rows["covariate"].nunique(),
    }
    yield Finding(
        "balance", level_if(numbers["unbalanced"]), numbers, rows["set"][after.idxmax()], grid.time_label(0)
    )
