"""The pass over all rows that every analysis makes. The topics lay its arrays out as tables."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from essreport.analysis.baseline import baselines_of
from essreport.analysis.follow_up import with_follow_up
from essreport.analysis.grid import Grid, Heaviest
from essreport.analysis.kernels.cells import TOP_COLUMNS, Measured, Task, measure_visits
from essreport.analysis.kernels.cutoffs import cut_offs
from essreport.analysis.kernels.kish import Sums, merged
from essreport.analysis.kernels.scales import scale_of
from essreport.model.rows import Weights, WeightSet
from essreport.support.arrays import factorize, joined, places_in, stacked
from essreport.support.threads import map_threads


class _SetResult(NamedTuple):
    parts: list[Measured]
    overall: dict[str, np.ndarray]
    cut_offs: np.ndarray
    shift: np.ndarray


def measure_weights(weights: Weights) -> Grid:
    results = [_analyse_set(weight_set, weights) for weight_set in weights.sets]
    parts = [part for result in results for part in result.parts]
    overall = stacked([result.overall for result in results])
    arrays, heaviest = _arrays(weights, parts), _heaviest(weights, parts)
    cuts, shifts = (np.array(values) for values in zip(*(result[2:] for result in results)))
    bare = weights.study, weights.times, weights.groups, arrays, overall
    grid = Grid(*bare, heaviest, cuts, shifts, baselines_of(weights))
    return replace(grid, study=with_follow_up(grid, weights))


def _heaviest(weights: Weights, parts: list[Measured]) -> Heaviest:
    who = joined([part.heaviest for part in parts])
    codes, distinct = factorize(who.get("person", who["unit"]))
    order = (weights.people or weights.ids).order(distinct)
    return Heaviest(
        weights.ids.labels(who["unit"]),
        places_in(order).take(codes),
        distinct[order],
        {name: who[name] for name in TOP_COLUMNS},
    )


def _analyse_set(weight_set: WeightSet, weights: Weights) -> _SetResult:
    scale, percents = scale_of(weight_set.log), weights.study.percents
    cuts = cut_offs(weight_set, percents) if percents else np.empty((0, 2))
    several_times = len(weights.times or ()) > 1
    task = Task(
        scale, len(weights.groups or ()), weights.study.linked, cuts, several_times, weights.ids.ranks
    )
    parts = weight_set.map_visits(partial(measure_visits, task))
    # Each field by part, then by cut-off, then by time.
    fields = zip(*(zip(*part.by_time) for part in parts))
    sums = merged(Sums(*(np.concatenate(field, axis=-1) for field in fields)), scale)
    lower, upper = scale.plain(np.vstack([[np.nan, np.nan], cuts])).T
    overall = {
        "lower": lower,
        "upper": upper,
        "n_changed": np.append(0, np.sum([part.n_changed for part in parts], axis=0)),
        "mean": sums.mean(scale),
        "sd": sums.sd(scale),
        "min": scale.plain(sums.low),
        "max": scale.plain(sums.high),
    }
    return _SetResult(parts, overall, cuts, sums.shift[0])


def _arrays(weights: Weights, parts: list[Measured]) -> dict[str, np.ndarray]:
    shape = len(weights.sets), len(weights.times or [None])

    def of_all(name: str) -> np.ndarray:
        whole = np.concatenate([part.cells.pop(name) for part in parts])
        return whole.reshape(*shape, *whole.shape[1:])

    names, n_cells = list(parts[0].cells), sum(part.cells["n"].size for part in parts)
    arrays = dict(zip(names, map_threads(of_all, names, n_cells)))
    n, ess = arrays["n"], arrays["ess"]
    arrays["rows"] = n + arrays["n_zero"] + arrays["n_missing"]
    denominator = arrays[weights.study.options.denominator]
    arrays["ess_fraction"] = ess / denominator
    arrays["truncated_fraction"] = arrays["truncated_ess"] / denominator[..., None]
    arrays["deff"] = np.where(ess > 0, n / ess, np.nan)
    arrays["cv"] = np.where(ess > 0, arrays["cv"], np.nan)
    return arrays
