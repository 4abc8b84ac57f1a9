"""Tables that are already in memory."""

from abc import abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa

from essreport.errors import EssReportError, count, quote
from essreport.inputs.columns import matching
from essreport.inputs.readers.typed import TypedTable
from essreport.inputs.readers.values import to_arrow


class _MemoryTable(TypedTable):
    in_memory = True

    @abstractmethod
    def _column(self, at: int) -> pa.Array | pa.ChunkedArray: ...

    def stored(self, columns: Sequence[str], numeric: Collection[str]) -> Iterator[pa.Table]:
        position = {name: at for at, name in enumerate(self.columns)}
        arrays = {name: self._column(position[name]) for name in columns}
        for name, values in arrays.items():
            if len(values) != len(arrays[columns[0]]):
                raise EssReportError(
                    f"Column {quote(name)} of {self.name} has {count(len(values), 'value')}, but "
                    f"{quote(columns[0])} has {len(arrays[columns[0]]):,}. Give each column one value per row."
                )
        yield pa.table(arrays)


class ArrowTable(_MemoryTable):
    """An Arrow table. Its ordered dictionaries are declared levels."""

    def __init__(self, table: pa.Table, name: str) -> None:
        self.name, self.columns, self.rows = name, table.column_names, table.num_rows
        self._table = table

    def _column(self, at: int) -> pa.ChunkedArray:
        return self._table.column(at)


class ColumnsTable(_MemoryTable):
    """Lists, arrays or series by name."""

    def __init__(self, columns: Mapping[Any, Any], name: str) -> None:
        self.name, self.columns = name, [str(key) for key in columns]
        self._values = list(columns.values())

    def _column(self, at: int) -> pa.Array | pa.ChunkedArray:
        return to_arrow(self._values[at], f"Column {quote(self.columns[at])} of {self.name}")


class PandasTable(_MemoryTable):
    """A pandas frame. Named levels of its index count as columns."""

    def __init__(self, frame: Any, name: str) -> None:
        names = [_flat_name(label) for label in frame.columns]
        self._levels = [at for at, n in enumerate(frame.index.names) if n is not None and str(n) not in names]
        self.name, self.rows, self._frame = name, len(frame), frame
        self.columns = names + [str(frame.index.names[at]) for at in self._levels]

    def _column(self, at: int) -> pa.Array | pa.ChunkedArray:
        frame, width = self._frame, self._frame.shape[1]
        values = frame.iloc[:, at] if at < width else frame.index.get_level_values(self._levels[at - width])
        return to_arrow(values, f"Column {quote(self.columns[at])} of {self.name}")

    def place(self, row: int) -> str:
        return f"row {row + 1:,}, at .iloc[{row}]"


def _flat_name(label: object) -> str:
    """("w", 1), as `pivot` and `unstack` name a column, is "w_1"."""
    return "_".join(str(part) for part in label if part != "") if isinstance(label, tuple) else str(label)


def from_polars(frame: Any, wanted: Sequence[str]) -> ColumnsTable:
    """A lazy frame is collected once, for the `wanted` columns only: a second run may order rows anew."""
    names = frame.collect_schema().names()
    used = sorted({at for name in wanted for at in matching(names, name)})
    if hasattr(frame, "collect"):
        import polars as pl

        frame = frame.select(pl.nth(used)).collect()
    return ColumnsTable({name: frame.get_column(name, default=None) for name in names}, "the data frame")
