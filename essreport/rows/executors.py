"""Where rows are kept and worked on. This is the executor for one machine; `cluster.py` has the other."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from essreport.model.rows import OnDemand, Rows
from essreport.rows.scratch import Kept, Scratch
from essreport.support.arrays import starts_of
from essreport.support.threads import map_threads

Stored = Any
"""Rows that an executor holds. Only that executor can look inside."""
Call = tuple[Callable[..., Any], Sequence[Stored]]
"""A function, and the rows to call it with."""

# Each visit is also the neighbour of two others, and has three arrays that both need.
_ARRAYS_AT_HAND = 12


class Executor(ABC):
    most_parts: int
    """Every chunk has a piece of every part, so their number is capped."""

    @abstractmethod
    def map(self, calls: Sequence[Call], largest: int, stage: str | None = None) -> list[Any]:
        """The results, in order. `largest` is the most rows that one call gets."""

    @abstractmethod
    def keep(self, calls: Sequence[Call], largest: int, stage: str) -> list[tuple[Stored, Any]]:
        """Each call takes one lot of rows, and returns rows and a small note. The rows stay there."""

    @abstractmethod
    def gather(self, chunks: Sequence[Stored], edges: np.ndarray) -> list[Stored]:
        """Part p is the rows from `edges[c, p]` up to `edges[c, p + 1]` of every chunk c."""


class Threads(Executor):
    """Rows are in memory, or past a budget in a scratch file."""

    most_parts = 1_000

    def __init__(self, scratch: Scratch) -> None:
        self._scratch = scratch
        self._at_hand = lru_cache(_ARRAYS_AT_HAND)(_whole)

    def store(self, rows: Rows) -> Stored:
        return {name: self._scratch.keep(values) for name, values in rows.items()}

    def map(self, calls: Sequence[Call], largest: int, stage: str | None = None) -> list[Any]:
        # In a long pass only neighbours are read again, and keeping other arrays would set the peak.
        again = len(calls) <= _ARRAYS_AT_HAND or any(len(arguments) > 1 for _, arguments in calls)

        def done(call: Call) -> Any:
            return call[0](*(self._opened(stored, again) for stored in call[1]))

        return map_threads(done, calls, largest, stage)

    def keep(self, calls: Sequence[Call], largest: int, stage: str) -> list[tuple[Stored, Any]]:
        def kept(call: Call) -> tuple[Stored, Any]:
            work, (stored,) = call
            rows, note = work(given := self._opened(stored, again=False))
            # What comes back untouched, as most of a sorted table does, is not stored a second time.
            arrays, known = dict(rows), {id(values): stored[name] for name, values in given.used.items()}
            fresh = self.store({name: values for name, values in arrays.items() if id(values) not in known})
            return {name: known.get(id(values), fresh.get(name)) for name, values in arrays.items()}, note

        return map_threads(kept, calls, largest, stage)

    def gather(self, chunks: Sequence[Stored], edges: np.ndarray) -> list[Stored]:
        columns = {name: [chunk[name] for chunk in chunks] for name in chunks[0]}
        return [
            {name: _Joined(own, starts, stops) for name, own in columns.items()}
            for starts, stops in pairwise(edges.T)
        ]

    def _opened(self, stored: Stored, again: bool) -> OnDemand:
        def read(name: str) -> np.ndarray:
            return (self._at_hand if again and isinstance(stored[name], _Joined) else _whole)(stored[name])

        return OnDemand(stored, read)


class _Joined:
    """A piece of each of several arrays, end to end. Slice it to get an array."""

    def __init__(self, arrays: Sequence["Kept | _Joined"], starts: np.ndarray, stops: np.ndarray) -> None:
        self._arrays, self._starts, self._stops = arrays, starts, stops

    def __getitem__(self, part: slice) -> np.ndarray:
        sizes = self._stops - self._starts
        ends = np.array(part.indices(int(sizes.sum()))[:2])[:, None] + self._starts - starts_of(sizes)
        starts, stops = np.clip(ends, self._starts, self._stops).tolist()
        pieces = [array[a:b] for array, a, b in zip(self._arrays, starts, stops) if a < b]
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces or [self._arrays[0][:0]])


def _whole(kept: Kept | _Joined) -> np.ndarray:
    return kept[:]
