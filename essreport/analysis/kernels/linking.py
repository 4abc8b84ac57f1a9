"""Finds each row's person at the time before and the time after, and anyone who is there twice."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from essreport.analysis.kernels.scales import Scale
from essreport.model.rows import RepeatedId, Rows, Visits
from essreport.support.arrays import code_type

ABSENT, IDLE, FIRST_GROUP = 0, 1, 2
"""A *state*: no row, a row that does not contribute, or `FIRST_GROUP` plus the group of a contributor."""

_SPARSEST_TABLE = 24


def states(rows: Rows, contributes: np.ndarray, n_groups: int) -> np.ndarray:
    state = contributes.astype(code_type(n_groups + FIRST_GROUP))
    if "group" in rows:
        state *= rows["group"].astype(state.dtype, copy=False) + 1
    state += IDLE
    return state


def link(visits: Visits, own: np.ndarray, n_groups: int, scale: Scale) -> tuple[np.ndarray, np.ndarray]:
    """For each row, whose state is `own`, the state of its person one time earlier and one time later."""
    if not len(own):
        return own, own
    parts = [visits, *(other for other in visits.neighbours if len(other.rows["unit"]))]
    marks = [own, *(states(rows, scale.contributes(rows["weight"]), n_groups) for _, rows, _ in parts[1:])]
    units = [part.rows["unit"] for part in parts]
    low = min(int(unit.min()) for unit in units)
    width = max(int(unit.max()) for unit in units) - low + 1
    # A slot is a unit's place in a table with a line for each time, the neighbours' first and last.
    slots = [_slots(part, visits.times.start - 1, width, low) for part in parts]
    look_up, distinct = _table(slots, marks, width * (len(visits.times) + 2), width)
    if distinct < sum(map(len, slots)):
        taken = np.sort(np.concatenate(slots))
        line, unit = divmod(int(taken[(taken[1:] == taken[:-1]).argmax()]), width)
        raise RepeatedId(visits.times.start - 1 + line, unit + low)
    return look_up(slots[0] - width)


def _slots(visits: Visits, first_time: int, width: int, low: int) -> np.ndarray:
    slots = np.add(visits.rows["unit"], (visits.times.start - first_time) * width - low, dtype=np.intp)
    return slots if len(visits.times) == 1 else slots + np.multiply(visits.steps(), width, dtype=np.intp)


def _table(
    slots: list[np.ndarray], marks: list[np.ndarray], size: int, width: int
) -> tuple[Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]], int]:
    """A look-up of slots and of those two times on, and how many are taken. Sparse panels are hashed."""
    if size <= _SPARSEST_TABLE * sum(map(len, slots)):
        table = np.zeros(size, marks[0].dtype)
        for slot, mark in zip(slots, marks):
            table[slot] = mark
        return lambda at: (table.take(at), table[2 * width :].take(at)), int(np.count_nonzero(table))
    index = pd.Index(np.concatenate(slots))
    found = np.concatenate([*marks, [ABSENT]]).astype(marks[0].dtype)
    distinct = len(index) if index.is_unique else 0
    return lambda at: (found[index.get_indexer(at)], found[index.get_indexer(at + 2 * width)]), distinct
