"""What `essreport doctor` says about R."""

import subprocess
import sys

from essreport.errors import EssReportError
from essreport.rbridge.tools import GET_R, GET_RPY2, last_lines, rscript
from essreport.version import VERSION

_R_VERSIONS = (
    'found <- nzchar(system.file(package = "essreport"));'
    'cat("\\n", format(getRversion()), if (found) format(utils::packageVersion("essreport")) else "none")'
)
_RPY2_VERSION = (
    "import importlib.metadata, rpy2.rinterface as r; r.initr(); print(importlib.metadata.version('rpy2'))"
)
_PATIENCE_SECONDS = 60


def checks() -> list[tuple[str, bool, str]]:
    """What was checked, whether it works, and its version or how to get it."""
    return [*_r_checks(), _rpy2_check()]


def _answer(command: list[str]) -> tuple[bool, str]:
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return False, type(error).__name__
    if done.returncode or not done.stdout.strip():
        return False, last_lines(done.stderr, 1) or f"exit status {done.returncode}"
    return True, last_lines(done.stdout, 1)


def _r_checks() -> list[tuple[str, bool, str]]:
    needs_r = ("R package", False, "Install R, then run: essreport install-r")
    try:
        works, answer = _answer([rscript(), "-e", _R_VERSIONS])
    except EssReportError:
        return [("R", False, GET_R), needs_r]
    if not works:
        return [("R", False, f"Rscript does not start ({answer}). {GET_R}"), needs_r]
    r_version, _, installed = answer.partition(" ")
    if installed == VERSION:
        return [("R", True, r_version), ("R package", True, installed)]
    found = "" if installed == "none" else f"Version {installed} is installed, not {VERSION}. "
    return [("R", True, r_version), ("R package", False, f"{found}Run: essreport install-r")]


def _rpy2_check() -> tuple[str, bool, str]:
    # In a child, since an rpy2 that was built for another R can kill its process.
    works, answer = _answer([sys.executable, "-P", "-c", _RPY2_VERSION])
    if works:
        return "rpy2", True, answer
    return "rpy2", False, GET_RPY2 if "No module named" in answer else f"It fails ({answer}). {GET_RPY2}"
