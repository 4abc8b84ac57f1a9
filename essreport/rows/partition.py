"""Brings together the rows that share a time, or a person, on whichever executor holds them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from essreport.model.rows import Rows
from essreport.rows.executors import Call, Executor, Stored
from essreport.support.arrays import group_by, pack

ROWS_OF_TIMES = 1 << 17
ROWS_OF_PEOPLE = 1 << 19


@dataclass(frozen=True)
class Division:
    """Which values of the array `by` go into one part. Each level of the set column has parts of its own."""

    by: str
    edges: np.ndarray
    n_levels: int
    without: Collection[str] = ()
    """Arrays that the parts do not get."""
    only: Sequence[int] | None = None
    """The parts that get their rows, if the others stay empty."""

    @classmethod
    def by_time(cls, rows: np.ndarray, n_levels: int, executor: Executor) -> "Division":
        """`rows` is how many there are at each time."""
        target = max(ROWS_OF_TIMES, int(rows.sum()) // executor.most_parts)
        return cls("time", pack(np.maximum(rows // n_levels, 1), target), n_levels)

    @classmethod
    def evenly(cls, by: str, values: int, rows: int, n_levels: int, executor: Executor) -> "Division":
        parts = max(min(rows // ROWS_OF_PEOPLE // n_levels + 1, executor.most_parts // n_levels, values), 1)
        return cls(by, np.arange(parts + 1) * values // parts, n_levels)

    @property
    def per_level(self) -> int:
        return len(self.edges) - 1

    @property
    def one_value_each(self) -> bool:
        return bool(self.per_level == self.edges[-1])

    def parts(self, level: int) -> range:
        return range(level * self.per_level, (level + 1) * self.per_level)

    def values(self, part: int) -> range:
        index = part % self.per_level
        return range(int(self.edges[index]), int(self.edges[index + 1]))

    def part_of(self, rows: Rows) -> np.ndarray:
        part = rows[self.by]
        if not self.one_value_each:
            part = np.repeat(np.arange(self.per_level, dtype=np.int32), np.diff(self.edges)).take(part)
        return rows["set"].astype(np.int32) * self.per_level + part if "set" in rows else part


@dataclass(frozen=True)
class Partition:
    executor: Executor
    division: Division
    parts: Sequence[Stored]
    sizes: np.ndarray
    notes: Sequence[Any]
    """What each source had to say."""

    @property
    def largest(self) -> int:
        return int(self.sizes.max())

    def first_filled(self, level: int) -> int:
        own = self.division.parts(level)
        return next((part for part in own if self.sizes[part]), own[0])


def partition(executor: Executor, sources: Sequence[Call], largest: int, division: Division) -> Partition:
    """Each source returns some rows and a note. Rows keep their order within a part."""
    calls = [(partial(_sorted, division, source), rows) for source, rows in sources]
    chunks, outcomes = zip(*executor.keep(calls, largest, "Sorting"))
    counts, notes = zip(*outcomes)
    edges = np.cumsum(np.pad(counts, ((0, 0), (1, 0))), axis=1)
    return Partition(executor, division, executor.gather(chunks, edges), np.sum(counts, axis=0), notes)


def _sorted(division: Division, source: Callable[..., Any], *stored: Rows) -> tuple[Rows, Any]:
    rows, note = source(*stored)
    part, n_parts = division.part_of(rows), division.per_level * division.n_levels
    unwanted = set(division.without)
    if division.by == "time":  # The part says these, and no later partition needs them.
        unwanted |= {"set", "time"} if division.one_value_each else {"set"}
    rows = {name: rows[name] for name in rows if name not in unwanted}
    if division.only is not None:
        which = np.flatnonzero(np.isin(part, division.only))
        rows, part = {name: values.take(which) for name, values in rows.items()}, part[which]
    if (part[1:] >= part[:-1]).all():
        return rows, (np.bincount(part, minlength=n_parts), note)
    order, counts = group_by(part, n_parts)
    return {name: values.take(order, mode="wrap") for name, values in rows.items()}, (counts, note)
