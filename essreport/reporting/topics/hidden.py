"""What suppression hid, and how it rounded the rest."""

from collections.abc import Iterator, Sequence
from typing import Any

from essreport.analysis.suppression.rule import DIGITS, limits_of
from essreport.errors import count
from essreport.model.result import Finding
from essreport.reporting.names import Names
from essreport.reporting.view import View


def hidden_cells(f: Finding, x: Any, names: Names) -> str:
    least, _ = limits_of(names.study.options)
    unit = "people" if names.study.options.person else "contributors"
    pooled = ", and so is the pooled figure, which would give them away" * x.pooled
    others = f" The same holds in {count(x.others, 'other cell')}." if x.others else ""
    return f"There are fewer than {least} {unit}{names.where(x)}. Their figures are hidden{pooled}.{others}"


def hidden_variables(f: Finding, x: Any, names: Names) -> str:
    hidden = names.columns(x.names)
    return f"The figures for {hidden} could give a small count away. They are hidden and not judged."


def methods(views: Sequence[View]) -> Iterator[str]:
    for least, base in dict.fromkeys(limits_of(view.study.options) for view in views):
        if least > 1:
            yield f"Counts from 1 to {least - 1} are hidden, with all that rests on those people alone."
        yield (
            f"Counts and ESS are rounded to a multiple of {base}, so an ESS of 0 is one under {base / 2:g}. "
            "Fractions and differences of the ESS come from the rounded numbers, and means and estimates "
            f"have {DIGITS} digits. No extreme weight is shown, nor a percentile with fewer than {least} "
            "people beyond it."
        )
