"""Importance sampling: several runs or proposals, and who is low in all of them."""

from collections.abc import Sequence
from typing import Any

from essreport.analysis.sample import LOW_FRACTION, is_of_likelihood
from essreport.analysis.topics.runs import most_often_low
from essreport.errors import count
from essreport.model.result import Finding
from essreport.reporting import numbers
from essreport.reporting.composer import Cells, Composer
from essreport.reporting.names import Names, listed
from essreport.reporting.numbers import fixed, fraction, known, significant, spread
from essreport.reporting.topics.sampling import M2LL, MOST_LISTED, MOST_SETS, has_individuals
from essreport.reporting.view import View, some_shown


def _measure(names: Names) -> str:
    return "ESS per draw" if names.study.people == 1 else "median ESS per draw"


def ess_range(f: Finding, x: Any, names: Names) -> str:
    found, runs = f"the {_measure(names)} is {spread(x.median_fraction, fraction)}.", x.likelihood
    if runs.runs > 1:
        found += (
            f" The estimate of {M2LL} runs from {fixed(runs.min, 2)} to {fixed(runs.max, 2)}, "
            f"with a standard deviation of {significant(runs.sd, 2)}, against a median Monte Carlo error of "
            f"{significant(runs.mcse, 2)}."
        )
    return f"Across {x.sets:,} {names.sets_are}, {found}"


def sets_compared(f: Finding, x: Any, names: Names) -> str:
    if len(x.each) > MOST_SETS:
        ends = (pick(x.each, key=lambda one: one.fraction_p50) for pick in (min, max))
        low, high = (f"{fraction(one.fraction_p50)} with {names.the_set(one.set)}" for one in ends)
        return f"The {_measure(names)} is lowest at {low}, and highest at {high}."
    each = listed(f"{fraction(one.fraction_p50)} with {names.the_set(one.set)}" for one in x.each)
    if all(known(one.mcse) for one in x.each) and is_of_likelihood(names.study):
        errors = listed(significant(one.mcse, 2) for one in x.each)
        each += f"; the Monte Carlo error of {M2LL} is {errors}"
    return f"The {_measure(names)} is {each}."


def low_in_every_set(f: Finding, x: Any, names: Names) -> str:
    sets = f"{'both' if x.sets == 2 else f'all {x.sets:,}'} {names.sets_are}"
    if not x.always_low:  # Saved by release 0.1.
        return f"No individual has a low ESS in {sets}."
    return (
        f"The ESS is low in {sets} for {count(x.always_low, 'individual')} ({names.who(f, x.always_low)}), "
        f"and never above {fraction(x.best_fraction)} per draw. That points to the proposal or to their "
        "data, not to chance."
    )


def has_section(view: View) -> bool:
    return (view.tables["across_sets"]["sets_low"] > 1).any() and has_individuals(view)


def section(page: Composer, view: View, found: Sequence[Finding]) -> None:
    page.heading(f"Who is low across the {view.names.sets_are}")
    across = view.tables["across_sets"]
    low = across[across["sets_low"] > 1]
    rows = most_often_low(low, MOST_LISTED)
    measures = (("Lowest", "min"), ("Median", "median"), ("Highest", "max"))
    table = page.table(
        f"Individuals whose ESS is low most often, over {len(view.study.sets):,} {view.names.sets_are}.",
        [
            view.people(rows),
            Cells("Low in", [f"{fixed(a)} of {fixed(b)}" for a, b in zip(rows["sets_low"], rows["sets"])]),
            *(
                Cells(t, numbers.fraction_column(rows[f"fraction_{s}"]), spanner="ESS per draw")
                for t, s in measures
            ),
        ],
        f"Low: no ESS, or an ESS per draw below {LOW_FRACTION:.2f} or below half of that set’s median.",
        some_shown(len(rows), len(low), "who are low more than once", rest=""),
        view.alias_note,
    )
    page.say(f"One low ESS can be chance; {table.label} shows for whom it repeats.", *view.tell(found))
    page.add(table)
