"""The contributors' means and shares before and after weighting, beside their targets."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from essreport.analysis.baseline import level_name, term_columns
from essreport.analysis.grid import Grid, frame
from essreport.analysis.kernels.balance import Weighting, scaled
from essreport.analysis.kernels.rarity import n_rare
from essreport.analysis.kernels.scales import scale_of
from essreport.analysis.keyed import Keyed, floats
from essreport.errors import EssReportError, nearest, option, quote, quote_all
from essreport.model.labels import plain_label, position_of
from essreport.model.result import Finding, level_if
from essreport.model.rows import Rows, Target, Weights, array_name
from essreport.model.study import Study

RANKS = {"target-gap": (97, 72), "margin-shift": (0, 60)}
MISSED_SHARE, MISSED_MEAN = 0.01, 0.02
"""A share misses its target by more than this, and a mean by more than so many standard deviations."""
_MOST_THAT_SHARES_ADD_TO = 1.02
_NUMBERS = ("n", "unweighted", "weighted", "sd", "n_rare")


def applies(study: Study) -> bool:
    return study.has_targets or bool(_covariates(study))


def _covariates(study: Study) -> tuple[str, ...]:
    """With groups or an exposure they are for balance instead."""
    return () if study.options.group or study.description.exposure else study.options.covariates


def tables(grid: Grid, weights: Weights) -> dict[str, pd.DataFrame]:
    arrays = {target.covariate: array_name("targets", target.covariate) for target in weights.targets}
    arrays |= {c: array_name("covariates", c) for c in _covariates(grid.study) if c not in arrays}
    sizes = {name: len(weights.levels.get(name, ())) for name in arrays.values()}
    sets = weights.sets[: len(grid.study.weight_names)]
    times, measured = zip(*(one.at_first_time(partial(_measure, sizes, one.log)) for one in sets))
    rows = []
    for column, name in arrays.items():
        values = np.array([one[name] for one in measured])
        targets = [target for target in weights.targets if target.covariate == column]
        rows += _terms(column, name, weights, values, targets, grid.focus)
    covariates, levels, targeted, values = zip(*rows)
    position, term = np.divmod(np.arange(len(sets) * len(rows)), len(rows))
    numbers = dict(zip(_NUMBERS, np.transpose(values, (2, 1, 0))))
    keys = {"set": grid.set_column(position), "time": grid.time_column(np.take(times, position))}
    keys |= term_columns(covariates * len(sets), levels * len(sets))
    more = {"n": numbers["n"].astype(int), "target": np.tile(targeted, len(sets)), "term": term + 1}
    return {"margins": frame(keys | numbers | more | {"n_rare": numbers["n_rare"].astype(int)})}


@np.errstate(all="ignore")
def _measure(sizes: Mapping[str, int], log: bool, time: int, rows: Rows) -> tuple[int, dict[str, np.ndarray]]:
    """For each array, `_NUMBERS` by level. A column of numbers has no levels, and one row."""
    counted = scale_of(log).contributes(rows["weight"])
    everyone, found = Weighting(np.ones(counted.sum()), scaled(rows["weight"][counted], log)), {}
    for name, size in sizes.items():
        own, values = everyone.observed(rows[name][counted].astype(float))
        if size:
            n, total = (np.bincount(values.astype(int), weight, size) for weight in (None, own.weight))
            found[name] = np.column_stack([n, n / n.sum(), total / total.sum(), np.full(size, np.nan), n])
        else:
            *means, variance = own.moments(values, False)
            found[name] = np.array([[len(values), *means, np.sqrt(variance), n_rare(values)]])
    return time, found


def _terms(
    column: str, name: str, weights: Weights, values: np.ndarray, targets: Sequence[Target], focus: int
) -> list[tuple[str, str | None, float, np.ndarray]]:
    """Each with its target, and its numbers by set. Levels come in the order of the targets."""
    if name not in weights.levels:
        return [(column, None, targets[0].value if targets else np.nan, values[:, 0])]
    labels = [str(level_name(weights, name, at)) for at in range(values.shape[1])]
    if targets and targets[0].level is None:
        raise EssReportError(
            f"Column {quote(column)} has the labels {quote_all(labels, 12)}, and so no mean. In "
            f"{option('targets')}, give each level a row."
        )
    found = [position_of(str(target.level), labels) for target in targets]
    lacking = [at for at in range(len(labels)) if at not in found and values[focus, at, 0]]
    total, spare = sum(target.value for target in targets), [labels[at] for at in lacking]
    are_counts = total > _MOST_THAT_SHARES_ADD_TO
    if lacking and None in found:
        level = str(targets[found.index(None)].level)
        raise EssReportError(
            f"{option('targets')} has the level {quote(level)} of {quote(column)}, which no row has, and "
            f"lacks {quote_all(spare, 12)}.{nearest(level, spare)} Spell the levels as the data do."
        )
    if lacking and are_counts:
        raise EssReportError(
            f"{option('targets')} has counts for {quote(column)}, but none for {quote_all(spare, 12)}, so "
            "their total is unknown. Add them, or give shares from 0 to 1."
        )
    if len(matched := [at for at in found if at is not None]) > len(set(matched)):
        raise EssReportError(f"{option('targets')} spells a level of {quote(column)} in two ways. Keep one.")
    nobody, shares = 0 * values[:, 0], [target.value / (total if are_counts else 1) for target in targets]
    rows = [
        (column, target.level, share, nobody) if at is None else (column, labels[at], share, values[:, at])
        for target, at, share in zip(targets, found, shares)
    ]
    rows += [(column, labels[at], np.nan, values[:, at]) for at in lacking]
    return rows or [(column, None, np.nan, nobody + np.array([0, np.nan, np.nan, np.nan, 0]))]


def in_order(view: Keyed) -> pd.DataFrame:
    """The rows of the set in focus. Numbers go with their count."""
    rows = view.rows("margins").sort_values(["term", "covariate", "level"])
    lost = rows["n"].isna().to_numpy()
    own = {name: np.where(lost, np.nan, floats(rows[name])) for name in ("unweighted", "weighted", "sd")}
    return rows.assign(**own, target=floats(rows["target"]))


def findings(view: Keyed) -> Iterator[Finding]:
    rows = in_order(view).dropna(subset=["unweighted", "weighted"])
    against = "target" if view.study.has_targets else "unweighted"
    limit = np.where(rows["level"].isna(), MISSED_MEAN * rows["sd"], MISSED_SHARE)
    gaps = {name: (rows[name] - rows[against]).abs() / limit for name in ("unweighted", "weighted")}
    if not view.has_ess or gaps["weighted"].isna().all():
        return

    def worst(name: str) -> dict[str, Any]:
        row = rows.iloc[gaps[name].round(6).argmax()]
        return {key: plain_label(row[key]) for key in ("covariate", "level", *_NUMBERS[1:4], "target")}

    missed = rows["covariate"][gaps["weighted"] > 1].nunique()
    place = view.focus, plain_label(rows["time"].iloc[0])
    if view.study.has_targets:
        numbers = {"missed": missed, "covariates": rows["covariate"][gaps["weighted"].notna()].nunique()}
        numbers |= {
            "after": worst("weighted"),
            "before": worst("unweighted" if gaps["unweighted"].notna().any() else "weighted"),
        }
        yield Finding("target-gap", level_if(missed), numbers, *place)
    elif missed:
        yield Finding("margin-shift", "note", worst("weighted"), *place)
