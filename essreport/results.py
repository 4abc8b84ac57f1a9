"""An analysis as data: JSON that holds all of it and reads back, and CSV of the main table."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import orjson
import pandas as pd

from essreport.errors import EssReportError, UsageError
from essreport.model.labels import MISSING_LABEL, plain_label
from essreport.model.result import Analysis, Finding, Person
from essreport.model.study import Contrast, Description, InputDigest, SetName, Study
from essreport.model.topics import kind_of
from essreport.options import AnalysisOptions

SCHEMA_VERSION = 1
# These say where things are, not what was computed.
_UNRECORDED = ("data", "targets", "scheduler")
_IN_PROVENANCE = ("options", "inputs", "version")
_FORMULA = re.compile(r"(?!\s*[-+]?[\d.]+([eE][-+]?\d+)?$)(\s*[=+\-@＝＋－＠]|[\t\r\n])")


def recorded_options(study: Study) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        if isinstance(value, tuple):
            return [plain(item) for item in value]
        label = plain_label(pd.Timestamp(value) if isinstance(value, np.datetime64) else value)
        return label if isinstance(label, str | int | float) else str(label)

    return {name: plain(value) for name, value in study.options.changed().items() if name not in _UNRECORDED}


def provenance(study: Study) -> dict[str, Any]:
    inputs = [digest._asdict() for digest in study.inputs]
    return {"essreport": study.version, "inputs": inputs, "options": recorded_options(study)}


def _values(column: pd.Series) -> list[Any]:
    if column.dtype.kind == "M" or isinstance(column.dtype, pd.CategoricalDtype):
        codes, distinct = pd.factorize(column)
        return np.array([*map(plain_label, distinct), None], object)[codes].tolist()
    return (
        column.tolist()
        if isinstance(column.dtype, np.dtype)
        else column.to_numpy(object, na_value=None).tolist()
    )


def _type_of(column: pd.Series) -> str | list[Any]:
    """A categorical's type is the list of its levels."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return [plain_label(level) for level in column.cat.categories]
    return (
        "datetime" if column.dtype.kind == "M" else "text" if column.dtype.kind in "OU" else str(column.dtype)
    )


def _rows(table: pd.DataFrame) -> list[dict[str, Any]]:
    names = list(table.columns)
    return [dict(zip(names, row)) for row in zip(*(_values(table[name]) for name in names))]


def _as_json(analysis: Analysis, messages: Sequence[str]) -> dict[str, Any]:
    study = analysis.study
    findings = [
        {"code": f.code, "level": f.level, "message": message, "set": f.set, "time": f.time, "group": f.group}
        | {"people": [person._asdict() for person in f.people], "numbers": f.numbers}
        for f, message in zip(analysis.findings, messages)
    ]
    tables = {name: _rows(table) for name, table in analysis.tables.items()}
    facts = (field.name for field in dataclasses.fields(Study) if field.name not in _IN_PROVENANCE)
    return {
        "schema_version": SCHEMA_VERSION,
        "kind": study.options.kind,
        "tables": tables,
        "findings": findings,
        "provenance": provenance(study),
        "study": {name: getattr(study, name) for name in facts}
        | {"sets": [name._asdict() for name in study.sets], "focus": analysis.focus}
        | {"contrast": study.contrast and list(study.contrast)},
        "columns": {
            name: {c: _type_of(table[c]) for c in table.columns} for name, table in analysis.tables.items()
        },
    }


def write_json(analyses: Sequence[Analysis], messages: Sequence[Sequence[str]]) -> bytes:
    parts = [_as_json(analysis, own) for analysis, own in zip(analyses, messages)]
    whole = parts[0] if len(parts) == 1 else {"schema_version": SCHEMA_VERSION, "analyses": parts}
    return orjson.dumps(whole, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY)


def read_json(content: bytes, name: str) -> list[Analysis]:
    try:
        whole = orjson.loads(content)
        if whole["schema_version"] > SCHEMA_VERSION:
            raise EssReportError(f"{name} was written by a later essreport. Upgrade essreport to read it.")
        return [_from_json(part) for part in whole.get("analyses", [whole])]
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, UsageError):
        raise not_whole(name) from None


