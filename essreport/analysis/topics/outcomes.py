"""Each outcome's weighted mean, its error under the design, and the sample size that this error is worth."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from essreport.analysis.baseline import level_name
from essreport.analysis.estimates import REASONS, table_of_arrays
from essreport.analysis.given import take_given
from essreport.analysis.grid import Grid
from essreport.analysis.kernels.means import Outcomes, Task, means_of
from essreport.analysis.kernels.replicates import replicate_scatter
from essreport.analysis.keyed import Keyed, highest_at, whole
from essreport.analysis.means import Means, Term
from essreport.errors import EssReportError, option, quote
from essreport.model.labels import MISSING_LABEL, plain_label
from essreport.model.replicates import replicate_factor
from essreport.model.result import Finding, level_if
from essreport.model.rows import Weights, array_name
from essreport.model.study import Study
from essreport.support.arrays import Columns, finite, joined, stacked

RANKS = {
    "effective-size": (104, 104),
    "domain-size": (94, 94),
    "mean-difference": (101, 55),
    "no-standard-error": (102, 62),
    "truncated-difference": (0, 67),
}
FEW_DF, SMALL_ESS = 10, 30
"""Below either, an effective size is said to be uncertain."""
_LEAST_DESIGN_EFFECT = 1e-6
"""Below it a variance is what rounding, or raking that has all but converged, leaves of 0."""
_QUOTED = ("n", "estimate", "se", "ess", "effective_size")
_NO_ERROR = ("nobody", "one_cluster", "no_variation", "zero_variance")


def applies(study: Study) -> bool:
    return bool(study.options.outcome)


def tables(grid: Grid, weights: Weights) -> dict[str, pd.DataFrame]:
    outcomes: dict[str, list[int | None]] = {}
    terms: list[Term] = []
    for column in grid.study.options.outcome:
        name = array_name("outcome", column)
        outcomes[name] = [None]
        if name in weights.levels:
            labels = weights.levels[name].values.to_pylist()
            outcomes[name] = [at for at, label in enumerate(labels) if label != MISSING_LABEL] or [None]
        terms += [(column, level_name(weights, name, level)) for level in outcomes[name]]
    sets = [_measure(grid, weights, at, outcomes, terms) for at in range(len(grid.study.weight_names))]
    own = stacked(sets)
    for (column, _), n in zip(terms, own["n"].max(axis=(0, 1, 2, 3))):
        if not n:
            raise EssReportError(
                f"No contributor has a value in column {quote(column)}. Check it, or take it out of "
                f"{option('outcome')}."
            )
    estimates = _estimates(own)
    found = {"estimates": table_of_arrays(grid, terms, estimates)}
    if compared := grid.study.compared_groups:
        table = table_of_arrays(grid, terms, _differences(own, estimates, compared))
        table.insert(5, "measure", pd.Series("mean_difference", table.index, "string"))
        found["contrasts"] = table.assign(person=-1)
    return found


def _measure(grid: Grid, weights: Weights, position: int, outcomes: Outcomes, terms: list[Term]) -> Columns:
    study, own, compared = grid.study, weights.sets[position], grid.study.compared_groups
    linearized = not (weights.replicates or weights.estimates)
    task = Task(grid.weigher(position, own.log), outcomes, len(grid.groups or ()), compared, linearized)
    columns, has_error = joined(own.map_visits(partial(means_of, task)), axis=1), False
    if weights.estimates:
        has_error = take_given(grid, weights, position, terms, compared, columns)
    elif weights.replicates and position >= len(study.weight_names) - study.n_levels:  # The last column's.
        factor = replicate_factor(study.options.replicate_scale, len(weights.replicates))
        scatter = own.map_visits(partial(replicate_scatter, task, weights.replicates))
        for name, values in joined(scatter).items():
            columns[name][0] = factor * values
        columns["df"][0], has_error = len(weights.replicates) - 1, True
    columns["alone"] = np.full(columns["n"].shape, not linearized)
    columns["alone"][0] &= not has_error
    return columns


def _reasons(**conditions: Any) -> np.ndarray:
    """The first that holds."""
    return np.select(list(conditions.values()), list(map(REASONS.index, conditions)), -1)


def _estimates(own: Columns) -> Columns:
    from scipy.special import stdtrit

    n, variance = own["n"], own["variance"]
    size = n / (n - 1) * own["scatter"] / variance
    reason = _reasons(
        nobody=~np.isfinite(own["estimate"]),
        estimate_alone=own["alone"],
        one_cluster=own["units"] == 1,
        no_variation=~own["varies"],
        zero_variance=np.abs(n / size) < _LEAST_DESIGN_EFFECT,
    )
    se = np.where((reason < 0) | (reason == REASONS.index("zero_variance")), np.sqrt(variance), np.nan)
    size, df = np.where((reason < 0) & (size > 0), size, np.nan), np.where(se >= 0, own["df"], np.nan)
    distinct, at = np.unique(df, return_inverse=True)
    return {
        "n": n,
        "estimate": finite(own["estimate"]),
        "se": se,
        "df": df,
        "margin": se * stdtrit(np.where(distinct > 0, distinct, np.nan), 0.975)[at].reshape(df.shape),
        "design_effect": n / size,
        "effective_size": size,
        "reason": reason,
        "ess": np.where(own["ess"] > 0, own["ess"], np.nan),
        "n_rare": own["n_rare"],
        "term": np.broadcast_to(np.arange(1, n.shape[-1] + 1), n.shape),
    }


def _differences(own: Columns, estimates: Columns, compared: tuple[int, ...]) -> Columns:
    """A group in one cluster would add nothing to the error, so then there is none."""
    both = np.s_[:, :, :, np.add(compared, 1)]
    estimate = np.diff(estimates["estimate"][both], axis=3)[:, :, :, 0]
    reason = _reasons(
        nobody=np.isnan(estimate),
        estimate_alone=own["alone"][:, :, :, 0],
        one_cluster=(own["units"][both] == 1).any(axis=3),
        no_variation=~own["varies"][both].any(axis=3),
    )
    se = np.where(reason < 0, np.sqrt(own["difference_variance"]), np.nan)
    return {"estimate": estimate, "se": se, "top_share": np.full(se.shape, np.nan), "reason": reason}


def findings(view: Keyed) -> Iterator[Finding]:
    if view.has_ess and (means := Means(view)).terms:
        yield from _sizes(view, means)
        yield from _without_error(view, means)
        if view.study.compared_groups:
            yield from _difference(view, means)


def _term(means: Means, term: int) -> dict[str, Any]:
    return dict(zip(("outcome", "level"), means.terms[term]))


def _quoted(means: Means, time: int, cell: int, term: int) -> dict[str, Any]:
    """Empty if a number is lost."""
    numbers = {name: means[name][0, time, cell, term] for name in (*_QUOTED, "df", "margin")}
    if np.isnan([numbers[name] for name in _QUOTED]).any():
        return {}
    _, when, group = means.view.place(time, cell).values()
    unsure = numbers["df"] < FEW_DF or numbers["ess"] < SMALL_ESS
    more = {"n": whole(numbers["n"]), "time": when, "group": group, "unsure": unsure}
    return _term(means, term) | numbers | more


def _sizes(view: Keyed, means: Means) -> Iterator[Finding]:
    time, cell, term = means.weakest
    sizes = means["effective_size"][0, time]
    if numbers := _quoted(means, time, cell, term):
        (best,) = highest_at(sizes[cell])
        highest = _quoted(means, time, cell, best) if best != term else {}
        others = [_quoted(means, time, at, term) for at in means.main_cells if at != cell]
        numbers |= {"highest": highest or None, "other": others[0] or None if len(others) == 1 else None}
        numbers["terms"] = np.count_nonzero(sizes[cell] > 0)
        yield Finding("effective-size", "note", numbers, **view.place(time, cell))
    domains = [at for at, group in enumerate(view.groups) if at and group != MISSING_LABEL]
    if not means.arms and len(domains) > 1:
        at, term = highest_at(-sizes[domains])
        if numbers := _quoted(means, time, domains[at], term):
            yield Finding("domain-size", "note", numbers, **view.place(time, domains[at]))


def _without_error(view: Keyed, means: Means) -> Iterator[Finding]:
    """At the time that the other findings speak of, and a main cell before a domain."""
    domains = range(1, len(view.groups) if len(view.groups) > 2 else 0)
    time, cells = means.weakest[0], list(dict.fromkeys([*means.main_cells, *domains]))
    reasons = means["reason"][0, time, cells]
    lacking = np.isin(reasons, list(map(REASONS.index, _NO_ERROR)))
    lacking &= (view.values("n")[time, cells] > 0)[:, None]
    if lacking.any():
        at, term = np.argwhere(lacking)[0]
        place = view.place(time, cells[at])
        numbers = _term(means, term) | {
            "reason": REASONS[int(reasons[at, term])],
            "others": lacking.sum() - 1,
        }
        main = lacking[: len(means.main_cells)].all(axis=1).any()
        yield Finding("no-standard-error", level_if(main), numbers, **place)


def _difference(view: Keyed, means: Means) -> Iterator[Finding]:
    time, _, term = means.weakest
    estimate, se = (means.difference(name)[:, time, term] for name in ("estimate", "se"))
    if np.isnan(estimate[0] + se[0]):
        return
    groups = [plain_label(view.groups[at + 1]) for at in view.study.compared_groups[::-1]]
    numbers = _term(means, term) | {"groups": groups, "estimate": estimate[0], "se": se[0]}
    yield Finding("mean-difference", level_if(means.arms), numbers, **view.place(time))
    if means.arms and abs(estimate[-1] - estimate[0]) >= se[0] / 10:
        after = {"percent": means.percents[-1], "estimate_after": estimate[-1], "se_after": se[-1]}
        yield Finding("truncated-difference", "note", numbers | after, **view.place(time))
