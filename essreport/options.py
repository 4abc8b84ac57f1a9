"""Each option once: its type, default and help. Python, the command line, TOML and R all use it."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from essreport.errors import UsageError, option, quote, quote_all
from essreport.support.specs import Options, Role, Spec, ValueType, as_list

CROSSED = " / "
"""Between the parts of a crossed group's name, and of its labels."""


def _option(type: ValueType, metavar: str, help: str, default: object = None, **more: Any) -> Any:
    spec = Spec(type, help, metavar, **more)
    return dataclasses.field(
        default=() if spec.many and default is None else default, metadata={"spec": spec}
    )


def _flag(help: str, **more: Any) -> Any:
    return _option("flag", "", help, False, **more)


def _text(metavar: str, help: str, default: str | None = None, **more: Any) -> Any:
    return _option("text", metavar, help, default, **more)


def _choice(choices: tuple[str, ...], help: str, default: str | None = None, **more: Any) -> Any:
    return _text("", help, default, choices=choices, **more)


def _column(role: Role, help: str, **more: Any) -> Any:
    return _text("COLUMN", help, role=role, **more)


def _factors(help: str) -> Any:
    return _option("source", "COLUMN", help, many=True, role=Role("weight", wide=True))


@dataclass(frozen=True)
class AnalysisOptions(Options):
    of = given_to = "analysis"

    kind: str | None = _choice(
        ("weights", "importance"), "analysis weights (the default), or importance weights per individual"
    )
    weight: tuple[str, ...] = _column(
        Role("weight", wide=True),
        "the weight; several are compared; w_{time} or w_{draw} reads a wide table",
        many=True,
    )
    id: tuple[str, ...] = _column(Role("id"), "who a row belongs to; several for clones or trials", many=True)
    person: tuple[str, ...] = _column(
        Role("id"), "who the human is, where an id is a clone or a trial", many=True, kind="weights"
    )
    time: str | None = _column(Role("label"), "the visit: a number, a date or a label", kind="weights")
    group: tuple[str, ...] = _column(
        Role("label", wide=True),
        "the treatment arm or domain; several are crossed",
        many=True,
        kind="weights",
    )
    treated: Any = _option("label", "LABEL", "the group that comes first in a difference", needs="group")
    set: str | None = _column(Role("label"), "splits the rows into weight sets: imputations, proposals, runs")
    sets_are: str | None = _choice(
        ("stages", "imputations", "runs", "proposals", "models"), "what the weight sets are to each other"
    )
    subset: tuple[str, ...] = _text(
        "COLUMN=VALUE", "the rows to keep; the others get weight zero", role=Role("condition"), many=True
    )
    event: str | None = _column(
        Role("flag", wide=True), "1 in the row that ends with the event", kind="weights"
    )
    horizon: Any = _option("label", "TIME", "the time at which to compare the groups", kind="weights")
    outcome: tuple[str, ...] = _column(
        Role("variable", wide=True), "a variable whose mean to estimate", many=True, kind="weights"
    )
    strata: str | None = _column(Role("id"), "a survey's strata", kind="weights")
    cluster: str | None = _column(Role("id"), "the clusters that were sampled first", kind="weights")
    fpc: str | None = _column(
        Role("number"),
        "each stratum's number of clusters in the population, or sampling fraction",
        kind="weights",
    )
    replicates: str | None = _text(
        "PATTERN", "the replicate weights, as in PWGTP{r}", role=Role("number", wide=True), kind="weights"
    )
    replicate_scale: Any = _option(
        "label", "SCALE", "their variance's factor: a number, sdr, brr, jk1 or fay=RHO", needs="replicates"
    )
    targets: Any = _option(
        "source", "FILE", "population margins: a table of covariate, level and target", kind="weights"
    )
    log: bool = _flag("the weights and their factors are natural logarithms")
    stabilized: bool = _flag("the weights are stabilized, so their mean should stay near 1", kind="weights")
    allow_negative: bool = _flag("negative weights are real, as after linear calibration", kind="weights")
    raw: bool = _flag("importance weights are the whole ratio, so give a likelihood", kind="importance")
    normalized: bool = _flag("importance weights were normalized or smoothed", kind="importance")
    draw: str | None = _column(
        Role("number"), "each draw's number, which gives their order", kind="importance"
    )
    effects: tuple[str, ...] = _column(
        Role("number", wide=True), "a random effect of each draw", many=True, kind="importance"
    )
    target_mcse: float | None = _option(
        "number", "ERROR", "the Monte Carlo error of -2 log L to aim for (default 0.5)", kind="importance"
    )
    n_draws: int | None = _option("count", "N", "draws for each individual of a fitted model (default 1000)")
    proposal: tuple[str, ...] = _choice(
        ("t", "normal", "prior", "own"), "what to draw from for a fitted model (default t)", many=True
    )
    seed: int | None = _option("count", "N", "the seed of the draws for a fitted model")
    multiply_by: tuple[Any, ...] = _factors("a factor of the weight: a column or an R object")
    divide_by: tuple[Any, ...] = _factors("a divisor of the weight, such as the proposal density")
    cumulate: bool = _flag(
        "the weights are per-visit factors: take each person's running product", kind="weights"
    )
    start: str | None = _column(
        Role("moment"), "the start of an interval row, not included in it", kind="weights"
    )
    stop: str | None = _column(Role("moment"), "the end of an interval row, included in it", kind="weights")
    at: tuple[Any, ...] = _option("label", "TIME", "a time at which to report interval rows", many=True)
    time_order: tuple[Any, ...] = _option(
        "label", "LABEL", "the visit labels, earliest first", many=True, kind="weights"
    )
    denominator: str = _choice(
        ("n", "rows"), "divide ESS by the contributors (n, the default) or by all rows", "n", kind="weights"
    )
    truncate: tuple[float, ...] = _option(
        "number",
        "PERCENT",
        "percent to truncate in each tail (default 1, 5 and 10; 0 for none)",
        (1.0, 5.0, 10.0),
        many=True,
        kind="weights",
    )
    covariates: tuple[str, ...] = _column(
        Role("variable", wide=True), "a covariate whose balance to report", many=True, kind="weights"
    )
    estimand: str | None = _choice(
        ("ate", "att", "atc"),
        "whose standard deviation scales the balance (default ate)",
        kind="weights",
        needs="covariates",
    )
    redact_below: int | None = _option(
        "count", "N", "hide counts from 1 to under N, and all that is one person's", kind="weights"
    )
    round_to: int | None = _option(
        "count", "B", "round counts and ESS to a multiple (5 with redact_below)", kind="weights"
    )
    label: str | None = _text("TEXT", "this analysis's heading in an appendix that holds several")
    data: Any = _option("source", "FILE", "the table that an R object was fitted on")
    object: str | None = _text("NAME", "the object to read from an .RData file")
    draws_in: str | None = _choice(("rows", "columns"), "where a bare matrix has its draws")
    sheet: str | None = _text("NAME", "the sheet of a workbook")
    footer: int | None = _option("count", "N", "how many last rows are no data; 0 if all are data")
    row_names: bool = _flag("the header lacks a name for the first column")
    missing: tuple[str, ...] = _text("COLUMN=CODE", "a value that means missing in a column", many=True)
    encoding: str | None = _text("NAME", "the encoding of text that is not UTF-8, such as cp1252")
    decimal: str | None = _choice(("point", "comma"), "the decimal mark, where numbers read two ways")
    date_order: str | None = _choice(("dmy", "mdy"), "day or month first, where dates read two ways")
    scheduler: str | None = _text("ADDRESS", "a Dask scheduler on which to analyse a Parquet dataset")

    def __post_init__(self) -> None:
        for percent in self.truncate:
            if not 0 <= percent < 50:
                raise UsageError(f"{option('truncate')} takes percents from 0 to under 50, not {percent:g}.")
        lacking = [option(name) for name in ("stop", "at") if not getattr(self, name)]
        if lacking and (self.start or self.stop):  # `at` may stand alone, for an R object's own intervals.
            raise UsageError(f"Interval rows also need {' and '.join(lacking)}.")
        if self.stop and self.time:
            raise UsageError(
                f"Interval rows take their times from {option('at')}: leave out {option('time')}."
            )
        if self.target_mcse is not None and not 0 < self.target_mcse < float("inf"):
            raise UsageError(f"{option('target_mcse')} is a number above 0, not {self.target_mcse:g}.")
        for name in ("redact_below", "round_to"):
            if getattr(self, name) == 0:
                raise UsageError(f"{option(name)} is a whole number from 1, not 0.")
        if self.raw and self.normalized:
            raise UsageError(f"Normalized or smoothed weights are not raw: leave out {option('raw')}.")
        for name, example in (("missing", "w=-1"), ("subset", "sex=F")):
            for pair in getattr(self, name):
                if "=" not in pair[1:]:
                    raise UsageError(f"{option(name)} takes pairs such as {example!r}, not {quote(pair)}.")
        for name in ("weight", "id", "person", "group", "covariates", "outcome", "effects"):
            columns = getattr(self, name)
            if len(set(columns)) < len(columns):
                raise UsageError(f"{option(name)} names a column twice: {quote_all(columns)}.")

    def columns(self, *roles: str) -> list[str]:
        """The columns that these options name, each once. A factor that is an R object is no column."""
        given = (
            name.partition("=")[0] if ROLES[role].holds == "condition" else name
            for role in roles
            for name in as_list(getattr(self, role))
        )
        return list(dict.fromkeys(name for name in given if isinstance(name, str) and name))

    def named_columns(self) -> dict[str, str]:
        """Every column that the options name, the weight first, with the first option that names it."""
        named: dict[str, str] = {}
        for role in ROLES:
            for name in self.columns(role):
                named.setdefault(name, role)
        return named

    def changed(self) -> dict[str, Any]:
        """One group column is recorded as text, which is how stored results and builds have it."""
        return super().changed() | ({"group": self.group[0]} if len(self.group) == 1 else {})

    @property
    def group_column(self) -> str:
        return CROSSED.join(self.group)

    @property
    def gives_likelihood(self) -> bool:
        """Any constant can hide in an importance weight, unless the user says that none does."""
        return bool(self.raw or self.divide_by) and not self.normalized


