"""The tables, read by key. No row's position counts, and what is dropped or blanked reads as NaN."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from essreport.model.labels import plain_label
from essreport.model.result import Person
from essreport.model.study import Study

Position = int | np.integer

_FEWEST_OWN_TIMES = 20
_MOST_CONTINUING = 0.2
_NOT_ALWAYS_SAVED = ("bias", "draws_needed", "high_k_share", "high_k_fraction")
_QUOTED = ("rows", "n", "ess", "ess_fraction")


class Keyed:
    """Arrays are by time and cell, for the set in focus. Cell 0 is the pooled one, and g + 1 is group g."""

    def __init__(self, study: Study, tables: Mapping[str, pd.DataFrame], focus: str) -> None:
        self.study, self.tables, self.focus = study, tables, focus
        self.position = study.weight_names.index(focus)
        self._kept: dict[tuple, np.ndarray] = {}
        self._in_order: dict[str, bool] = {}

    def rows(self, table: str) -> pd.DataFrame:
        """Those of the set in focus, in no particular order."""
        return rows_of_set(self.tables[table], self.focus)

    def record(self, table: str, *needed: str) -> dict[str, Any]:
        """The one row of the set in focus; empty if it is lost, or a number that is needed."""
        rows = self.rows(table).to_dict("records")
        return next((row for row in rows if all(pd.notna(row[name]) for name in needed)), {})

    def each_set(self, table: str) -> pd.DataFrame:
        """A table with one row a set, indexed by the set's position and in that order."""
        rows = self.tables[table]
        return rows.set_axis(rows["set"].array.codes.astype(int)).sort_index()

    @cached_property
    def summaries(self) -> pd.DataFrame:
        """Of draws: `distribution` beside `likelihood`, in the order of the sets. What is lacking is NaN."""
        each = self.each_set("distribution").join(self.each_set("likelihood").drop(columns="set"))
        numbers = {name: floats(each[name]) for name in each if name != "set"}
        return pd.DataFrame({"set": each["set"]} | dict.fromkeys(_NOT_ALWAYS_SAVED, np.nan) | numbers)

    @cached_property
    def groups(self) -> list[Any]:
        """None, for the pooled cell, and then the groups."""
        return [None, *self.tables["cells"]["group"].array.categories.tolist()]

    @cached_property
    def times(self) -> pd.Series:
        """One missing value where the study has no times."""
        column = self.tables["cells"]["time"]
        if isinstance(column.dtype, pd.CategoricalDtype):
            return pd.Series(list(column.dtype.categories) or [None], dtype=column.dtype)
        return pd.Series(column.unique()).sort_values(ignore_index=True)

    @property
    def arms(self) -> list[int]:
        """The cells that are compared, the treated first; or the pooled one, if there are no two groups."""
        groups = self.study.contrast.groups if self.study.contrast else ()
        if len(groups) < 2:
            return [0]
        return [at + 1 for at in (groups[::-1] if len(groups) == 2 else sorted(groups))]

    @property
    def leading_cells(self) -> list[int]:
        return self.arms if self.study.has_arms else [0]

    def to_horizon(self, values: np.ndarray) -> np.ndarray:
        """What findings may rest on. The last few people of a cohort are no headline."""
        values = np.array(values, float)
        values[self.horizon + 1 :] = np.nan
        if self.cloned:
            values[(slice(None), 0)[: values.ndim]] = np.nan
        return values

    @cached_property
    def horizon(self) -> int:
        """The position of the last time that is not after the horizon."""
        if (horizon := self.study.horizon) is None:
            return len(self.times) - 1
        if horizon in (labels := [plain_label(time) for time in self.times]):
            return labels.index(horizon)
        return max(sum(label is not None and label < horizon for label in labels) - 1, 0)  # type: ignore[operator]

    def time_to_tell(self, known: np.ndarray | None = None) -> int:
        """The last of these times up to the horizon, or else the first. By default, of those with an ESS."""
        known = ~np.isnan(self.pooled("ess")) if known is None else known
        early = np.flatnonzero(known[: self.horizon + 1])
        return int(early[-1] if len(early) else known.argmax())

    @cached_property
    def cloned(self) -> bool:
        """Whether someone is in two groups at once, so that a pooled cell counts people twice."""
        if len(self.groups) < 3 or "n_people" not in self.tables["cells"]:
            return False
        people = self.values("n_people")
        return bool((people[:, 1:].sum(axis=1) > people[:, 0]).any())

    @property
    def over_time(self) -> bool:
        return "changes" in self.tables

    def locate(self, table: str, **keys: Any) -> np.ndarray:
        """The row of `table` by set, time and cell, or -1. An axis that it has no key for has length 1.

        `keys` fix its other key columns, and `group=None` asks for the pooled cell alone. A change is
        found under the time at which it ends.
        """
        if (name := (table, *keys.items())) not in self._kept:
            rows = self.tables[table]
            chosen = np.ones(len(rows), bool)
            for key, value in keys.items():
                chosen &= rows[key].array.isna() if value is None else rows[key].to_numpy() == value
            at = np.flatnonzero(chosen)
            self._kept[name] = self._scatter(rows, at, at if keys else slice(None), "group" not in keys)
        return self._kept[name]

    def _scatter(self, rows: pd.DataFrame, numbers: np.ndarray, at: Any, by_group: bool) -> np.ndarray:
        times = rows["time" if "time" in rows else "time_to"].array[at]
        coded = isinstance(times, pd.Categorical)
        slots = np.maximum(times.codes, 0, dtype=np.intp) if coded else self._time_index.get_indexer(times)
        shape, unknown = [1, len(self.times), 1], slots < 0
        if "set" in rows:
            shape[0] = len(self.study.sets)
            slots += np.multiply(rows["set"].array.codes[at], shape[1], dtype=np.intp)
        if by_group and "group" in rows:
            shape[2] = len(self.groups)
            slots = slots * shape[2] + 1 + rows["group"].array.codes[at]
        slots[unknown] = -1  # A time that `cells` has lost goes to a spare slot.
        located = np.full(np.prod(shape) + 1, -1)
        located[slots] = numbers
        return located[:-1].reshape(shape)

    @cached_property
    def _time_index(self) -> pd.Index:
        return pd.Index(self.times)

    def _read(self, column: str, table: str, **keys: Any) -> np.ndarray:
        located, series = self.locate(table, **keys), self.tables[table][column]
        values = series.to_numpy() if series.dtype.name in ("float64", "int64") else floats(series)
        if table not in self._in_order and not keys:
            self._in_order[table] = np.array_equal(located.ravel(), np.arange(len(values)))
        if not keys and self._in_order[table]:  # As the analysis lays it out, so nothing need be moved.
            return values.astype(float, copy=False).reshape(located.shape)
        found = values.take(located).astype(float, copy=False) if len(values) else np.empty(located.shape)
        found[located < 0] = np.nan
        return found

    @cached_property
    def _cells(self) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """A cell is quoted whole, so one that lacks any of these numbers counts as lost."""
        quoted = {name: self._read(name, "cells") for name in _QUOTED}
        rows, n, ess, fraction = map(np.isnan, quoted.values())
        return quoted, rows | n | (ess != fraction)

    def by_set(self, column: str, table: str = "cells", **keys: Any) -> np.ndarray:
        if (name := (table, column, *keys.items())) not in self._kept:
            quoted, lost = self._cells if table == "cells" and column != "redacted" else ({}, False)
            values = quoted[column] if column in quoted else self._read(column, table, **keys)
            self._kept[name] = np.where(lost, np.nan, values) if np.any(lost) else values
        return self._kept[name]

    def values(self, column: str, table: str = "cells", **keys: Any) -> np.ndarray:
        return self.by_set(column, table, **keys)[self.position]

    def pooled(self, column: str, table: str = "cells", **keys: Any) -> np.ndarray:
        """By time."""
        if table != "cells" and "group" in self.tables[table]:
            keys["group"] = None
        return self.values(column, table, **keys)[:, 0]

    def place(self, time: Position | None = None, cell: Position = 0) -> dict[str, Any]:
        when = None if time is None else plain_label(self.times.array[time])
        return {"set": self.focus, "time": when, "group": plain_label(self.groups[cell])}

    def numbers(self, time: Position, cell: Position = 0, *more: str) -> dict[str, Any]:
        """A cell, as a finding quotes it."""
        _, when, group = self.place(time, cell).values()
        values = {name: self.values(name)[time, cell] for name in (*_QUOTED, *more)}
        return {"time": when, "group": group, **values} | {name: whole(values[name]) for name in _QUOTED[:2]}

    @cached_property
    def own_times(self) -> bool:
        """Few people share a time, and few are there at the next: these are dates of visits, not visits.

        A long tail of few people is no such case, as they continue. Nor are cross-sections, with a row each.
        """
        study, rows = self.study, self.pooled("rows")
        rows = rows[~np.isnan(rows)]
        people = study.people or rows.sum()
        if study.layout != "long" or min(len(rows), people) < _FEWEST_OWN_TIMES:
            return False
        before = self.pooled("n")[:-1]
        staying = np.nansum(before - self.pooled("n_left", "changes")[1:])
        if study.linked and staying >= _MOST_CONTINUING * np.nansum(before):
            return False
        typical = np.median(rows)
        return bool(typical <= 2 or (rows.sum() >= 2 * people and typical <= people / 10))

    @cached_property
    def has_ess(self) -> bool:
        """Whether there is an ESS to speak of. With own times, any would mislead."""
        return not (self.own_times or np.isnan(self.values("ess")).all())


