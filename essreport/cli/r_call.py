"""The unlisted command through which the R package calls."""

import argparse
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from essreport.errors import EssReportError, EssReportWarning, dialect, discreetly, nearest, option, quote
from essreport.options import AnalysisOptions, DocumentOptions
from essreport.support.formats import DOCUMENT_SUFFIXES, suffix_of
from essreport.support.helpers import head_start
from essreport.support.output import check_targets
from essreport.version import VERSION

if TYPE_CHECKING:
    from essreport import Diagnostics, Report


def register(subparsers: Any) -> None:
    parser = subparsers.add_parser("r-call")
    parser.add_argument("package_version")
    parser.add_argument("folder", type=Path)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from essreport.rbridge.serving import serve

    serve(args.folder, lambda folder: _answer(folder, args.package_version))
    return 0


def _answer(folder: Path, package_version: str) -> dict[str, Any]:
    """The reply to the request in a folder, even if it is an error."""
    from essreport.rbridge.literals import read_json

    actions = {"check": _check, "diagnose": _diagnose, "save": _save, "markdown": _markdown}
    with dialect("r"), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", EssReportWarning)
        try:
            _check_version(package_version)
            request = read_json(folder / "request.json")
            with head_start(map(Path, request.get("outputs", []))):
                reply = actions[request["action"]](request, folder)
        except EssReportError as error:
            reply = {"error": str(error)}
    reply["warnings"] = [str(w.message) for w in caught if issubclass(w.category, EssReportWarning)]
    return reply


def _check_version(package_version: str) -> None:
    if package_version != VERSION:
        raise EssReportError(
            f"The R package is version {package_version}, but the Python side is version {VERSION}. "
            "Run `essreport install-r` in a terminal, or `ess_install()` in R, and restart R."
        )


def _check(request: dict[str, Any], folder: Path) -> dict[str, Any]:
    """What can be refused without the data, before R spends time on them."""
    options, files = dict(request.get("options", ())), [Path(name) for name in request.get("files", ())]
    if files:
        _take_document_options(options)
    AnalysisOptions.parse(options)
    for file in files:
        suffix_of(file)
    check_targets(files)
    return {}


def _diagnose(request: dict[str, Any], folder: Path) -> dict[str, Any]:
    from essreport.api import analyse, report
    from essreport.rbridge import HandOff
    from essreport.rbridge.literals import read_json

    options = dict(request["options"])
    outputs = request.get("outputs", [])
    document = _take_document_options(options) if outputs else {}
    for role in ("multiply_by", "divide_by"):
        # A null keeps the place of an object that is in the hand-off.
        options[role] = [HandOff(folder) if entry is None else entry for entry in options.get(role, ())]
    has_objects = bool(read_json(folder / "parts.json"))
    source = HandOff(folder, request["table"]) if has_objects else request["table"]
    parsed = AnalysisOptions.parse(options)
    with discreetly("r", options, {"table": request["table"]}) if request["discreet"] else dialect("r"):
        result = analyse(source, parsed)
    saved = _saved(report(result, **document), outputs) if outputs else {}
    return saved | _result_reply(result, folder)


def _take_document_options(options: dict[str, Any]) -> dict[str, Any]:
    """Checks them before the analysis starts, and leaves its options behind."""
    known = AnalysisOptions.specs() | DocumentOptions.specs()
    for name in options.keys() - known.keys():
        raise EssReportError(f"There is no option {quote(name)}.{nearest(name, known)}")
    document = {name: options.pop(name) for name in DocumentOptions.specs() if name in options}
    DocumentOptions.parse(document)
    return document


def _result_reply(result: "Diagnostics", folder: Path) -> dict[str, Any]:
    import pyarrow as pa

    from essreport.rbridge.carried import write_carried
    from essreport.rbridge.exchange import write_tables

    (folder / "result.txt").write_text(str(result).rstrip(), "utf-8", newline="\n")
    frames = {**result.tables, "findings": result.findings}
    tables = {name: pa.Table.from_pandas(frame, preserve_index=False) for name, frame in frames.items()}
    write_carried(folder / "result.json", result.analysis, result.messages, tables)
    return {"kind": result.kind, "provenance": result.provenance, "tables": write_tables(folder, tables)}


def _report(request: dict[str, Any], folder: Path) -> "Report":
    from essreport.api import load, report
    from essreport.rbridge.carried import as_json

    return report(*(load(as_json(folder / name)) for name in request["results"]), **dict(request["options"]))


def _save(request: dict[str, Any], folder: Path) -> dict[str, Any]:
    return _saved(_report(request, folder), request["outputs"])


def _saved(report: "Report", outputs: list[str]) -> dict[str, Any]:
    report.save(*outputs)
    has_document = any(suffix_of(Path(name)) in DOCUMENT_SUFFIXES for name in outputs)
    return {"unstated": report.unstated} if has_document and report.unstated else {}


def _markdown(request: dict[str, Any], folder: Path) -> dict[str, Any]:
    from essreport.reporting.writers.knitted import Host, write_section

    if request["heading_level"] not in range(1, 6):
        raise EssReportError(f"The chunk option {option('ess_heading_level')} is a number from 1 to 5.")
    report, host = _report(request, folder), Host(*(request[name] for name in Host._fields))
    section = write_section(report.marked_document, host, report.options.number_prefix)
    texts = {"section.md": section.markdown.encode(), "preamble.tex": section.preamble.encode()}
    for name, content in (texts | section.figures).items():
        (folder / name).write_bytes(content)
    return {"numbered": {"prefix": report.options.number_prefix, **section.counts}}
