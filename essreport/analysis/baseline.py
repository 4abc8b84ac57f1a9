"""Each covariate's moments by group at the first time, from which balance is judged then and later."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from essreport.analysis.kernels.balance import Term, terms_of
from essreport.errors import EssReportError, option, quote
from essreport.model.labels import label_text
from essreport.model.rows import Weights, WeightSet, array_name


class Baseline(NamedTuple):
    time: int
    terms: Sequence[Term]
    names: Sequence[tuple[str, str | None]]
    """Each term's covariate and level."""
    deviations: np.ndarray
    """What each term's differences are divided by."""


def baselines_of(weights: Weights) -> list[Baseline]:
    """By set; none unless balance was asked for."""
    options = weights.study.options
    return [_baseline(weights, own) for own in weights.sets] if options.covariates and options.group else []


def _baseline(weights: Weights, own: WeightSet) -> Baseline:
    study = weights.study
    assert study.contrast
    groups, scaled_by = study.contrast
    if len(groups) < 2:
        raise EssReportError(
            f"Balance compares groups, and column {quote(study.options.group_column)} has only one. "
            f"Leave out {option('covariates')}."
        )
    columns = {array_name("covariates", column): column for column in study.options.covariates}
    is_factor = {name: name in weights.levels for name in columns}
    time, terms = own.at_first_time(partial(terms_of, is_factor, len(groups), own.log))
    names = [(columns[term.array], level_name(weights, term.array, term.level)) for term in terms]
    variances = np.array([term.variance for term in terms])
    return Baseline(
        time, terms, names, np.sqrt(variances.mean(axis=1) if scaled_by is None else variances[:, scaled_by])
    )


def level_name(weights: Weights, array: str, level: int | None) -> str | None:
    return None if level is None else label_text(weights.levels[array].values[level].as_py())


def least_balanced(sizes: pd.Series) -> int:
    """The last of equals: a factor's two levels differ alike, and documents show the second."""
    return len(sizes) - 1 - int(sizes.abs().round(10).iloc[::-1].argmax())


def term_columns(covariates: Iterable[str], levels: Iterable[str | None]) -> dict[str, Any]:
    return {
        "covariate": pd.array(list(covariates), dtype="string"),
        "level": pd.array(list(levels), dtype="string"),
    }
