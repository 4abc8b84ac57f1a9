"""The command, as a real process."""

import hashlib
import json
import os
import signal
import subprocess
import sys

import pytest

import essreport as er

COMMAND = [sys.executable, "-m", "essreport"]
REPORT = ["report", "study.csv", "--weight", "w", "--id", "id"]
STUDY = "id,w\nK1,1\nK2,1\nK3,3\nK4,3\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "study.csv").write_text(STUDY)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run(*arguments, **options):
    return subprocess.run([*COMMAND, *arguments], **{"capture_output": True, "text": True} | options)


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_tables_in_the_terminal():
    done = run(*REPORT, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert done.returncode == 0 and done.stderr == ""
    assert ["All", "4", "3.2", "0.800"] in [line.split()[:4] for line in done.stdout.splitlines()]


def test_provenance_has_the_name_and_digest(folder):
    assert run("report", folder / "study.csv", "--weight", "w", "-o", "a.json").returncode == 0
    inputs = json.loads((folder / "a.json").read_text())["provenance"]["inputs"]
    assert inputs == [{"name": "study.csv", "sha256": hashlib.sha256(STUDY.encode()).hexdigest()}]


def test_saved_results_go_into_one_appendix(folder):
    for name in "ab":
        run(*REPORT, "--label", f"Study {name}", "-o", f"{name}.json")
    assert run("report", "a.json", "b.json", "-o", "both.md").returncode == 0
    assert all(f"## Study {name}\n" in (folder / "both.md").read_text() for name in "ab")


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["report", "study.csv"], 2, "--weight"),
        (["report", "absent.csv", "--weight", "w"], 1, "absent.csv"),
        ([*REPORT, "-o", "a.txt"], 2, ".docx"),
        ([*REPORT, "--time", "a", "--time", "b"], 2, "one value"),
        ([*REPORT, "--paper", "A5"], 2, "letter"),
        ([*REPORT, "--data", "study.csv"], 2, "R object"),
        ([*REPORT, "-o", "absent/a.html"], None, "absent"),
        ([*REPORT, "-o", "study.csv"], None, "input"),
    ],
)
def test_an_error_is_one_line_and_writes_nothing(folder, arguments, status, words):
    done = run(*arguments)
    assert done.returncode in ([status] if status else [1, 2])
    assert words in done.stderr and done.stderr.count("\n") == 1
    assert [path.name for path in folder.iterdir()] == ["study.csv"] and (
        folder / "study.csv"
    ).read_text() == STUDY


def test_python_does_not_overwrite_an_input_either():
    with pytest.raises(er.EssReportError, match="input"):
        er.diagnose("study.csv", weight="w").save("study.csv")


def test_a_rule_that_is_met_still_writes(folder):
    done = run(*REPORT, "--fail-below", "ess=4", "-o", "a.csv")
    assert (done.returncode, (folder / "a.csv").exists()) == (3, True)
    assert run(*REPORT, "--fail-below", "ess=3").returncode == 0


def test_a_closed_pipe_and_a_full_disk():
    reading, writing = os.pipe()
    os.close(reading)
    for output, words in ((writing, "closed"), (os.open("/dev/full", os.O_WRONLY), "No space left")):
        done = run(*REPORT, capture_output=False, stdout=output, stderr=subprocess.PIPE)
        os.close(output)
        assert done.returncode != 0 and words in done.stderr and done.stderr.count("\n") == 1


def test_ctrl_c(folder):
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    restore = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(
        [*COMMAND, "report", "-", "--weight", "w", "-o", "a.html"], **pipes, **restore
    ) as process:
        process.stdin.write(b"w\n" + b"1\n" * 200_000)  # More than a pipe holds, so the command is reading.
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        _, error = process.communicate()
    assert (process.returncode, error.count(b"\n")) == (130, 1) and not (folder / "a.html").exists()


def test_help_shows_examples_and_loads_no_heavy_library():
    code = (
        "import sys, atexit; atexit.register(lambda: print(sorted({'numpy', 'jinja2', "
        "'rich'} & set(sys.modules))))\n"
    )
    done = python(code + "from essreport.cli import main; main(['report', '--help'])")
    assert "examples:" in done.stdout and "--time-order" in done.stdout and done.stdout.endswith("[]\n")


def test_version_and_doctor():
    assert run("--version").stdout == f"essreport {er.__version__}\n"
    lines = run("doctor").stdout.splitlines()
    assert all(
        any(line.startswith("ok") and part in line for line in lines)
        for part in ("WeasyPrint", "Typst", "Text font", "rpy2")
    )


def test_a_closed_standard_output(tmp_path):
    (tmp_path / "w.csv").write_text("w\n1\n2\n")
    command = f'"{sys.executable}" -m essreport report w.csv --weight w %s >&-'
    printing, writing = (
        subprocess.run(command % more, shell=True, cwd=tmp_path, capture_output=True, text=True)
        for more in ("", "-o w.json")
    )
    assert (printing.returncode, printing.stderr.count("\n"), writing.returncode) == (1, 1, 0)
    assert "standard output is closed" in printing.stderr and (tmp_path / "w.json").exists()


def test_a_tilde_is_the_home_folder_or_part_of_a_name(folder):
    (home := folder / "home").mkdir()
    environment = os.environ | dict.fromkeys(("HOME", "USERPROFILE"), str(home))
    assert run(*REPORT, "--output=~/a.json", env=environment).returncode == 0
    assert er.load(home / "a.json").cells["ess"].tolist() == [3.2]
    if sys.platform != "win32":  # There any name is taken for a user's.
        assert run(*REPORT, "-o", "~draft.json").returncode == 0
        assert er.load("~draft.json").cells["ess"].tolist() == [3.2]