def not_whole(name: str) -> EssReportError:
    return EssReportError(
        f"{name} is not a whole JSON result of essreport: it was cut, edited or made by another program. "
        "Analyse the weights again. To read weights, save them as CSV or Parquet."
    )


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def _column(values: list[Any], kind: str | list[Any]) -> Any:
    if isinstance(kind, list):
        codes = {level: code for code, level in enumerate(kind)} | {None: -1}
        return pd.Categorical.from_codes([codes[value] for value in values], kind, ordered=True)
    if kind == "datetime":
        return pd.to_datetime(values, format="ISO8601")
    return pd.Series(values, dtype="string" if kind == "text" else kind)


def _table(saved: list[dict[str, Any]] | dict[str, Any], kinds: Mapping[str, Any]) -> pd.DataFrame:
    columns = saved if isinstance(saved, dict) else {name: [row[name] for row in saved] for name in kinds}
    return pd.DataFrame({name: _column(columns[name], kind) for name, kind in kinds.items()})


def _from_json(saved: Mapping[str, Any]) -> Analysis:
    facts, source = {name: _tuples(value) for name, value in saved["study"].items()}, saved["provenance"]
    focus = facts.pop("focus")
    facts["sets"] = tuple(SetName(**name) for name in facts["sets"])
    facts["description"] = Description(
        **{name: _tuples(value) for name, value in facts["description"].items()}
    )
    study = Study(
        AnalysisOptions.parse(source["options"]),
        inputs=tuple(InputDigest(**digest) for digest in source["inputs"]),
        version=source["essreport"],
        **facts,
    )
    tables = {name: _table(table, saved["columns"][name]) for name, table in saved["tables"].items()}
    if "cells" in tables:
        _check_grid(tables, len(study.sets))
        contrast = study.contrast if "contrast" in facts else _first_contrast(study, tables["cells"])
        study = dataclasses.replace(study, contrast=contrast and Contrast(*contrast))
    fields = [field.name for field in dataclasses.fields(Finding) if field.name != "people"]
    findings = tuple(
        Finding(**{name: found[name] for name in fields}, people=tuple(Person(**p) for p in found["people"]))
        for found in saved["findings"]
    )
    return Analysis(study, tables, findings, focus)


def _check_grid(tables: Mapping[str, pd.DataFrame], n_sets: int) -> None:
    """Every set, time and group has a row, so a table of another length has lost or gained one."""
    times, cells = tables["cells"]["time"].nunique() or 1, len(tables["cells"]["group"].cat.categories) + 1
    sizes = {"cells": times * cells, "changes": (times - 1) * cells, "pooling": times, "sets": 1}
    sizes["truncated_cells"] = len(tables.get("truncation", ())) // n_sets * times * cells
    if any(len(tables[name]) != size * n_sets for name, size in sizes.items() if name in tables):
        raise ValueError


def _first_contrast(study: Study, cells: pd.DataFrame) -> Contrast:
    """Results of release 0.1 do not record it: there, the later label counted as treated."""
    labels = [str(group) for group in cells["group"].cat.categories if group != MISSING_LABEL]
    scaled_by = {"att": 1, "atc": 0}.get(study.options.estimand or "") if len(labels) == 2 else None
    if study.description.focal in labels:
        scaled_by = labels.index(study.description.focal)
    return Contrast(tuple(range(len(labels))), scaled_by)


def _inert(value: Any) -> Any:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe goes first."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def write_csv(analyses: Sequence[Analysis], labels: Sequence[str]) -> bytes:
    parts = []
    for analysis, label in zip(analyses, labels):
        table = analysis.tables[kind_of(analysis.study).main_table]
        columns = {"analysis": _inert(label)} if len(analyses) > 1 else {}
        for name, column in table.items():
            numeric = column.dtype.kind in "fb"
            columns[name] = column if numeric else pd.Series(map(_inert, _values(column)), dtype=object)
        parts.append(pd.DataFrame(columns))
    # With CRLF as the line end, a label with either character in it is quoted.
    return pd.concat(parts).to_csv(index=False, lineterminator="\r\n").encode()
