"""`essreport doctor`: what this machine has, what is missing, and how to get it."""

import argparse
import platform
import shutil
import subprocess
import sys
from typing import Any

from essreport.errors import EssReportError
from essreport.version import VERSION

Check = tuple[str, bool, str]


def register(commands: Any) -> None:
    about = "check Pango, fonts, R and rpy2, and say how to get what is missing"
    parser = commands.add_parser("doctor", help=about, description=f"{about[0].upper()}{about[1:]}.")
    parser.set_defaults(run=run)


def _pdf() -> Check:
    from importlib import metadata

    from essreport.reporting.writers.pdf import write_pdf

    try:
        write_pdf("<p>test</p>")
    except EssReportError as error:
        return "PDF (Pango)", False, str(error)
    return "PDF (Pango)", True, f"WeasyPrint {metadata.version('weasyprint')}"


def _font(what: str, pattern: str, package: str) -> Check:
    advice = f"On Debian or Ubuntu: apt install {package}"
    if not shutil.which("fc-list"):
        return what, False, f"Cannot tell without fontconfig. {advice} fontconfig"
    found = subprocess.run(["fc-list", pattern, "family"], capture_output=True, text=True, errors="replace")
    families = sorted(line.split(",")[0] for line in found.stdout.splitlines())
    return what, bool(families), families[0] if families else advice


def _dask() -> Check:
    from importlib import metadata

    try:
        return "Dask (clusters)", True, metadata.version("distributed")
    except metadata.PackageNotFoundError:
        return "Dask (clusters)", False, "In essreport's source folder: pip install '.[dask]'"


def run(arguments: argparse.Namespace) -> int:
    from essreport.rbridge.health import checks

    found = [
        ("essreport", True, f"{VERSION}, on Python {platform.python_version()}"),
        _pdf(),
        _font("Text font", "Liberation Sans" if sys.platform == "linux" else "Arial", "fonts-liberation"),
        _font("Font for Chinese, Japanese, Korean", ":lang=ja", "fonts-noto-cjk"),
        _font("Font for Indic scripts", ":lang=hi", "fonts-noto-core"),
        *checks(),
        _dask(),
    ]
    width = max(len(what) for what, _, _ in found)
    for what, present, detail in found:
        print(f"{'ok' if present else 'missing':<9}{what:<{width + 2}}{detail}")
    if not all(present for _, present, _ in found):
        print("\nEach missing part is needed only for what it names. HTML and data need none of them.")
    return 0
