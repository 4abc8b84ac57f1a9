"""Importance sampling: several runs or proposals, and who is low in all of them."""

from collections.abc import Iterator

import pandas as pd

from essreport.analysis.keyed import Keyed, floats, leading, people_of
from essreport.analysis.sample import LOW_FRACTION, Sample
from essreport.analysis.thresholds import NOTICEABLE
from essreport.analysis.topics.individuals import NAMED
from essreport.model.result import Finding, level_if
from essreport.model.rows import Draws
from essreport.model.study import Study

RANKS = {"ess-range": (0, 101), "sets-compared": (0, 91), "low-in-every-set": (86, 45)}
_FEWEST_RUNS = 3


def applies(study: Study) -> bool:
    return len(study.sets) > 1


def tables(sample: Sample, draws: Draws) -> dict[str, pd.DataFrame]:
    """Those who are low most often come first."""
    summary = sample.individuals.groupby(sample.person).agg(
        id=("id", "first"),
        alias=("alias", "first"),
        sets=("low", "size"),
        sets_low=("low", "sum"),
        fraction_min=("ess_fraction", "min"),
        fraction_median=("ess_fraction", "median"),
        fraction_max=("ess_fraction", "max"),
    )
    summary = summary.sort_values(["sets_low", "fraction_max"], ascending=[False, True], ignore_index=True)
    return {"across_sets": summary}


def most_often_low(rows: pd.DataFrame, most: int) -> pd.DataFrame:
    return leading(rows, most, -floats(rows["sets_low"]), floats(rows["fraction_max"]))


def findings(view: Keyed) -> Iterator[Finding]:
    study, each = view.study, view.summaries.dropna(subset="fraction_p50")
    if study.options.sets_are == "runs" and len(each) >= _FEWEST_RUNS:
        medians = each["fraction_p50"].agg(["min", "median", "max"]).tolist()
        alike = (each["individuals"] == study.people).all()
        estimates = each["minus2_log_likelihood"].dropna()[: None if alike else 0]
        runs = {"runs": len(estimates), "mcse": each["mcse"].median(), "sd": estimates.std()}
        runs |= {"min": estimates.min(), "max": estimates.max()}
        yield Finding(
            "ess-range", "note", {"sets": len(each), "median_fraction": medians, "likelihood": runs}
        )
    elif each["fraction_p50"].max() - each["fraction_p50"].min() >= NOTICEABLE:
        compared = each[["set", "fraction_p50", "mcse"]].to_dict("records")
        yield Finding("sets-compared", "note", {"each": compared})
    across = view.tables["across_sets"]
    always = across[across["sets_low"] == len(study.sets)]
    if always["fraction_max"].notna().any() and study.people != 1:
        best = always["fraction_max"]
        numbers = {"always_low": len(always), "sets": len(study.sets), "best_fraction": best.max()}
        level = level_if((best < LOW_FRACTION).any())
        yield Finding("low-in-every-set", level, numbers, people=people_of(most_often_low(always, NAMED)))
