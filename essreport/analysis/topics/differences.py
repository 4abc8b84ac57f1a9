"""Importance sampling: each later set's -2 log L less the first's, against the Monte Carlo error."""

from collections.abc import Iterator
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from essreport.analysis.keyed import Keyed, floats, leading, people_of, rows_of_set
from essreport.analysis.sample import Sample, is_of_likelihood, of_one_number
from essreport.analysis.topics.individuals import NAMED
from essreport.model.result import Finding, level_if
from essreport.model.rows import Draws
from essreport.model.study import Study
from essreport.support.arrays import Columns

RANKS = {
    "sets-disagree": (130, 0),
    "different-individuals": (125, 0),
    "sets-differ": (128, 106),
    "models-compared": (0, 106),
    "sets-agree": (0, 90),
}
Z_LIMIT = 3
LEAST_DIFFERENCE = 0.005
"""Exact proposals have next to no error, and would otherwise disagree by their rounding."""


def applies(study: Study) -> bool:
    return len(study.sets) > 1 and is_of_likelihood(study)


def individual_limit(study: Study) -> float:
    """Bonferroni's bound, over all individuals in all later sets, for the level of `Z_LIMIT`."""
    return -NormalDist().inv_cdf(NormalDist().cdf(-Z_LIMIT) / (study.people or 1) / (len(study.sets) - 1))


def _judged(difference: np.ndarray, variance: np.ndarray, bias: np.ndarray, limit: float) -> Columns:
    mcse, net = 2 * np.sqrt(variance), difference - bias
    return {
        "difference": difference,
        "mcse": mcse,
        "z": np.where(mcse > 0, net / mcse, np.nan),
        "beyond": np.abs(net) > np.maximum(limit * mcse, LEAST_DIFFERENCE),
    }


def tables(sample: Sample, draws: Draws) -> dict[str, pd.DataFrame]:
    first, people = sample.sets[0], sample.person[sample.rows(0)]
    totals, parts, rows = [], [], []
    for position, later in enumerate(sample.sets):
        own = sample.person[sample.rows(position)]
        unshared = len(np.setxor1d(people, own, assume_unique=True))
        # All sets have their individuals in the order of the ids, so the same people are in the same order.
        some = slice(0 if unshared or not position else None)
        a, b = np.square(first["mcse"][some]), np.square(later["mcse"][some])
        terms = np.array([2 * (first["log_likelihood"][some] - later["log_likelihood"][some]), a + b, b - a])
        total = np.full(3, np.nan) if unshared else terms.sum(axis=1)
        totals.append(_judged(total[0], total[1], total[2], Z_LIMIT) | {"unshared": np.array(unshared)})
        parts.append(_judged(terms[0], terms[1], terms[2], individual_limit(sample.study)))
        rows.append(sample.rows(position)[some])
    table = sample.table(totals)
    table.insert(1, "reference", table["set"].array.take([0] * len(table)))
    return {
        "set_differences": table[1:].reset_index(drop=True),
        "individual_differences": sample.table(parts, **sample.people(np.concatenate(rows))),
    }


def leading_pair(view: Keyed) -> dict[str, Any]:
    """The row of `set_differences` that stands out most, with the rows of its individuals who do."""
    pairs = view.each_set("set_differences")[["set", "reference", "difference", "mcse", "z", "beyond"]]
    individuals = view.tables["individual_differences"]
    apart = individuals[individuals["beyond"] & individuals["difference"].notna()]
    pairs = pairs.assign(beyond=pairs["beyond"] & pairs["difference"].notna(), size=pairs["z"].abs())
    pairs["clash"] = pairs["beyond"] | (pairs["set"].isin(apart["set"]) & of_one_number(view.study))
    pairs = pairs[pairs["clash"] | pairs["difference"].notna()]
    if pairs.empty:
        return {}
    pair = pairs.sort_values(["clash", "size"], ascending=False, kind="stable").to_dict("records")[0]
    del pair["size"]
    return pair | {
        "pairs": len(pairs),
        "clashes": pairs["clash"].sum(),
        "apart": rows_of_set(apart, pair["set"]),
    }


def findings(view: Keyed) -> Iterator[Finding]:
    pairs = view.each_set("set_differences")
    if len(unlike := pairs[floats(pairs["unshared"]) > 0]):
        row = unlike.to_dict("records")[0]
        numbers = {"reference": row["reference"], "unshared": row["unshared"], "sets": len(unlike)}
        yield Finding("different-individuals", "attention", numbers, row["set"])
    if not (numbers := leading_pair(view)):
        return
    name, apart, clash = numbers.pop("set"), numbers.pop("apart"), numbers.pop("clash")
    if view.study.options.sets_are == "models":
        own = rows_of_set(view.tables["individual_differences"], name)
        most = NAMED if numbers["beyond"] and len(own) > NAMED else 0
        makers = leading(own, most, -np.sign(numbers["difference"]) * floats(own["difference"]))
        numbers["their_part"] = makers["difference"].sum()
        yield Finding("models-compared", "note", numbers, name, people=people_of(makers))
    elif not of_one_number(view.study):
        yield Finding("sets-differ", level_if(clash), numbers, name)
    elif not clash:
        yield Finding("sets-agree", "note", numbers, name)
    else:
        worst = leading(apart, NAMED, -np.abs(floats(apart["difference"])))
        gap = numbers["difference"] if numbers["beyond"] else worst["difference"].iloc[0]
        z = numbers["z"] if numbers["beyond"] else worst["z"].iloc[0]
        # To miss part of the integrand is to lower the likelihood.
        numbers["suspect"] = name if (gap if pd.isna(z) else z) > 0 else numbers["reference"]
        numbers |= {"apart": len(apart), "largest": worst["difference"].abs().max()}
        yield Finding("sets-disagree", "attention", numbers, name, people=people_of(worst))
