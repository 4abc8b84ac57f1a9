import json
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest

import essreport
from essreport.batch import fingerprint


def why(study, **options):
    return {report.name: report.reasons for report in study.build(dry_run=True, **options).reports}


def test_only_content_makes_a_report_stale(study, monkeypatch):
    study.configure(a="", b="")
    assert why(study) == {"a": ("not built before",), "b": ("not built before",)}
    assert not study.out.exists()
    assert [report.status for report in study.build(jobs=1).reports] == ["built", "built"]
    assert study.ess("a") == [4, 3.2]
    stamps = {path: path.stat().st_mtime_ns for path in study.out.rglob("*.*") if path.is_file()}

    data = study.folder / "a.csv"
    os.utime(data, (1, 1))
    study.configure(a="# a comment\nlog = false", b='formats = ["JSON", "csv"]')
    assert [report.status for report in study.build().reports] == ["current", "current"]
    assert stamps == {path: path.stat().st_mtime_ns for path in stamps}
    copy = shutil.copytree(study.folder, study.folder.with_name("moved"))
    assert [report.status for report in essreport.build(copy).reports] == ["current", "current"]

    assert why(study, force=True, only="b") == {"b": ("forced",)}
    with monkeypatch.context() as patch:
        patch.setattr(fingerprint, "VERSION", "99")
        assert why(study)["a"] == (f"essreport went from {essreport.__version__} to 99",)
    for option in ('title = "T"', "truncate = 2", "fail_below = { ess = 1 }", 'formats = "json"'):
        study.configure(a="", b=option)
        assert why(study) == {"a": (), "b": ("its options changed",)}

    study.configure(a="", b="")
    study.cut("a", [1, 1, 1, 1], [1, 1, 2, 2])
    os.utime(data, (1, 1))
    assert why(study) == {"a": ("'a.csv' changed",), "b": ()}
    assert [report.status for report in study.build().reports] == ["built", "current"]
    assert study.ess("a") == [4, 3.6]


def test_a_deleted_or_altered_output_comes_back(study):
    study.configure(a="")
    study.run()
    before = study.files()
    (study.out / "a.json").unlink()
    (study.out / "a.csv").write_text("edited")
    (study.out / "index.html").write_text("")
    assert "('a.json' is missing; 'a.csv' was altered)" in study.run().stdout
    assert [study.files()[name] for name in ("a.json", "a.csv")] == [before["a.json"], before["a.csv"]]
    (study.out / "index.html").unlink()
    assert study.run().stdout == "a: up to date.\n"
    assert 'href="a.json"' in study.index()


def test_an_edited_template_rebuilds_the_reports_that_use_it(study):
    study.configure(a='formats = "html"\ntemplate_dir = "theme"', b="")
    stylesheet = study.folder / "theme" / "style.css"
    stylesheet.parent.mkdir()
    stylesheet.write_text("h1 { color: teal }")
    assert study.run("--jobs", "1").returncode == 0
    stylesheet.write_text("h1 { color: plum }")
    log = study.run().stdout
    assert "(a template changed)" in log
    assert "b: up to date." in log
    assert b"color: plum" in study.files()["a.html"]


def test_damaged_state_means_a_rebuild(study):
    study.configure(a="fail_below = { ess = 4 }")
    study.build()
    file = study.out / ".essreport" / "report-a.json"
    whole = file.read_bytes()
    stored, silenced = json.loads(whole), json.loads(whole)
    assert stored["schema_version"] == 1
    silenced["content"]["good"]["alarms"] = []
    documents = [silenced, stored | {"schema_version": 2}, [], None, {"schema_version": 1}]
    for damage in (
        b"",
        whole[:200],
        b"\xff\x00" * 9,
        b"[" * 100_000,
        *(json.dumps(d).encode() for d in documents),
    ):
        file.write_bytes(damage)
        assert why(study) == {"a": ("its build state is unreadable",)}
    file.with_name("index.json").write_bytes(b"{")
    assert study.build().exit_code == 3
    assert why(study) == {"a": ()}


def test_state_of_the_first_format_still_opens(study):
    """The stored file must never be regenerated: it stands for what users already have."""
    study.configure(a="")
    (study.out / ".essreport").mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("state-v1.json"), study.out / ".essreport" / "report-a.json")
    assert "'a.csv' changed" in study.build().reports[0].reasons
    assert "was 5.4" in study.index()


def test_several_analyses_and_a_folder_as_input(study):
    parts = study.folder / "parts"
    parts.mkdir()
    pd.DataFrame({"w": [1.0, 2.0, 2.0]}).to_parquet(parts / "0.parquet")
    study.configure(
        a="""formats = "json"
        [[reports.a.analyses]]
        label = "Main"
        [[reports.a.analyses]]
        label = "Parts"
        input = "parts"
        id = false
        time = false
        fail_below = { ess = 3 }"""
    )
    (alarm,) = study.build().reports[0].alarms
    assert alarm.startswith("In analysis 'Parts'")
    assert alarm.endswith("the whole sample (ESS 2.78).")
    analyses = json.loads(study.files()["a.json"])["analyses"]
    assert [one["tables"]["cells"][-1]["ess"] for one in analyses] == pytest.approx([3.2, 25 / 9])
    pd.DataFrame({"w": [2.0]}).to_parquet(parts / "1.parquet")
    assert why(study) == {"a": ("'parts' changed",)}


def test_only_and_jobs_are_checked(study):
    study.configure(primary="")
    with pytest.raises(essreport.EssReportError, match="Did you mean 'primary'"):
        study.build(only=["primry"])
    with pytest.raises(essreport.EssReportError, match="from 1 up"):
        study.build(jobs=0)
