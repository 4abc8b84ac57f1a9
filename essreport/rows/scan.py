"""One pass over a table: numbers are checked, labels and ids are coded, and all is kept in chunks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from essreport.errors import option, quote
from essreport.model.ids import Ids, id_order
from essreport.options import AnalysisOptions
from essreport.read.decimals import NotANumber
from essreport.read.footers import Totals
from essreport.read.numbers import as_numbers, without_sas_zeros
from essreport.read.source import InputTable
from essreport.rows.coding import Dictionary, code_labels
from essreport.rows.executors import Executor, Stored, Threads
from essreport.rows.faults import Fault, find_faults
from essreport.rows.fields import Field
from essreport.rows.id_coding import IdCoder
from essreport.rows.layouts import Layout, count_draws, on_one_scale
from essreport.rows.vocabulary import check_level_count
from essreport.support.arrays import places_in
from essreport.support.threads import run_together

CHUNK_ROWS = 1 << 19
_CHUNKS_CODED_TOGETHER, _FIELDS_OF_A_FULL_ROUND = 4, 8
_KNOWN_IDS_PER_ROW = 4
"""A round is in memory whole, so one as long as the known ids would set the peak of a large file."""
_PARTS_CODED_TOGETHER = 8


class ChunkSummary(NamedTuple):
    """All but the rows of a chunk."""

    size: int
    dictionaries: Mapping[str, Dictionary]
    faults: Sequence[Fault]
    totals: Totals


class Chunk(NamedTuple):
    """Consecutive rows of the table. A pattern's columns lie end to end in one array."""

    rows: Stored
    summary: ChunkSummary
    lookups: dict[str, np.ndarray]
    """For each array whose codes hold in this chunk alone, what they stand for."""


class Scanned(NamedTuple):
    chunks: list[Chunk]
    ids: dict[str, Ids]


