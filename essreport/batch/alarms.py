"""The cells or individuals that fall below a study's `fail_below` rule, and their names in one line."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from essreport.batch.rule import FLOORS, Rule
from essreport.diagnostics import Diagnostics
from essreport.errors import count, quote
from essreport.model.labels import label_text
from essreport.model.topics import kind_of
from essreport.reporting.names import Names

_MOST_PLACES = 8
# Equal weights of 0.1 can give an ESS of 49.99999999999999 for 50 people, which is not below 50.
_ROUNDING = 1e-12


def weight_rows(diagnostics: Diagnostics) -> pd.DataFrame:
    """The main table without the factors of a product, which no analysis uses on their own."""
    table = diagnostics.tables[kind_of(diagnostics.study).main_table]
    return table[table["set"].isin(diagnostics.study.weight_names)].reset_index(drop=True)


def place_namer(diagnostics: Diagnostics, show_ids: bool = False) -> Callable[[Mapping[Any, Any]], str]:
    """Names one of those rows, as `set 'sw', month 12, group 'treated'`, by the parts that tell it apart."""
    names, is_draws = Names(diagnostics.study), diagnostics.kind == "importance"
    has_groups = not is_draws and diagnostics.tables["cells"]["group"].notna().any()

    def name(row: Mapping[Any, Any]) -> str:
        parts = [f"set {quote(row['set'])}"] if len(diagnostics.study.weight_names) > 1 else []
        if is_draws:
            who = f"{row['alias']}, id {quote(row['id'])}" if show_ids else str(row["alias"])
            return ", ".join([who, *parts])
        if label_text(row["time"]) is not None:
            parts.append(names.moment(row["time"]).replace("\u00a0", " "))
        if has_groups:
            group = label_text(row["group"])
            parts.append("all groups" if group is None else f"group {quote(group)}")
        return ", ".join(parts) or "the whole sample"

    return name


def breaches(diagnostics: Diagnostics, rule: Rule) -> pd.DataFrame:
    """The cells or individuals that meet the rule: furthest below a floor first, the undefined last."""
    rows = weight_rows(diagnostics)
    if "redacted" in rows:  # A pooled cell that is hidden for a group's sake is not small itself.
        hidden, pooled = rows["redacted"], rows["group"].isna()
        hides_a_group = (hidden & ~pooled).groupby([rows["set"], rows["time"]], dropna=False).transform("any")
        rows = rows[~(hidden & pooled & hides_a_group)]
    ratios = rows[list(rule)].astype(float) / list(rule.values())
    lowest = ratios.min(axis=1, skipna=False)
    return rows.loc[lowest[~(lowest >= 1 - _ROUNDING)].sort_values(kind="stable").index]


def breach_message(diagnostics: Diagnostics, rule: Rule, show_ids: bool = True) -> str | None:
    """One line that names the worst places, or None if the rule is not met."""
    met = breaches(diagnostics, rule)
    if met.empty:
        return None
    is_draws = diagnostics.kind == "importance"
    name = place_namer(diagnostics, show_ids)
    places = [f"{name(row)} ({_values(row, rule)})" for row in met.head(_MOST_PLACES).to_dict("records")]
    if len(met) > len(places):
        places.append(f"and {len(met) - len(places):,} more")
    how_many = count(met["id"].nunique(), "individual") if is_draws else count(len(met), "cell")
    no_ess = met[met["ess"].isna() & np.logical_not(met.get("redacted", False))]
    undefined = no_ess["id"].nunique() if is_draws else len(no_ess)
    note = f", {undefined:,} with no ESS" if undefined else ""
    floors = " or ".join(f"{FLOORS[column]} below {floor:,.12g}" for column, floor in rule.items())
    floors += ", after rounding" * diagnostics.study.suppressed
    return f"fail_below ({floors}) is met by {how_many}{note}: {'; '.join(places)}."


def _values(row: Mapping[Any, Any], rule: Rule) -> str:
    if math.isnan(row["ess"]):
        return "ESS hidden" if row.get("redacted") else "ESS undefined"
    return ", ".join(f"{FLOORS[name]} {_beside(row[name], floor)}" for name, floor in rule.items())


def _beside(value: float, floor: float) -> str:
    """Three digits, or as many as it takes for 49.96 not to read as the floor of 50."""
    rounded = (float(f"{value:.{digits}g}") for digits in range(max(3, len(f"{value:.0f}")), 18))
    return f"{next(shown for shown in rounded if (shown < floor) == (value < floor)):,.15g}"