ROLES = {name: spec.role for name, spec in AnalysisOptions.specs().items() if spec.role}


def roles_holding(*kinds: str) -> list[str]:
    return [name for name, role in ROLES.items() if role.holds in kinds]


PURPOSES = {
    "the weights": "kind weight multiply_by divide_by log cumulate stabilized allow_negative",
    "who, when and in which group": "id person time time_order start stop at group treated subset",
    "several sets of weights": "set sets_are label",
    "what to report": "event horizon outcome covariates estimand truncate denominator",
    "a survey's design": "strata cluster fpc replicates replicate_scale targets",
    "importance sampling": "raw normalized draw effects target_mcse draws_in n_draws proposal seed",
    "small cells": "redact_below round_to",
    "reading the input": "data object sheet footer row_names missing encoding decimal date_order scheduler",
}
"""The analysis options, as `--help` and the manual group them."""


@dataclass(frozen=True)
class DocumentOptions(Options):
    of, given_to = "document", "report"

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
    pdf_engine: str | None = _choice(
        ("weasyprint", "typst"), "what sets the PDF (default weasyprint, or typst where Pango is missing)"
    )
    template_dir: str | None = _text("FOLDER", "templates or a stylesheet that replace the built-in ones")

    def __post_init__(self) -> None:
        for pair in self.rename:
            if not all(part.strip() for part in pair.partition("=")):
                raise UsageError(f"{option('rename')} takes pairs such as 'fuptime=day', not {quote(pair)}.")
