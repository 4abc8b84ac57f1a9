"""The copy that a result in R carries for later reports, since R's data frames may be edited.

It is the JSON result without its rows, on one line, and then an Arrow stream for each table. Rows take ten
times as long to write as JSON, and most results are never reported from.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa

from essreport.model.labels import plain_label
from essreport.model.result import Analysis
from essreport.results import not_whole, write_json


def write_carried(
    path: Path, analysis: Analysis, messages: Sequence[str], tables: Mapping[str, pa.Table]
) -> None:
    """`tables` has those of the analysis, as Arrow."""
    headings = {name: table.iloc[:0] for name, table in analysis.tables.items()}
    with path.open("wb") as file:
        file.write(write_json([replace(analysis, tables=headings)], [messages]))
        for name in headings:
            with pa.ipc.new_stream(file, tables[name].schema) as stream:
                stream.write_table(tables[name])


def as_json(path: Path) -> Path:
    """Makes the file a JSON result, which is what earlier releases carried."""
    with path.open("rb") as file:
        line = file.readline()
        if not file.peek(1):
            return path
        try:
            whole = orjson.loads(line)
            for name, kinds in whole["columns"].items():
                table = pa.ipc.open_stream(file).read_all()
                whole["tables"][name] = {key: _values(table[key], kind) for key, kind in kinds.items()}
        except (ValueError, LookupError, TypeError, OSError):
            raise not_whole("The result") from None
    option = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_PASSTHROUGH_DATETIME
    path.write_bytes(orjson.dumps(whole, plain_label, option))
    return path


def _values(column: pa.ChunkedArray, kind: str | list[Any]) -> Any:
    if isinstance(kind, list):
        labels = [*kind, None]
        return [labels[code] for code in column.combine_chunks().indices.fill_null(-1).to_pylist()]
    return column.to_numpy() if kind in ("float64", "int64") else column.to_pylist()
