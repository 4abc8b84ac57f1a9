"""Delimited text and NONMEM tables, streamed in blocks: quickly where they are ordinary, else with care."""

import itertools
import re
from collections import deque
from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import cached_property, partial
from typing import NamedTuple

import pyarrow as pa

from essreport.errors import EssReportError
from essreport.options import AnalysisOptions
from essreport.read import decimals
from essreport.read.columns import matching, positions_holding
from essreport.read.decimals import TextNumbers
from essreport.read.delimited import blocks, exponents
from essreport.read.delimited.arrow_parser import ArrowParser
from essreport.read.delimited.blocks import Block, Opener, TextFile
from essreport.read.delimited.dialects import Records, RowError, find_dialect
from essreport.read.failures import rounded_id, undecodable
from essreport.read.missing import USUAL_SPELLINGS, declared_codes, without_codes
from essreport.read.numbers import MARKS
from essreport.read.source import LAST_ROWS, InputTable, LastRows
from essreport.read.text import LABELS, clean
from essreport.support import progress
from essreport.support.threads import cores

_MOST_THREADS = 4
_UNDECODED = re.compile("[\udc80-\udcff]")
# A wide table gets larger blocks, since each column of each block has its overhead.
_BYTES_PER_COLUMN, _LARGEST_BLOCK = 1 << 13, 1 << 25


class _Parsed(NamedTuple):
    block: Block
    columns: dict[int, pa.Array]


