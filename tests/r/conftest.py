import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from r.support import CASE_FILES, HERE, rscript


def _made_once(tmp_path_factory, name, make):
    """A folder that the first worker to need it fills."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base) / name
    with FileLock(f"{folder}.lock"):
        if not (folder / "done").exists():
            folder.mkdir(exist_ok=True)
            make(folder)
            (folder / "done").touch()
    return folder


@pytest.fixture(scope="session")
def r_cases(tmp_path_factory):
    def make(folder):
        rscript(HERE / "make-cases.R", folder, *CASE_FILES)

    return json.loads((_made_once(tmp_path_factory, "r-cases", make) / "cases.json").read_text("utf-8"))


@pytest.fixture(scope="session")
def r_library(tmp_path_factory) -> Path:
    def make(folder):
        subprocess.run([sys.executable, "-m", "essreport", "install-r", "--library", folder], check=True)

    return _made_once(tmp_path_factory, "r library", make)


@pytest.fixture
def with_package(r_library, tmp_path, monkeypatch):
    """R finds the installed package, and works in an empty folder."""
    monkeypatch.setenv("R_LIBS", os.pathsep.join(filter(None, [str(r_library), os.environ.get("R_LIBS")])))
    monkeypatch.delenv("ESSREPORT_PYTHON", raising=False)
    monkeypatch.chdir(tmp_path)
