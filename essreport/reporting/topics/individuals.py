"""Importance sampling: the distribution of the individuals' ESS."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from essreport.analysis.keyed import floats, rows_of_set
from essreport.analysis.sample import is_of_likelihood
from essreport.analysis.topics.individuals import BAND_EDGES, QUANTILES
from essreport.errors import count
from essreport.model.result import Finding
from essreport.reporting import numbers
from essreport.reporting.composer import Cells, Composer, citing, point
from essreport.reporting.document import Figure, Table, Text, maths
from essreport.reporting.figures.picture import Curve, LazyPicture, Series
from essreport.reporting.names import Names, listed, opening
from essreport.reporting.numbers import ess, fixed, fraction, span
from essreport.reporting.topics.sampling import (
    MOST_POINTS,
    drawn_for,
    has_individuals,
    leads_with_differences,
    set_rows,
    sets_drawn,
)
from essreport.reporting.view import QUANTILE_TITLES, View

_UNDEFINED = {"n_all_zero": "No ESS: all weights zero", "n_invalid": "No ESS: an invalid weight"}


def ess_distribution(f: Finding, x: Any, names: Names) -> str:
    draws = f"{span(x.draws_min, x.draws_max, fixed)} draws"
    if x.individuals == 1:
        found = f"is {ess(x.ess_p50)} of {draws}, or {fraction(x.fraction_p50)} per draw"
    else:
        extent = span(x.ess_min, x.ess_max, ess)
        found = (
            f"of {count(x.n_ok, 'individual')} {'ranges from' if ' to ' in extent else 'is'} {extent} out of "
            f"{draws} each. The median is {ess(x.ess_p50)}, and the median ESS per draw is "
            f"{fraction(x.fraction_p50)}"
        )
    return opening(f"{names.in_set(f)}the effective sample size (ESS) {found}.")


def resampling(f: Finding, x: Any, names: Names) -> str:
    if x.ess >= x.resamples:
        return f"The ESS is no smaller than the {fixed(x.resamples)} draws that were resampled."
    return (
        f"{fixed(x.resamples)} draws were resampled from weights whose effective sample size is only "
        f"{ess(x.ess)}. The resamples hold less information than their number suggests."
    )


def undefined_individuals(f: Finding, x: Any, names: Names) -> str:
    reasons = {"only zero weights": x.all_zero, "a weight that is missing or infinite": x.invalid}
    found = listed(f"{n:,} {'has' if n == 1 else 'have'} {reason}" for reason, n in reasons.items() if n)
    if not (x.all_zero and x.invalid):
        found = "all their weights are zero" if x.all_zero else "a weight of theirs is missing or infinite"
    within = names.in_set(f) if x.sets == 1 else f"in {x.sets:,} of the {names.sets_are}, "
    if names.study.people == 1:
        found = "a weight is missing or infinite" if x.invalid else "all weights are zero"
        return opening(f"{within}there is no ESS: {found}.")
    lost = " The likelihood of the whole study cannot then be estimated from these draws."
    return opening(
        f"{within}there is no ESS for {count(x.undefined, 'individual')} ({names.who(f, x.undefined)}): "
        f"{found}.{lost * is_of_likelihood(names.study)}"
    )


def _counts(view: View, table: str, name: str, edges: Iterable[float]) -> np.ndarray:
    """One set's number of individuals in the bins that start at `edges`."""
    rows = rows_of_set(view.tables[table], name)
    counts = dict(zip(rows["lower"], floats(rows["individuals"])))
    return np.array([counts.get(lower, np.nan) for lower in edges])


def headline_figure(page: Composer, view: View) -> Figure | None:
    return None if leads_with_differences(view) else _figure(page, view)


