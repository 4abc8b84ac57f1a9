"""Reads essreport.toml and checks all of it, before any work."""

import os
import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from essreport.batch.plan import AnalysisPlan, Plan, ReportPlan
from essreport.batch.rule import parse_rule
from essreport.errors import EssReportError, UsageError, dialect, nearest, quote, quote_all
from essreport.options import AnalysisOptions, DocumentOptions
from essreport.rbridge import is_r_source
from essreport.support import formats
from essreport.support.output import check_not_inputs, name_problem, quote_path
from essreport.support.system import expanded

SCHEMA_VERSION = 1
DEFAULT_NAME = "essreport.toml"

_FORMATS = [suffix.lstrip(".") for suffix in (*formats.DOCUMENT_SUFFIXES, *formats.DATA_SUFFIXES)]
_TOP_KEYS = ("schema_version", "output_dir", "index_title", "defaults", "reports")
_ANALYSIS_KEYS = ("input", "fail_below", *AnalysisOptions.specs())
_DEFAULT_KEYS = (*_ANALYSIS_KEYS, "formats", *DocumentOptions.specs())
_REPORT_KEYS = (*_DEFAULT_KEYS, "analyses")
_SPECS = AnalysisOptions.specs() | DocumentOptions.specs()
_PATH_KEYS = ("input", "data", "targets", "template_dir")
_FACTOR_KEYS = ("multiply_by", "divide_by")
_CHECKED_TOGETHER = ("start", "stop", "at")
_NAME = re.compile(r"\w([\w .-]{0,78}\w)?")
_MOST_PROBLEMS = 10


def read_plan(path: str | os.PathLike[str]) -> Plan:
    """The plan in this file, or in the essreport.toml of this folder. Every problem is named at once."""
    file = expanded(path)
    if os.path.isdir(file):  # noqa: PTH112 (Path.is_dir raises for a folder that we may not enter)
        file /= DEFAULT_NAME
    problems: list[str] = []
    with dialect("toml"):
        plan = _plan(problems, file.absolute(), _load(file))
    if not problems:
        return plan
    if len(problems) == 1:
        raise UsageError(f"In {quote_path(file)}, {problems[0]}")
    listed = "".join(f"\n  {problem}" for problem in problems[:_MOST_PROBLEMS])
    more = f"\n  and {len(problems) - _MOST_PROBLEMS} more" if len(problems) > _MOST_PROBLEMS else ""
    raise UsageError(f"{quote_path(file)} has {len(problems)} problems:{listed}{more}")


