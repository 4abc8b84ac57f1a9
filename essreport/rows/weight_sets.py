"""Analysis weights from a coded table."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from essreport.errors import EssReportError, option, quote
from essreport.model.contrast import contrast_of
from essreport.model.rows import (
    DesignFault,
    Histories,
    HistoryFault,
    RepeatedId,
    Result,
    Rows,
    Visits,
    Weights,
    WeightSet,
    selection,
)
from essreport.rows.arranging import Arranged, weight_name
from essreport.rows.coded_table import CodedTable
from essreport.rows.designs import refuse_unclear_design
from essreport.rows.histories import cumulated, ordered
from essreport.rows.partition import Division, Partition, partition


class _Partitions(NamedTuple):
    first: Partition
    """The one that was made from the table itself."""
    by_time: Partition
    opening: Partition
    """By time too, with the covariates. It need have no rows but those of each set's first part."""
    by_person: Partition | None


def weights_of(coded: CodedTable) -> Weights:
    refuse_unclear_design(coded)
    parts, options = coded.in_logs_if_need_be(partial(_partitions, coded)), coded.options
    study = coded.study(parts.first)
    if study.linked:
        study = replace(study, people=_count(coded, parts.by_time, "unit", study.rows_left_out))
    if options.person:
        study = replace(study, persons=_count(coded, parts.by_time, "person", study.rows_left_out))
    elif len(options.id) > 1:
        study = replace(study, id_counts=tuple(len(ids.unique()) for ids in coded.ids["unit"].columns))
    if parts.by_person:  # Imputations repeat the same people, so one set speaks for all.
        skipped = np.reshape(parts.by_person.notes, (coded.n_levels, -1)).sum(axis=1).max()
        study = replace(study, skipped_visits=int(skipped))
    if "group" in coded.levels:
        study = replace(study, contrast=contrast_of(study, coded.levels["group"].values.to_pylist()))
    sets = tuple(_Set(coded, parts, level, formula, study.linked) for level, formula in coded.sets())
    replicates = tuple(field.name for field in coded.fields if field.role == "replicates")
    ids, people, given = coded.ids_of("unit"), coded.ids.get("person"), coded.description.estimates
    return Weights(study, sets, coded.levels, ids, people, replicates, coded.targets, given)


def _partitions(coded: CodedTable) -> _Partitions:
    executor, n_levels, layout, options = coded.executor, coded.n_levels, coded.layout, coded.options
    most = min(coded.size, coded.count("unit") * n_levels) if layout.times else coded.size
    times = Division.by_time(coded.counts.get("time", np.full(layout.width, most)), n_levels, executor)
    followed = (options.id or layout.name == "wide") and times.edges[-1] > 1
    if not (options.cumulate or options.event or (options.covariates and options.group and followed)):
        by_time, opening = _by_time(coded, times, coded.partition)
        return _Partitions(by_time, by_time, opening, None)
    who, intervals = "person" if options.person else "unit", layout.name == "intervals"
    size = coded.size * (1 if intervals else layout.width)
    first = coded.partition(Division.evenly(who, coded.count(who), size, n_levels, executor), intervals)
    work = partial(cumulated, len(coded.formulas), coded.log) if options.cumulate else ordered
    kept, skipped = zip(*executor.keep([(work, [part]) for part in first.parts], first.largest, "Sorting"))
    by_person = replace(first, parts=kept, notes=skipped)
    if intervals:
        by_time, opening = _by_time(coded, times, coded.partition)
        return _Partitions(by_time, by_time, opening, by_person)
    divide = partial(partition, executor, [(_unchanged, [part]) for part in kept], first.largest)
    return _Partitions(replace(first, parts=()), *_by_time(coded, times, divide), by_person)


def _by_time(
    coded: CodedTable, times: Division, divide: Callable[[Division], Partition]
) -> tuple[Partition, Partition]:
    """And the opening. Visits need covariates only at the first time, and moving them all is slow."""
    covariates = [field.name for field in coded.fields if field.role == "covariates" and times.per_level > 1]
    by_time = divide(replace(times, without=["event", *covariates]))
    firsts = [by_time.first_filled(level) for level in range(coded.n_levels)]
    return by_time, divide(replace(times, only=firsts)) if covariates else by_time


def _unchanged(rows: Rows) -> tuple[Rows, None]:
    return rows, None


def _count(coded: CodedTable, parts: Partition, name: str, left_out: int) -> int:
    if not left_out:
        return coded.count(name)
    seen = np.zeros(coded.count(name), bool)
    for part in parts.parts:
        seen[coded.executor.map([(itemgetter(name), [part])], 0)[0]] = True
    return int(seen.sum())


