"""Standardized mean differences before and after weighting, both over one unweighted denominator."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from essreport.analysis.baseline import least_balanced, term_columns
from essreport.analysis.grid import Grid, frame
from essreport.analysis.keyed import Keyed
from essreport.analysis.thresholds import IMBALANCE
from essreport.model.labels import plain_label
from essreport.model.result import Finding, level_if
from essreport.model.rows import Weights
from essreport.model.study import Study

RANKS = {"balance-unscalable": (106, 0), "balance": (105, 65)}


def applies(study: Study) -> bool:
    return bool(study.options.covariates and study.options.group)


def tables(grid: Grid, weights: Weights) -> dict[str, pd.DataFrame]:
    assert grid.study.contrast
    order = np.array(grid.study.contrast.groups)
    earlier, later = (order[side] for side in np.triu_indices(len(order), 1))
    balance, means = [], []
    for position, baseline in enumerate(grid.baselines):
        for at, (term, name, deviation) in enumerate(zip(*baseline[1:])):
            before, after = (
                (own[later] - own[earlier]) / deviation for own in (term.unweighted, term.weighted)
            )
            pair = _largest(after)
            smds = before[_largest(before)], after[pair]
            balance.append(
                (position, baseline.time, *name, at, *smds, later[pair], earlier[pair], term.n_missing)
            )
            sd = np.where(term.binary, np.nan, np.sqrt(term.variance))
            own = zip(range(len(order)), term.unweighted, term.weighted, sd, term.n, term.n_rare)
            means += [(position, *name, *values, term.binary) for values in own]
    return {"balance": _balance_table(grid, balance), "means": _means_table(grid, means)}


def _largest(smds: np.ndarray) -> int:
    """An infinite one only if no pair has a number: its groups differ, with no variance to scale by."""
    return int(np.where(np.isfinite(smds), np.abs(smds), np.where(np.isinf(smds), -1, -2)).argmax())


def _balance_table(grid: Grid, rows: list[tuple]) -> pd.DataFrame:
    sets, times, covariates, levels, term, before, after, group, other, missing = map(np.array, zip(*rows))
    smds = {"smd_unweighted": before, "smd_weighted": after}
    return frame(
        {
            "set": grid.set_column(sets),
            "time": grid.time_column(times),
            **term_columns(covariates, levels),
            **{name: np.where(np.isinf(smd), np.nan, smd) for name, smd in smds.items()},
            "unscalable": np.isinf(after),
            "n_missing": missing,
            "of_group": grid.group_column(group + 1),
            "less_group": grid.group_column(other + 1),
            "term": term + 1,
        }
    )


def _means_table(grid: Grid, rows: list[tuple]) -> pd.DataFrame:
    sets, covariates, levels, group, before, after, sd, n, rare, binary = map(np.array, zip(*rows))
    keys = {
        "set": grid.set_column(sets),
        **term_columns(covariates, levels),
        "group": grid.group_column(group + 1),
    }
    counts = {"n": n.astype(int), "n_rare": rare.astype(int)}
    return frame(keys | {"unweighted": before, "weighted": after, "sd": sd, "binary": binary} | counts)


def in_order(rows: pd.DataFrame) -> pd.DataFrame:
    """By set and term. Results of release 0.1 record only the order of their rows."""
    return rows.sort_values(["set", "term"] if "term" in rows else ["set"], kind="stable")


def findings(view: Keyed) -> Iterator[Finding]:
    """Over repeated sets the worst of them counts, since one unbalanced imputation is worth knowing."""
    if not view.has_ess:
        return
    study, balance = view.study, view.tables["balance"]
    rows = balance[balance["set"].isin(study.weight_names)] if study.repeated else view.rows("balance")
    rows = in_order(rows)
    if unscalable := rows.loc[rows["unscalable"], "covariate"].unique().tolist():
        yield Finding("balance-unscalable", "attention", {"covariates": unscalable}, rows["set"].iloc[0])
    rows = rows[~rows["covariate"].isin(study.description.numerator)].dropna(
        subset=["smd_unweighted", "smd_weighted"]
    )
    if rows.empty or "balance_over_time" in view.tables:  # The first time alone would reassure falsely.
        return
    before, after = rows["smd_unweighted"].abs(), rows["smd_weighted"].abs()

    def worst(size: pd.Series) -> dict[str, object]:
        term = {key: plain_label(rows[key].iloc[least_balanced(size)]) for key in ("covariate", "level")}
        return term | {"smd": size.max()}

    numbers = {
        "before": worst(before),
        "after": worst(after),
        "unbalanced": rows["covariate"][after > IMBALANCE].nunique(),
        "covariates": rows["covariate"].nunique(),
    }
    if len(view.arms) > 2 and "of_group" in rows:
        numbers["pair"] = [
            plain_label(rows[key].iloc[least_balanced(after)]) for key in ("of_group", "less_group")
        ]
    name, time = (rows[key].iloc[least_balanced(after)] for key in ("set", "time"))
    yield Finding("balance", level_if(numbers["unbalanced"]), numbers, name, plain_label(time))
