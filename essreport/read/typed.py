"""Tables whose columns come with types of their own, brought to the few types that `InputTable` promises."""

from abc import abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from essreport.errors import EssReportError, quote
from essreport.read.decimals import TextNumbers, has_mark, read_numbers, settle_mark
from essreport.read.failures import too_long_a_footer
from essreport.read.missing import declared_codes, without_codes
from essreport.read.numbers import MARKS, as_numbers
from essreport.read.source import InputTable, LastRows
from essreport.read.text import flat, is_text, null_where
from essreport.support import progress


def _plain_type(kind: pa.DataType) -> pa.DataType | None:
    if pa.types.is_dictionary(kind):
        inner = _plain_type(kind.value_type)
        if inner == kind.value_type and pa.types.is_signed_integer(kind.index_type):
            return kind
        return None if inner is None else pa.dictionary(pa.int32(), inner, kind.ordered)
    if pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        return None
    if is_text(kind) or "binary" in str(kind) or pa.types.is_null(kind):
        return pa.string()
    return pa.float32() if pa.types.is_float16(kind) else kind


class TypedTable(InputTable):
    rows: int | None = None
    """How many rows there are, if that is known beforehand."""

    @abstractmethod
    def stored(self, columns: Sequence[str], numeric: Collection[str]) -> Iterator[pa.Table]:
        """These columns in batches, in whatever types the source has."""

    def batches(self, columns: Sequence[str], numeric: Collection[str]) -> Iterator[pa.Table]:
        done, codes = 0, declared_codes(self.columns, self.options)
        marks = dict.fromkeys(columns, MARKS[self.options.decimal]) if self.options.decimal else {}
        for batch in self._without_footer(columns, numeric):
            found = {name: without_codes(self._plain(name, batch[name]), codes.get(name)) for name in columns}
            for name, values in found.items():
                if name in numeric:
                    found[name] = without_codes(self._numbers(name, values, done, marks), codes.get(name))
                elif pa.types.is_floating(values.type):
                    found[name] = null_where(pc.is_nan(values), values)
            yield pa.table(found)
            done += batch.num_rows
            progress.advance("Reading", done, self.rows)

    def _without_footer(self, columns: Sequence[str], numeric: Collection[str]) -> Iterator[pa.Table]:
        footer = self.options.footer or 0
        held: list[pa.Table] = []
        for batch in self.stored(columns, numeric):
            rows = pa.concat_tables([*held, batch])
            end = max(len(rows) - footer, 0)
            held = [rows[end:]] if footer else []
            yield rows[:end]
        if sum(map(len, held)) < footer:
            raise too_long_a_footer(self.name, sum(map(len, held)))

    def last_rows(self, columns: Sequence[str]) -> LastRows:
        cells = {}
        for name in columns:
            with suppress(EssReportError, ValueError, OverflowError):  # An unused column may hold anything.
                cells[name] = self.last_values(name).to_pylist()
        return LastRows(cells)

    def last_values(self, column: str) -> pa.Array | pa.ChunkedArray:
        """Those of the last `LAST_ROWS` rows."""
        raise NotImplementedError

    def _plain(self, name: str, values: pa.ChunkedArray) -> pa.ChunkedArray:
        extension = getattr(values.type, "extension_name", None)
        if extension == "arrow.uuid":
            return pa.chunked_array([[uuid and str(uuid) for uuid in values.to_pylist()]], pa.string())
        if extension and not extension.startswith("pandas."):
            values = values.cast(values.type.storage_type)
        with suppress(pa.ArrowInvalid):
            if (kind := _plain_type(values.type)) is not None:
                return values.cast(kind)
        raise EssReportError(
            f"Column {quote(name)} of {self.name} holds values of type {values.type}. "
            "Convert it to one number, date or piece of text per row."
        )

    def where(self, row: int) -> str:
        return f"{self.name}, {self.place(row)}"

    def text_numbers(self, name: str, values: pa.Array, first: int) -> TextNumbers:
        return TextNumbers(name, values, lambda at: self.where(first + at))

    def _all_text(self, name: str) -> Iterator[TextNumbers]:
        done = 0
        for batch in self._without_footer([name], [name]):
            yield self.text_numbers(name, flat(self._plain(name, batch[name])), done)
            done += batch.num_rows

    def _numbers(self, name: str, values: pa.ChunkedArray, first: int, marks: dict[str, str]) -> pa.Array:
        if values.type == pa.float64():
            return values
        values = flat(values)
        if is_text(values.type):
            if name not in marks and has_mark(values):
                marks[name] = settle_mark(self._all_text(name), ".")
            text = self.text_numbers(name, values, first)
            return read_numbers(text, marks.get(name, "."), bool(self.options.decimal))
        numbers = as_numbers(values, ".")
        if numbers is None:
            raise EssReportError(
                f"Column {quote(name)} of {self.name} holds dates or times ({values.type}), not numbers. "
                "Check that it is the column that you mean."
            )
        return numbers
