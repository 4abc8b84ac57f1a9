"""From the base weight to the final one."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from essreport.analysis.topics.stages import steps_of
from essreport.errors import count
from essreport.model.result import Finding
from essreport.reporting import numbers
from essreport.reporting.composer import Cells, Composer, citing, under
from essreport.reporting.document import Table, Text, maths
from essreport.reporting.figures.picture import GREY_STYLE, LazyPicture, Panel, Series
from essreport.reporting.names import Names
from essreport.reporting.numbers import ess, fixed
from essreport.reporting.view import NO_ESS, View


def stage_cost(f: Finding, x: Any, names: Names) -> str:
    first, last = (f"{ess(one.ess)} with {names.the_set(one.set)}" for one in (x.stages[0], x.stages[-1]))
    start = f"Over the stages of weighting, the ESS{names.at(f.time)} goes from {first} to {last}."
    if (step := x.costliest) is None:
        return f"{start} No stage lowers it."
    ends = [round(end, int(end < 99.95)) for end in (step.ess_from, step.ess_to)]  # As they are printed.
    decimals = int(step.ess_to < 99.95 and not names.study.suppressed)
    loss, lost = round(ends[0] - ends[1], decimals), round(-step.from_count, decimals)
    if not loss:
        return f"{start} No stage lowers it by much."
    which = f"That costs an ESS of {fixed(loss, decimals)}"
    if len(x.stages) > 2:
        which = f"The step to {names.the_set(step.set)} costs the most, an ESS of {fixed(loss, decimals)}"
    why = ", because the weights become more unequal"
    if step.n_lost > 0:
        people, rest = f"losing {count(step.n_lost, 'contributor')}", round(loss - lost, decimals)
        why = f", by {people}"
        if rest:
            more = "for more unequal weights" if rest > 0 else "for more equal weights"
            why = f": {fixed(lost, decimals)} for {people}{' and' if rest > 0 else ', less'} "
            why += f"{fixed(abs(rest), decimals)} {more}"
    return f"{start} {which}{why}."


def has_section(view: View) -> bool:
    return view.has_ess


def _table(page: Composer, view: View) -> Table:
    (time, own), stages = steps_of(view), view.study.weight_names
    decimals = int(not (own["ess"] >= 1e4).any())
    change, lost = np.diff(own["ess"].round(decimals)), own["from_count"][1:].round(decimals)
    parts = {"Contributors lost": lost, "Spread": change - lost, "Total": change}
    columns = [
        Cells("Stage", list(map(view.names.set, stages)), numeric=False),
        Cells(view.n_title, numbers.fixed_column(own["n"])),
        *under(
            "Weights", *(Cells(t, numbers.column(own[n])) for t, n in (("Sum", "sum_w"), ("Max.", "max")))
        ),
        Cells("Kish’s design effect", numbers.column(own["deff"])),
        Cells("ESS", numbers.fixed_column(own["ess"].round(decimals), decimals)),
        *under(
            "Change in ESS",
            *(Cells(t, ["", *numbers.fixed_column(v, decimals, sign=True)]) for t, v in parts.items()),
        ),
    ]
    return page.table(
        f"The ESS of the whole sample{view.at(time)} at each stage of weighting.",
        columns,
        "Contributors lost: the change if only their number had changed. Spread: the rest, which comes from "
        "more or less unequal weights.",
        dash=NO_ESS,
    )


def summary(page: Composer, view: View) -> list[Table]:
    return [_table(page, view)] if view.has_ess else []


def section(page: Composer, view: View, found: Sequence[Finding]) -> None:
    page.heading("Stages of weighting")
    (time, own), table = steps_of(view), _table(page, view)
    series = [Series("ESS", own["ess"]), Series("Contributors", own["n"], GREY_STYLE)]
    figure = page.figure(
        f"Contributors and ESS{view.at(time)} at each stage of weighting.",
        "Dot chart of the number of contributors and the ESS at each stage. The next table has the values.",
        LazyPicture(
            "dots",
            labels=list(map(view.names.set, view.study.weight_names)),
            panels=[Panel("Sample size", series)],
        ),
    )
    page.say(
        f"{citing('follow', figure, table)} the weight through its stages. The last, "
        f"{view.names.the_set(view.focus)}, is the study’s weight. A stage that costs ESS may remove bias, "
        "and one that gains ESS may add some.",
        *view.sentences(found),
    )
    page.add(figure, table)


def methods(views: Sequence[View]) -> Iterator[Text]:
    yield maths(
        "From one stage to the next, the change in ESS due to contributors lost is the change in *n* "
        "times the earlier ESS/*n*; the rest is due to the spread of the weights."
    )
