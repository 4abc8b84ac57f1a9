"""What pooling hides."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from essreport.analysis.topics.pooling import POOLING_GAP
from essreport.model.result import Finding
from essreport.reporting import numbers
from essreport.reporting.composer import Cells, Composer
from essreport.reporting.document import Text, maths
from essreport.reporting.names import Names, opening
from essreport.reporting.numbers import ess, fraction
from essreport.reporting.view import IN_JSON, NO_ESS, View
from essreport.support.arrays import lowest_at

_MOST_ROWS = 10


def pooling_hides(f: Finding, x: Any, names: Names) -> str:
    often = ""
    if x.times_hidden > 1:
        often = f" The gap is {POOLING_GAP:.2f} or more at {x.times_hidden:,} of {names.visits(x.times)}."
    return opening(
        f"{names.the_group(x.group)} has more unequal weights than the whole: its ESS fraction"
        f"{names.at(x.time)} is {fraction(x.ess_fraction)} ({names.ess_of(x)}), "
        f"against {fraction(x.pooled)} for all groups together.{often}"
    )


def between_groups(f: Finding, x: Any, names: Names) -> str:
    return (
        f"{'Most' if x.within_loss >= 0.05 else 'All'} of the pooled loss{names.at(x.time)} arises between "
        f"the groups ({ess(x.between_loss)}, against {ess(x.within_loss)} within them), so each group’s own "
        "ESS says more than the pooled one."
    )


def has_section(view: View) -> bool:
    if len(view.groups) <= 2 or view.cloned:
        return False
    return view.unequal and not np.isnan(view.pooled("within_loss", "pooling")).all()


def section(page: Composer, view: View, found: Sequence[Finding]) -> None:
    page.heading("Loss within and between the groups")
    within, between = view.pooled("within_loss", "pooling"), view.pooled("between_loss", "pooling")
    how = (
        "The pooled ESS can fall short of the number of contributors for two reasons: weights differ within "
        "each group, and the groups differ in the weight that they carry."
    )
    if not view.over_time:
        losses = f"Here {ess(within[0])} is lost within the groups and {ess(between[0])} between them"
        page.say(how, f"{losses}{view.for_focus}.", *view.tell(found))
        return
    times = view.times_shown(_MOST_ROWS)
    fractions = view.values("ess_fraction")[times]
    lowest = lowest_at(fractions[:, 1:]) + 1
    weakest = fractions[np.arange(len(times)), lowest]
    sharing = (fractions[:, 1:] == weakest[:, None]).sum(axis=1)
    groups = ["several" if n > 1 else view.group_name(cell) if n else "" for cell, n in zip(lowest, sharing)]
    table = page.table(
        f"ESS lost within and between the groups{view.when}{view.for_focus}, and the group with the lowest "
        "ESS fraction.",
        [
            view.times_at(times),
            Cells(view.n_title, numbers.fixed_column(view.values("n")[times, 0]), spanner="Pooled"),
            Cells("ESS", numbers.ess_column(view.values("ess")[times, 0]), spanner="Pooled"),
            Cells("Fraction", numbers.fraction_column(fractions[:, 0]), spanner="Pooled"),
            Cells("Within", numbers.ess_column(within[times]), spanner="Loss"),
            Cells("Between", numbers.ess_column(between[times]), spanner="Loss"),
            Cells("Fraction", numbers.fraction_column(weakest), spanner="Lowest group"),
            Cells("Group", groups, numeric=False, spanner="Lowest group"),
        ],
        view.fraction_note,
        view.times_note(times, IN_JSON),
        dash=NO_ESS,
    )
    page.say(how, f"{table.label} gives both losses.", *view.tell(found))
    page.add(table)


def methods(views: Sequence[View]) -> Iterator[Text]:
    if any(map(has_section, views)):
        yield maths(
            "The loss within groups is *n*\u00a0−\u00a0ΣESS_{g}, and the loss between them is ΣESS_{g} less "
            "the pooled ESS; the second depends on how the groups’ weights were scaled against each other."
        )


def rules(views: Sequence[View]) -> Iterator[str]:
    if any(map(has_section, views)):
        yield f"a group whose fraction is {POOLING_GAP:.2f} or more below the pooled one"
