"""Columns between Python and R, a binary file each. `rpkg/R/exchange.R` is the other half."""

import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from essreport.errors import EssReportError, option, quote
from essreport.read.text import flat, is_text

_INTEGER_NA = np.iinfo(np.int32).min
_DOUBLE_NA_PAYLOAD = 1954


def read_column(folder: Path, column: Mapping[str, Any], encoding: str | None = None) -> pa.Array:
    """NA is null, and text or a factor is a dictionary."""
    kind, path = column["type"], folder / column["file"]
    if kind in ("double", "date", "datetime"):
        return _from_doubles(np.fromfile(path, np.float64), kind)
    stored = "int64" if kind == "int64" else "int32"
    values: np.ndarray = np.fromfile(path, stored)
    missing = values == np.iinfo(stored).min
    mask = missing if missing.any() else None
    if kind not in ("text", "factor"):
        return pa.array(values != 0 if kind == "logical" else values, mask=mask)
    levels = _read_levels(folder / column["levels"], column.get("name", ""), encoding)
    return pa.DictionaryArray.from_arrays(
        pa.array(values - 1, mask=mask), levels, ordered=column.get("ordered", False)
    )


def _from_doubles(values: np.ndarray, kind: str) -> pa.Array:
    if kind == "double":
        missing = np.isnan(values)
        # NA is the one NaN with this payload. Another NaN is an invalid draw, not an absent one.
        missing[missing] = values[missing].view(np.int64) & 0xFFFFFFFF == _DOUBLE_NA_PAYLOAD
        return pa.array(values, mask=missing if missing.any() else None)
    missing = ~np.isfinite(values)
    values = np.where(missing, 0, values)
    if kind == "date":
        return pa.array(np.floor(values).astype(np.int32), pa.date32(), mask=missing)
    return pa.array(np.round(values * 1e6).astype(np.int64), pa.timestamp("us"), mask=missing)


def _read_levels(path: Path, name: str, encoding: str | None) -> pa.Array:
    stored = path.read_bytes()
    try:
        texts = stored.decode().split("\0")
    except UnicodeDecodeError:
        texts = [_decoded(text, name, encoding) for text in stored.split(b"\0")]
    return pa.array(texts[:-1], pa.string())


def _decoded(text: bytes, name: str, encoding: str | None) -> str:
    for attempt in filter(None, ("utf-8", encoding)):
        try:
            return text.decode(attempt)
        except (UnicodeDecodeError, LookupError):
            continue
    raise EssReportError(
        f"Column {quote(name)} has text that is not UTF-8, and R did not record its encoding. "
        f"Name it, as in {option('encoding', 'cp1252')}."
    )


def write_tables(folder: Path, tables: Mapping[str, pa.Table]) -> dict[str, Any]:
    """Writes the columns, and returns what R's `read_table` needs for each table."""
    paths = (folder / f"result {number}.bin" for number in itertools.count())
    return {
        name: {
            "rows": len(table),
            "columns": {key: _write_column(table[key], next(paths)) for key in table.column_names},
        }
        for name, table in tables.items()
    }


def _write_column(column: pa.ChunkedArray, path: Path) -> dict[str, Any]:
    kind, values = _r_type(column)
    written: dict[str, Any] = {"type": kind, "file": path.name}
    if kind in ("text", "factor"):
        levels = path.with_suffix(".levels")
        levels.write_bytes(_ended_by_nul(values.dictionary.cast(pa.string())))
        written |= {"levels": levels.name, "count": len(values.dictionary)}
        values = pc.add(values.indices.cast(pa.int32()), 1)
    if kind in ("double", "date", "datetime"):
        values.cast(pa.float64()).to_numpy(zero_copy_only=False).tofile(path)
    else:
        values.cast(pa.int32()).fill_null(_INTEGER_NA).to_numpy().tofile(path)
    return written


def _ended_by_nul(texts: pa.Array) -> bytes:
    """As R reads texts, which therefore cannot hold a NUL."""
    together = pa.ListArray.from_arrays([0, len(texts)], pc.replace_substring(texts, "\0", ""))
    return bytes(pc.binary_join(together, "\0")[0].as_buffer()) + b"\0"


def _r_type(column: pa.ChunkedArray) -> tuple[str, pa.Array]:
    """The R type, and the values as R counts them."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return "factor", column.combine_chunks()
    values = flat(column)
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        moments = pc.local_timestamp(values) if getattr(kind, "tz", None) else values
        ticks = moments.cast(pa.timestamp("us"), safe=False).cast(pa.int64())
        seconds = ticks.to_numpy(zero_copy_only=False) / 1e6
        if np.any(seconds % 86400 > 0):
            return "datetime", pa.array(seconds)
        return "date", pa.array(seconds / 86400)
    if pa.types.is_boolean(kind) or pa.types.is_null(kind):
        return "logical", values
    largest = (pc.max(pc.abs(values)).as_py() or 0) if pa.types.is_integer(kind) else 0
    if is_text(kind) or largest > 2**53:
        return "text", values.cast(pa.string()).dictionary_encode()
    return "integer" if pa.types.is_integer(kind) and largest < 2**31 else "double", values
