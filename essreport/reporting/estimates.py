"""Means, risks, differences and hazard ratios as they are printed beside their errors."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from essreport.analysis.risk_estimates import NORMAL_975
from essreport.reporting import numbers
from essreport.reporting.composer import Cells, under
from essreport.reporting.numbers import DASH, as_given, known, significant

CALLED = {"risk": "risk", "risk_difference": "risk difference", "log_hazard_ratio": "hazard ratio"}


def with_error(values: Sequence[Any], errors: Sequence[Any]) -> list[str]:
    """To the second digit of the smallest error."""
    largest = max((abs(value) for value in values if known(value)), default=0)
    smallest = min((error for error in errors if known(error) and error > 1e-7 * largest), default=0)
    if not 1e-6 <= smallest < 1e9:
        return numbers.column(values, 3, 1)
    return numbers.fixed_column(values, max(1 - math.floor(math.log10(float(f"{smallest:.1e}"))), 0))


def _ratio(log: float) -> str:
    return significant(math.exp(log), 2 if log < 0 else 3) if known(log) and abs(log) < 700 else DASH


def _interval(log: float, se: float) -> str:
    """
    >>> _interval(0, 0.5)
    '0.38 to 2.66'
    """
    return f"{_ratio(log - NORMAL_975 * se)} to {_ratio(log + NORMAL_975 * se)}" if known(se) else DASH


def points(value: float) -> str:
    return (
        significant(100 * value, 2) if 0 < abs(value) < 0.01 else numbers.fixed(100 * value, int(value != 0))
    )


def in_words(measure: str, found: Any) -> str:
    """An estimate with its error."""
    if measure == "log_hazard_ratio":
        return f"{_ratio(found.estimate)} (95% interval {_interval(found.estimate, found.se)})"
    error = f" (standard error {points(found.se)})" if known(found.se) else ""
    return f"{points(found.estimate)}{'%' if measure == 'risk' else ' percentage points'}{error}"


def truncation_cells(percents: Sequence[float]) -> Cells:
    tails = [f"{as_given(p)}%, {as_given(100 - p)}%" if p else "None" for p in percents]
    return Cells("Percentiles", tails, numeric=False)


def measure_columns(measure: str, rows: Sequence[dict[str, Any]]) -> list[Cells]:
    estimates, errors = np.array([[one.get(key) for one in rows] for key in ("estimate", "se")], float)
    if measure == "log_hazard_ratio":
        intervals = Cells("95% interval", list(map(_interval, estimates, errors)))
        return under("Hazard ratio", Cells("Estimate", list(map(_ratio, estimates))), intervals)
    shown = numbers.column(100 * np.concatenate([estimates, errors]), fewest_digits=1)
    title = "Risk (%)" if measure == "risk" else "Risk difference (points)"
    return under(title, Cells("Estimate", shown[: len(rows)]), Cells("SE", shown[len(rows) :]))
