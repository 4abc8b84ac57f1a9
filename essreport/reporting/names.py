"""What the study's columns, labels and people are called in print."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal

from essreport.errors import UsageError, count, nearest, option, quote
from essreport.model.labels import MISSING_LABEL, plain_label
from essreport.model.result import Analysis, Finding, Person
from essreport.model.study import Study
from essreport.options import CROSSED
from essreport.reporting import numbers
from essreport.reporting.document import printable

POOLED = "All"
_CODE = re.compile(r"[-−+]?[\d.,]+|true|false", re.IGNORECASE)
_DATE = re.compile(r"\d{4}-\d\d-\d\d($|T)")
_OPERATOR = re.compile(r"( × | / |, )")

_LONGEST_LABEL, _MOST_NAMED = 200, 5

People = Literal["alias", "id", "both"]


def listed(items: Iterable[str], others: int = 0) -> str:
    """
    >>> listed("ABC"), listed("AB", others=5)
    ('A, B and C', 'A, B and 5 more')
    """
    items = [*items, *([f"{others:,} more"] if others > 0 else [])]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def opening(clause: str) -> str:
    """Only for a clause that starts with a word of ours: a user's label keeps its case."""
    clause = clause.strip()
    return clause[:1].upper() + clause[1:]


def shortened(label: str) -> str:
    """On one line, and without its middle if no page could hold it."""
    half = _LONGEST_LABEL // 2
    return printable(label if len(label) <= _LONGEST_LABEL else f"{label[:half]}…{label[-half:]}")


def check_renames(rename: Iterable[str], analyses: Iterable[Analysis]) -> None:
    """A name that matches nothing is most likely mistyped, and the old one would be printed unnoticed."""
    known = [name for analysis in analyses for name in _renamable(analysis)] if rename else []
    for old in (pair.partition("=")[0].strip() for pair in rename):
        if old not in known:
            raise UsageError(
                f"{option('rename')} has {quote(old)}, which is no column of the analysis and no "
                f"COLUMN:LABEL in it.{nearest(old, known)} Correct it, or leave it out."
            )


def _renamable(analysis: Analysis) -> Iterator[str]:
    options, tables = analysis.study.options, analysis.tables
    yield from (name.strip() for name in options.named_columns())
    for name, _ in analysis.study.sets:
        parts = _OPERATOR.split(name)
        yield from (name, *parts, *(f"{options.set}:{part}" for part in parts))
    for role in ("time", "group") if "cells" in tables else ():
        column = (options.time if role == "time" else options.group_column) or role
        labels = [_text(label).replace("−", "-") for label in tables["cells"][role].dropna().unique()]
        yield from [column] * bool(labels) + [f"{column}:{label}" for label in labels]
    for label in tables["cells"]["group"].array.categories if len(options.group) > 1 else ():
        yield from map("{}:{}".format, options.group, label.split(CROSSED))
    for name in ("estimates", "means", "margins"):
        if name in tables:
            column = tables[name]["outcome" if name == "estimates" else "covariate"]
            yield from (*column, *(column + ":" + tables[name]["level"]).dropna())
    if "balance" in tables:
        yield from (tables["balance"]["covariate"] + ":" + tables["balance"]["level"]).dropna()


def _text(value: Any) -> str:
    label = plain_label(value)
    is_number = isinstance(label, int | float) and not isinstance(label, bool)
    return numbers.as_given(label) if is_number else str(label)  # type: ignore[arg-type]


