"""One weight set as the findings see it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from essreport.analysis.grid import Grid, Position, rows_of_set


@dataclass(frozen=True)
class OneSet:
    grid: Grid
    position: int
    tables: Mapping[str, pd.DataFrame]

    @property
    def name(self) -> str:
        return self.grid.study.sets[self.position].name

    def __getitem__(self, name: str) -> np.ndarray:
        """By time and cell."""
        return self.grid[name][self.position]

    def pooled(self, name: str) -> np.ndarray:
        return self[name][:, 0]

    def rows_of(self, table: str) -> pd.DataFrame:
        return rows_of_set(self.tables[table], self.name)

    def place(self, time: Position | None = None, cell: Position = 0) -> dict[str, Any]:
        when = None if time is None else self.grid.time_label(time)
        return {"set": self.name, "time": when, "group": self.grid.group_label(cell)}

    def numbers(self, time: Position, cell: Position = 0, *more: str) -> dict[str, Any]:
        """A cell, as a finding quotes it."""
        values = {name: self[name][time, cell] for name in ("rows", "n", "ess", "ess_fraction", *more)}
        return {"time": self.grid.time_label(time), "group": self.grid.group_label(cell), **values}


def focus_of(grid: Grid) -> int:
    """The first set. Of repeated sets the first could be the best, so there it is the middle one."""
    if not grid.study.repeated:
        return 0
    lowest = np.fmin.reduce(grid["ess_fraction"][: len(grid.study.weight_names), :, 0], axis=1)
    return int(np.argsort(lowest, kind="stable")[max(int(np.sum(~np.isnan(lowest))) - 1, 0) // 2])
