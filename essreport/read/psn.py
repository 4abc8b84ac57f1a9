"""The raw results of PsN's sampling importance resampling (SIR), as PsN writes them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from essreport.errors import EssReportError, UsageError, count, option
from essreport.read.columns import matching
from essreport.read.source import InputTable, Source

_SAMPLE, _RATIO, _RESAMPLES = _COLUMNS = "sample.id", "importance_ratio", "resamples"


class _Samples(InputTable):
    """Some of a table's rows."""

    may_have_footer = False

    def __init__(self, table: InputTable, kept: np.ndarray) -> None:
        self._table, self._kept = table, kept
        self.name, self.columns, self.options = table.name, table.columns, table.options
        self.factors, self.in_memory = table.factors, table.in_memory

    def batches(self, columns: Sequence[str], numeric: Collection[str]) -> Iterator[pa.Table]:
        done = 0
        for batch in self._table.batches(columns, numeric):
            yield batch.filter(pa.array(self._kept[done : done + len(batch)]))
            done += len(batch)

    def place(self, row: int) -> str:
        return self._table.place(int(np.flatnonzero(self._kept)[row]))


def as_sir(source: Source) -> Source:
    """Any other source stays as it is."""
    table, options = source.data, source.options
    meant = options.kind == "importance" or not (options.kind or options.weight)
    if not meant or options.id or not isinstance(table, InputTable):
        return source
    found = [matching(table.columns, name) for name in _COLUMNS]
    if not all(found):
        return source
    names = [table.columns[positions[0]] for positions in found]
    if options.raw:
        raise UsageError(f"PsN's importance ratios give no likelihood: leave out {option('raw')}.")
    batches = [[batch[name].to_numpy() for name in names] for batch in table.batches(names, names)]
    sample, ratio, resamples = np.hstack([np.empty((3, 0)), *batches])
    # Sample 0 is the model's own estimate. A sample that may be resampled several times has as many rows.
    drawn = (sample != 0) & (np.diff(sample, prepend=np.nan) != 0)
    kept = drawn & ~np.isnan(ratio)
    if not kept.any():
        raise EssReportError(f"No sample of {table.name} has an importance ratio. Check the SIR run.")
    notes = ["The input is the raw results of PsN’s sampling importance resampling (SIR)."]
    if (sample == 0).any():
        notes.append("Sample 0 is the model’s own estimate and no draw, so it was left out.")
    if (sample[~drawn] != 0).any():
        notes.append("A sample with several rows was counted once.")
    if failed := int(drawn.sum() - kept.sum()):
        notes.append(f"Left out for having no importance ratio: {count(failed, 'sample')}.")
    description = replace(
        source.description,
        notes=(*source.description.notes, *notes),
        purpose="resampling",
        resamples=None if options.set else int(np.nansum(resamples)) or None,
    )
    weight, draw = options.weight or (_RATIO,), options.draw or _SAMPLE
    options = replace(options, kind="importance", weight=weight, draw=draw)
    return Source(_Samples(table, kept), options, source.files, description)
