"""`essreport install-r`."""

import argparse
from typing import Any

_EXAMPLES = """\
examples:
  essreport install-r                      into R's usual library; then, in R: library(essreport)
  essreport install-r --library renv/lib   into a project's library
"""


def register(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "install-r",
        help="install the R package",
        description="Install the R package that ships with essreport, for the Rscript on the PATH.",
        epilog=_EXAMPLES,
    )
    parser.add_argument("--library", metavar="FOLDER", help="the R library to install into")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from essreport.rbridge.install import install_r_package

    print(f"Installed the R package in {install_r_package(args.library)}. In R, run: library(essreport)")
    return 0