class Scanner(NamedTuple):
    fields: Sequence[Field]
    layout: Layout
    options: AnalysisOptions

    def scan(self, table: InputTable, executor: Executor) -> Scanned:
        coders = self._coders()
        if isinstance(executor, Threads):
            chunks = list(self._scan_here(table, executor, coders))
            pa.default_memory_pool().release_unused()
            return Scanned(chunks, {name: coder.ids(table.name) for name, coder in coders.items()})
        chunks = list(self._scan_parts(table, executor, coders))
        return Scanned(
            chunks, {name: _renumbered(chunks, name, c.ids(table.name)) for name, c in coders.items()}
        )

    def _coders(self) -> dict[str, IdCoder]:
        return {field.name: IdCoder(field.members) for field in self.fields if field.read_as == "id"}

    def _batches(self, table: InputTable) -> Iterator[pa.Table]:
        labels = [name for field in self.fields if field.read_as != "number" for name in field.members]
        # A column of numbers that is a label too, such as the visit as a covariate, is read as a label.
        return table.batches(self._columns(), set(self._columns()) - set(labels))

    def _columns(self) -> list[str]:
        return list(dict.fromkeys(name for field in self.fields for name in field.members))

    def _scan_here(
        self, table: InputTable, threads: Threads, coders: Mapping[str, IdCoder]
    ) -> Iterator[Chunk]:
        size = max(
            CHUNK_ROWS // self.layout.width, min(CHUNK_ROWS, 1 << 12) * (self.layout.name != "wide"), 1
        )
        usual = _CHUNKS_CODED_TOGETHER * size // -(-len(self.fields) // _FIELDS_OF_A_FULL_ROUND)

        def enough(rows: int) -> bool:
            """Each round looks at the known ids again, so rounds grow with them and the work stays linear."""
            known = max(map(len, coders.values()), default=0)
            return rows >= max(usual, known // _KNOWN_IDS_PER_ROW)

        for rows in _rounds(self._batches(table), enough):
            starts = range(0, len(rows), size)
            jobs: list[Any] = [partial(coder.encode, rows) for coder in coders.values()]
            jobs += [partial(self._code, rows.slice(start, size)) for start in starts]
            done = run_together(jobs, min(len(rows) * self.layout.width, CHUNK_ROWS))
            for start, (arrays, summary) in zip(starts, done[len(coders) :]):
                units = {name: codes[start : start + size] for name, codes in zip(coders, done)}
                yield Chunk(threads.store(arrays | units), summary, {})

    def _scan_parts(
        self, table: InputTable, cluster: Executor, coders: Mapping[str, IdCoder]
    ) -> Iterator[Chunk]:
        """Each worker codes the ids that it meets, and only the distinct ones come here."""
        calls = [(self._code_part, [part]) for part in table.parts(self._columns())]
        filled = [(rows, summary) for rows, summary in cluster.keep(calls, 0, "Reading") if summary]
        for start in range(0, len(filled), _PARTS_CODED_TOGETHER):
            some = filled[start : start + _PARTS_CODED_TOGETHER]
            met = cluster.map([(itemgetter("ids"), [rows]) for rows, _ in some], 0)
            for (rows, summary), ids in zip(some, met):
                lookups = {name: np.append(c.encode(ids[name]), np.int32(-1)) for name, c in coders.items()}
                yield Chunk(rows, summary, lookups)

    def _code_part(self, part: InputTable) -> tuple[Mapping[str, Any], ChunkSummary | None]:
        if not (batches := list(filter(len, self._batches(part)))):
            return {}, None
        rows, coders = pa.concat_tables(batches), self._coders()
        arrays, summary = self._code(rows)
        arrays |= {name: coder.encode(rows) for name, coder in coders.items()}
        return arrays | {"ids": {name: coder.distinct() for name, coder in coders.items()}}, summary

    def _code(self, rows: pa.Table) -> tuple[dict[str, np.ndarray], ChunkSummary]:
        arrays, dictionaries, faults = {}, {}, []
        for field in self.fields:
            if field.read_as == "id":
                continue
            column = _end_to_end([rows[name] for name in field.members])
            if field.read_as == "label":
                arrays[field.name], dictionaries[field.name] = code_labels(column)
                check_level_count(field, int(np.count_nonzero(dictionaries[field.name].counts)), raw=True)
                continue
            values = (
                on_one_scale(column, field.column) if field.read_as == "date" else _numbers(column, field)
            )
            arrays[field.name] = values if self.options.kind == "importance" else without_sas_zeros(values)
            for fault in find_faults(field.role, arrays[field.name], self.options):
                member, row = divmod(fault.row, len(rows))
                faults.append(fault._replace(column=field.members[member], row=row))
        weight = self.fields[0]
        if self.layout.name == "wide" and self.options.kind == "importance":
            arrays["draws"] = count_draws(rows, weight.members)
        return arrays, ChunkSummary(
            len(rows), dictionaries, faults, Totals.of(arrays[weight.name][: len(rows)])
        )


def _numbers(column: pa.ChunkedArray, field: Field) -> np.ndarray:
    if column.type == pa.float64():
        return column.to_numpy()
    if (numbers := as_numbers(column, ".,")) is None:
        raise NotANumber(
            f"Column {quote(field.column)} must hold numbers for {option(field.role)}.", field.column
        )
    return np.asarray(numbers)


def _end_to_end(columns: Sequence[pa.ChunkedArray]) -> pa.ChunkedArray:
    if len({column.type for column in columns}) > 1:
        columns = [column.cast(pa.string()) for column in columns]
    return pa.chunked_array([piece for column in columns for piece in column.chunks], columns[0].type)


def _rounds(batches: Iterator[pa.Table], enough: Callable[[int], bool]) -> Iterator[pa.Table]:
    held: list[pa.Table] = []
    for batch in filter(len, batches):
        held.append(batch)
        if enough(sum(map(len, held))):
            yield pa.concat_tables(held)
            held = []
    if held:
        yield pa.concat_tables(held)


def _renumbered(chunks: Sequence[Chunk], name: str, ids: Ids) -> Ids:
    """With units in the order of their ids, workers can break ties without knowing the ids."""
    order = id_order(ids.columns)
    rank = np.append(places_in(order), np.int32(-1))
    for chunk in chunks:
        chunk.lookups[name] = rank[chunk.lookups[name]]
    return Ids(tuple(column.take(order) for column in ids.columns), in_order=True)
