import json
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from essreport.batch import Outcome
from essreport.batch.config import read_plan

ROOT = Path(__file__).parents[2]


def test_the_alarm_does_not_clear_itself(study):
    study.configure(a="fail_below = { ess = 3.5 }")
    first = study.run("--quiet")
    assert study.ess("a") == [4, 3.2]
    later = study.run("--quiet")
    assert later.stderr.startswith("a: up to date.")
    for night in (first, later, study.run("--dry-run")):
        assert (night.returncode, night.stdout) == (3, "")
        assert night.stderr.endswith(
            "ALARM: fail_below (ESS below 3.5) is met by 1 cell: visit 1 (ESS 3.2).\n"
        )
    assert "visit 1 (ESS 3.2)" in study.index()

    data = study.folder / "a.csv"
    data.rename(study.folder / "away.csv")
    assert study.run().returncode == 1
    (study.folder / "away.csv").rename(data)
    assert study.run().returncode == 3

    study.configure(a="fail_below = { ess = 3 }")
    quiet = study.run("--quiet")
    assert (quiet.returncode, quiet.stdout, quiet.stderr) == (0, "", "")
    assert "fail_below" not in study.index()


def test_report_takes_the_rule_too(study):
    study.configure(a="")
    command = "-m essreport report a.csv --weight w --time visit --fail-below ess=3.5 -o out.json"
    run = subprocess.run([sys.executable, *command.split()], cwd=study.folder, capture_output=True, text=True)
    assert run.returncode == 3
    assert "visit 1 (ESS 3.2)" in run.stderr
    assert (study.folder / "out.json").exists()


def test_json_for_machines(study):
    study.configure(low="fail_below = { ess = 4 }", lost="")
    (study.folder / "lost.csv").unlink()
    run = study.run("--json")
    summary = json.loads(run.stdout)
    assert (summary["schema_version"], summary["exit_code"], run.returncode) == (1, 1, 1)
    low, lost = summary["reports"]
    assert (low["name"], low["status"], len(low["alarms"]), low["error"]) == ("low", "built", 1, None)
    assert low["outputs"] == [str(study.out / "low.json"), str(study.out / "low.csv")]
    assert (lost["status"], lost["outputs"]) == ("failed", [])
    assert "lost.csv" in lost["error"]

    refusal = json.loads(study.run("--json", "--only", "other").stdout)
    assert (refusal["exit_code"], refusal["reports"]) == (2, [])
    assert "no report 'other'" in refusal["error"]


def test_python_logs_a_failure_that_it_does_not_raise(study, caplog):
    study.configure(a="")
    (study.folder / "a.csv").unlink()
    assert study.build().exit_code == 1
    assert [(r.levelname, r.getMessage()[:10]) for r in caplog.records] == [("WARNING", "a: FAILED.")]


def test_a_log_line_is_one_line_of_plain_text():
    outcome = Outcome("a", "failed", error="Two\n  lines\r\x1b[2J", warnings=("No font.",))
    assert str(outcome) == r"a: FAILED. Two lines\r\x1b[2J Warning: No font."


def test_reports_build_at_the_same_time(study):
    study.configure(a="", b="")
    each_waits_for_the_other = """
        for mine, other in ("ab", "ba"):
            if in_worker and opens(mine + ".csv"):
                os.makedirs(mine + ".began", exist_ok=True)
                for _ in range(1200):
                    if os.path.exists(other + ".began"):
                        return
                    time.sleep(0.05)
                os._exit(1)
    """
    assert study.run("--jobs", "2", hook=each_waits_for_the_other).returncode == 0
    assert (study.folder / "a.began").exists()


def test_an_idle_build_loads_no_heavy_library_and_starts_no_process(study):
    study.configure(a="")
    study.build()
    hook = """
        heavy = event == "import" and args[0] in ("numpy", "pandas", "pyarrow", "jinja2", "rich")
        if heavy or event == "subprocess.Popen":
            print(args[0], file=sys.stderr)
    """
    run = study.run(hook=hook)
    assert (run.stdout, run.stderr) == ("a: up to date.\n", "")


def test_a_terminal_gets_a_bar_on_a_long_run_and_the_log_stays_plain(study):
    study.configure(a="")
    screen, terminal = pty.openpty()
    hook = """
        while in_worker and opens("a.csv") and not os.path.exists("seen"):
            time.sleep(0.05)
    """
    with study.start(hook=hook, stderr=terminal) as build, os.fdopen(screen, "rb", buffering=0) as drawn:
        os.close(terminal)
        shown = b""
        while b"a: " not in shown:
            shown += drawn.read(4096)
        (study.folder / "seen").touch()
        with suppress(OSError):
            while piece := drawn.read(4096):
                shown += piece
        assert re.fullmatch(r"a: built in [\d.]+ s \(not built before\)\.\n", build.stdout.read())
    assert b"0%" in shown
    assert shown.rfind(b"\x1b[?25h") > shown.rfind(b"\x1b[?25l"), "the cursor is shown again"


def test_the_example_cron_line_in_an_empty_environment_from_another_folder(study, tmp_path):
    study.configure(a='formats = ["pdf", "json"]')
    (line,) = re.findall(r"^\d.*", (ROOT / "examples" / "crontab").read_text(), re.MULTILINE)
    command = line.split(maxsplit=5)[5]
    command = command.replace("/srv/study/.venv/bin", f"'{Path(sys.executable).parent}'")
    command = command.replace("/srv/study", f"'{study.folder}'")
    run = subprocess.run(["/bin/sh", "-c", command], env={}, cwd=tmp_path, capture_output=True, text=True)
    assert (run.returncode, run.stdout, run.stderr) == (0, "", "")
    assert study.files()["a.pdf"].startswith(b"%PDF")
    assert study.ess("a") == [4, 3.2]


def test_r_objects_are_inputs_whose_content_counts(study):
    def save(weights):
        code = f"saveRDS(data.frame(who = 1:4, visit = 0, w = c({weights})), 'design.rds')"
        subprocess.run(["Rscript", "-e", code], cwd=study.folder, check=True)

    study.configure(a='[[reports.a.analyses]]\ninput = "design.rds"')
    save("1, 1, 3, 3")
    assert study.build().reports[0].error is None
    assert study.ess("a") == [3.2]
    save("1, 1, 2, 2")
    assert study.build(dry_run=True).reports[0].reasons == ("'design.rds' changed",)


@pytest.mark.parametrize(
    "example", re.findall(r"```toml\n(.*?)```", (ROOT / "docs" / "builds.md").read_text("utf-8"), re.DOTALL)
)
def test_the_manuals_configurations_are_valid(study, example):
    study.config.write_text(example, encoding="utf-8")
    assert len(read_plan(study.config).reports) == len(re.findall(r"^\[reports\.", example, re.MULTILINE))
