"""Balance for a continuous treatment: its correlation with each covariate, before and after weighting."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import pandas as pd

from essreport.analysis.baseline import least_balanced, level_name, term_columns
from essreport.analysis.grid import Grid, frame
from essreport.analysis.kernels.balance import Weighting, is_binary, levels_in, scaled, term_values
from essreport.analysis.keyed import Keyed
from essreport.analysis.thresholds import IMBALANCE
from essreport.model.labels import plain_label
from essreport.model.result import Finding, level_if
from essreport.model.rows import Rows, Weights, array_name
from essreport.model.study import Study

RANKS = {"correlation": (99, 65)}


def applies(study: Study) -> bool:
    return bool(study.description.exposure and study.options.covariates and not study.options.group)


def tables(grid: Grid, weights: Weights) -> dict[str, pd.DataFrame]:
    columns = {array_name("covariates", column): column for column in grid.study.options.covariates}
    is_factor = {name: name in weights.levels for name in columns}
    rows = [
        (position, columns[name], level_name(weights, name, level), term, *values)
        for position, own in enumerate(weights.sets)
        for term, (name, level, *values) in enumerate(
            own.at_first_time(partial(_found, is_factor, own.log)), 1
        )
    ]
    sets, covariates, levels, terms, rare, before, after = map(np.array, zip(*rows))
    keys = {"set": grid.set_column(sets), **term_columns(covariates, levels)}
    return {
        "correlations": frame(keys | {"unweighted": before, "weighted": after, "n_rare": rare, "term": terms})
    }


@np.errstate(all="ignore")
def _found(arrays: Mapping[str, bool], log: bool, _: int, rows: Rows) -> list[tuple]:
    """The weighted covariance over the unweighted standard deviations, as in cobalt."""
    exposure, found = rows["exposure"], []
    everyone = Weighting(rows.get("sampling_weight", np.ones(len(exposure))), scaled(rows["weight"], log))
    for name, is_factor in arrays.items():
        own, dose = everyone.observed(np.where(unknown := np.isnan(rows[name] + exposure), np.nan, exposure))
        for level in levels_in(rows[name], is_factor):
            values = term_values(rows[name][~unknown], level)
            scale = np.sqrt(own.moments(values, is_binary(values))[2] * own.moments(dose, False)[2])
            covariances = (_covariance(values, dose, weight) for weight in (own.base, own.weight))
            found.append(
                (
                    name,
                    level,
                    own.n_rare(values),
                    *(one / scale if scale > 0 else np.nan for one in covariances),
                )
            )
    return found


def _covariance(x: np.ndarray, y: np.ndarray, weight: np.ndarray) -> float:
    share = weight / weight.sum()
    return float(share @ ((x - share @ x) * (y - share @ y)) / (1 - share @ share))


def findings(view: Keyed) -> Iterator[Finding]:
    rows = view.rows("correlations").dropna(subset=["unweighted", "weighted"]).sort_values("term")
    rows = rows[~rows["covariate"].isin(view.study.description.numerator)]
    if len(rows):
        row = rows.iloc[least_balanced(rows["weighted"])]
        numbers = {name: plain_label(row[name]) for name in ("covariate", "level", "unweighted", "weighted")}
        yield Finding("correlation", level_if(abs(row["weighted"]) > IMBALANCE), numbers, view.focus)
