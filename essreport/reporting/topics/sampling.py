"""What the topics of importance sampling share."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from essreport.analysis.keyed import floats
from essreport.reporting import numbers
from essreport.reporting.composer import Cells
from essreport.reporting.document import maths
from essreport.reporting.numbers import known, significant
from essreport.reporting.view import View

M2LL = "−2\u00a0log\u00a0L"
LEAST_PRINTED = 0.001
MOST_SET_ROWS = 24
MOST_LISTED = 10
MOST_POINTS = 400
MOST_SETS = 4
"""The most that stand side by side."""


def has_individuals(*views: View) -> bool:
    """Otherwise there is only a set of draws for the whole population."""
    return any(view.study.people != 1 for view in views)


def leads_with_differences(view: View) -> bool:
    return has_individuals(view) and (view.has("sets-disagree") or view.has("models-compared"))


def sets_drawn(view: View, one: str | None = None) -> list[tuple[str, int]]:
    """Each with its style. Of many, only this one or the one in focus."""
    if not 1 < len(view.study.sets) <= MOST_SETS:
        return [(one or view.focus, 0)]
    return [(name, style) for style, (name, _) in enumerate(view.study.sets, 1)]


def drawn_for(view: View) -> str:
    return f"{view.for_focus}, which has the lowest median" if len(view.study.sets) > MOST_SETS else ""


def for_set(view: View, name: str) -> str:
    """For a caption, if there are several sets."""
    return f", for {view.names.the_set(name)}" * (len(view.study.sets) > 1)


def set_cells(view: View, sets: Iterable[str]) -> Cells:
    title = {"runs": "Run", "proposals": "Proposal", "models": "Model"}.get(
        view.study.sets_are or "", "Weights"
    )
    return Cells(title, [view.names.set(name) for name in sets], numeric=False)


def set_rows(view: View, most: int = MOST_SETS) -> tuple[pd.DataFrame, Cells, str]:
    """The sets' summaries. Of too many: the lowest, the middle and the highest."""
    rows, note = view.summaries, ""
    if len(rows) > most:
        order = np.argsort(floats(rows["fraction_p50"]), kind="stable")
        rows = rows.iloc[order[[0, (len(order) - 1) // 2, -1]]]
        note = (
            f"Of {len(order):,} {view.names.sets_are}, those with the lowest, the middle and the highest "
            "median are shown."
        )
    return rows, set_cells(view, rows["set"]), note


def small(value: Any) -> str:
    """An error or a bias, which for an exact proposal is mere rounding."""
    return f"under {LEAST_PRINTED}" if known(value) and value < LEAST_PRINTED else significant(value, 2)


def small_column(values: Iterable[Any]) -> list[str]:
    values = list(values)
    tiny = [known(value) and value < LEAST_PRINTED for value in values]
    shown = numbers.column((None if hide else value for hide, value in zip(tiny, values)), 2)
    return [f"<{LEAST_PRINTED}" if hide else text for hide, text in zip(tiny, shown)]


def error_cells(rows: pd.DataFrame) -> Cells:
    return Cells("Monte Carlo standard error", small_column(rows["mcse"]))


def likelihood_cells(rows: pd.DataFrame) -> Cells:
    return Cells(maths("−2 log *L*"), numbers.fixed_column(rows["minus2_log_likelihood"], 2))
