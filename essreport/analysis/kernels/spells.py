"""Rows as spells on a clock: a row of a long table covers its one time, and an interval all within it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from essreport.model.rows import Rows


class Spells(NamedTuple):
    """Positions on the clock, both included. A spell that covers no time has `last` before `first`."""

    first: np.ndarray
    last: np.ndarray

    @classmethod
    def of(cls, rows: Rows, clock: np.ndarray) -> "Spells":
        if "stop" not in rows:
            time = rows["time"].astype(np.intp)
            return cls(time, time)
        first, after = (np.searchsorted(clock, rows[end], "right") for end in ("start", "stop"))
        return cls(first, after - 1)

    def only(self, which: np.ndarray | slice) -> "Spells":
        first = self.first[which]
        return Spells(first, first if self.last is self.first else self.last[which])

    def tallier(self, key: np.ndarray, shape: tuple[int, int]) -> Callable[[np.ndarray | None], np.ndarray]:
        """It gives the sum of values, or the number of spells, by key and time. Each must cover a time."""
        offset = key.astype(np.intp) * shape[1]
        ends = [offset + self.last] if self.last is self.first else [offset + self.last, offset + self.first]

        def totals(values: np.ndarray | None) -> np.ndarray:
            ending, *starting = (np.bincount(end, values, shape[0] * shape[1]).reshape(shape) for end in ends)
            return np.cumsum(starting[0] - ending, axis=1) + ending if starting else ending

        return totals

    def reader(self, key: np.ndarray, n_times: int) -> Callable[[np.ndarray], np.ndarray]:
        """From an array by key and time, it gives each spell's sum over the times that it covers."""
        if self.last is self.first:
            return partial(np.take, indices=key * n_times + self.last, mode="wrap")
        before, after = (key * (n_times + 1) + end for end in (self.first, self.last + 1))

        def sums(by_key_and_time: np.ndarray) -> np.ndarray:
            running = np.pad(np.cumsum(by_key_and_time, axis=1), ((0, 0), (1, 0)))
            return running.take(after) - running.take(before)

        return sums
