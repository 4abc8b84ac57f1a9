"""Importance sampling: the likelihood of all individuals, and its Monte Carlo error."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from essreport.analysis.grid import whole_numbers
from essreport.analysis.keyed import Keyed, floats, leading, people_of
from essreport.analysis.sample import Sample, is_of_likelihood
from essreport.analysis.topics.individuals import NAMED
from essreport.model.result import Finding
from essreport.model.rows import Draws
from essreport.model.study import Study
from essreport.support.arrays import Columns

RANKS = {"likelihood-error": (0, 98), "normalized-weights": (0, 19), "unknown-level": (0, 25)}
_TARGET_MCSE = 0.5
_SHARE_WORTH_NAMES = 0.25


def target_of(study: Study) -> float:
    return study.options.target_mcse or _TARGET_MCSE


def totals(log_likelihood: np.ndarray, mcse: np.ndarray) -> Columns:
    """Over the individuals, who are along the first axis."""
    return {
        "minus2_log_likelihood": -2 * log_likelihood.sum(axis=0) + 0.0,
        "mcse": 2 * np.sqrt(np.square(mcse).sum(axis=0)),
    }


def tables(sample: Sample, draws: Draws) -> dict[str, pd.DataFrame]:
    table = sample.table([totals(one["log_likelihood"], one["mcse"]) for one in sample.sets])
    needed = np.array(
        [one["draws"] @ np.square(2 * one["mcse"] / target_of(sample.study)) for one in sample.sets]
    )
    needed = np.maximum(np.ceil(needed * (1 - 1e-12)), 1)  # Rounding error must not add a draw.
    table["bias"] = np.square(table["mcse"]) / 4
    table["draws_needed"] = whole_numbers(np.where(needed < 2**53, needed, np.nan))
    return {"likelihood": table}


def findings(view: Keyed) -> Iterator[Finding]:
    summary = view.record("distribution", "n_ok", "n_high_k")
    if not summary.get("n_ok") or view.study.description.purpose:
        return
    if not is_of_likelihood(view.study):
        yield Finding("normalized-weights", "note")
        return
    if not view.study.options.gives_likelihood:
        yield Finding("unknown-level", "note")
    if total := view.record("likelihood", "mcse", "bias"):
        worst = leading(own := view.rows("individuals"), NAMED, -floats(own["variance_share"]))
        numbers = {name: total[name] for name in ("minus2_log_likelihood", "mcse", "bias")}
        numbers |= {"floor": summary["n_high_k"] > 0, "variance_share": worst["variance_share"].sum()}
        named = numbers["variance_share"] > max(_SHARE_WORTH_NAMES, 2 * NAMED / summary["n_ok"])
        yield Finding("likelihood-error", "note", numbers, view.focus, people=people_of(worst) * bool(named))
