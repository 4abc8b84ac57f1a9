"""Events, risks, estimates and contrasts."""

import numpy as np
import pandas as pd

from essreport.analysis.kernels.events import EXITS
from essreport.analysis.keyed import floats
from essreport.analysis.suppression.rule import Rule, beside, blurred, only
from essreport.analysis.suppression.weights import hidden_truncations


def tables(rule: Rule) -> dict[str, pd.DataFrame]:
    given, found = rule.view.tables, {}
    # By set and cell. A risk tells of those who have the event, and as much of those who do not.
    few_events, few_without = np.zeros((2, len(rule.size), len(rule.view.groups)), bool)
    if "events" in given:
        found["events"], at = _events(rule, given["events"]), rule.at(given["events"])[::2]
        few_events[at], few_without[at] = (found["events"][name].isna() for name in ("events", "followed"))
    if "estimates" in given:
        found["estimates"] = _estimates(rule, given["estimates"], few_events | few_without)
    if "risks" in given:
        found["risks"] = _risks(rule, given["risks"], few_events, few_without)
    if "contrasts" in given:
        found["contrasts"] = _contrasts(rule, given["contrasts"], found.get("estimates"), few_events)
    return found


def _events(rule: Rule, rows: pd.DataFrame) -> pd.DataFrame:
    """Weighted events are left out: with equal weights they are the count."""
    never_shown = (rule.hidden | (rule.size == 0)).all(axis=1)[rule.at(rows)[::2]]
    shown = {}
    for name in ("events", *EXITS, "n_missing"):
        counts = floats(rows[name])
        shown[name] = rule.count(
            counts, rule.hidden_with_pool(rows, counts, rule.is_small(counts) | never_shown)
        )
    shown["effective_events"] = beside(shown["events"], rule.rounded(floats(rows["effective_events"])))
    return only(rows, shown)


def _estimates(rule: Rule, rows: pd.DataFrame, no_risk: np.ndarray) -> pd.DataFrame:
    from scipy.special import stdtrit

    at, n = rule.at(rows), floats(rows["n"])
    hidden = rule.hidden_with_pool(rows, n, rule.hidden[at] | rule.is_small(n)) | hidden_truncations(
        rule, rows
    )
    is_risk = (rows["outcome"] == rule.view.study.options.event).to_numpy(bool, na_value=False)
    hidden |= is_risk & no_risk[at[::2]]
    if "n_rare" in rows:
        hidden = _with_rare(rule, rows, hidden)
    shown = {name: blurred(rows[name]) for name in ("estimate", "se")}
    shown |= {
        name: rule.rounded(floats(rows[name])) for name in ("n", "effective_size", "ess") if name in rows
    }
    effect = np.where(shown["effective_size"] > 0, shown["n"] / shown["effective_size"], np.nan)
    shown["design_effect"] = beside(floats(rows["design_effect"]), effect)
    # Rounded apart, n and n less 1 would pin each other down.
    of_rows = not rule.view.study.options.columns("cluster", "replicates", "person")
    shown["df"] = floats(rows["df"]) + shown["n"] - n if of_rows else rule.count(rows["df"])
    # A margin over its error is a quantile of t, which would give the exact df.
    from_rounded = shown["se"] * stdtrit(np.where(shown["df"] > 0, shown["df"], np.nan), 0.975)
    shown["margin"] = blurred(np.where(rows["df"].isna(), floats(rows["margin"]), from_rounded))
    return only(rows, shown | {"reason": None}, hidden)


def _with_rare(rule: Rule, rows: pd.DataFrame, hidden: np.ndarray) -> np.ndarray:
    """Also hides a mean that tells of a few people, and what would give it back."""

    def summed(values: np.ndarray, *more: str) -> np.ndarray:
        keys = [rows[key] for key in ("set", "percent", "time", "outcome", *more)]
        alike = pd.Series(values, rows.index).groupby(keys, dropna=False, observed=True)
        return alike.transform("sum").to_numpy()

    n, rare, pooled = floats(rows["n"]), floats(rows["n_rare"]), rows["group"].isna().to_numpy()
    hidden = hidden | rule.is_small(rare)
    # The pooled mean less the others is that of the hidden groups. In one with no variation, nobody is rare.
    lost = hidden & ~pooled & (rare > 0)
    few = summed(np.where(lost & (rare < n), rare, 0), "level") < rule.least_rows
    hidden |= pooled & few & (summed(lost, "level") > 0)
    return summed(hidden, "group") > 0  # The shares of a factor's levels add up to 1.


def _risks(rule: Rule, rows: pd.DataFrame, few_events: np.ndarray, few_without: np.ndarray) -> pd.DataFrame:
    """Steps of enough events each, at reported times, since the time of an event is one person's."""
    view, (sets, times, cells) = rule.view, rule.at(rows)
    order = rows["time"].array.codes if rows["time"].dtype == "category" else rows["time"].to_numpy()
    reported = rows["time"].isin(view.times).to_numpy()
    end = order[reported & (times == view.horizon)].max()
    if view.study.layout == "intervals":  # Its horizon may lie between two reported times.
        end = (
            view.tables["estimates"].loc[lambda own: own["outcome"] == view.study.options.event, "time"].max()
        )
    allowed = (reported | (order == end)) & ~rule.hidden[sets, times, cells] & ~few_events[sets, cells]
    survivors = view.by_set("n")[sets, times, cells] - floats(rows["events"])
    allowed &= ~rule.is_small(survivors) & ~((order == end) & few_without[sets, cells])
    allowed &= (cells > 0) | (len(view.groups) <= 2)  # Less one group's curve, it would give the other's.
    steps, sizes = [], []
    for own in rows.groupby([sets, cells]).indices.values():
        own = own[np.argsort(order[own])][: np.count_nonzero(order[own] <= end)]
        so_far, told = np.cumsum(floats(rows["events"])[own]), 0
        for at in np.flatnonzero(allowed[own]):
            enough = so_far[at] - told >= rule.least_rows and not rule.is_small(so_far[-1] - so_far[at])
            if enough or (at == len(own) - 1 and so_far[at] == told):
                steps.append(own[at])
                sizes.append(so_far[at] - told)
                told = so_far[at]
    kept = rows.iloc[steps]
    return only(kept, {"events": rule.count(np.array(sizes, float)), "risk": blurred(kept["risk"])})


def _contrasts(
    rule: Rule, rows: pd.DataFrame, estimates: pd.DataFrame | None, few_events: np.ndarray
) -> pd.DataFrame:
    """A difference and one of its sides would give the other."""
    arms = rule.view.arms
    is_event = (rows["measure"] != "mean_difference").to_numpy(bool)
    hidden = hidden_truncations(rule, rows) | (is_event & few_events[rule.at(rows)[0]][:, arms].any(axis=1))
    if estimates is not None:
        keys = ["set", "percent", "time", "outcome", "level"]
        lost = estimates[estimates["n"].isna() & np.isin(rule.at(estimates)[2], arms)]
        matched = rows[keys].merge(lost[keys].drop_duplicates(), how="left", indicator=True)
        hidden |= (matched["_merge"] == "both").to_numpy()
    return only(rows, {name: blurred(rows[name]) for name in ("estimate", "se")} | {"reason": None}, hidden)
