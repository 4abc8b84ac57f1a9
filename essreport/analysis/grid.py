"""Every cell's statistics as arrays by set, time and group, and the key columns that label them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from essreport.analysis.baseline import Baseline
from essreport.analysis.kernels.scales import Weigher, scale_of
from essreport.model.labels import Label, Levels
from essreport.model.study import Study
from essreport.support.arrays import lowest_at


def categories(values: Sequence[Any] | pd.Index) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(values, ordered=True)


def _index(levels: Levels | None) -> pd.Index:
    if levels is None:
        return pd.Index([], dtype=str)
    dated = pa.types.is_date(levels.values.type)
    return pd.Index((levels.values.cast(pa.timestamp("s")) if dated else levels.values).to_pandas())


class Heaviest(NamedTuple):
    """Who is at each place where `is_top` holds."""

    ids: pa.Array
    person: np.ndarray
    """Codes from 0 in the order of the ids, so that a file and a frame give the same aliases."""
    people: np.ndarray
    """For each of those codes, the person as the rows have it."""
    numbers: Mapping[str, np.ndarray]


@dataclass(frozen=True)
class BareGrid:
    """Numbers and their labels, with no way back to the rows. Suppression makes one of rounded numbers."""

    study: Study
    times: Levels | None
    groups: Levels | None
    arrays: Mapping[str, np.ndarray]
    """By set, time and cell. Cell 0 is the pooled one, and cell g + 1 is group g."""
    overall: dict[str, np.ndarray]
    """Over all times, by set: as given, and then for each percent."""

    def __getitem__(self, name: str) -> np.ndarray:
        return self.arrays[name]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.arrays["n"].shape

    def set_column(self, positions: np.ndarray) -> pd.Categorical:
        return pd.Categorical.from_codes(positions, dtype=self._types["set"], validate=False)

    def time_column(self, positions: np.ndarray) -> Any:
        """Numbers, dates or an ordered categorical."""
        times = self._types["time"]
        if self.times is None:
            positions = np.full(len(positions), -1, np.int8)
        elif times.categories.dtype.kind in "iufM":
            return times.categories.array.take(positions)
        return pd.Categorical.from_codes(positions, dtype=times, validate=False)

    def label_column(self, times: Sequence[Label]) -> Any:
        """For times as findings have them. Numbers and dates may lie between those of the grid."""
        kind = self._types["time"].categories.dtype.kind
        if self.times is None or kind not in "iufM":
            return pd.Categorical(times, dtype=self._types["time"])
        return pd.to_datetime(list(times), format="ISO8601") if kind == "M" else np.array(times)

    def group_column(self, cells: np.ndarray) -> pd.Categorical:
        return pd.Categorical.from_codes(cells - 1, dtype=self._types["group"], validate=False)

    @cached_property
    def focus(self) -> int:
        """The first set, or the last stage. Of repeated sets it is the middle one, not by chance the best."""
        if not self.study.repeated:
            return len(self.study.weight_names) - 1 if self.study.sets_are == "stages" else 0
        lowest = np.fmin.reduce(self["ess_fraction"][: len(self.study.weight_names), :, 0], axis=1)
        return int(np.argsort(lowest, kind="stable")[max(int(np.sum(~np.isnan(lowest))) - 1, 0) // 2])

    @cached_property
    def _types(self) -> dict[str, pd.CategoricalDtype]:
        names = [name for name, _ in self.study.sets]
        return {
            "set": categories(names),
            "time": categories(_index(self.times)),
            "group": categories(_index(self.groups)),
        }


@dataclass(frozen=True)
class Grid(BareGrid):
    heaviest: Heaviest
    cut_offs: np.ndarray
    """By set and percent: the lowest and highest weight allowed; logs if the rows are."""
    shifts: np.ndarray
    """By set: what brings the largest weight near 1. See `kernels.scales`."""
    baselines: Sequence[Baseline]

    def weigher(self, position: int, log: bool) -> Weigher:
        return Weigher(scale_of(log), self.shifts[position], self.cut_offs[position])


def positions(*shape: int) -> list[np.ndarray]:
    """For each axis, the position on it of every element of an array of this shape."""
    small = np.int16 if max(shape) < 1 << 15 else np.int32
    return [np.broadcast_to(axis, shape).ravel() for axis in np.indices(shape, small, sparse=True)]


def frame(columns: Mapping[str, Any]) -> pd.DataFrame:
    flat = {name: v.ravel() if isinstance(v, np.ndarray) else v for name, v in columns.items()}
    return pd.DataFrame(flat, copy=False)


def whole_numbers(values: np.ndarray) -> pd.arrays.IntegerArray:
    """Counts that can be undefined."""
    missing = np.isnan(values.ravel())
    return pd.arrays.IntegerArray(np.where(missing, 0, values.ravel()).astype(np.int64), missing)


def lowest_over_time(ess: np.ndarray, fraction: np.ndarray) -> dict[str, np.ndarray]:
    """The lowest ESS fraction along the last axis, and the ESS then."""
    columns, time = {"lowest_fraction": fraction, "ess_at_lowest": ess}, lowest_at(fraction)[..., None]
    return {name: np.take_along_axis(values, time, -1) for name, values in columns.items()}