class _Set(WeightSet):
    def __init__(self, coded: CodedTable, parts: _Partitions, level: int, formula: int, linked: bool) -> None:
        self._coded, self._level, self._linked, self.log = coded, level, linked, coded.log
        _, self._parts, self._opening, self._by_person = parts
        self._own, self._weight = self._parts.division.parts(level), weight_name(formula)

    def map_weights(self, work: Callable[[np.ndarray], Result]) -> list[Result]:
        calls = [(partial(_on_array, work, self._weight), [self._parts.parts[part]]) for part in self._own]
        return self._parts.executor.map(calls, self._parts.largest)

    def map_visits(self, work: Callable[[Visits], Result]) -> list[Result]:
        try:
            return self._map(work, self._parts, self._own, self._linked)
        except RepeatedId as repeated:
            raise _repeated_id(self._coded, self._level, *repeated.args) from None
        except DesignFault as fault:
            time, unit, problem, *values = fault.args
            _, where = _place_of(self._coded, self._level, time, unit, 1)
            fpc = quote(self._coded.options.fpc)
            raise EssReportError(problem.format(*map(quote, values), where=where, fpc=fpc)) from None

    def _map(
        self, work: Callable[[Visits], Result], parts: Partition, which: Sequence[int], linked: bool
    ) -> list[Result]:
        calls = []
        for part in which:
            needed = [part, *(other for other in (part - 1, part + 1) if linked and other in self._own)]
            times = list(map(parts.division.values, needed))
            calls.append((partial(_on_visits, work, self._weight, times), [parts.parts[at] for at in needed]))
        return parts.executor.map(calls, parts.largest, "Analysing")

    def at_first_time(self, work: Callable[[int, Rows], Result]) -> Result:
        first = self._opening.first_filled(self._level)
        return self._map(partial(_on_first_time, work), self._opening, [first], linked=False)[0]

    def map_histories(self, work: Callable[[Histories], Result]) -> list[Result]:
        parts = self._by_person
        assert parts
        work_on = partial(_on_histories, work, self._weight)
        calls = [(work_on, [parts.parts[part]]) for part in parts.division.parts(self._level)]
        try:
            return parts.executor.map(calls, parts.largest, "Analysing")
        except HistoryFault as fault:
            unit, time, problem = fault.args
            who, where = _place_of(self._coded, self._level, time, unit, 1)
            raise EssReportError(f"{who} {problem.format(where=where)}") from None


def _on_first_time(work: Callable[[int, Rows], Result], visits: Visits) -> Result:
    time = visits.times.start + int(visits.steps().min(initial=len(visits.times) - 1))
    return work(time, _at(visits, time).rows)


def _on_histories(work: Callable[[Histories], Result], weight: str, rows: Rows) -> Result:
    return work(Histories.of(selection(rows, weight=weight)))


def _on_array(work: Callable[[np.ndarray], Result], name: str, rows: Rows) -> Result:
    return work(rows[name])


def _on_visits(work: Callable[[Visits], Result], weight: str, times: Sequence[range], *rows: Rows) -> Result:
    own, *beside = (Visits(span, selection(one, weight=weight)) for span, one in zip(times, rows))
    nearest = (_at(other, other.times[-1 if other.times[0] < own.times[0] else 0]) for other in beside)
    return work(own._replace(neighbours=tuple(nearest)))


def _at(visits: Visits, time: int) -> Visits:
    if len(visits.times) == 1:
        return visits
    return Visits(range(time, time + 1), selection(visits.rows, np.flatnonzero(visits.rows["time"] == time)))


def _repeated_id(coded: CodedTable, level: int, time: int, unit: int) -> EssReportError:
    options, (who, where) = coded.options, _place_of(coded, level, time, unit, 2)
    ways = [
        "" if "time" in coded.levels else f"If these are visits, name their column with {option('time')}.",
        "Intervals of one person must not overlap." if options.stop else "",
        f"For clones or repeated trials, give {option('id')} several columns.",
        "" if options.set else f"For imputations or repeated runs, name their column with {option('set')}.",
    ]
    when = f" at time {quote(coded.levels['time'].values[time])}" if "time" in coded.levels else ""
    return EssReportError(f"{who} appears twice{when} in {where}. {' '.join(filter(None, ways))}")


def _place_of(coded: CodedTable, level: int, time: float, unit: int, most: int) -> tuple[str, str]:
    """The id and its rows, for a message. A time that is no integer is the stop of a whole interval."""
    rows = np.concatenate(coded.map(partial(_rows_of, level, time, unit), isinstance(time, float)))[:most]
    label, columns = coded.ids_of("unit").labels(np.array([unit]))[0], coded.options.id
    who = f"The id {quote(label)} of column {' and '.join(map(quote, columns))}" if columns else "Someone"
    return who, f"{coded.table.name} ({' and '.join(map(coded.table.place, rows.tolist()))})"


def _rows_of(level: int, time: float, unit: int, first_row: int, arranged: Arranged) -> np.ndarray:
    rows = arranged.rows
    same = (rows["unit"] == unit) & (rows.get("stop", rows["time"]) == time) & (rows.get("set", 0) == level)
    return first_row + arranged.positions(same)
