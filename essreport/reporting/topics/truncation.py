"""What truncating the weights would do."""

from collections.abc import Iterator, Sequence
from typing import Any

from essreport.analysis.keyed import floats
from essreport.analysis.topics.events import is_reliable
from essreport.analysis.topics.truncation import answers, weakest
from essreport.errors import count
from essreport.model.result import Finding
from essreport.reporting import numbers
from essreport.reporting.composer import Cells, Composer, citing
from essreport.reporting.document import Table
from essreport.reporting.estimates import CALLED, in_words, measure_columns
from essreport.reporting.names import Names, opening
from essreport.reporting.numbers import as_given, ess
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
    given, percents = view.record("sets"), [0, *rows["percent"]]
    tails = [f"{numbers.as_given(p)}%, {numbers.as_given(100 - p)}%" for p in rows["percent"]]
    first = Cells("Percentiles", ["None", *tails], numeric=False)
    of_weights = [
        Cells("Lower", ["", *numbers.column(rows["lower"])], spanner="Cut-off"),
        Cells("Upper", ["", *numbers.column(rows["upper"])], spanner="Cut-off"),
        Cells("Changed", numbers.fixed_column([0, *rows["n_changed"]]), spanner="Weights"),
        *(
            Cells(t, numbers.column([given.get(n), *rows[n]]), spanner="Weights")
            for t, n in (("Mean", "mean"), ("SD", "sd"), ("Max.", "max"))
        ),
    ]
    prices = [answers(view, percent) for percent in percents]
    of_answers = [
        c for name in prices[0] for c in measure_columns(name, [own.get(name, {}) for own in prices])
    ]
    of_ess, when = _ess_columns(view, percents)
    # The arms' names are headings here, and may need a table's whole width.
    apart = bool(of_answers) or sum(len(str(column.title)) for column in of_ess) > _MOST_CHARACTERS
    subject = f"{'weights' if apart else 'weights and the ESS'} under truncation{view.for_focus}"
    tables = [
        page.table(
            f"The {subject}.",
            [first, *of_weights, *([] if apart else of_ess)],
            "Cut-offs and weights are over all times and groups." * view.over_time,
            *([] if apart else [when, view.fraction_note]),
            "SD: standard deviation.",
            dash="too few contributors, or a number beyond 64-bit range",
        )
    ]
    if of_answers:
        tables.append(_price_table(page, view, [first, *of_ess, *of_answers], when))
    elif apart:
        tables.append(page.table(f"The ESS under truncation{view.for_focus}.", [first, *of_ess], when))
    page.say(
        f"{citing('show', *tables)} what would happen if the weights beyond two percentiles were set to "
        "those percentiles.",
        *view.tell(found),
        "A higher ESS here does not mean a better estimate.",
    )
    page.add(*tables)


def _ess_columns(view: View, percents: Sequence[float]) -> tuple[list[Cells], str]:
    """Each arm's ESS, or the pooled one with its fraction; and a note on which time it is."""
    time, lowest = weakest(view)
    cells = view.leading_cells if len(view.leading_cells) <= _MOST_ARMS else [lowest]

    def values(name: str, cell: int) -> list[float]:
        tables = (
            view.values(name, "truncated_cells", percent=p) if p else view.values(name) for p in percents
        )
        return [table[time, cell] for table in tables]

    at = view.at(time) * view.over_time
    note = "The ESS is that of the time with the lowest fraction before truncation."
    note *= view.over_time and "risks" not in view.tables
    if cells != [0]:
        return [
            Cells(view.group_name(c), numbers.ess_column(values("ess", c)), spanner=f"ESS{at}") for c in cells
        ], note
    return [
        Cells("ESS", numbers.ess_column(values("ess", 0)), spanner=opening(at)),
        Cells("Fraction", numbers.fraction_column(values("ess_fraction", 0)), spanner=opening(at)),
    ], note


def _price_table(page: Composer, view: View, shown: Sequence[Cells], when: str) -> Table:
    against = f", {' against '.join(map(view.group_name, view.arms))}" * (len(view.arms) == 2)
    doubt = (
        "" if is_reliable(view, *view.arms) else "With so few effective events, the errors are unreliable."
    )
    return page.table(
        f"What truncation costs: the ESS beside the estimate up to {view.names.moment(view.study.horizon)}"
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
