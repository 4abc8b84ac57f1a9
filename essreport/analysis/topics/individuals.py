"""Importance sampling: each individual's ESS, and its distribution."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from essreport.analysis.kernels.individuals import STATUSES
from essreport.analysis.keyed import Keyed, leading, people_of
from essreport.analysis.sample import Sample
from essreport.model.result import Finding, level_if
from essreport.model.rows import Draws
from essreport.support.arrays import Columns

RANKS = {"ess-distribution": (100, 100), "undefined-individuals": (120, 0), "resampling": (115, 99)}
NAMED = 3
"""The most individuals that one finding names."""
QUANTILES = {"min": 0, "p05": 5, "p25": 25, "p50": 50, "p75": 75, "p95": 95, "max": 100}
BAND_EDGES = (0, 0.01, 0.05, 0.10, 0.25, 0.50, 1)
_HISTOGRAM_BINS = 25


def tables(sample: Sample, draws: Draws) -> dict[str, pd.DataFrame]:
    edges = _bin_edges(max(np.fmax.reduce(columns["ess"], initial=1) for columns in sample.sets))
    return {
        "individuals": sample.individuals,
        "distribution": sample.table([_distribution(columns) for columns in sample.sets]),
        "bands": sample.table([_counts(one["ess_fraction"], np.array(BAND_EDGES)) for one in sample.sets]),
        "histogram": sample.table([_counts(columns["ess"], edges) for columns in sample.sets]),
    }


def _distribution(columns: Columns) -> dict[str, object]:
    ok, heavy = columns["status"] == 0, columns["pareto_k"] > columns["k_threshold"]
    row: dict[str, object] = {"individuals": len(ok)}
    row |= {f"n_{name}": np.sum(columns["status"] == code) for code, name in enumerate(STATUSES)}
    row |= {
        "n_low": np.sum(columns["low"] & ok),
        "n_with_k": np.sum(~np.isnan(columns["pareto_k"])),
        "n_high_k": np.sum(heavy),
        "high_k_share": np.nansum(columns["variance_share"][heavy]),
        "high_k_fraction": np.fmin.reduce(columns["ess_fraction"][heavy], initial=np.nan),
        "draws_min": columns["draws"].min(),
        "draws_max": columns["draws"].max(),
    }
    for prefix, name in (("ess", "ess"), ("fraction", "ess_fraction")):
        values = np.percentile(np.sort(columns[name][ok]) if ok.any() else [np.nan], list(QUANTILES.values()))
        row |= {f"{prefix}_{quantile}": value for quantile, value in zip(QUANTILES, values)}
    return row


def _bin_edges(largest: float) -> np.ndarray:
    """Round numbers."""
    power = 10.0 ** np.floor(np.log10(largest / _HISTOGRAM_BINS))
    width = next(step * power for step in (1, 2, 2.5, 4, 5, 10) if step * power * _HISTOGRAM_BINS >= largest)
    return np.arange(np.ceil(largest / width) + 1) * width


def _counts(values: np.ndarray, edges: np.ndarray) -> Columns:
    counts, _ = np.histogram(np.minimum(values[~np.isnan(values)], edges[-1]), edges)
    return {"lower": edges[:-1], "upper": edges[1:], "individuals": counts}


def lowest_set(view: Keyed) -> str:
    """The set that holds the lowest ESS per draw of all, which a good median can hide."""
    each = view.summaries
    lowest = each["set"][each["fraction_min"] == each["fraction_min"].min()].tolist()
    return view.focus if view.focus in lowest or not lowest else lowest[0]


def findings(view: Keyed) -> Iterator[Finding]:
    if (summary := view.record("distribution", "individuals", "n_ok", "ess_p50")).get("n_ok"):
        yield Finding("ess-distribution", "note", summary, view.focus)
        if resamples := view.study.description.resamples:
            numbers = {"ess": summary["ess_p50"], "resamples": resamples}
            yield Finding("resampling", level_if(numbers["ess"] < resamples), numbers, view.focus)
    individuals = view.tables["individuals"]
    undefined = individuals[individuals["status"] != "ok"]
    if len(undefined):
        undefined = leading(undefined, len(undefined), undefined["set"].array.codes)
        numbers = undefined.groupby("status", observed=False)["id"].nunique().drop("ok").to_dict()
        numbers |= {"undefined": undefined["id"].nunique(), "sets": undefined["set"].nunique()}
        people = people_of(undefined.drop_duplicates("id").head(NAMED))
        yield Finding("undefined-individuals", "attention", numbers, undefined["set"].iloc[0], people=people)