def _figure(page: Composer, view: View) -> Figure | None:
    bins = view.tables["histogram"]
    edges = np.union1d(bins["lower"], bins["upper"])
    if not (floats(view.tables["distribution"]["n_ok"]) > 1).any() or bins.empty:
        return None
    counts, ranked = [], []
    for name, style in sets_drawn(view):
        counts.append(Series(view.names.set(name), _counts(view, "histogram", name, edges[:-1]), style))
        fraction = np.sort(rows_of_set(view.tables["individuals"], name)["ess_fraction"].dropna().to_numpy())
        # Densest at the low end, where each individual matters.
        steps = [space(1, max(len(fraction), 1), MOST_POINTS // 2) for space in (np.geomspace, np.linspace)]
        ranks = np.unique(np.concatenate(steps).round().astype(int))[: len(fraction)]
        ranked.append(Curve(view.names.set(name), ranks.astype(float), fraction[ranks - 1], style))
    left_out = " Individuals with no ESS are not drawn." if view.has("undefined-individuals") else ""
    return page.figure(
        f"Distribution of the individuals’ effective sample size (ESS){drawn_for(view)}: a histogram, and "
        f"ESS per draw in rank order.{left_out}",
        "A histogram of the individual ESS values, and a curve of ESS per draw from the lowest individual "
        "to the highest.",
        LazyPicture("distribution", edges=edges, counts=counts, ranked=ranked),
    )


def _quantile_table(page: Composer, view: View) -> Table:
    rows, sets, note = set_rows(view)
    measures = (("ess", "ESS", numbers.ess_column), ("fraction", "ESS per draw", numbers.fraction_column))
    several = len(view.study.sets) > 1
    labels = [f"{title}, {name}" if several else title for _, title, _ in measures for name in sets.values]
    # Each measure has one format, in all of its columns.
    shown = [show(v for name in QUANTILES for v in rows[f"{prefix}_{name}"]) for prefix, _, show in measures]
    columns = [
        Cells("Measure", labels, numeric=False),
        Cells("Individuals", numbers.fixed_column(rows["n_ok"]) * 2),
    ]
    for name, values in zip(QUANTILES, np.hstack([np.reshape(one, (len(QUANTILES), -1)) for one in shown])):
        columns.append(Cells(QUANTILE_TITLES[name], values.tolist(), spanner="Percentile" * (name[0] == "p")))
    caption = "Quantiles of the individuals’ ESS and ESS per draw, among those who have an ESS."
    return page.table(caption, columns, note)


def _bands_table(page: Composer, view: View) -> Table:
    rows, sets, note = set_rows(view)
    inner = [f"{low:.2f} to under {high:.2f}" for low, high in zip(BAND_EDGES[1:-2], BAND_EDGES[2:-1])]
    labels = [f"Under {BAND_EDGES[1]:.2f}", *inner, f"{BAND_EDGES[-2]:.2f} to 1"]
    undefined = {name: title for name, title in _UNDEFINED.items() if rows[name].any()}
    totals = undefined | {"individuals": "All", "n_high_k": "Of all, Pareto k above its threshold"}
    columns = [Cells("ESS per draw", [*labels, *totals.values()], numeric=False)]
    for title, row in zip(sets.values, rows.to_dict("records")):
        counts = [*_counts(view, "bands", row["set"], BAND_EDGES[:-1]), *(row[name] for name in totals)]
        title, spanner = (title, "Individuals") if len(view.study.sets) > 1 else ("Individuals", "")
        columns.append(Cells(title, numbers.fixed_column(counts), spanner=spanner))
    return page.table("Number of individuals by ESS per draw.", columns, note)


def summary(page: Composer, view: View) -> list[Table]:
    return [_quantile_table(page, view)] if has_individuals(view) else []


def has_section(view: View) -> bool:
    return view.has("ess-distribution") and has_individuals(view)


def section(page: Composer, view: View, found: Sequence[Finding]) -> None:
    page.heading("Distribution of individual ESS")
    tables = _quantile_table(page, view), _bands_table(page, view)
    figure = _figure(page, view) if leads_with_differences(view) else None
    lead = "An average would hide one badly sampled individual"
    page.say(f"{lead}, so {citing('give', *tables, figure)} the whole distribution.", *view.tell(found))
    page.add(*tables, figure)


def caveats(views: Sequence[View]) -> Iterator[Text]:
    yield point(
        "Draws speak only of where the proposal went.",
        "An ESS near the number of draws cannot reveal a region that was never visited. A low ESS gives "
        "neither the size nor the sign of the error, weights that are all zero do not make the integral "
        "zero, and the ESS does not rank methods of integration.",
    )


def methods(views: Sequence[View]) -> Iterator[Text]:
    zeros = "Draws with a weight of zero count towards *M*, and the ESS per draw is ESS/*M*."
    if not has_individuals(*views):
        yield maths(
            f"For importance sampling, the ESS was computed from the weights of all *M* draws. {zeros}"
        )
    else:
        yield maths(
            "For importance sampling, the ESS was computed for each individual from the weights of that "
            f"individual’s *M* draws. {zeros} An individual with a missing or infinite weight has no ESS. "
            "Quantiles are of type 7 (R’s default)."
        )