def rows_of_set(table: pd.DataFrame, name: str) -> pd.DataFrame:
    sets = table["set"].array
    return table[sets == name] if len(sets.categories) > 1 else table


def floats(column: pd.Series) -> np.ndarray:
    return column.to_numpy(float, na_value=np.nan)


def whole(value: float) -> int | None:
    return None if np.isnan(value) else int(value)


def highest_at(values: np.ndarray) -> tuple[int, ...]:
    """Passes over NaN, and is the first place if there is nothing else."""
    return np.unravel_index(np.fmax(values, -np.inf).argmax(), values.shape)


def leading(rows: pd.DataFrame, most: int, *keys: np.ndarray) -> pd.DataFrame:
    """The people with the lowest keys, and none whose first key is NaN. Ties go A, B, ... Z, AA."""
    limit = np.partition(np.fmin(keys[0], np.inf), most)[most] if most < len(rows) else np.inf
    near = np.flatnonzero(keys[0] <= limit)
    alias = rows["alias"].array[near].to_numpy(str)
    order = np.lexsort((alias, np.strings.str_len(alias), *(key[near] for key in reversed(keys))))
    return rows.iloc[near[order[:most]]]


def people_of(rows: pd.DataFrame) -> tuple[Person, ...]:
    return tuple(map(Person, rows["id"].tolist(), rows["alias"].tolist()))
