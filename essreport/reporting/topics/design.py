"""Strata and clusters."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from essreport.errors import count
from essreport.model.result import Finding
from essreport.model.study import Study
from essreport.reporting import numbers
from essreport.reporting.composer import Cells, Composer, citing, point, under
from essreport.reporting.document import Figure, Table, Text
from essreport.reporting.figures.picture import GREY_STYLE, LazyPicture, Panel, Series, set_style
from essreport.reporting.names import Names
from essreport.reporting.numbers import ess, known, percent
from essreport.reporting.view import MOST_ROWS, NO_ESS, View


def unit_of(study: Study) -> str:
    """What was sampled."""
    options = study.options
    return "cluster" if options.cluster else "person" if options.person or len(options.id) == 1 else "row"


def units_of(study: Study) -> str:
    return "people" if unit_of(study) == "person" else f"{unit_of(study)}s"


def _sums(values: Any) -> list[str]:
    """A population is written out."""
    people = all(10 <= value < 1e11 for value in values if known(value) and value)
    return numbers.fixed_column(values) if people else numbers.column(values)


def clusters(f: Finding, x: Any, names: Names) -> str:
    strata = f" within {x.n_strata:,} strata" if (x.n_strata or 0) > 1 else ""
    total = f", whose weights add up to {_sums([x.sum_w])[0]}," if known(x.sum_w) else ""
    return (
        f"The {x.n:,} contributors{names.at(x.time)}{total} lie in {count(x.n_clusters, 'cluster')}{strata}. "
        f"If each cluster’s members were alike, the sample would be worth {ess(x.ess_clusters)} independent "
        f"observations; if they were unrelated, {ess(x.ess)}."
    )


def lonely_strata(f: Finding, x: Any, names: Names) -> str:
    study, one = names.study, x.n_lonely == 1
    remedy = ""
    if study.options.outcome and not study.description.estimated_by:
        remedy = " Its distance from the overall mean stands in, which tends to overstate the errors."
    return (
        f"Of {count(x.n_strata, 'stratum', 'strata')}{names.at(f.time)}, {x.n_lonely:,} "
        f"{'has' if one else 'have'} a single {unit_of(study)}, which by itself gives no variance.{remedy}"
    )


def has_section(view: View) -> bool:
    return view.has_ess


def headline_figure(page: Composer, view: View) -> Figure | None:
    if view.study.options.outcome or view.over_time or not view.has("clusters"):
        return None
    cells = view.cells_shown()
    sizes = {
        "ess_clusters": ("ESS if a cluster’s members are alike", 0),
        "ess": ("ESS if they are unrelated", set_style(1)),
        "n": ("Contributors", GREY_STYLE),
    }
    series = [Series(label, view.values(name)[0, cells], style) for name, (label, style) in sizes.items()]
    return page.figure(
        f"What the sample is worth if a cluster’s members are alike, or unrelated{view.for_focus}.",
        "Dot chart of the contributors and of the ESS with and without regard to clusters. The section on "
        "the design has the values.",
        LazyPicture("dots", labels=view.group_cells(cells).values, panels=[Panel("Sample size", series)]),
        view.groups_note(cells),
    )


def _table(page: Composer, view: View) -> Table:
    options, time, cells = view.study.options, view.time_to_tell(), view.cells_shown(MOST_ROWS)

    def values(name: str) -> np.ndarray:
        return view.values(name)[time, cells]

    columns = [
        view.group_cells(cells),
        Cells(view.n_title, numbers.fixed_column(values("n"))),
        Cells("Sum of weights", _sums(values("sum_w"))),
    ]
    sizes, subject = [Cells("Kish’s ESS", numbers.ess_column(values("ess")))], "and Kish’s ESS"
    if options.cluster:
        columns.append(Cells("Clusters", numbers.fixed_column(values("n_clusters"))))
        alike = Cells("Alike", numbers.ess_column(values("ess_clusters")))
        sizes = under("ESS if a cluster’s members are", alike, sizes[0]._replace(title="Unrelated"))
        subject = "their clusters, and the ESS with and without regard to clusters"
    groups = f" by {view.names.group_name}" * (len(cells) > 1)
    sums = "the sum of their weights, " * (not view.study.suppressed)
    return page.table(
        f"Contributors, {sums}{subject}{view.at(time)}{groups}{view.for_focus}.",
        columns + sizes,
        "Alike: Kish’s formula applied to each cluster’s summed weight. Unrelated: Kish’s ESS."
        * bool(options.cluster),
        view.groups_note(cells),
        dash=NO_ESS,
    )


def summary(page: Composer, view: View) -> list[Table]:
    return [_table(page, view)] if view.has_ess and not view.study.options.outcome else []


def section(page: Composer, view: View, found: Sequence[Finding]) -> None:
    page.heading("Sample design")
    options, time, table = view.study.options, view.time_to_tell(), _table(page, view)
    strata, fraction = (view.pooled(name, "design")[time] for name in ("n_strata", "sampling_fraction"))
    units = units_of(view.study)
    page.say(
        f"The sample has {count(int(strata), 'stratum', 'strata')}."
        if options.strata and known(strata)
        else "",
        f"Of the population’s {units}, {percent(fraction)} were sampled."
        if known(fraction) and fraction
        else "",
        f"{citing('give', table)} the ESS under the design."
        if view.study.suppressed
        else f"{citing('give', table)} the sum of the weights beside the ESS. If the weights are inverse "
        "probabilities of selection, that sum estimates the size of the population.",
        *view.tell(found),
    )
    page.add(table)


def caveats(views: Sequence[View]) -> Iterator[Text]:
    if any(view.has("clusters") for view in views):
        yield point(
            "The two sizes of a clustered sample are points of reference, not bounds.",
            "What it is worth depends on the outcome, and strata or calibration can raise it above both.",
        )


def methods(views: Sequence[View]) -> Iterator[str]:
    if any(view.study.options.cluster and view.study.options.strata for view in views):
        yield "Clusters are nested in strata: one label in two strata names two clusters."