def _load(file: Path) -> dict[str, Any]:
    name = quote_path(file)
    try:
        table = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(
            f"Cannot read {name}: {error.strerror}. `essreport demo` writes a configuration to start from."
        ) from None
    except UnicodeDecodeError:
        raise UsageError(f"{name} is not UTF-8 text, as TOML must be. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        unquoted = any(word in str(error) for word in ("Invalid", "Unescaped"))
        hint = " Put text in quotes, and a path with backslashes in single quotes." if unquoted else ""
        raise UsageError(f"{name} is not valid TOML: {error}.{hint}") from None
    version = table.get("schema_version", SCHEMA_VERSION)
    if type(version) is not int or not 1 <= version <= SCHEMA_VERSION:
        raise UsageError(
            f"{name} has schema_version {version!r}, and this essreport reads {SCHEMA_VERSION}. "
            "Correct it, or upgrade essreport."
        )
    return table


@contextmanager
def _noting(problems: list[str], where: str) -> Iterator[None]:
    try:
        yield
    except EssReportError as error:
        problems.append(f"{where}: {error}")


def _plan(problems: list[str], file: Path, table: dict[str, Any]) -> Plan:
    top = _settings(problems, "top level", table, _TOP_KEYS)
    defaults = _settings(problems, "[defaults]", top.get("defaults", {}), _DEFAULT_KEYS)
    inherits_problems = bool(problems)
    reports, taken = [], {"index": "the index"}
    for name, given in top.get("reports", {}).items():
        where = f"[reports.{name if name.isidentifier() else quote(name)}]"
        with _noting(problems, where):
            _claim_name(name, taken)
        earlier = len(problems)
        shared = defaults | _settings(problems, where, given, _REPORT_KEYS)
        tables = {f"{where} analysis {n}": own for n, own in enumerate(shared.get("analyses", ()), 1)}
        merged = {at: shared | _settings(problems, at, own, _ANALYSIS_KEYS) for at, own in tables.items()}
        # What follows from a key that was refused would only mislead.
        if not inherits_problems and len(problems) == earlier:
            with _noting(problems, where):
                reports.append(_report(problems, name, shared, merged or {where: shared}))
    if not top.get("reports") and not problems:
        problems.append('there is no report: add one, as [reports.primary] with input = "weights.csv".')
    plan = Plan(
        file=file,
        output_dir=file.parent / top.get("output_dir", "reports"),
        index_title=top.get("index_title", "Effective sample size reports"),
        index_template_dir=defaults.get("template_dir") or None,
        reports=tuple(reports),
    )
    with _noting(problems, "output_dir"):
        check_not_inputs(plan.all_outputs(), plan.protected())
    return plan


def _report(problems: list[str], name: str, shared: dict[str, Any], by_place: dict[str, Any]) -> ReportPlan:
    analyses = []
    for place, settings in by_place.items():
        with _noting(problems, place):
            if not settings.get("input"):
                raise UsageError('It has no input. Add one, as in input = "weights.csv".')
            options = AnalysisOptions.parse(_given(settings, AnalysisOptions.specs()))
            analyses.append(AnalysisPlan(settings["input"], options, settings.get("fail_below")))
    document = DocumentOptions.parse(_given(shared, DocumentOptions.specs()))
    return ReportPlan(name, shared.get("formats") or ("html", "pdf"), document, tuple(analyses))


def _settings(problems: list[str], where: str, table: object, known: tuple[str, ...]) -> dict[str, Any]:
    """The table's values, each checked on its own."""
    if not isinstance(table, dict):
        problems.append(f"{where}: This must be a table of options under its own [heading].")
        return {}
    values = {}
    for key, value in table.items():
        with _noting(problems, where):
            if key not in known:
                raise UsageError(_unknown(key, known))
            values[key] = _value(key, value)
    return values


def _unknown(key: str, known: tuple[str, ...]) -> str:
    if key in _TOP_KEYS:
        return f"`{key}` belongs at the top of the file, before the first [heading]."
    if key in _REPORT_KEYS:
        return f"`{key}` belongs under [reports.NAME]{' or [defaults]' if key in _DEFAULT_KEYS else ''}."
    if key in ("output", "outputs") and known != _TOP_KEYS:
        return f"There is no key {quote(key)}: a report's files take its name, and `formats` chooses them."
    spelled = key.lower()
    hint = nearest(spelled, known) or nearest(spelled, _TOP_KEYS + _REPORT_KEYS)
    return f"There is no key {quote(key)}.{hint or f' The keys here are {quote_all(known, len(known))}.'}"


def _value(key: str, value: Any) -> Any:
    # TOML has no null, so `false` is how a report drops what it would inherit.
    if value is False and key in _DEFAULT_KEYS:
        return None
    if key in ("output_dir", *_PATH_KEYS):
        return _path(key, value)
    if key == "fail_below":
        return parse_rule(value)
    if key == "formats":
        return _formats(value)
    if key in ("defaults", "reports") and not isinstance(value, dict):
        heading = "[defaults]" if key == "defaults" else "[reports.NAME]"
        raise UsageError(f"`{key}` is a table: write its heading as {heading}.")
    if key == "analyses" and not (isinstance(value, list) and value):
        raise UsageError("Give each analysis the heading [[reports.NAME.analyses]], with double brackets.")
    if key == "index_title" and not isinstance(value, str):
        raise UsageError(f"`index_title` takes text, not {quote(value)}.")
    if key in _FACTOR_KEYS:
        factors = value if isinstance(value, list) else [value]
        if not all(isinstance(factor, str) for factor in factors):
            raise UsageError(f"`{key}` takes names of columns or of R files, not {quote(value)}.")
        return [_path(key, factor) if is_r_source(factor) else factor for factor in factors]
    if key in _SPECS and key not in _CHECKED_TOGETHER:
        (AnalysisOptions if key in _ANALYSIS_KEYS else DocumentOptions).parse({key: value})
    return value


def _path(key: str, value: object) -> str:
    if not isinstance(value, str) or not value or "\0" in value:
        several = key == "input" and isinstance(value, list)
        hint = " For several, give each its own [[reports.NAME.analyses]]." if several else ""
        raise UsageError(f"`{key}` takes one path, not {quote(value)}.{hint}")
    if value == "-":
        raise UsageError(f"`{key}` must name a file: a build cannot read standard input.")
    return os.path.expanduser(value)  # noqa: PTH111 (leaves the rest as typed, and never raises)


def _formats(value: object) -> tuple[str, ...]:
    names = [str(name).lower().lstrip(".") for name in (value if isinstance(value, list) else [value])]
    for name in names or [""]:
        if name not in _FORMATS:
            raise UsageError(
                f"`formats` takes some of {quote_all(_FORMATS)}, not {quote(name)}.{nearest(name, _FORMATS)}"
            )
    return tuple(dict.fromkeys(names))


def _claim_name(name: str, taken: dict[str, str]) -> None:
    if not _NAME.fullmatch(name):
        raise UsageError(
            "A report's name is its files' name: up to 80 letters and digits, with '-', '_', '.' or spaces "
            "between them."
        )
    if problem := name_problem(name):
        raise UsageError(f"{problem}.")
    folded = unicodedata.normalize("NFKC", name).casefold()
    if folded in taken:
        raise UsageError(f"This report's files would clash with {taken[folded]}. Give it another name.")
    taken[folded] = f"those of {quote(name)} on a disk that ignores letter case"


def _given(settings: Mapping[str, Any], specs: Mapping[str, object]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key in specs}
