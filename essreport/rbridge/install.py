"""Installs the R package that ships inside this one."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from essreport.errors import EssReportError
from essreport.rbridge import R_CODE, R_PACKAGE
from essreport.rbridge.tools import last_lines, rscript


def install_r_package(library: str | None = None) -> str:
    """Returns the R library that now has the package."""
    with tempfile.TemporaryDirectory(prefix="essreport-") as scratch:
        package = Path(shutil.copytree(R_PACKAGE, Path(scratch, "essreport")))
        # So that R finds this Python, even from an editor that has another PATH.
        (package / "inst").mkdir(exist_ok=True)
        (package / "inst" / "python.txt").write_text(sys.executable, "utf-8")
        command = [rscript(), str(R_CODE / "install.R"), str(package), *filter(None, [library])]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode:
        raise EssReportError(
            f"R could not install the package: {last_lines(done.stderr, 5)} "
            "To install it into another folder, pass --library."
        )
    return last_lines(done.stdout, 1)
