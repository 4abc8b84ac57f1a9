"""Importance sampling: whose ESS is low, and whose weights have a heavy tail."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from essreport.analysis.keyed import Keyed, floats, leading, people_of, rows_of_set
from essreport.analysis.sample import LOW_FRACTION, LOW_PART_OF_MEDIAN, is_of_likelihood
from essreport.analysis.topics.individuals import NAMED, lowest_set
from essreport.model.result import Finding, level_if
from essreport.model.study import Study

RANKS = {"low-individuals": (110, 60), "high-pareto-k": (108, 15)}
WEIGHTY_SHARE, NEARLY_EQUAL = 0.25, 0.9


def tails_matter(summary: Mapping[str, Any], study: Study) -> bool:
    """k is blind to scale, so it is often high among weights that hardly differ and add little error."""
    if not is_of_likelihood(study):
        return summary["n_high_k"] > 0
    return summary["high_k_share"] >= WEIGHTY_SHARE and summary["high_k_fraction"] < NEARLY_EQUAL


def findings(view: Keyed) -> Iterator[Finding]:
    yield from _low(view)
    yield from _heavy(view)


def _low(view: Keyed) -> Iterator[Finding]:
    view = Keyed(view.study, view.tables, lowest_set(view))
    if not (summary := view.record("distribution", "n_ok", "n_low", "fraction_p50", "fraction_min")):
        return
    own = view.rows("individuals")
    fraction = np.where(own["low"], floats(own["ess_fraction"]), np.nan)
    lowest = leading(own, min(summary["n_low"], NAMED), fraction)
    # If the lowest individual's row is lost, the next one must not pass for it.
    if len(lowest) and len(own) > 1 and lowest["ess_fraction"].iloc[0] == summary["fraction_min"]:
        numbers = {name: lowest[name].iloc[0] for name in ("draws", "ess", "ess_fraction", "max_share")}
        numbers |= {"low": summary["n_low"], "individuals": summary["n_ok"]}
        numbers["limit"] = max(LOW_FRACTION, LOW_PART_OF_MEDIAN * summary["fraction_p50"])
        level = level_if(summary["fraction_min"] < LOW_FRACTION)
        yield Finding("low-individuals", level, numbers, view.focus, people=people_of(lowest))


def _heavy(view: Keyed) -> Iterator[Finding]:
    """One for each set with a high k. The worst gets the attention, and speaks for the others like it."""
    each = view.summaries.dropna(subset=["individuals", "n_with_k", "n_high_k"])
    each = each[each["n_high_k"] > 0] if each["n_high_k"].any() else each[each["set"] == view.focus]
    sets = each.sort_values(["mcse", "n_high_k"], ascending=False, kind="stable").to_dict("records")
    weighty = [one["set"] for one in sets if tails_matter(one, view.study)]
    for one in sets:
        own = rows_of_set(view.tables["individuals"], one["set"])
        k = floats(own["pareto_k"])
        high = k > floats(own["k_threshold"])
        if len(highest := leading(own, 1, np.where(high | ~high.any(), -k, np.nan))):
            numbers = {name: highest[name].iloc[0] for name in ("pareto_k", "k_threshold")}
            numbers |= {"high": int(one["n_high_k"]), "individuals": int(one["n_with_k"])}
            numbers |= {"all": int(one["individuals"]), "one_threshold": own["k_threshold"].nunique() == 1}
            numbers |= {"variance_share": one["high_k_share"], "lowest_fraction": one["high_k_fraction"]}
            worst = [one["set"]] == weighty[:1]
            numbers |= {"matters": one["set"] in weighty, "other_sets": (len(weighty) - 1) * worst}
            yield Finding("high-pareto-k", level_if(worst), numbers, one["set"], people=people_of(highest))
