"""Several sets of weights side by side."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from essreport.model.result import Finding
from essreport.reporting import numbers
from essreport.reporting.composer import Cells, Composer, citing, under
from essreport.reporting.document import Figure, Table, maths
from essreport.reporting.figures.picture import LazyPicture, Panel, Series, set_style
from essreport.reporting.names import Names, listed
from essreport.reporting.numbers import ess, fraction, spread
from essreport.reporting.view import IN_JSON, View, thinned

_MOST_SET_ROWS = 24
_MOST_SET_LINES = 5
_MOST_GROUP_COLUMNS = 4


def ess_range(f: Finding, x: Any, names: Names) -> str:
    across, fractions = f"Across {x.sets:,} {names.sets_are}", spread(x.lowest_fraction, fraction)
    if x.several_times:
        return f"{across}, the lowest ESS fraction over time is {fractions}."
    caveat = " That range is no design-based result: it gives no error and no effective size for an outcome."
    told = f"{across}, the ESS is {spread(x.ess_at_lowest, ess)}, a fraction of {fractions}."
    return told + caveat * (names.study.sets_are == "replicates")


def sets_compared(f: Finding, x: Any, names: Names) -> str:
    values = (fraction(one.lowest_fraction) if x.several_times else ess(one.ess_at_lowest) for one in x.each)
    each = listed(f"{value} with {names.the_set(one.set)}" for value, one in zip(values, x.each))
    return f"The {'lowest ESS fraction over time' if x.several_times else 'ESS'} is {each}."


def factor_cost(f: Finding, x: Any, names: Names) -> str:
    def name(factor: Any) -> str:
        return f"“{names.set(factor.set.rpartition(', ')[0] if names.study.options.set else factor.set)}”"

    worst, *others = x.factors
    rest = listed(f"{fraction(other.ess_fraction)} for {name(other)}" for other in others)
    lead = f"Of the weight’s factors, {name(worst)} costs most: by itself it"
    if not x.clear:
        lead = f"No one factor of the weight stands out: by itself {name(worst)}"
    return (
        f"{lead} has an ESS fraction of {fraction(worst.ess_fraction)}{names.at(x.time)}, against {rest} and "
        f"{fraction(x.ess_fraction)} for the product."
    )


def has_section(view: View) -> bool:
    """Stages have a section of their own, which leaves only the factors of a product."""
    study = view.study
    return view.has_ess and len(study.sets) > (len(study.weight_names) if study.sets_are == "stages" else 1)


def section(page: Composer, view: View, found: Sequence[Finding]) -> None:
    study, sets_are = view.study, view.names.sets_are
    if study.repeated:
        page.heading(f"Range over the {sets_are}")
        lead = (
            f"Each of the {len(study.weight_names)} {sets_are} is analysed by itself; they are never stacked."
        )
    elif len(study.sets) > len(study.weight_names):
        page.heading("Which step cost the precision")
        lead = "The weight is a product. The ESS of each factor by itself shows what that step costs."
    else:
        page.heading("Weight sets compared")
        lead = "Each set of weights is analysed by itself."
    drawn = view.over_time and not study.repeated and len(study.sets) <= _MOST_SET_LINES
    figure, table = _figure(page, view) if drawn else None, _table(page, view)
    page.say(lead, f"{citing('compare', figure, table)} them.", *view.tell(found))
    page.add(figure, table)


def _figure(page: Composer, view: View) -> Figure:
    line, times = view.timeline()
    labels, panels = [view.names.set(name) for name, _ in view.study.sets], []
    for cell in range(view.cloned, 3) if len(view.groups) == 3 else [0]:
        fractions = view.by_set("ess_fraction")[:, times, cell]
        series = [Series(label, fractions[at], set_style(at)) for at, label in enumerate(labels)]
        panels.append(
            Panel(view.group_name(cell) if len(view.groups) == 3 else "ESS fraction", series, (0, 1))
        )
    return page.figure(
        f"ESS fraction{view.when} for each set of weights.",
        f"Line charts of the ESS fraction{view.when}, one line for each set of weights.",
        LazyPicture("lines", timeline=line, panels=panels, height=1.5),
    )


def _table(page: Composer, view: View) -> Table:
    sets = view.each_set("sets")
    if view.study.repeated:  # The ends and the middle of each kind of set stand for the range.
        size = view.study.n_levels if view.study.options.set else len(view.study.weight_names)
        ranked = sets.sort_values("lowest_fraction", kind="stable").index
        kinds = [ranked[ranked // size == kind] for kind in np.unique(ranked // size)]
        rows = sets.loc[
            [at for own in kinds for at in own[np.unique([0, (len(own) - 1) // 2, len(own) - 1])]]
        ]
        note = "Those with the lowest, the middle and the highest ESS fraction are shown"
    else:
        rows = sets.iloc[thinned(len(sets), _MOST_SET_ROWS)]
        note = f"Of {len(sets):,} sets, {len(rows)} are shown"
    labels = [view.names.set(n) + " (factor)" * (r == "factor") for n, r in zip(rows["set"], rows["role"])]
    columns = [Cells("Weights", labels, numeric=False)]
    lowest = [
        Cells("ESS", numbers.ess_column(rows["ess_at_lowest"])),
        Cells("Fraction", numbers.fraction_column(rows["lowest_fraction"])),
    ]
    caption = "ESS of all contributors with each set of weights."
    if view.over_time:
        columns += under("Where the fraction is lowest", view.time_cells(rows["time_of_lowest"]), *lowest)
        columns.append(Cells("Median fraction", numbers.fraction_column(rows["median_fraction"])))
        caption += " The median fraction, the mean and the maximum are taken over all times."
    else:
        columns += [Cells(maths("*n*"), numbers.fixed_column(rows["n"])), *lowest]
        for cell in range(1, len(view.groups)) if len(view.groups) <= _MOST_GROUP_COLUMNS + 1 else ():
            ess = numbers.ess_column(view.by_set("ess")[rows.index, 0, cell])
            columns.append(Cells(view.group_name(cell), ess, spanner="ESS by group"))
    for title, name in (("Mean", "mean"), ("Max.", "max")):
        columns.append(Cells(title, numbers.column(rows[name]), spanner="Weight"))
    note = f"{note}{IN_JSON}." * (len(rows) < len(sets))
    clones = "All groups are pooled here, so a person counts once for each of their clones." * view.cloned
    return page.table(caption, columns, view.fraction_note, clones, note)
