"""Each option once: its type, default and help. Python, the command line, TOML and R all use it."""

import dataclasses
import datetime
import numbers
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

from essreport.errors import UsageError, nearest, option, quote, quote_all

COLUMN_OPTIONS = (
    "weight", "multiply_by", "divide_by", "id", "time", "group", "set", "start", "stop", "covariates",
)  # fmt: skip


class Spec(NamedTuple):
    """`source` is a column name, a path, or an object in memory; `label` is a value of a column."""

    type: Literal["flag", "text", "number", "label", "source"]
    help: str
    metavar: str = ""
    many: bool = False
    choices: tuple[str, ...] = ()


def _field(spec: Spec, default: object = None) -> Any:
    return dataclasses.field(
        default=() if spec.many and default is None else default, metadata={"spec": spec}
    )


def _flag(help: str) -> Any:
    return _field(Spec("flag", help), False)


def _text(metavar: str, help: str, default: str | None = None, many: bool = False) -> Any:
    return _field(Spec("text", help, metavar, many), default)


def _choice(choices: tuple[str, ...], help: str, default: str | None = None) -> Any:
    return _field(Spec("text", help, choices=choices), default)


def _is_list(value: object) -> bool:
    if isinstance(value, list | tuple | range):
        return True
    return type(value).__module__.split(".")[0] in ("numpy", "pandas") and getattr(value, "ndim", 0) == 1


def _checked(name: str, spec: Spec, value: Any) -> Any:
    if spec.type == "flag":
        if value is True or value is False:
            return value
        raise UsageError(f"{option(name)} is a switch, as in {option(name, True)}, not {quote(value)}.")
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if spec.type in ("source", "label"):
        return value
    if spec.type == "number":
        try:
            return float(value)
        except (TypeError, ValueError):
            raise UsageError(f"{option(name)} takes numbers, not {quote(value)}.") from None
    if isinstance(value, bool) or not isinstance(value, str | numbers.Integral | datetime.date):
        wanted = "a column's name" if spec.metavar == "COLUMN" else "text"
        raise UsageError(f"{option(name)} takes {wanted}, not a value of type {type(value).__name__}.")
    text = str(value)
    for choice in spec.choices:
        if choice.lower() == text.lower():
            return choice
    if spec.choices:
        raise UsageError(f"{option(name)} is one of {quote_all(spec.choices)}, not {quote(text)}.")
    return text


@dataclass(frozen=True)
class _Options:
    @classmethod
    def specs(cls) -> dict[str, Spec]:
        return {field.name: field.metadata["spec"] for field in dataclasses.fields(cls)}

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """Check what a user gave. None stands for the default, and one value for a list of one."""
        specs = cls.specs()
        values = {}
        for name, value in given.items():
            if name not in specs:
                raise UsageError(_unknown(name, specs))
            spec = specs[name]
            if value is None:
                continue
            if spec.metavar == "OLD=NEW" and isinstance(value, Mapping):
                value = [f"{old}={new}" for old, new in value.items()]
            if spec.many:
                values[name] = tuple(_checked(name, spec, v) for v in (value if _is_list(value) else [value]))
            else:
                values[name] = _checked(name, spec, value)
        return cls(**values)

    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        pairs = ((field, getattr(self, field.name)) for field in dataclasses.fields(self))
        return {f.name: v for f, v in pairs if type(v) is not type(f.default) or v != f.default}


def _unknown(name: str, known: Iterable[str]) -> str:
    if name in DocumentOptions.specs():
        return f"{option(name)} is an option of the document: give it to the report, not to the analysis."
    if name in AnalysisOptions.specs():
        return f"{option(name)} is an option of the analysis: give it to the analysis, not to the report."
    return f"There is no option {quote(name)}.{nearest(name, known)}"


