"""Importance sampling: what to do next. It closes page one."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from essreport.analysis.keyed import Keyed
from essreport.analysis.sample import LOW_FRACTION, is_of_likelihood
from essreport.analysis.topics import differences
from essreport.analysis.topics.growth import low_growth
from essreport.analysis.topics.likelihood import target_of
from essreport.analysis.topics.tails import tails_matter
from essreport.model.result import Finding

RANKS = {"next-step": (20, 20)}
_QUOTED = ("minus2_log_likelihood", "mcse", "draws_needed", "draws_min", "draws_max", "n_high_k")


def findings(view: Keyed) -> Iterator[Finding]:
    """Of several proposals the best will do. Otherwise the worst set decides: of runs, among the longest."""
    study, each = view.study, view.summaries.dropna(subset=["individuals", "n_ok", "n_high_k"])
    compared = {f.code: f for f in differences.findings(view)} if differences.applies(study) else {}
    clash = compared.get("sets-disagree")
    suspect = clash.numbers["suspect"] if clash else None
    if clash:
        each = each[each["set"].isin([clash.set, clash.numbers["reference"]]) & (each["set"] != suspect)]
    if study.options.sets_are == "runs":
        each = each[each["draws_max"] == each["draws_max"].max()]
    if each.empty:
        return
    judged = [(*_step(view, one), one) for one in each.to_dict("records")]
    pick = min if study.options.sets_are == "proposals" else max
    _, step, one = pick(judged, key=lambda item: (item[0], item[2]["mcse"]))
    if "different-individuals" in compared:
        step = "same-individuals"
    numbers = {name: one[name] for name in _QUOTED} | {"step": step, "suspect": suspect}
    numbers |= {"target": target_of(study), "confirmed": "sets-agree" in compared}
    if resamples := study.description.resamples:
        numbers["draws_needed"] = np.ceil(resamples / np.float64(one["fraction_p50"]))
    yield Finding("next-step", "note" if step == "none" and not clash else "attention", numbers, one["set"])


def _step(view: Keyed, one: dict[str, Any]) -> tuple[int, str]:
    """The gravest that one set calls for, with its gravity."""
    study = view.study
    if is_of_likelihood(study):
        too_few = one["mcse"] > target_of(study)
    elif study.description.resamples:
        too_few = one["ess_p50"] < study.description.resamples
    else:
        too_few = one["fraction_min"] < LOW_FRACTION
    steps = {
        "none": True,
        "more-draws": too_few,
        "better-proposal": tails_matter(one, study) or low_growth(view, one["set"]).get("persists"),
        "repair": one["n_ok"] < one["individuals"],
    }
    return max((gravity, step) for gravity, (step, called_for) in enumerate(steps.items()) if called_for)
