"""The `essreport` command. Each subcommand imports what it needs when it runs, so that help comes at once."""

import argparse
import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any

from essreport.cli import build, demo, doctor, install_r, r_call, report
from essreport.errors import EssReportError, EssReportWarning, dialect
from essreport.version import VERSION

_INTERRUPTED, _PIPE_CLOSED = 130, 141
_OBJECTS_BETWEEN_COLLECTIONS = 200_000

_EXAMPLES = """\
examples:
  essreport demo
  essreport report weights.csv --weight sw --id patient --time visit --group arm -o appendix.pdf
  essreport report design.rds -o appendix.docx
  essreport build essreport.toml

exit codes: 0 done; 1 invalid input or a failed report; 2 bad usage or configuration;
            3 written, but a fail_below rule was met; 4 another build is running"""


def _parser() -> argparse.ArgumentParser:
    parser_class: Any = partial(argparse.ArgumentParser, formatter_class=argparse.RawDescriptionHelpFormatter)
    about = "Turns weights into a study appendix on effective sample size (ESS)."
    parser = parser_class(prog="essreport", description=about, epilog=_EXAMPLES)
    parser.add_argument("--version", action="version", version=f"essreport {VERSION}")
    commands = parser.add_subparsers(
        title="commands", metavar="COMMAND", required=True, parser_class=parser_class
    )
    for command in (report, build, demo, doctor, install_r, r_call):
        command.register(commands)
    return parser


class _ClosedOutput(io.TextIOBase):
    """Python would drop all that is printed, and end as if it had been delivered."""

    def write(self, text: str) -> int:
        raise EssReportError("standard output is closed. Open it, or name a file with -o.")


def _say(message: object) -> None:
    print(f"essreport: {message}", file=sys.stderr)


def _show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    _say(f"{'warning' if issubclass(category, EssReportWarning) else category.__name__}: {message}")


def console() -> int:
    """The entry of the process itself, which may therefore tune what belongs to the whole process."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin, and we run our own.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)  # Loading libraries makes many objects and no garbage.
    atexit.register(gc.freeze)  # Nor is there any use in collecting on the way out.
    return main()


def main(arguments: Sequence[str] | None = None) -> int:
    if sys.stdout is None:
        sys.stdout = _ClosedOutput()
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # Under cron the locale may be ASCII.
            # Windows gives a pipe its old code page, which lacks most letters.
            encoding = "utf-8" if sys.platform == "win32" else None
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        parser = _parser()
        if not (sys.argv[1:] if arguments is None else arguments):
            parser.print_help(sys.stderr)
            return 2
        given = parser.parse_args(arguments)
        with dialect("cli"), warnings.catch_warnings():
            warnings.showwarning = _show_warning
            status = given.run(given)
        sys.stdout.flush()
        return status
    except EssReportError as error:
        _say(error)
        return error.exit_code
    except KeyboardInterrupt:
        _say("interrupted; no file was left half written.")
        return _INTERRUPTED
    except MemoryError:
        _say("out of memory. Analyse fewer sets or times in one run, or use a larger machine.")
        return 1
    except OSError as error:
        # Python would try to flush the broken stream again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if isinstance(error, BrokenPipeError):
            _say("the output was closed before all of it was written.")
            return _PIPE_CLOSED
        action = f"use {error.filename}" if error.filename else "write the output"
        _say(f"cannot {action}: {error.strerror or error}.")
        return 1
