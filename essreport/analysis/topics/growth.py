"""Importance sampling: whether a low ESS persists as draws are added."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from essreport.analysis.keyed import Keyed, rows_of_set
from essreport.analysis.sample import LOW_FRACTION, Individuals, Sample, has_level
from essreport.analysis.thresholds import NOTICEABLE
from essreport.analysis.topics.individuals import lowest_set
from essreport.analysis.topics.likelihood import totals
from essreport.model.result import Finding, level_if
from essreport.model.rows import Draws
from essreport.support.arrays import Columns

RANKS = {"ess-growth": (97, 40)}


def tables(sample: Sample, draws: Draws) -> dict[str, pd.DataFrame]:
    if not any(one.steps for one in sample.measured):
        return {}
    return {"growth": sample.table([_growth(one, has_level(sample.study)) for one in sample.measured])}


def _growth(one: Individuals, level: bool) -> Columns:
    ess, log_likelihood, mcse = (
        one.columns.get(f"first_{name}", np.empty((0, 0))) for name in ("ess", "log_likelihood", "mcse")
    )
    fraction = pd.DataFrame(ess / one.steps)
    return {
        "draws": np.array(one.steps, int),
        "fraction_median": fraction.median().to_numpy(float),
        "fraction_min": fraction.min().to_numpy(float),
        **totals(log_likelihood if level else log_likelihood * np.nan, mcse),
    }


def steps_of(view: Keyed, name: str) -> pd.DataFrame:
    """One set's rows, from the fewest draws up."""
    if "growth" not in view.tables:
        return pd.DataFrame()
    rows = rows_of_set(view.tables["growth"], name)
    return rows.dropna(subset=["draws", "fraction_median", "fraction_min"]).sort_values("draws")


def low_growth(view: Keyed, name: str) -> dict[str, Any]:
    """The lowest ESS, if it ends low: from the first step to the last, or from its peak if it fell."""
    rows = steps_of(view, name)
    if len(rows) < 2 or rows["fraction_min"].iloc[-1] >= LOW_FRACTION:
        return {}
    draws = rows["draws"].to_numpy(float)
    median, lowest = (rows[name].to_numpy(float) * draws for name in ("fraction_median", "fraction_min"))
    median, lowest = median.round(9), lowest.round(9)  # A whole number prints as one.
    ends = [lowest.argmax() if lowest.max() > lowest[-1] * (1 + NOTICEABLE) else 0, -1]
    persists = lowest[-1] / lowest[ends[0]] < np.sqrt(draws[-1] / draws[ends[0]])
    return {"draws": draws[ends], "median": median[ends], "lowest": lowest[ends], "persists": persists}


def findings(view: Keyed) -> Iterator[Finding]:
    if numbers := low_growth(view, name := lowest_set(view)):
        yield Finding("ess-growth", level_if(numbers["persists"]), numbers, name)
