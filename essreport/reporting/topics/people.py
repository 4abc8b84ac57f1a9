"""The people behind the rows."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from essreport.analysis.topics.people import repeats
from essreport.model.result import Finding
from essreport.reporting import numbers
from essreport.reporting.composer import Cells, Composer, under
from essreport.reporting.document import Table
from essreport.reporting.names import Names, opening
from essreport.reporting.numbers import ess
from essreport.reporting.view import NO_ESS, View

_MOST_ROWS = 24


def people(f: Finding, x: Any, names: Names) -> str:
    return opening(
        f"the {x.n:,} contributing rows{names.where(x)} belong to {x.n_people:,} people. Counted by person, "
        f"the effective sample size (ESS) is {ess(x.ess_people)}; counted by row, it is {ess(x.ess)}."
    )


def clones(f: Finding, x: Any, names: Names) -> str:
    return (
        f"The groups draw on the same {x.people:,} people, who can be in several at once. Pooling would "
        "count them twice, so the groups are shown alone."
    )


def has_section(view: View) -> bool:
    return view.has_ess and not np.isnan(repeats(view)).all()


def _table(page: Composer, view: View) -> Table:
    shown = view.cells_shown()
    cells, times = list(view.in_order(shown)), view.times_shown(max(_MOST_ROWS // len(shown), 4))
    time, cell = (axis.ravel() for axis in np.meshgrid(times, cells))
    groups = view.group_cells(cell.tolist()) if len(shown) > 1 or not view.over_time else None
    columns = [groups, view.times_at(time)]
    for spanner, unit, suffix in (("By row", "Rows", ""), ("By person", "People", "_people")):
        n, size = (view.values(name + suffix)[time, cell] for name in ("n", "ess"))
        columns += under(
            spanner, Cells(unit, numbers.fixed_column(n)), Cells("ESS", numbers.ess_column(size))
        )
    caption = f"Contributors and ESS{view.when}, counted by row and by person{view.for_focus}."
    return page.table(caption, columns, view.times_note(times), view.groups_note(shown), dash=NO_ESS)


def summary(page: Composer, view: View) -> list[Table]:
    return [_table(page, view)] if has_section(view) else []


def section(page: Composer, view: View, found: Sequence[Finding]) -> None:
    page.heading("The people behind the rows")
    table = _table(page, view)
    page.say(
        f"Some people contribute several rows{' at one time' * view.over_time}. The ESS by row treats those "
        "rows as unrelated, and the ESS by person treats them as identical. The two are points of reference "
        f"and not bounds. {table.label} gives both, and the other tables count rows.",
        *view.tell(found),
    )
    page.add(table)


def methods(views: Sequence[View]) -> Iterator[str]:
    if any(map(has_section, views)):
        yield "The ESS by person is the same formula, applied to each person’s summed weight."
