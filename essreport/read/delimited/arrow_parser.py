"""An ordinary block of text through Arrow's parser. Whatever is out of the ordinary is left to `dialects`."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as csv

from essreport.read.delimited.blocks import count_lines
from essreport.read.delimited.dialects import Dialect
from essreport.read.missing import USUAL_SPELLINGS
from essreport.read.text import clean, flat, null_where, whole

Data = bytes | bytearray
_HASH_ROW = re.compile(rb"#(?<![^\r\n]#)")


def _squeezed(data: Data) -> Data:
    """Columns aligned with spaces, as NONMEM writes them, with just one space between values."""
    codes = np.frombuffer(data.replace(b"\t", b" "), np.uint8)
    space, end = codes == ord(" "), (codes == ord("\n")) | (codes == ord("\r"))
    extra = space & np.concatenate(([True], (space | end)[:-1]))
    if extra.any():
        codes, space, end = codes[~extra], space[~extra], end[~extra]
    trailing = space & np.concatenate((end[1:], [True]))
    return (codes[~trailing] if trailing.any() else codes).tobytes()


def _found(values: pa.Array, pattern: str) -> bool:
    distinct = values.dictionary if pa.types.is_dictionary(values.type) else values
    return bool(pc.any(pc.match_substring_regex(distinct, pattern)).as_py())


@dataclass(frozen=True)
class ArrowParser:
    dialect: Dialect
    types: Mapping[int, pa.DataType]
    """By the column's position."""
    as_typed: Collection[int]
    """The columns in which only an empty cell is missing."""
    decimal: str

    def parse(self, data: Data) -> dict[int, pa.Array] | None:
        """The columns, or None if the block needs care. Numbers in an unusual spelling stay text."""
        commented = b"#" in data and not self.dialect.all_start_with_hash and _HASH_ROW.search(data)
        if commented or self.dialect.width < len(self.dialect.names):
            return None
        if self.dialect.separator == " ":
            squeezed = _squeezed(data)
            if b'"' in data and squeezed != data:
                return None
            data = squeezed
        # A column of numbers shows that no row is a header, and if it is full, that none is empty.
        columns = self._read(data, self.types) if pa.float64() in self.types.values() else None
        if columns is None:
            as_text = {at: pa.string() if kind == pa.float64() else kind for at, kind in self.types.items()}
            columns = self._read(data, as_text)
            if columns is None or self._has_header(columns):
                return None
        full = any(values.type == pa.float64() and not values.null_count for values in columns.values())
        if not full and self._has_empty_row(data):
            return None
        if self.as_typed:
            columns |= self._read(data, {at: self.types[at] for at in self.as_typed}, [""]) or {}
        return self._checked(data, columns)

    def _read(
        self, data: Data, wanted: Mapping[int, pa.DataType], missing: Sequence[str] = USUAL_SPELLINGS
    ) -> dict[int, pa.Array] | None:
        width = self.dialect.width
        # Fields past the last name are read too, to see that they are empty.
        types = {**wanted, **dict.fromkeys(range(len(self.dialect.names), width), pa.null())}
        try:
            table = csv.read_csv(
                pa.BufferReader(pa.py_buffer(data)),
                csv.ReadOptions(
                    use_threads=False, block_size=len(data) + 1, column_names=list(map(str, range(width)))
                ),
                csv.ParseOptions(delimiter=self.dialect.separator),
                csv.ConvertOptions(
                    column_types={str(at): kind for at, kind in types.items()},
                    include_columns=list(map(str, types)),
                    null_values=missing,
                    strings_can_be_null=True,
                    quoted_strings_can_be_null=False,
                    decimal_point=self.decimal,
                ),
            )
        except pa.ArrowInvalid:
            return None
        return dict(zip(wanted, map(whole, table.columns)))

    def _has_empty_row(self, data: Data) -> bool:
        text = pa.array([bytes(data)], pa.large_binary())
        return _found(text, rf'(^|[\r\n])[{self.dialect.separator} \t"]+[\r\n]')

    def _has_header(self, columns: Mapping[int, pa.Array]) -> bool:
        at = max(columns, key=lambda at: bool(clean(self.dialect.names[at])))
        name = clean(self.dialect.names[at])
        return bool(pc.any(pc.match_substring(flat(columns[at]), name)).as_py())

    def _checked(self, data: Data, columns: dict[int, pa.Array]) -> dict[int, pa.Array] | None:
        rows = len(next(iter(columns.values())))
        # An open quote makes one row of several lines.
        if b'"' in data and rows != count_lines(data):
            return None
        if b" " not in data and (b"\t" not in data or self.dialect.separator == "\t"):
            return columns
        for at, values in columns.items():
            if values.type == pa.float64() or not _found(values, r"^[ \t]|[ \t]$"):
                continue
            if b'"' in data:
                return None
            text = pc.ascii_trim(flat(values), " \t")
            missing = [""] if at in self.as_typed else USUAL_SPELLINGS
            columns[at] = null_where(pc.is_in(text, value_set=pa.array(missing)), text)
        return columns
