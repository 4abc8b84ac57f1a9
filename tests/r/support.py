import os
import re
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
# .ci/r-conda has packages that Debian lacks, and names the folder of their cases.
_FOLDERS = filter(None, [HERE / "cases", os.environ.get("ESSREPORT_MORE_R_CASES")])
CASE_FILES = [file for folder in _FOLDERS for file in sorted(Path(folder).glob("*.R"))]


def case_names(maker):
    texts = (file.read_text("utf-8") for file in CASE_FILES)
    return [name for text in texts for name in re.findall(rf'^{maker}\("(.+?)",', text, re.MULTILINE)]


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def rscript(*arguments):
    return run("Rscript", *arguments)
