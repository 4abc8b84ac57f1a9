"""Rows carry an integer, the *unit*, in place of their id. This turns it back, and puts ids in order."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from essreport.support.arrays import places_in

_SEPARATOR = " / "


@dataclass(frozen=True)
class Ids:
    columns: tuple[pa.Array, ...] = ()
    """Each id column's value for each unit. With none, units stand for the numbers from 1."""
    in_order: bool = False
    """Whether the units are already in the order in which to report them."""

    def labels(self, units: np.ndarray) -> pa.Array:
        if not self.columns:
            return pa.array(units + 1, pa.int64())
        parts = [column.take(units) for column in self.columns]
        if len(parts) == 1:
            return parts[0]
        return pc.binary_join_element_wise(*map(_set_apart, parts), _SEPARATOR)

    @property
    def ranks(self) -> Callable[[np.ndarray], np.ndarray]:
        """Turns units into integers that sort as the ids do. Where it can, it carries no ids along."""
        return np.asarray if self.in_order or not self.columns else self._rank

    def _rank(self, units: np.ndarray) -> np.ndarray:
        if len(self.columns) == 1 and self.columns[0].type == pa.int64():
            return self.columns[0].to_numpy()[units]
        return self._ranks[units]

    @cached_property
    def _ranks(self) -> np.ndarray:
        return places_in(id_order(self.columns))

    def order(self, units: np.ndarray) -> np.ndarray:
        """That of a few units, without putting all ids in order."""
        if self.in_order or not self.columns:
            return np.argsort(units, kind="stable")
        return id_order(tuple(column.take(units) for column in self.columns))


def _set_apart(part: pa.Array) -> pa.Array:
    """In quotes if it could run into its neighbour, so that two ids never read alike."""
    text = part.cast(pa.string())
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(text, '(^| )/( |$)|"'), quoted, text)


def id_order(columns: tuple[pa.Array, ...]) -> np.ndarray:
    """Whole numbers by value even when they are text, so that a file and a frame agree; then other text."""
    keys = []
    for column in columns:
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            digits = pc.ascii_is_decimal(column)
            if pc.any(digits).as_py():
                value = pc.if_else(digits, pc.ascii_ltrim(column, "0"), None)
                keys += [pc.binary_length(value), value]
        keys.append(column)
    table = pa.table(keys, names=[str(position) for position in range(len(keys))])
    return (
        pc.sort_indices(table, [(name, "ascending") for name in table.column_names])
        .to_numpy()
        .astype(np.intp)
    )