class Names:
    def __init__(self, study: Study, people: People = "alias", rename: Iterable[str] = ()) -> None:
        self.study, self.people = study, people
        self._renamed = {old.strip(): new.strip() for old, _, new in (p.partition("=") for p in rename)}
        self.time_name = self.column(study.options.time or "time")
        self.group_name = CROSSED.join(map(self.column, study.options.group)) or "group"
        self.visit = "time point" if study.layout == "intervals" else "visit"
        self.sets_are = study.sets_are or "weight sets"

    def column(self, name: str) -> str:
        return shortened(self._renamed.get(name.strip(), name.strip()))

    def columns(self, names: Sequence[str]) -> str:
        return listed(map(self.column, names[:_MOST_NAMED]), len(names) - _MOST_NAMED)

    def value(self, column: str | None, value: Any) -> str:
        label = _text(value)
        return shortened(self._renamed.get(f"{column}:{label.replace('−', '-')}", label))

    def visits(self, number: int) -> str:
        return count(number, self.visit)

    def time(self, value: Any) -> str:
        label = self.value(self.study.options.time or "time", value)
        return label.replace("T", " ") if _DATE.match(label) else label

    def moment(self, value: Any) -> str:
        """`month 12`, `Week 4` or `2024-01-08`."""
        label = self.time(value)
        return f"{self.time_name}\u00a0{label}" if _CODE.fullmatch(label) else label

    def at(self, value: Any) -> str:
        """` at month 12`, with its leading space, or nothing where the study has no times."""
        if value is None:
            return ""
        return f" {'on' if _DATE.match(_text(value)) else 'at'} {self.moment(value)}"

    def _group_label(self, value: Any) -> str:
        """Each part of a crossed label has the name that its own column gives it."""
        options, parts = self.study.options, str(value).split(CROSSED)
        if len(options.group) > 1 and len(parts) == len(options.group):
            value = CROSSED.join(map(self.value, options.group, parts))
        return self.value(options.group_column, value)

    def group(self, value: Any) -> str:
        """A bare code such as 1 says nothing without its column."""
        if plain_label(value) is None:
            return POOLED
        label = self._group_label(value)
        bare = _CODE.fullmatch(label) or label.casefold() == POOLED.casefold()
        return f"{self.group_name}\u00a0=\u00a0{label}" if bare else label

    def the_group(self, value: Any) -> str:
        if value == MISSING_LABEL:
            return f"the group with no {self.group_name}"
        label = self.group(value)
        bare = label != self._group_label(value)
        return f"the group with {label}" if bare else f"the group “{label}”"

    def in_group(self, value: Any) -> str:
        """With its leading space, or nothing for the pooled cell."""
        return "" if value is None else f" in {self.the_group(value)}"

    def where(self, cell: Any) -> str:
        return self.in_group(cell.group) + self.at(cell.time)

    def denominator(self, cell: Any) -> str:
        """Of the cell's ESS fraction."""
        by_rows = self.study.options.denominator == "rows"
        return count(cell.rows, "row") if by_rows else count(cell.n, "contributor")

    def ess_of(self, cell: Any) -> str:
        """`11.8 of 76 contributors`."""
        return f"{numbers.ess(cell.ess)} of {self.denominator(cell)}"

    def set(self, name: str) -> str:
        column = self.study.options.set
        if name in self._renamed:
            return self.column(name)

        def piece(part: str) -> str:
            label = self.value(column, self._renamed.get(part, part))
            is_level = column and _CODE.fullmatch(label) and name.endswith(part)
            return f"{self.column(column or '')}\u00a0{label}" if is_level else label

        return "".join(map(piece, _OPERATOR.split(name)))

    def the_set(self, name: str) -> str:
        label = self.set(name)
        column = self.study.options.set
        if column and label.casefold().split()[:1] == self.column(column).casefold().split()[:1]:
            return label
        return f"{self.column(column)} “{label}”" if column and ", " not in name else f"“{label}”"

    def in_set(self, finding: Finding) -> str:
        """`in imputation 1, `, where there are several to tell apart."""
        if finding.set is None or len(self.study.weight_names) < 2:
            return ""
        return f"{'in' if self.study.repeated else 'with'} {self.the_set(finding.set)}, "

    def covariate(self, name: str, level: Any) -> str:
        return self.column(name) + (f": {self.value(name, level)}" if isinstance(level, str) else "")

    def person(self, person: Person) -> str:
        if self.people == "alias":
            return person.alias
        study = self.study
        kind = " / ".join(map(self.column, study.options.id)) or ("individual" if study.importance else "row")
        real = shortened(f"{kind} {person.id}")
        return real if self.people == "id" else f"{person.alias} ({real})"

    def who(self, finding: Finding, of: int = 0) -> str:
        return listed(map(self.person, finding.people), of - len(finding.people))
