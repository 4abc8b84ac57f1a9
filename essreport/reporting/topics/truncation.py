"""What truncating the weights would do."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from essreport.analysis.keyed import floats
from essreport.analysis.topics.events import is_reliable
from essreport.analysis.topics.truncation import answers, weakest
from essreport.errors import count
from essreport.model.result import Finding
from essreport.reporting import numbers
from essreport.reporting.composer import Cells, Composer, citing, under
from essreport.reporting.document import Table
from essreport.reporting.estimates import CALLED, in_words, measure_columns, truncation_cells
from essreport.reporting.names import Names, opening
from essreport.reporting.numbers import as_given, ess
from essreport.reporting.topics.outcome_tables import has_truncated_ess
from essreport.reporting.view import View

_MOST_ARMS, _MOST_CHARACTERS = 4, 26


def truncation(f: Finding, x: Any, names: Names) -> str:
    said = (
        f"Truncating {as_given(x.percent)}% in each tail would change {count(x.n_changed, 'weight')} and "
        f"raise the ESS{names.where(x)} from {ess(x.ess)} to {ess(x.ess_after)}"
    )
    if not (price := getattr(x, "price", None)):
        return f"{said}, but would undo part of the adjustment."
    before, after = (in_words(price.measure, answer) for answer in (price.before, price.after))
    return f"{said}. The {CALLED[price.measure]} would go from {before} to {after}."


def has_section(view: View) -> bool:
    return view.unequal


def section(page: Composer, view: View, found: Sequence[Finding]) -> None:
    page.heading("Truncation")
    rows = view.rows("truncation").sort_values("percent")
    if len(rows) and not floats(rows["n_changed"]).any():
        page.say("Truncation at the chosen percentiles would change no weight.")
        return
    percents, (time, lowest) = [0, *rows["percent"]], weakest(view)
    cells = view.leading_cells if len(view.leading_cells) <= _MOST_ARMS else [lowest]
    with_outcomes = has_truncated_ess(view, time, cells)
    of_ess, when = ([], "") if with_outcomes else _ess_columns(view, percents, time, cells)
    prices = [answers(view, percent) for percent in percents]
    of_answers = [
        c for name in prices[0] for c in measure_columns(name, [own.get(name, {}) for own in prices])
    ]
    # The arms' names are headings here, and may need a table's whole width.
    wide = sum(len(str(column.title)) for column in of_ess) > _MOST_CHARACTERS
    first, together = truncation_cells(percents), of_ess and not (of_answers or wide)
    tables = [
        page.table(
            f"The weights{' and the ESS' if together else ''} under truncation{view.for_focus}.",
            [first, *_weight_columns(view, rows), *(of_ess if together else [])],
            "Cut-offs and weights are over all times and groups." * view.over_time,
            *([when, view.fraction_note] if together else []),
            "SD: standard deviation.",
            dash="too few contributors, or a number beyond 64-bit range",
        )
    ]
    if of_answers:
        subject = "the ESS beside the estimate" if of_ess else "the estimate"
        tables.append(_price_table(page, view, subject, [first, *of_ess, *of_answers], when))
    elif wide:
        tables.append(page.table(f"The ESS under truncation{view.for_focus}.", [first, *of_ess], when))
    page.say(
        f"{citing('show', *tables)} what would happen if the weights beyond two percentiles were set to "
        "those percentiles.",
        "The section on outcomes gives the ESS under each truncation." * with_outcomes,
        *view.tell(found),
        "A higher ESS here does not mean a better estimate.",
    )
    page.add(*tables)


def _weight_columns(view: View, rows: pd.DataFrame) -> list[Cells]:
    given, titles = view.record("sets"), {"mean": "Mean", "sd": "SD", "max": "Max."}
    cut_offs = (Cells(name.title(), ["", *numbers.column(rows[name])]) for name in ("lower", "upper"))
    changed = Cells("Changed", numbers.fixed_column([0, *rows["n_changed"]]))
    left = (Cells(title, numbers.column([given.get(name), *rows[name]])) for name, title in titles.items())
    return under("Cut-off", *cut_offs) + under("Weights", changed, *left)


def _ess_columns(
    view: View, percents: Sequence[float], time: int, cells: list[int]
) -> tuple[list[Cells], str]:
    """Each arm's ESS, or the pooled one with its fraction; and a note on which time it is."""

    def values(name: str, cell: int) -> list[float]:
        tables = (
            view.values(name, "truncated_cells", percent=p) if p else view.values(name) for p in percents
        )
        return [table[time, cell] for table in tables]

    at = view.at(time) * view.over_time
    note = "The ESS is that of the time with the lowest fraction before truncation."
    note *= view.over_time and "risks" not in view.tables
    if cells != [0]:
        arms = (Cells(view.group_name(cell), numbers.ess_column(values("ess", cell))) for cell in cells)
        return under(f"ESS{at}", *arms), note
    fraction = Cells("Fraction", numbers.fraction_column(values("ess_fraction", 0)))
    return under(opening(at), Cells("ESS", numbers.ess_column(values("ess", 0))), fraction), note


def _price_table(page: Composer, view: View, subject: str, shown: Sequence[Cells], when: str) -> Table:
    against = f", {' against '.join(map(view.group_name, view.arms))}" * (len(view.arms) == 2)
    doubt = (
        "" if is_reliable(view, *view.arms) else "With so few effective events, the errors are unreliable."
    )
    return page.table(
        f"What truncation costs: {subject} up to {view.names.moment(view.study.horizon)}"
        f"{against}{view.for_focus}.",
        shown,
        when,
        "SE: robust standard error." * any(column.title == "SE" for column in shown),
        doubt,
        dash="that it cannot be estimated",
    )


def methods(views: Sequence[View]) -> Iterator[str]:
    if shown := [view for view in views if view.unequal]:
        yield (
            "For truncation, the cut-offs are quantiles of all contributors’ weights"
            f"{' over all times' * any(view.over_time for view in shown)}; weights of zero stay zero."
        )
