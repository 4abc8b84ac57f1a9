"""Checked rows as named arrays, handed to the analysis a part at a time, wherever they are kept."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from essreport.model.ids import Ids
from essreport.model.labels import Levels
from essreport.model.study import GivenEstimate, Study
from essreport.support.arrays import code_type, run_starts

Result = TypeVar("Result")

Rows = Mapping[str, np.ndarray]
"""Arrays of one length, by role, in no particular order. They may be shared, so never write to them.

`weight` is NaN where it is missing. `unit` stands for the id, and `person` for the person. A label, such as
`time` or `group`, is a position among its levels. Where a role has several columns, each has a name of its
own: see `array_name`.
"""


def array_name(role: str, column: str) -> str:
    return f"{role}:{column}"


class OnDemand(Mapping[str, np.ndarray]):
    """Rows whose arrays are read when they are first used, so that a pass pays only for those it needs."""

    def __init__(self, names: Collection[str], read: Callable[[str], np.ndarray]) -> None:
        self._names, self._read = names, read
        self.used: dict[str, np.ndarray] = {}

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self.used:
            self.used[name] = self._read(name)
        return self.used[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def selection(rows: Rows, which: np.ndarray | slice = slice(None), **aliases: str) -> Rows:
    """Some of the rows, with arrays under further names."""
    names = {name: name for name in rows} | aliases
    return OnDemand(names, lambda name: rows[names[name]][which])


class Visits(NamedTuple):
    """All rows of one weight set at consecutive times. A study without times has the one time 0."""

    times: range
    rows: Rows
    neighbours: tuple["Visits", ...] = ()
    """The time just before and the time just after, if people are linked."""

    def steps(self) -> np.ndarray:
        """How many times each row comes after the first of them."""
        if len(self.times) == 1:
            return np.zeros(len(self.rows["weight"]), np.uint8)
        return (self.rows["time"] - np.int32(self.times.start)).astype(code_type(len(self.times)))

    def cells(self, n_groups: int) -> np.ndarray:
        """Each row's cell, by time and then by group. The type has room for one more."""
        kind = code_type(len(self.times) * n_groups)
        return self.steps() * kind.type(n_groups) + np.asarray(self.rows.get("group", 0), kind)


class Histories(NamedTuple):
    """All rows of some people in one weight set, by unit and then by time.

    Interval rows are whole here: they have `start` and `stop` in place of a time.
    """

    rows: Rows
    first: np.ndarray
    """Where each unit's rows begin."""
    counts: np.ndarray

    @classmethod
    def of(cls, rows: Rows) -> "Histories":
        first = run_starts(rows["unit"])
        return cls(rows, first, np.diff(first, append=len(rows["unit"])))

    def previous(self, values: np.ndarray, none: float) -> np.ndarray:
        """The value in the same unit's row before."""
        earlier = np.roll(values, 1)
        earlier[self.first] = none
        return earlier


class HistoryFault(Exception):
    """Raised with a unit, its time or stop, and the rest of a sentence in which `{where}` is the row."""


class RepeatedId(Exception):
    """Raised with a time's position and a unit; whoever holds the rows then says where they are."""


class DesignFault(Exception):
    """Raised with a time's position, a unit, a message, and the names and values that it quotes.

    In the message `{where}` is the row, `{0}` is the first thing to quote, and `{fpc}` is that column.
    """


class Target(NamedTuple):
    covariate: str
    level: str | None
    value: float
    """A mean if there is no level, and else a count or a share."""


class WeightSet(ABC):
    log: bool
    """Whether `weight` holds logarithms: as given, or because a product left the range of float64."""

    @abstractmethod
    def map_weights(self, work: Callable[[np.ndarray], Result]) -> list[Result]:
        """`work` on pieces that together hold each weight once."""

    @abstractmethod
    def map_visits(self, work: Callable[[Visits], Result]) -> list[Result]:
        """`work` on visits that cover all times, in order. They may lack the covariates and the event."""

    @abstractmethod
    def at_first_time(self, work: Callable[[int, Rows], Result]) -> Result:
        """`work` on the first time at which the set has rows, and on those."""

    @abstractmethod
    def map_histories(self, work: Callable[[Histories], Result]) -> list[Result]:
        """`work` on histories that hold each person once. It needs `event`, or covariates over time."""


@dataclass(frozen=True)
class Weights:
    study: Study
    sets: tuple[WeightSet, ...]
    levels: Mapping[str, Levels]
    """Of each array of the rows that holds labels."""
    ids: Ids
    people: Ids | None
    """There only if `person` was given."""
    replicates: tuple[str, ...]
    """The names of the arrays of replicate weights."""
    targets: tuple[Target, ...] = ()
    """Their columns are the arrays `array_name("targets", covariate)`."""
    estimates: tuple[GivenEstimate, ...] = ()

    @property
    def times(self) -> Levels | None:
        return self.levels.get("time")

    @property
    def groups(self) -> Levels | None:
        return self.levels.get("group")


class DrawBlock(NamedTuple):
    """Some individuals' draws, one individual after another, in arrays that the receiver may overwrite."""

    rows: Rows
    counts: np.ndarray
    units: np.ndarray


class DrawSet(ABC):
    log: bool

    @abstractmethod
    def fewest_in_order(self) -> int:
        """The fewest draws that an individual has, if blocks hold them in the order drawn; else 0."""

    @abstractmethod
    def map_blocks(self, work: Callable[[DrawBlock], Result]) -> list[Result]:
        """`work` on blocks that hold each individual once."""


@dataclass(frozen=True)
class Draws:
    study: Study
    sets: tuple[DrawSet, ...]
    ids: Ids
