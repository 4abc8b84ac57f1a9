"""Findings on who is in the data, and on input that may not be what the user thinks it is."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from essreport.analysis import thresholds
from essreport.analysis.findings import Finding, level_if
from essreport.analysis.grid import Grid
from essreport.study import Study

_FEWEST_OWN_TIMES = 20
_MOST_PLACES_NAMED = 3


def lookalike_findings(study: Study) -> Iterator[Finding]:
    if study.lookalikes:
        yield Finding("lookalike-labels", "attention", {"labels": study.lookalikes})


def input_findings(grid: Grid) -> Iterator[Finding]:
    yield from lookalike_findings(grid.study)
    rows, n = grid["rows"][0, :, 0], grid["n"][0, :, 0]
    if own_times := _has_own_times(grid.study, rows):
        numbers = {"times": len(rows), "median_rows": np.median(rows), "people": grid.study.people}
        yield Finding("own-times", "attention", numbers)
    else:
        yield from _few_contributors(grid)
    yield from _undefined(grid, empty_too=not own_times)

    weights = slice(len(grid.study.weight_names))
    negative = grid["n_negative"][weights, :, 0].sum(axis=1)
    if negative.any():
        position = int(negative.argmax())
        numbers = {"negative": negative[position], "contributors": grid["n"][position, :, 0].sum()}
        yield Finding("negative-weights", "attention", numbers, grid.study.sets[position].name)
    if missing := grid["n_missing"][0, :, 0].sum():
        yield Finding("missing-weights", "note", {"missing": missing, "rows": rows.sum()}, **grid.place())
    if any((np.isnan(grid[name][0, :, 0]) & (n > 0)).any() for name in ("sum_w", "min", "max")):
        yield Finding("out-of-range", "note", **grid.place())


def _has_own_times(study: Study, rows: np.ndarray) -> bool:
    """Most times hold a row or two, although there are many people: these are dates of visits, not visits."""
    people = study.people or rows.sum()
    sparse = np.median(rows) <= max(2, 0.02 * (study.people or 0)) and rows.sum() >= people
    return bool(study.layout == "long" and min(len(rows), people) >= _FEWEST_OWN_TIMES and sparse)


def _places(grid: Grid, mask: np.ndarray) -> list[dict[str, object]]:
    return [grid.numbers(time, cell) for time, cell in np.argwhere(mask)[:_MOST_PLACES_NAMED]]


def _without_repeats(mask: np.ndarray) -> np.ndarray:
    """Where a remark holds for the pooled cell, it goes without saying for the groups."""
    return mask & ~(mask[..., :1] & (np.arange(mask.shape[-1]) > 0))


def _undefined(grid: Grid, empty_too: bool) -> Iterator[Finding]:
    weights = slice(len(grid.study.weight_names))
    undefined = np.isnan(grid["ess"][weights]) & (empty_too | (grid["rows"][weights] > 0))
    if not undefined.any():
        return
    position = int(undefined.any(axis=(1, 2)).argmax())
    mask = _without_repeats(undefined[position])
    with_rows = np.count_nonzero(mask & (grid["rows"][position] > 0))
    places = _places(grid, mask)
    numbers = {
        "cells": mask.sum(),
        "with_rows": with_rows,
        "places": [{k: p[k] for k in ("time", "group")} for p in places],
    }
    numbers["sets"] = undefined.any(axis=(1, 2)).sum()
    place: dict[str, Any] = grid.place(*np.argwhere(mask)[0]) | {"set": grid.study.sets[position].name}
    yield Finding("undefined-cells", level_if(with_rows), numbers, **place)


def _few_contributors(grid: Grid) -> Iterator[Finding]:
    n = grid["n"][0]
    few = (n > 0) & (n < thresholds.FEW_CONTRIBUTORS)
    if not few.any():
        return
    pooled = few[:, 0]
    if pooled.any():  # The pooled cell says it for all groups.
        few = few & (np.arange(n.shape[1]) == 0)
    time, cell = np.unravel_index(np.where(few, n, np.inf).argmin(), n.shape)
    first = few[:, cell].argmax()
    numbers = grid.numbers(time, cell) | {
        "times": few[:, cell].sum(),
        "all_times": len(n),
        "from": grid.time_label(first) if (n[first:, cell] < thresholds.FEW_CONTRIBUTORS).all() else None,
        "other_groups": few.any(axis=0).sum() - 1,
    }
    yield Finding("few-contributors", "note", numbers, **grid.place(time, cell))
