"""Importance sampling: the ESS and the error as draws are added."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from essreport.analysis.keyed import floats
from essreport.analysis.sample import LOW_FRACTION, has_level, is_of_likelihood
from essreport.analysis.topics.growth import steps_of
from essreport.analysis.topics.individuals import lowest_set
from essreport.model.result import Finding
from essreport.reporting import numbers
from essreport.reporting.composer import Cells, Composer, citing
from essreport.reporting.document import Figure, Text, maths
from essreport.reporting.figures.picture import LazyPicture, Panel, Series, Timeline
from essreport.reporting.names import Names, opening
from essreport.reporting.numbers import ess, fixed
from essreport.reporting.topics.sampling import (
    M2LL,
    error_cells,
    for_set,
    has_individuals,
    likelihood_cells,
    set_cells,
    sets_drawn,
)
from essreport.reporting.view import View


def ess_growth(f: Finding, x: Any, names: Names) -> str:
    lowest, median = (
        f"stays at {ess(first)}" if ess(first) == ess(last) else f"goes from {ess(first)} to {ess(last)}"
        for first, last in (x.lowest, x.median)
    )
    found = f"ESS {lowest}" if names.study.people == 1 else f"lowest ESS {lowest} and the median {median}"
    lead = "a low ESS persists as draws are added" if x.persists else "more draws raise the ESS"
    return opening(
        f"{names.in_set(f)}{lead}: from the first {fixed(x.draws[0])} draws to {fixed(x.draws[1])}, the"
        f" {found}."
    )


def _sets(view: View) -> list[tuple[str, int]]:
    return sets_drawn(view, lowest_set(view))


def _fractions(view: View) -> dict[str, str]:
    if has_individuals(view):
        return {"fraction_median": "Median ESS per draw", "fraction_min": "Lowest ESS per draw"}
    return {"fraction_median": "ESS per draw"}


def _figure(page: Composer, view: View) -> Figure | None:
    if not has_section(view):
        return None
    each = [(name, style, rows) for name, style in _sets(view) if len(rows := steps_of(view, name))]
    draws = np.unique(np.concatenate([floats(rows["draws"]) for _, _, rows in each]))
    if any(len(rows) < len(draws) for _, _, rows in each):  # Lines would have gaps where the steps differ.
        each = [one for one in each if one[0] == lowest_set(view)]
        draws = floats(steps_of(view, lowest_set(view))["draws"])
    titles = _fractions(view) | ({"mcse": f"Error of {M2LL}"} if is_of_likelihood(view.study) else {})
    panels = [
        Panel(
            title, [Series(view.names.set(name), floats(rows[column]), style) for name, style, rows in each]
        )
        for column, title in titles.items()
    ]
    return page.figure(
        f"The ESS per draw{' and the Monte Carlo error' * ('mcse' in titles)} as draws are"
        f" added{for_set(view, lowest_set(view)) * (len(each) == 1)}. An ESS per draw that keeps falling"
        " points to a heavy tail.",
        "Line charts against the number of draws, which doubles at each step.",
        LazyPicture(
            "lines",
            timeline=Timeline("Draws", np.log10(draws), numbers.fixed_column(draws)),
            panels=panels,
            height=1.5,
        ),
    )


def headline_figure(page: Composer, view: View) -> Figure | None:
    return None if has_individuals(view) else _figure(page, view)


def has_section(view: View) -> bool:
    return len(steps_of(view, lowest_set(view))) > 1


def section(page: Composer, view: View, found: Sequence[Finding]) -> None:
    page.heading("As draws are added")
    rows = pd.concat(steps_of(view, name) for name, _ in _sets(view))
    columns = [
        set_cells(view, rows["set"]) if len(_sets(view)) > 1 else None,
        Cells("Draws", numbers.fixed_column(rows["draws"])),
        *(Cells(title, numbers.fraction_column(rows[name])) for name, title in _fractions(view).items()),
        likelihood_cells(rows) if has_level(view.study) else None,
        error_cells(rows) if is_of_likelihood(view.study) else None,
    ]
    whose = "each individual’s" if has_individuals(view) else "the"
    table = page.table(
        f"Results from {whose} first draws{for_set(view, lowest_set(view)) * (len(_sets(view)) == 1)}.",
        columns,
        dash="that some draws have no ESS",
    )
    figure = _figure(page, view) if view.has("ess-growth") and has_individuals(view) else None
    page.say(
        f"{citing('repeat', table, figure)} the analysis on the first draws alone. With a sound proposal the"
        " ESS per draw stays"
        f" level{', and four times the draws halve the error' * is_of_likelihood(view.study)}.",
        *view.tell(found),
    )
    page.add(table, figure)


def methods(views: Sequence[View]) -> Iterator[Text]:
    if any(map(has_section, views)):
        smallest = ", with the smallest *M* of any individual" * has_individuals(*views)
        yield maths(
            "The analysis was repeated on the first *M*/16, *M*/8, …, *M* draws, where those were at least"
            f" 20{smallest}. A low ESS was said to persist if the lowest ended below {LOW_FRACTION:.2f} per"
            " draw, and had fallen or had grown less than the root of the number of draws."
        )
