"""What is worth saying about analysis weights. The rules are the same for every study."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from essreport.analysis import thresholds
from essreport.analysis.comparison_findings import comparison_findings
from essreport.analysis.findings import Finding, Person, level_if
from essreport.analysis.grid import Grid, plain_label
from essreport.analysis.input_findings import input_findings

_NOISE = 1e-9


def weight_findings(
    grid: Grid, steps: Mapping[str, np.ndarray], tables: Mapping[str, pd.DataFrame]
) -> Iterator[Finding]:
    """Apart from comparisons and checks of the input, all is said of the first set."""
    yield from input_findings(grid)
    if np.isnan(grid["ess"][0]).all():
        return
    yield from comparison_findings(grid, tables)
    yield from _overall(grid)
    yield from _groups(grid, tables)
    yield from _dominance(grid, tables)
    if grid.shape[1] > 1:
        first_set = {name: values[0, :, 0] for name, values in steps.items()}
        yield from _whole_change(grid, first_set)
        yield from _steps(grid, first_set)
    if grid.study.options.stabilized:
        yield from _stabilized(grid)


def _highest(values: np.ndarray) -> tuple[int, ...]:
    return np.unravel_index(np.nan_to_num(values, nan=-np.inf).argmax(), values.shape)


def _overall(grid: Grid) -> Iterator[Finding]:
    defined = np.flatnonzero(~np.isnan(grid["ess"][0, :, 0]))
    ends = {"first": grid.numbers(defined[0]), "last": grid.numbers(defined[-1]), "times": len(defined)}
    if (grid["ess"][0, defined, 0] >= grid["n"][0, defined, 0] * (1 - _NOISE)).all():
        yield Finding("equal-weights", "note", ends, **grid.place())
    elif len(defined) > 1:
        (time,) = _highest(-grid["ess_fraction"][0, :, 0])
        yield Finding("ess-lowest", "note", ends | {"lowest": grid.numbers(time)}, **grid.place(time))
    else:
        time = defined[0]
        numbers = grid.numbers(time, 0, "deff", "n_half", "max_share", "min", "max")
        yield Finding("ess-overall", "note", numbers, **grid.place(time))
        if numbers["n"] >= thresholds.FEW_CONTRIBUTORS and numbers["n_half"] < 0.4 * numbers["n"]:
            part = {"part": numbers["n_half"] / numbers["n"]}
            yield Finding("concentration", "note", numbers | part, **grid.place(time))


def _groups(grid: Grid, tables: Mapping[str, pd.DataFrame]) -> Iterator[Finding]:
    if grid.shape[2] < 3:
        return
    fraction = grid["ess_fraction"][0]
    gap = np.where(grid["n"][0] >= thresholds.FEW_CONTRIBUTORS, fraction[:, :1] - fraction, np.nan)
    time, cell = _highest(gap)
    if gap[time, cell] >= thresholds.POOLING_GAP:
        numbers = grid.numbers(time, cell) | {
            "pooled": fraction[time, 0],
            "times_hidden": np.sum(gap[:, cell] >= thresholds.POOLING_GAP),
            "times": len(gap),
        }
        yield Finding("pooling-hides", "attention", numbers, **grid.place(time, cell))
    elif np.fmin.reduce(grid["ess"][0, :, 1:] / grid["n"][0, :, 1:], axis=None) < 1 - _NOISE:
        time, group = _highest(-fraction[:, 1:])
        yield Finding("group-lowest", "note", grid.numbers(time, group + 1), **grid.place(time, group + 1))
    within, between = (
        tables["pooling"][name].to_numpy()[: len(gap)] for name in ("within_loss", "between_loss")
    )
    (time,) = _highest(between / grid["n"][0, :, 0])
    if between[time] > max(within[time], thresholds.POOLING_GAP * grid["n"][0, time, 0]):
        numbers = grid.numbers(time) | {"within_loss": within[time], "between_loss": between[time]}
        yield Finding("between-groups", "note", numbers, **grid.place(time))


def _dominance(grid: Grid, tables: Mapping[str, pd.DataFrame]) -> Iterator[Finding]:
    """Two findings on one person are told as one."""
    weight, person = (
        _dominant_weight(grid, tables["dominant"]),
        _dominant_person(grid, tables.get("heaviest")),
    )
    if weight and person and weight.people == person.people:
        yield replace(weight, code=person.code, numbers={**person.numbers, "worst": weight.numbers})
    else:
        yield from filter(None, (weight, person))


def _dominant_weight(grid: Grid, dominant: pd.DataFrame) -> Finding | None:
    heavy = grid["max_share"][0] * grid["n"][0] >= thresholds.HEAVY_RATIO
    gain = np.where(heavy, grid["ess_without"][0, ..., 0] / grid["ess"][0] - 1, np.nan)
    time, cell = _highest(gain)
    if not gain[time, cell] >= thresholds.DOMINANT_GAIN:
        return None
    is_top = grid["is_top"][0]
    row = dominant.iloc[np.count_nonzero(is_top[:time]) + np.count_nonzero(is_top[time, :cell])]
    numbers = grid.numbers(time, cell, "max_share", "max") | {"ess_without": row["ess_without"]}
    return Finding("dominant-weight", "attention", numbers, **grid.place(time, cell), people=_person(row))


def _dominant_person(grid: Grid, heaviest: pd.DataFrame | None) -> Finding | None:
    if heaviest is None or heaviest.empty or heaviest["set"].iloc[0] != grid.study.sets[0].name:
        return None
    row, times = heaviest.iloc[0], np.count_nonzero(grid["n"][0, :, 0])
    if row["times_heaviest"] < max(3, thresholds.PERSISTENT_PART * times):
        return None
    numbers = {name: row[name] for name in ("times_heaviest", "max_weight", "max_share", "max_over_mean")}
    level = level_if(row["max_over_mean"] >= thresholds.HEAVY_RATIO)
    numbers |= {"times": times, "worst": None}
    return Finding("dominant-person", level, numbers, **grid.place(), people=_person(row))


def _person(row: pd.Series) -> tuple[Person]:
    return (Person(plain_label(row["id"]), row["alias"]),)  # type: ignore[arg-type]


def _parts(steps: Mapping[str, np.ndarray], which: int | slice) -> dict[str, float]:
    names = ("leavers", "reweighting", "entrants", "from_count", "from_concentration", "n_left", "n_entered")
    return {name: np.sum(steps[name][which]) for name in names}


def _whole_change(grid: Grid, steps: Mapping[str, np.ndarray]) -> Iterator[Finding]:
    ess = grid["ess"][0, :, 0]
    first, last = np.flatnonzero(~np.isnan(ess))[[0, -1]]
    change = ess[last] - ess[first]
    if abs(change) >= 0.01 * ess[first]:
        numbers = _parts(steps, slice(first, last)) | {"change": change}
        numbers |= {"first": grid.numbers(first), "last": grid.numbers(last)}
        yield Finding("ess-change", "note", numbers, **grid.place())


def _steps(grid: Grid, steps: Mapping[str, np.ndarray]) -> Iterator[Finding]:
    before, change = steps["ess_from"], steps["ess_to"] - steps["ess_from"]

    def step(index: int) -> dict[str, object]:
        ends = {"before": grid.numbers(index), "after": grid.numbers(index + 1), "change": change[index]}
        return _parts(steps, index) | ends

    falls = change < -_NOISE * before
    if falls.any():
        enough = falls & (grid["n"][0, 1:, 0] >= thresholds.FEW_CONTRIBUTORS)
        concentration = np.where(enough, -steps["from_concentration"] / before, 0)
        steep = concentration.max() >= thresholds.STEEP_DROP
        (index,) = _highest(concentration if steep else -change)
        yield Finding("ess-drop", level_if(steep), step(index), **grid.place(index + 1))
    if (rises := change > _NOISE * before).any():
        (index,) = _highest(change)
        numbers = step(index) | {"rises": rises.sum(), "steps": len(change)}
        yield Finding("ess-rises", "note", numbers, **grid.place(index + 1))


def _stabilized(grid: Grid) -> Iterator[Finding]:
    """The mean of a handful of weights says little, so such times count only if there are no others."""
    mean, n = grid["mean"][0, :, 0], grid["n"][0, :, 0]
    judged = (n >= min(thresholds.FEWEST_FOR_A_MEAN, n.max())) & ~np.isnan(mean)
    if not judged.any():
        return
    distance = np.where(judged, np.abs(mean - 1), 0)
    (time,) = _highest(np.where(judged, distance, np.nan))
    outside = np.sum(distance > thresholds.STABILIZED_TOLERANCE)
    numbers = {"mean": mean[time], "outside": outside, "times": judged.sum(), "all_times": judged.all()}
    numbers |= {"lowest": mean[judged].min(), "highest": mean[judged].max()}
    # One heavy weight can lift one visit's mean a little. A drift, or a large departure, is what matters.
    drifts = outside > judged.sum() / 5 or distance[time] > 2 * thresholds.STABILIZED_TOLERANCE
    yield Finding("stabilized-mean", level_if(drifts), numbers, **grid.place(time))
