"""Balance and margins. A covariate with a rare value or level is hidden whole."""

import numpy as np
import pandas as pd

from essreport.analysis.keyed import floats
from essreport.analysis.suppression.rule import Rule, blurred, only

_NUMBERS = {
    "balance": ("smd_unweighted", "smd_weighted"),
    "balance_over_time": ("smd_unweighted", "smd_weighted"),
    "means": ("unweighted", "weighted", "sd"),
    "correlations": ("unweighted", "weighted"),
    "margins": ("unweighted", "weighted", "sd"),
}


def tables(rule: Rule) -> dict[str, pd.DataFrame]:
    given, found, common = rule.view.tables, {}, _common(rule)
    first = np.argmax(rule.size[..., 0] > 0, axis=1)
    for name in _NUMBERS.keys() & given.keys():
        rows = given[name]
        sets, times, _ = rule.at(rows)
        times = np.where(rows["time"].notna(), times, first[sets]) if "time" in rows else first[sets]
        cells = [0] if name in ("margins", "correlations") else rule.view.arms
        hidden = rule.hidden[sets, times][:, cells].any(axis=1) | ~rows["covariate"].isin(common).to_numpy()
        if name == "balance_over_time":
            hidden |= _rare_later(rule, rows)
        shown = {column: blurred(rows[column]) for column in _NUMBERS[name]}
        shown |= {column: rule.count(rows[column]) for column in ("n", "n_missing") if column in rows}
        if name == "means":  # An unweighted share is a count over a count.
            count = rule.rounded(floats(rows["unweighted"]) * floats(rows["n"]))
            shown["unweighted"] = np.where(rows["binary"], count / shown["n"], shown["unweighted"])
        if name == "margins":  # A level's share is its count over a total that is rounded elsewhere.
            total = pd.Series(shown["n"]).groupby([sets, rows["covariate"].to_numpy()]).transform("sum")
            shown["unweighted"] = np.where(rows["level"].isna(), shown["unweighted"], shown["n"] / total)
        found[name] = only(rows, shown, hidden)
        if name == "balance":  # It says that all of a group have one value.
            found[name]["unscalable"] &= ~hidden
    return found


def _rare_later(rule: Rule, rows: pd.DataFrame) -> np.ndarray:
    """A level can become rare as people leave. If that is so at one time alone, all times would give it."""
    rare = pd.Series(rule.is_small(floats(rows["n_rare"])), rows.index)
    rare = rare.groupby([rows[key] for key in ("set", "covariate", "time")], dropna=False).transform("any")
    alone = rare.groupby([rows["set"], rows["term"]]).transform("sum") == 1
    return (rare | (alone & rows["time"].isna())).to_numpy()


def _common(rule: Rule) -> set[str]:
    """The covariates that are known to have no rare value or level."""
    counted, rare = set[str](), set[str]()
    for rows in (
        rule.view.tables[name] for name in ("means", "margins", "correlations") if name in rule.view.tables
    ):
        counted |= set(rows["covariate"])
        rare |= set(rows["covariate"][rule.is_small(floats(rows["n_rare"]))])
    return counted - rare
