"""Importance draws, from a coded table or from arrays."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from essreport.errors import EssReportError, UsageError, discreet, option, quote
from essreport.model.ids import Ids
from essreport.model.rows import DrawBlock, Draws, DrawSet, Result, Rows, selection
from essreport.model.study import Description, SetName, Study
from essreport.options import AnalysisOptions
from essreport.read.source import DrawArrays
from essreport.rows import partition
from essreport.rows.arranging import Arranged, weight_name
from essreport.rows.coded_table import CodedTable
from essreport.rows.faults import way_out
from essreport.rows.partition import Division, Partition
from essreport.support.arrays import group_by, pack
from essreport.support.threads import map_threads


def draws_of(coded: CodedTable) -> Draws:
    wide = coded.layout.name == "wide"
    _check_reading(coded.options)
    if wide and coded.options.draw:
        raise UsageError(
            f"A wide table has its draws in the order of its columns: leave out {option('draw')}."
        )
    if wide and coded.options.id:
        _refuse_repeated_rows(coded)
    individuals = coded.count("unit") if wide or coded.options.id else 1
    size = coded.size * coded.layout.width
    division = Division.evenly("unit", individuals, size, coded.n_levels, coded.executor)
    parts = coded.in_logs_if_need_be(partial(coded.partition, division))
    sets = tuple(
        _TableDraws(parts, level, weight_name(formula), coded.log, wide or bool(coded.options.draw))
        for level, formula in coded.sets()
    )
    return Draws(coded.study(parts), sets, coded.ids_of("unit"))


def _check_reading(options: AnalysisOptions) -> None:
    if options.sets_are in ("stages", "imputations"):
        raise UsageError(
            f"Sets of importance draws cannot be {options.sets_are}: {option('sets_are')} is 'runs', "
            "'proposals' or 'models'."
        )


class _TableDraws(DrawSet):
    def __init__(self, parts: Partition, level: int, weight: str, log: bool, in_order: bool) -> None:
        self._parts, self._level, self._weight, self.log = parts, level, weight, log
        self._in_order = in_order

    def fewest_in_order(self) -> int:
        if not self._in_order:
            return 0
        parts = self._parts
        calls = [(_fewest, [parts.parts[part]]) for part in parts.division.parts(self._level)]
        return min(filter(None, parts.executor.map(calls, parts.largest)), default=0)

    def map_blocks(self, work: Callable[[DrawBlock], Result]) -> list[Result]:
        parts = self._parts
        calls = [
            (partial(_on_block, work, self._weight, parts.division.values(part)), [parts.parts[part]])
            for part in parts.division.parts(self._level)
        ]
        return parts.executor.map(calls, parts.largest, "Analysing")


def _fewest(rows: Rows) -> int:
    counts = np.bincount(rows["unit"])
    return int(counts[counts > 0].min(initial=len(rows["unit"])))


def _on_block(work: Callable[[DrawBlock], Result], weight: str, units: range, rows: Rows) -> Result:
    order, counts = group_by(rows["unit"] - units.start, len(units))
    if "draw" in rows:
        order = _as_drawn(order, rows["unit"][order], rows["draw"][order])
    present = np.flatnonzero(counts)
    return work(DrawBlock(selection(rows, order, weight=weight), counts[present], present + units.start))


def _as_drawn(order: np.ndarray, unit: np.ndarray, draw: np.ndarray) -> np.ndarray:
    if np.isnan(draw).any():
        raise EssReportError(f"A draw has no number in the column of {option('draw')}. Number every draw.")
    within = unit[1:] == unit[:-1]
    if (within & (draw[1:] < draw[:-1])).any():
        again = np.lexsort((draw, unit))
        order, draw = order[again], draw[again]
    if len(twice := draw[1:][within & (draw[1:] == draw[:-1])]):
        raise EssReportError(
            f"The column of {option('draw')} gives two draws of one individual the number {twice[0]:g}. Name"
            f" the individuals with {option('id')} and repeated runs with {option('set')}, or renumber the"
            " draws."
        )
    return order


def _refuse_repeated_rows(coded: CodedTable) -> None:
    """Two rows of draws for one individual are two runs, and must not be read as one."""
    rows = pd.concat(coded.map(_first_draws))
    if len(repeated := rows[rows.duplicated()]):
        label = coded.ids_of("unit").labels(repeated["unit"].to_numpy())[0]
        raise EssReportError(
            f"The id {quote(label)} has a second row of draws in {coded.table.name}, "
            f"{coded.table.place(int(repeated.index[0]))}. For repeated runs, name their column with "
            f"{option('set')}."
        )


def _first_draws(first_row: int, arranged: Arranged) -> pd.DataFrame:
    assert arranged.origin is not None
    first = np.diff(arranged.origin, prepend=-1) > 0
    keys = {name: arranged.rows[name][first] for name in ("unit", "set") if name in arranged.rows}
    return pd.DataFrame(keys, first_row + arranged.positions(first))


class _ArrayDraws(DrawSet):
    def __init__(self, arrays: DrawArrays, ids: Ids, options: AnalysisOptions) -> None:
        self._arrays, self._ids, self._options, self.log = arrays, ids, options, options.log
        draws = arrays.draws
        self._matrix = isinstance(draws, np.ndarray) and draws.ndim == 2
        self.counts = (
            np.full(len(draws), len(draws[0])) if self._matrix else np.array(list(map(len, draws)), int)
        )

    def fewest_in_order(self) -> int:
        return int(self.counts.min())

    def map_blocks(self, work: Callable[[DrawBlock], Result]) -> list[Result]:
        edges = pack(np.maximum(self.counts, 1), partition.ROWS_OF_PEOPLE).tolist()
        spans = list(zip(edges[:-1], edges[1:]))
        largest = max(partition.ROWS_OF_PEOPLE, int(self.counts.max()))
        return map_threads(lambda span: work(self._block(*span)), spans, largest, "Analysing")

    def _block(self, start: int, stop: int) -> DrawBlock:
        draws, counts = self._arrays.draws[start:stop], self.counts[start:stop]
        if self._matrix:
            weight = np.array(draws, np.float64, order="C").ravel()
        else:
            weight = np.concatenate(draws, dtype=np.float64)
        if not self.log and (negative := weight < 0).any():
            position = int(negative.argmax())
            at = int(np.searchsorted(np.cumsum(counts), position, "right"))
            raise EssReportError(
                f"There is a negative weight in {self._arrays.name} (first: individual "
                f"{quote(self._ids.labels(np.array([start + at]))[0])}, draw "
                f"{position - int(counts[:at].sum()) + 1:,}, {discreet(f'{weight[position]:g}')}). "
                f"{way_out('negative weight', self._options)}"
            )
        return DrawBlock({"weight": weight}, counts, np.arange(start, stop))


def array_draws(arrays: DrawArrays, options: AnalysisOptions, description: Description) -> Draws:
    _check_reading(options)
    for name in ("multiply_by", "divide_by", "set", "id", "draw", "effects", "missing", "footer"):
        if getattr(options, name):
            raise UsageError(f"{option(name)} is for a table, and {arrays.name} is none. Pass a long table.")
    ids = Ids(() if arrays.ids is None else (arrays.ids,), in_order=True)
    draws = _ArrayDraws(arrays, ids, options) if len(arrays.draws) else None
    if draws is None or not draws.counts.any():
        raise EssReportError(f"There are no draws in {arrays.name}.")
    sets = (SetName(options.weight[0] if options.weight else "draws"),)
    study = Study(options, sets, int(draws.counts.sum()), layout="arrays", description=description)
    return Draws(study, (draws,), ids)