class DelimitedTable(InputTable):
    def __init__(self, opener: Opener, name: str, size: int | None, options: AnalysisOptions) -> None:
        """`size` is the length of the text in bytes, if that is known."""
        self.name, self._size, self.options = name, size, options
        self._file = TextFile(opener, name, options.encoding, options.footer or 0)
        with closing(self._file.blocks()) as first:
            self._top = next(first)
        self._dialect = find_dialect(self._top, name, options)
        self.columns = self._dialect.names
        self._ids = positions_holding(self.columns, options, "id")
        wide_block = min(len(self.columns) * _BYTES_PER_COLUMN, _LARGEST_BLOCK)
        self._block_bytes = max(blocks.BLOCK_BYTES, wide_block)
        self._marks: dict[int, str] = {}
        self._last = self._top

    def batches(self, columns: Sequence[str], numeric: Collection[str]) -> Iterator[pa.Table]:
        position = {name: at for at, name in enumerate(self.columns)}
        codes = declared_codes(self.columns, self.options)
        wanted = {position[name]: name for name in columns}
        numbers = [at for at, name in wanted.items() if name in numeric]
        samples = {at: [row[at] for row in self._top_rows] for at in wanted.keys() - numbers}
        labels = {at: self._label_type(at, sample) for at, sample in samples.items()}
        floats = [at for at, sample in samples.items() if exponents.all_floats(sample)]
        ids = [at for at in self._ids if at in labels]
        top = self._carefully(self._top, dict.fromkeys(numbers, pa.string()))
        marks = {at: self._mark(top, at) for at in numbers}
        # Arrow reads numbers with one mark. A column with another, or with none so far, stays text.
        decimal = next(filter(None, marks.values()), ".")
        types = labels | {at: pa.float64() if mark == decimal else pa.string() for at, mark in marks.items()}
        done = 0
        for parsed in self._parse(types, [at for at in labels if wanted[at] in codes], decimal):
            found = parsed.columns
            self._refuse_rounded_ids(parsed, ids)
            found |= {at: self._numbers(parsed, at, codes.get(wanted[at])) for at in numbers}
            found |= {at: exponents.as_typed(found[at]) for at in floats}
            found |= {at: found[at].cast(kind) for at, kind in labels.items()}
            yield pa.table({name: without_codes(found[at], codes.get(name)) for at, name in wanted.items()})
            done, self._last = done + len(parsed.block.data), parsed.block
            progress.advance("Reading", min(done, self._size or done), self._size)

    def last_rows(self, columns: Sequence[str]) -> LastRows:
        _, rows, footers = self._records(self._last)
        positions = {name: self.columns.index(name) for name in columns}
        cells = {name: [row[at] for row in rows[-LAST_ROWS:]] for name, at in positions.items()}
        return LastRows(cells, footers)

    def place(self, row: int) -> str:
        at = self._dialect.weight_at or 0
        with closing(self._parse({at: pa.binary()})) as all_parsed:
            for block, columns in all_parsed:
                if row < len(columns[at]):
                    return self._line(block, self._records(block).lines[row])
                row -= len(columns[at])
        return "the last row"

    def _where(self, block: Block, row: int) -> str:
        return f"{self.name}, {self._line(block, self._records(block).lines[row])}"

    def _line(self, block: Block, line: int) -> str:
        """Lines are counted only when a message needs them."""
        with closing(self._file.blocks(self._block_bytes)) as all_blocks:
            above = sum(blocks.count_lines(b.data) for b in itertools.islice(all_blocks, block.number))
        return f"row {above + line + 1:,}"

    def _records(self, block: Block) -> Records:
        try:
            return self._dialect.rows(block)
        except RowError as error:
            raise EssReportError(f"{self.name}, {self._line(block, error.line)}: {error.problem}") from None

    @cached_property
    def _top_rows(self) -> list[list[str]]:
        return self._records(self._top).rows

    def _label_type(self, at: int, sample: list[str]) -> pa.DataType:
        """Text either way: a dictionary only saves work where the whole file has few distinct values."""
        return LABELS if at not in self._ids and 4 * len(set(sample)) < len(sample) else pa.string()

    def _parse(
        self, types: Mapping[int, pa.DataType], as_typed: Collection[int] = (), decimal: str = "."
    ) -> Generator[_Parsed, None, None]:
        parser = ArrowParser(self._dialect, types, as_typed, decimal)
        threads = min(cores(), _MOST_THREADS)
        waiting: deque[tuple[Block, Future[dict[int, pa.Array] | None] | None]] = deque()
        with ThreadPoolExecutor(threads) as pool, closing(self._file.blocks(self._block_bytes)) as all_blocks:
            for block in all_blocks:
                inner = block.number and not block.last
                waiting.append((block, pool.submit(parser.parse, block.data) if inner else None))
                while len(waiting) > (2 * threads if inner else 0):
                    ready, job = waiting.popleft()
                    columns = job.result() if job else None
                    yield _Parsed(ready, columns) if columns else self._carefully(ready, types, as_typed)

    def _carefully(
        self, block: Block, types: Mapping[int, pa.DataType], as_typed: Collection[int] = ()
    ) -> _Parsed:
        rows = self._top_rows if block.number == 0 else self._records(block).rows
        columns = {}
        for at, kind in types.items():
            missing = [""] if at in as_typed else USUAL_SPELLINGS
            cells = [None if row[at].strip(" \t") in missing else clean(row[at]) for row in rows]
            try:
                columns[at] = pa.nulls(len(rows)) if kind == pa.binary() else pa.array(cells, pa.string())
            except UnicodeError:
                row = next(i for i, cell in enumerate(cells) if _UNDECODED.search(cell or ""))
                raise undecodable(self.columns[at], self._where(block, row)) from None
        return _Parsed(block, columns)

    def _text(self, parsed: _Parsed, at: int) -> TextNumbers:
        return TextNumbers(self.columns[at], parsed.columns[at], partial(self._where, parsed.block))

    def _numbers(self, parsed: _Parsed, at: int, codes: Sequence[str] | None) -> pa.Array:
        if parsed.columns[at].type == pa.float64():
            return parsed.columns[at]
        parsed.columns[at] = without_codes(parsed.columns[at], codes)
        mark = self._mark(parsed, at) or "."
        return decimals.read_numbers(self._text(parsed, at), mark, self.options.decimal is not None)

    def _mark(self, parsed: _Parsed, at: int) -> str | None:
        """The column's decimal mark, once one has been seen. No other column has a say in it."""
        if self.options.decimal:
            return MARKS[self.options.decimal]
        separator = self._dialect.separator
        has_point = separator in ", "  # Between commas or spaces, a point needs no proof.
        if at not in self._marks and decimals.has_mark(parsed.columns[at], "," if has_point else ".,"):
            # The columns of a wide table are one variable.
            members = (matching(self.columns, name) for name in self.options.named_columns())
            own = next((found for found in members if at in found and len(found) > 1), [at])
            with closing(self._parse(dict.fromkeys(own, pa.string()))) as all_parsed:
                chunks = (self._text(one, member) for one in all_parsed for member in own)
                mark = decimals.settle_mark(chunks, "," if separator == ";" else ".")
            self._marks |= dict.fromkeys(own, mark)
        return self._marks.get(at, "." if has_point else None)

    def _refuse_rounded_ids(self, parsed: _Parsed, ids: list[int]) -> None:
        data = parsed.block.data
        for at in ids if b"+" in data and b"E" in data else ():
            if (row := exponents.first_rounded(parsed.columns[at])) is not None:
                value = clean(parsed.columns[at][row].as_py())
                raise rounded_id(self.columns[at], value, self._where(parsed.block, row))