@dataclass(frozen=True)
class AnalysisOptions(_Options):
    kind: str | None = _choice(
        ("weights", "importance"), "analysis weights (the default), or importance weights per individual"
    )
    weight: tuple[str, ...] = _text(
        "COLUMN", "the weight; several are compared; w_{time} or w_{draw} reads a wide table", many=True
    )
    id: tuple[str, ...] = _text("COLUMN", "who a row belongs to; several for clones or trials", many=True)
    time: str | None = _text("COLUMN", "the visit: a number, a date or a label")
    group: str | None = _text("COLUMN", "the treatment arm or domain")
    set: str | None = _text("COLUMN", "splits the rows into weight sets: imputations, proposals, runs")
    log: bool = _flag("the weights and their factors are natural logarithms")
    stabilized: bool = _flag("the weights are stabilized, so their mean should stay near 1")
    allow_negative: bool = _flag("negative weights are real, as after linear calibration")
    normalized: bool = _flag("importance weights were normalized or smoothed, so give no likelihood")
    multiply_by: tuple[Any, ...] = _field(
        Spec("source", "a factor of the weight: a column or an R object", "COLUMN", many=True)
    )
    divide_by: tuple[Any, ...] = _field(
        Spec("source", "a divisor of the weight, such as the proposal density", "COLUMN", many=True)
    )
    cumulate: bool = _flag("the weights are per-visit factors: take each person's running product")
    start: str | None = _text("COLUMN", "the start of an interval row, not included in it")
    stop: str | None = _text("COLUMN", "the end of an interval row, included in it")
    at: tuple[Any, ...] = _field(Spec("label", "a time at which to report interval rows", "TIME", many=True))
    time_order: tuple[Any, ...] = _field(
        Spec("label", "the visit labels, earliest first", "LABEL", many=True)
    )
    denominator: str = _choice(
        ("n", "rows"), "divide ESS by the contributors (n, the default) or by all rows", "n"
    )
    truncate: tuple[float, ...] = _field(
        Spec("number", "percent to truncate in each tail (default 1, 5 and 10; 0 for none)", "PERCENT", True),
        (1.0, 5.0, 10.0),
    )
    covariates: tuple[str, ...] = _text("COLUMN", "a covariate whose balance to report", many=True)
    estimand: str | None = _choice(
        ("ate", "att", "atc"), "whose standard deviation scales the balance (default ate)"
    )
    label: str | None = _text("TEXT", "this analysis's heading in an appendix that holds several")
    data: Any = _field(Spec("source", "the table that an R object was fitted on", "FILE"))
    object: str | None = _text("NAME", "the object to read from an .RData file")
    draws_in: str | None = _choice(("rows", "columns"), "where a bare matrix has its draws")
    sheet: str | None = _text("NAME", "the sheet of a workbook")
    encoding: str | None = _text("NAME", "the encoding of text that is not UTF-8, such as cp1252")
    decimal: str | None = _choice(("point", "comma"), "the decimal mark, where numbers read two ways")
    date_order: str | None = _choice(("dmy", "mdy"), "day or month first, where dates read two ways")
    scheduler: str | None = _text("ADDRESS", "a Dask scheduler on which to analyse a Parquet dataset")

    def __post_init__(self) -> None:
        for percent in self.truncate:
            if not 0 <= percent < 50:
                raise UsageError(f"{option('truncate')} takes percents from 0 to under 50, not {percent:g}.")
        intervals = {"start": self.start, "stop": self.stop, "at": self.at}
        lacking = [option(name) for name, value in intervals.items() if not value]
        if 0 < len(lacking) < len(intervals):
            raise UsageError(f"Interval rows also need {' and '.join(lacking)}.")
        if self.start and self.time:
            raise UsageError(
                f"Interval rows take their times from {option('at')}: leave out {option('time')}."
            )
        for name in ("weight", "id", "covariates"):
            columns = getattr(self, name)
            if len(set(columns)) < len(columns):
                raise UsageError(f"{option(name)} names a column twice: {quote_all(columns)}.")

    def named_columns(self) -> dict[str, str]:
        """Every column that the options name, the weight first, with the first option that names it."""
        roles: dict[str, str] = {}
        for role in COLUMN_OPTIONS:
            given = getattr(self, role)
            for name in given if isinstance(given, tuple) else [given]:
                if isinstance(name, str) and name:
                    roles.setdefault(name, role)
        return roles


@dataclass(frozen=True)
class DocumentOptions(_Options):
    title: str = _text("TEXT", "the appendix's title", "Effective sample size")
    authors: tuple[str, ...] = _text("NAME", "an author", many=True)
    date: str | None = _text("TEXT", "the date to print; there is none by default")
    definition: str | None = _text("TEXT", "how the weights were defined, in your words")
    inclusion: str | None = _text("TEXT", "who is included at each time, in your words")
    notes: tuple[str, ...] = _text("TEXT", "a paragraph of your own", many=True)
    show_ids: bool = _flag("print people's ids in documents, in place of aliases")
    number_prefix: str = _text("TEXT", "goes before table and figure numbers: S gives Table S1", "")
    rename: tuple[str, ...] = _text(
        "OLD=NEW", "a column's or a label's name in print: fuptime=day, or arm:1=Treated", many=True
    )
    paper: str = _choice(("A4", "letter"), "the paper size (default A4)", "A4")
    template_dir: str | None = _text("FOLDER", "templates or a stylesheet that replace the built-in ones")

    def __post_init__(self) -> None:
        for pair in self.rename:
            if not all(part.strip() for part in pair.partition("=")):
                raise UsageError(f"{option('rename')} takes pairs such as 'fuptime=day', not {quote(pair)}.")
