"""Answers the R package. Each call is a folder with a request in it, and gets a reply beside that."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from essreport.errors import EssReportError, EssReportWarning, dialect, nearest, option, quote
from essreport.options import AnalysisOptions, DocumentOptions
from essreport.rbridge import HandOff
from essreport.rbridge.literals import literal, read_json
from essreport.version import VERSION

if TYPE_CHECKING:
    from essreport import Diagnostics


def answer(package_version: str, folder: Path) -> None:
    with dialect("r"), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", EssReportWarning)
        try:
            _check_version(package_version)
            request = read_json(folder / "request.json")
            reply = _ACTIONS[request["action"]](request, folder)
        except EssReportError as error:
            reply = {"error": str(error)}
    reply["warnings"] = [str(w.message) for w in caught if issubclass(w.category, EssReportWarning)]
    (folder / "reply.R").write_text(literal(reply), "ascii")


def _check_version(package_version: str) -> None:
    if package_version != VERSION:
        raise EssReportError(
            f"The R package is version {package_version}, but the Python side is version {VERSION}. "
            "Run `essreport install-r` in a terminal, and restart R."
        )


def _diagnose(request: dict[str, Any], folder: Path) -> dict[str, Any]:
    import essreport
    from essreport.formats import suffix_of

    options = dict(request["options"] or {})
    outputs = request.get("outputs", [])
    document = {name: options.pop(name) for name in DocumentOptions.specs() if outputs and name in options}
    for name in options:
        if outputs and name not in AnalysisOptions.specs():
            known = [*AnalysisOptions.specs(), *DocumentOptions.specs()]
            raise EssReportError(f"There is no option {quote(name)}.{nearest(name, known)}")
    DocumentOptions.parse(document)
    for output in outputs:
        suffix_of(Path(output))
    for role in ("multiply_by", "divide_by"):
        # A null keeps the place of an object that is in the hand-off.
        options[role] = [HandOff(folder) if entry is None else entry for entry in options.get(role, ())]
    result = essreport.diagnose(HandOff(folder, request["table"]), **options)
    if outputs:
        essreport.report(result, **document).save(*outputs)
    return _result_reply(result, folder)


def _result_reply(result: "Diagnostics", folder: Path) -> dict[str, Any]:
    import pyarrow as pa

    from essreport.rbridge.exchange import write_tables

    (folder / "result.json").write_text(result.to_json(), "utf-8")
    (folder / "result.txt").write_text(str(result), "utf-8", newline="\n")
    frames = {**result.tables, "findings": result.findings}
    tables = {name: pa.Table.from_pandas(frame, preserve_index=False) for name, frame in frames.items()}
    return {"kind": result.kind, "provenance": result.provenance, "tables": write_tables(folder, tables)}


def _report(request: dict[str, Any], folder: Path) -> Any:
    import essreport

    results = [essreport.load(folder / name) for name in request["results"]]
    return essreport.report(*results, **dict(request["options"] or {}))


def _save(request: dict[str, Any], folder: Path) -> dict[str, Any]:
    _report(request, folder).save(*request["outputs"])
    return {}


def _markdown(request: dict[str, Any], folder: Path) -> dict[str, Any]:
    if request["heading_level"] not in range(1, 6):
        raise EssReportError(f"The chunk option {option('ess_heading_level')} is a number from 1 to 5.")
    text = _report(request, folder).to_markdown(heading_level=request["heading_level"])
    (folder / "section.md").write_text(text, "utf-8", newline="\n")
    return {}


_ACTIONS: dict[str, Any] = {
    "check": lambda request, folder: {},
    "diagnose": _diagnose,
    "save": _save,
    "markdown": _markdown,
}
