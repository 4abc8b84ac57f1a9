"""`essreport build`: bring every report of a configuration file up to date."""

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from essreport.cli.progress_bar import progress_bar
from essreport.errors import EssReportError

if TYPE_CHECKING:
    from essreport.batch import BuildResult, Outcome

_EXAMPLES = """\
examples:
  essreport build                            build what has changed, as ./essreport.toml describes
  essreport build study.toml --dry-run       say what would be built, and why
  essreport build --only primary --force     build one report again
  essreport build /srv/study/essreport.toml --quiet      for cron: silent unless there is trouble

exit codes:
  0 done   1 a report failed   2 bad configuration   3 a fail_below rule is met   4 another build is running
"""


def register(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "build",
        help="bring the reports of an essreport.toml up to date",
        description="Build the reports whose inputs, options or templates have changed, and their index.",
        epilog=_EXAMPLES,
    )
    add = parser.add_argument
    add("config", nargs="?", default="essreport.toml", metavar="FILE", help="default: essreport.toml")
    add("--force", action="store_true", help="build reports that are up to date too")
    add("--only", action="append", metavar="NAME", help="just this report; repeat it for several")
    add("--dry-run", action="store_true", help="say what would be built and why, and write nothing")
    add("-j", "--jobs", type=int, metavar="N", help="reports to build at once (default: one a core, up to 4)")
    add("-q", "--quiet", action="store_true", help="print only failures, alarms and warnings")
    add("--json", action="store_true", help="print a summary for machines on standard output")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from essreport.batch import BuildResult

    options = {name: getattr(args, name) for name in ("force", "only", "dry_run", "jobs")}
    try:
        result = build_with_log(args.config, quiet=args.quiet or args.json, bar=not args.quiet, **options)
    except EssReportError as error:
        if args.json:
            refusal = BuildResult((), None, args.dry_run, error=str(error)).to_dict()
            print(json.dumps(refusal | {"exit_code": error.exit_code}, indent=2))
        raise
    if args.json:
        print(json.dumps(result.to_dict(), indent=2))
    if result.error:
        raise EssReportError(result.error)
    return result.exit_code


def build_with_log(config: Path | str, quiet: bool, bar: bool, **options: Any) -> "BuildResult":
    """Prints a line for each report: trouble on standard error, the rest on standard output."""
    from essreport.batch import build

    def log(outcome: "Outcome") -> None:
        if outcome.is_trouble or not quiet:
            with paused():
                print(outcome, file=sys.stderr if outcome.is_trouble else sys.stdout, flush=True)

    with progress_bar(bar) as paused:
        return build(config, on_report=log, **options)
