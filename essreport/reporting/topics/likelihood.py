"""Importance sampling: the Monte Carlo error of the likelihood."""

from collections.abc import Iterator, Sequence
from typing import Any

from essreport.analysis.keyed import floats, leading, rows_of_set
from essreport.analysis.sample import is_of_likelihood
from essreport.analysis.topics.likelihood import target_of
from essreport.model.result import Finding
from essreport.reporting import numbers
from essreport.reporting.composer import Cells, Composer, point
from essreport.reporting.document import Table, Text, maths
from essreport.reporting.names import Names, opening
from essreport.reporting.numbers import as_given, fixed, percent
from essreport.reporting.topics.sampling import (
    LEAST_PRINTED,
    M2LL,
    MOST_LISTED,
    MOST_SET_ROWS,
    error_cells,
    for_set,
    has_individuals,
    likelihood_cells,
    set_rows,
    small,
    small_column,
)
from essreport.reporting.view import View

_BIAS_WORTH_WORDS = 0.05


def likelihood_error(f: Finding, x: Any, names: Names) -> str:
    blame = f"; {names.who(f)} account for {percent(x.variance_share)} of its variance" if f.people else ""
    bias = ""
    if getattr(x, "bias", 0) >= _BIAS_WORTH_WORDS:  # Release 0.1 saved none.
        size = f"{'at least' if x.floor else 'about'} {small(x.bias)}"
        bias = f" The estimate is expected to be too high by {size}."
    found = f"the Monte Carlo standard error of {M2LL} is"
    if x.minus2_log_likelihood is not None:
        found = (
            f"the estimate of {M2LL} is {fixed(x.minus2_log_likelihood, 2)}, with a Monte Carlo standard"
            " error of"
        )
    return opening(f"{names.in_set(f)}{found} {small(x.mcse)}{blame}.{bias}")


def unknown_level(f: Finding, x: Any, names: Names) -> str:
    return (
        "No likelihood is given, since the weights were not declared to be the whole ratio of integrand to "
        "proposal (the option raw). A constant factor would change the likelihood, but not its error "
        "or the ESS."
    )


def normalized_weights(f: Finding, x: Any, names: Names) -> str:
    return (
        "The weights are normalized or smoothed, so they say nothing about the likelihood, which is left out."
    )


def has_section(view: View) -> bool:
    return view.tables["likelihood"]["mcse"].notna().any() and is_of_likelihood(view.study)


def _has_level(view: View) -> bool:
    return view.tables["likelihood"]["minus2_log_likelihood"].notna().any()


def _total_table(page: Composer, view: View) -> Table:
    (rows, sets, note), level = set_rows(view, MOST_SET_ROWS), _has_level(view)
    columns = [
        sets if len(view.study.sets) > 1 else None,
        likelihood_cells(rows) if level else None,
        error_cells(rows),
    ]
    floors, remarks = (rows["n_high_k"] > 0) & rows["mcse"].notna(), []
    if rows["bias"].notna().any():
        for title, name, decimals in (("Bias", "bias", 2), ("Draws needed", "draws_needed", 0)):
            columns.append(
                Cells(title, ["≥" * floor + fixed(v, decimals) for floor, v in zip(floors, rows[name])])
            )
        each, target = "for each individual, " * has_individuals(view), as_given(target_of(view.study))
        remarks = [
            "Bias: by how much the estimate is expected to be too high; it has not been taken off.",
            f"Draws needed: {each}to reach an error of {target}.",
            "≥: at least, since Pareto k is high." * bool(floors.any()),
        ]
    what = "−2 log *L*, where *L* is the likelihood" + " of all individuals" * has_individuals(view)
    caption = f"Estimate of {what}, and its Monte Carlo error." if level else f"Monte Carlo error of {what}."
    return page.table(maths(caption), columns, note, *remarks, dash="that some draws have no ESS")


def _causes_table(page: Composer, view: View) -> Table | None:
    """For the least precise of the sets shown."""
    sets, *_ = set_rows(view, MOST_SET_ROWS)
    if (least_precise := sets[sets["mcse"] >= LEAST_PRINTED].nlargest(1, "mcse")).empty:
        return None
    name = least_precise["set"].iloc[0]
    everyone = rows_of_set(view.tables["individuals"], name)
    rows = leading(everyone, MOST_LISTED // 2, -floats(everyone["variance_share"]))
    if len(rows) < 2:
        return None
    return page.table(
        f"Individuals who add most to the Monte Carlo variance{for_set(view, name)}.",
        [
            view.people(rows),
            Cells("Log-likelihood", numbers.fixed_column(rows["log_likelihood"], 2))
            if _has_level(view)
            else None,
            Cells("Standard error", small_column(rows["mcse"])),
            Cells("Share of variance (%)", numbers.percent_column(rows["variance_share"])),
        ],
        view.alias_note,
    )


def section(page: Composer, view: View, found: Sequence[Finding]) -> None:
    page.heading("Monte Carlo error of the likelihood")
    total, causes = _total_table(page, view), _causes_table(page, view)
    page.say(
        f"{total.label} gives the error that comes from using a finite number of draws"
        + (f", and {causes.label} shows who causes it." if causes else "."),
        *view.tell(found),
    )
    page.add(total, causes)


def caveats(views: Sequence[View]) -> Iterator[Text]:
    if any(map(has_section, views)):
        grows = ", which grows faster than the error with the number of individuals" * has_individuals(*views)
        yield point(
            "The Monte Carlo error is itself an estimate.",
            "It comes from the same draws, and is too small if the proposal is too narrow. It leaves out the "
            f"bias{grows}.",
        )


def methods(views: Sequence[View]) -> Iterator[Text]:
    if any(is_of_likelihood(view.study) for view in views):
        whose, over = ("An individual’s", "Σ") if has_individuals(*views) else ("The", "")
        yield maths(
            f"{whose} log-likelihood is the logarithm of the mean weight. For independent draws its Monte"
            f" Carlo variance is *v* = 1/ESS − 1/*M*. {'Summing over individuals, the' if over else 'The'}"
            f" standard error of −2 log *L* is 2√({over}*v*), and its upward bias is {over}*v* to first"
            f" order. An error of *s* needs 4{over}*Mv*/*s*^{{2}} draws."
        )
