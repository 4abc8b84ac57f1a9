"""`essreport demo`: three simulated studies and their appendices."""

import argparse
import shlex
from typing import Any

from essreport.cli.build import build_with_log
from essreport.errors import EssReportError
from essreport.support.system import expanded

_EXAMPLES = """\
examples:
  essreport demo                                   then open essreport-demo/reports/index.html
  essreport demo trial-run                         the same, in another folder
  essreport build essreport-demo/essreport.toml    build again after you edit the data or the options
"""


def register(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "demo",
        help="simulate three studies and write their appendices",
        description="Simulate a cohort, a raked survey and a pharmacokinetic model. Write their data, an\n"
        "essreport.toml, and their HTML and PDF appendices. No file of your own is overwritten.",
        epilog=_EXAMPLES,
    )
    parser.add_argument(
        "folder", nargs="?", default="essreport-demo", metavar="FOLDER", help="default: essreport-demo"
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from essreport.demo import write_studies

    config = write_studies(expanded(args.folder))
    result = build_with_log(config, quiet=False, bar=True)
    if result.error:
        raise EssReportError(result.error)
    if result.exit_code:
        print(f"The data are written. Mend the above, or edit `formats` in {config}; then run:")
        print(f"  essreport build {shlex.quote(str(config))}")
    else:
        print(f"Open {result.index} to read the appendices. {config} holds their options.")
    return result.exit_code
