"""What suppression hid. A group that is too small to show may be what most limits the study."""

from collections.abc import Iterator

import numpy as np

from essreport.analysis.keyed import Keyed
from essreport.model.result import Finding, level_if
from essreport.model.study import Study

RANKS = {"hidden-cells": (111, 18), "hidden-variables": (0, 96)}
_VARIABLES = (
    ("balance", "covariate", "smd_weighted"),
    ("correlations", "covariate", "weighted"),
    ("margins", "covariate", "n"),
    ("estimates", "outcome", "n"),
)


def applies(study: Study) -> bool:
    return study.suppressed


def findings(view: Keyed) -> Iterator[Finding]:
    yield from _cells(view)
    names = []
    for table, key, column in _VARIABLES:
        if table in view.tables:
            known = view.rows(table).groupby(key)[column].count()
            names += known.index[known == 0].tolist()
    if names:
        yield Finding("hidden-variables", "note", {"names": list(dict.fromkeys(names))}, view.focus)


def _cells(view: Keyed) -> Iterator[Finding]:
    hidden = view.values("redacted") == 1
    if hidden.any():
        leading = np.zeros_like(hidden)
        leading[view.horizon, view.leading_cells] = True
        # A pooled cell that is hidden beside a group is hidden for that group's sake.
        small = hidden & ((np.arange(hidden.shape[1]) > 0) | ~hidden[:, 1:].any(axis=1, keepdims=True))
        first = small & (leading & hidden).any(axis=1, keepdims=True)
        time, cell = np.argwhere(first if first.any() else small)[0]
        numbers = view.place(time, cell) | {
            "others": small.sum() - 1,
            "pooled": bool(cell and hidden[time, 0]),
        }
        yield Finding("hidden-cells", level_if(first.any()), numbers, **view.place(time, cell))
