"""Balance for a continuous treatment."""

from collections.abc import Iterator, Sequence
from typing import Any

from essreport.analysis.keyed import floats
from essreport.analysis.thresholds import IMBALANCE
from essreport.model.result import Finding
from essreport.reporting import numbers
from essreport.reporting.composer import Cells, Composer, citing
from essreport.reporting.figures.picture import Series
from essreport.reporting.names import Names
from essreport.reporting.numbers import fixed
from essreport.reporting.topics.balance import labelled, love_plot, numerator_note, without_weights
from essreport.reporting.view import View


def correlation(f: Finding, x: Any, names: Names) -> str:
    return (
        f"After weighting, the treatment is most correlated with {names.covariate(x.covariate, x.level)}: "
        f"{fixed(x.weighted, 2)}, against {fixed(x.unweighted, 2)} before."
    )


def has_section(view: View) -> bool:
    return view.has_ess and not view.rows("correlations").empty


def section(page: Composer, view: View, found: Sequence[Finding]) -> None:
    page.heading("Covariate balance")
    rows = labelled(view, view.rows("correlations").sort_values("term"))
    subject = f"Correlation of the treatment with each covariate, before and after weighting{view.for_focus}"
    sides = {without_weights(view): floats(rows["unweighted"]), "Weighted": floats(rows["weighted"])}
    figure = love_plot(
        page, subject, "Correlation", rows["label"].tolist(), *map(Series, sides, sides.values())
    )
    columns = [Cells(title, numbers.fixed_column(values, 3)) for title, values in sides.items()]
    labels = Cells("Covariate", rows["label"].tolist(), numeric=False)
    table = page.table(f"{subject}.", [labels, *columns], numerator_note(view))
    page.say(
        "The treatment is continuous, and good weights leave it unrelated to the covariates. "
        f"{citing('show', figure, table)} how near they come.",
        *view.tell(found),
    )
    page.add(figure, table)


def methods(views: Sequence[View]) -> Iterator[str]:
    yield "A weighted correlation is the weighted covariance over the two unweighted standard deviations."


def rules(views: Sequence[View]) -> Iterator[str]:
    yield f"a correlation above {IMBALANCE:.2f}"
