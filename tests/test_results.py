"""JSON and CSV."""

import csv
import json
import pickle
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from studies import COLUMNS, cohort, draws, dying, long_draws

import essreport as er
from essreport.rbridge.carried import as_json, write_carried

SAVED = Path(__file__).parent / "saved"


def strict(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


def test_the_shape_of_the_json():
    table = {
        "day": pd.to_datetime(["2024-01-08", "2024-01-08", "2024-02-05"]),
        "arm": [1, 1, 1],
        "w": [1, 2, 0],
    }
    saved = strict(er.diagnose(table, weight="w", time="day", group="arm").to_json())
    assert (saved["schema_version"], saved["kind"]) == (1, "weights")
    assert [
        [row[name] for name in ("set", "time", "group", "ess", "n_half")] for row in saved["tables"]["cells"]
    ] == [
        ["w", "2024-01-08", None, 1.8, 1],
        ["w", "2024-01-08", 1, 1.8, 1],
        ["w", "2024-02-05", None, None, None],
        ["w", "2024-02-05", 1, None, None],
    ]
    assert {"code", "level", "message"} <= saved["findings"][0].keys()
    assert saved["provenance"]["options"] == {
        "kind": "weights",
        "weight": ["w"],
        "time": "day",
        "group": "arm",
    }


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (cohort(), COLUMNS | {"covariates": ["age", "arm"], "multiply_by": "age"}),
        (
            cohort().assign(visit=lambda t: pd.Timestamp("2024-01-01") + pd.to_timedelta(t["visit"], "D")),
            COLUMNS,
        ),
        (
            cohort().assign(visit=lambda t: "Week " + t["visit"].astype(str), run=lambda t: t["age"] % 6),
            COLUMNS | {"set": "run"},
        ),
        (dying(cohort()), COLUMNS | {"event": "died", "covariates": "age"}),
        (cohort(visits=1), {"weight": "w"}),
        (long_draws(draws()), {"kind": "importance", "weight": "w", "id": "id", "log": True}),
    ],
)
def test_a_saved_result_gives_the_same_appendix(tmp_path, table, options):
    d = er.diagnose(table, **options)
    d.save(tmp_path / "result.json")
    loaded = er.load(tmp_path / "result.json")
    assert loaded.to_json() == d.to_json() == pickle.loads(pickle.dumps(d)).to_json()
    assert er.report(loaded).to_html() == er.report(d).to_html()
    tables = {name: pa.Table.from_pandas(rows, preserve_index=False) for name, rows in d.tables.items()}
    write_carried(tmp_path / "for-r.json", d.analysis, d.messages, tables)
    assert er.load(as_json(tmp_path / "for-r.json")).to_json() == d.to_json()


@pytest.mark.parametrize("path", sorted(SAVED.glob("result-*.json")), ids=lambda path: path.name)
def test_results_of_each_format_version_open_whole(path):
    """Never rewrite them. They hold the weights 1, 1, 1, 5 and then 1, 1, 1; and draws 2, 4, 6, 8."""
    weights, importance = er.load(path)
    assert weights.cells["ess"][weights.cells["group"].isna()].tolist() == pytest.approx([16 / 7, 3])
    assert importance.individuals["ess"][0] == pytest.approx(10 / 3)
    for d, saved in zip((weights, importance), strict(path.read_text("utf-8"))["analyses"]):
        assert strict(d.to_json())["tables"] == saved["tables"] and len(d.findings) == len(saved["findings"])
    assert "Why the ESS moved" in er.report(weights, importance).to_html()


@pytest.mark.parametrize(
    ("content", "words"), [('{"schema_version": 99}', "Upgrade"), ("[1, 2", "not a whole JSON")]
)
def test_json_that_cannot_be_read(tmp_path, content, words):
    (tmp_path / "result.json").write_text(content)
    with pytest.raises(er.EssReportError, match=words):
        er.load(tmp_path / "result.json")


def test_csv_is_unrounded_and_runs_no_formula(tmp_path):
    groups = ["=1+1", "@SUM(A1)", "-2", "+cmd", "a\rb", "a\rb", "a\rb"]
    er.diagnose({"g": groups, "w": [1, 1, 1, 1, 1, 2, 2]}, weight="w", group="g").save(tmp_path / "cells.csv")
    with (tmp_path / "cells.csv").open(newline="") as file:
        rows = {row["group"]: row for row in csv.DictReader(file)}
    assert set(rows) == {"", "'=1+1", "'@SUM(A1)", "-2", "'+cmd", "a\rb"}
    assert (float(rows["a\rb"]["ess"]), rows["a\rb"]["n"], rows["-2"]["sd"]) == (25 / 9, "3", "")


def test_a_table_that_does_not_apply_names_those_that_do():
    with pytest.raises(AttributeError, match="cells"):
        _ = er.diagnose([1, 2]).changes


def edits(value):
    """Each way to take one thing out of a JSON value, or to spoil it. Of a list, the first item serves."""
    keys = (
        list(value)
        if isinstance(value, dict)
        else range(min(len(value), 1))
        if isinstance(value, list)
        else ()
    )
    for key in keys:
        for spoiled in ("x", *edits(value[key])):
            edited = value.copy()
            edited[key] = spoiled
            yield edited
        edited = value.copy()
        del edited[key]
        yield edited


def test_an_edited_result_opens_or_gets_one_line(tmp_path):
    saved = strict(er.diagnose(cohort(people=12, visits=2), **COLUMNS).to_json())
    refused = []
    for edited in list(edits(saved))[::7]:
        (tmp_path / "r.json").write_text(json.dumps(edited))
        try:
            assert er.report(er.load(tmp_path / "r.json")).document.blocks
        except er.EssReportError as error:
            refused.append(str(error))
    assert refused and all("r.json" in message and "\n" not in message for message in refused)
    del saved["tables"]["cells"][3]
    (tmp_path / "r.json").write_text(json.dumps(saved))
    with pytest.raises(er.EssReportError, match="cut, edited"):
        er.load(tmp_path / "r.json")
