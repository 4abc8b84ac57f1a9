"""Importance sampling: the individuals to look at, for a low ESS or a heavy tail."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from essreport.analysis.keyed import floats, leading, rows_of_set
from essreport.analysis.sample import LOW_FRACTION, is_of_likelihood
from essreport.analysis.topics.individuals import lowest_set
from essreport.analysis.topics.tails import NEARLY_EQUAL, WEIGHTY_SHARE
from essreport.errors import count
from essreport.model.result import Finding
from essreport.reporting import numbers
from essreport.reporting.composer import Cells, Composer, Reference, point
from essreport.reporting.document import Figure, Table, Text, Wording, maths
from essreport.reporting.figures.picture import Curve, LazyPicture
from essreport.reporting.names import Names, listed, opening
from essreport.reporting.numbers import ess, fixed, fraction, known, percent
from essreport.reporting.topics.sampling import (
    M2LL,
    MOST_LISTED,
    MOST_POINTS,
    MOST_SETS,
    drawn_for,
    for_set,
    has_individuals,
    set_cells,
    sets_drawn,
)
from essreport.reporting.view import IN_JSON_AND_CSV, View, some_shown

_STATUS = {"all_zero": "all zero", "invalid": "invalid"}
_NO_K = "undefined: k needs an ESS, at least 21 draws, a tail without ties, and the raw weights"


def low_individuals(f: Finding, x: Any, names: Names) -> str:
    lowest, *others = map(names.person, f.people)
    then = f" Next come{'' if len(others) > 1 else 's'} {listed(others)}." if others else ""
    measure = "effective sample size (ESS)" if f.level == "attention" else "ESS"
    return opening(
        f"{names.in_set(f)}the {measure} per draw is below {fraction(x.limit)} for {x.low:,} of "
        f"{count(x.individuals, 'individual')}. It is lowest for {lowest}, with an ESS of {ess(x.ess)} from "
        f"{fixed(x.draws)} draws, of which one carries {percent(x.max_share)} of the weight.{then}"
    )


def high_pareto_k(f: Finding, x: Any, names: Names) -> str:
    limit = f"its threshold{f' of {fixed(x.k_threshold, 2)}' if x.one_threshold else ''}"
    highest, single = fixed(x.pareto_k, 2), names.study.people == 1
    whom = count(x.individuals, "individual") + " with a k" * (x.individuals < x.all)
    if not x.high:
        found = (
            f"{highest}, below {limit}"
            if single
            else f"below {limit} for each of {whom} (highest: {highest}, {names.who(f)})"
        )
        return opening(f"{names.in_set(f)}Pareto k is {found}.")
    found = f": Pareto k is {highest}, above {limit}."
    if not single:
        found = f" for {x.high:,} of {whom}: Pareto k is above {limit} (highest: {highest}, {names.who(f)})."
    share = getattr(x, "variance_share", None)  # Release 0.1 saved none.
    if known(share) and is_of_likelihood(names.study) and x.high < x.all:
        found += f" These weights account for {percent(share)} of the Monte Carlo variance."
    if getattr(x, "matters", True):
        then = (
            " and the error understated"
            if is_of_likelihood(names.study)
            else ", and estimates are unreliable"
        )
        found += f" With such a tail, the ESS may be overstated{then}."
    elif (x.lowest_fraction or 0) >= NEARLY_EQUAL:
        found += f" They hardly differ, though: the ESS per draw is {fraction(x.lowest_fraction)} or more."
    if others := getattr(x, "other_sets", 0):
        found += f" Heavy tails matter in {others:,} more of the {names.sets_are}."
    return opening(f"{names.in_set(f)}the weights have a heavy tail{found}")


def _lowest_table(page: Composer, view: View) -> Table:
    name, single = lowest_set(view), not has_individuals(view)
    everyone = rows_of_set(view.tables["individuals"], name)
    undefined = leading(everyone, MOST_LISTED // 2, np.where(everyone["status"] != "ok", 0, np.nan))
    rows = pd.concat([undefined, leading(everyone, MOST_LISTED, floats(everyone["ess_fraction"]))])
    if single:
        rows = view.each_set("individuals")
    columns = [
        set_cells(view, rows["set"]) if single and len(rows) > 1 else None,
        None if single else view.people(rows),
        Cells(maths("*M*"), numbers.fixed_column(rows["draws"])),
        Cells("ESS", numbers.ess_column(rows["ess"])),
        Cells(maths("ESS/*M*"), numbers.fraction_column(rows["ess_fraction"])),
        Cells("Largest share (%)", numbers.percent_column(rows["max_share"])),
        Cells("Carrying half", numbers.fixed_column(rows["n_half"])),
        Cells(maths("Pareto *k*"), numbers.fixed_column(rows["pareto_k"], 2)),
    ]
    if (rows["status"] != "ok").any():
        statuses = [_STATUS.get(status, "") for status in rows["status"]]
        columns.append(Cells("No ESS", statuses, numeric=False))
    return page.table(
        "ESS of the draws." if single else f"Individuals with the lowest ESS per draw{for_set(view, name)}.",
        columns,
        maths("*M*: number of draws. Carrying half: the fewest draws that together hold half of the weight."),
        some_shown(len(rows), len(everyone), "individuals", rest=IN_JSON_AND_CSV),
        "" if single else view.alias_note,
        dash=_NO_K,
    )


def _heavy_table(page: Composer, view: View) -> Table | None:
    """Even those whose ESS is fine, set by set."""
    everyone = view.tables["individuals"]
    heavy = everyone[floats(everyone["pareto_k"]) > floats(everyone["k_threshold"])]
    sets = [own for _, own in heavy.groupby("set", observed=True)][:MOST_LISTED]
    if not sets or not has_individuals(view):
        return None
    rows = pd.concat(leading(own, MOST_LISTED // len(sets), -floats(own["pareto_k"])) for own in sets)
    shares = Cells("Share of variance (%)", numbers.percent_column(rows["variance_share"]))
    return page.table(
        "Individuals whose Pareto k is above its threshold.",
        [
            set_cells(view, rows["set"]) if len(view.study.sets) > 1 else None,
            view.people(rows),
            Cells(maths("Pareto *k*"), numbers.fixed_column(rows["pareto_k"], 2)),
            Cells("ESS per draw", numbers.fraction_column(rows["ess_fraction"])),
            shares if is_of_likelihood(view.study) else None,
        ],
        some_shown(len(rows), len(heavy), "such values", rest=f", from the highest down{IN_JSON_AND_CSV}"),
        f"Variance: the Monte Carlo variance of {M2LL}." * is_of_likelihood(view.study),
    )


def _pareto_figure(page: Composer, view: View) -> Figure | None:
    points, limits, sampled = [], [], False
    for name, style in sets_drawn(view):
        rows = rows_of_set(view.tables["individuals"], name)
        values = np.array([floats(rows[column]) for column in ("pareto_k", "ess_fraction", "k_threshold")])
        k, fraction, limit = values[:, ~np.isnan(values).any(axis=0)]
        limits += [limit.min(), limit.max()] if len(limit) else []
        shown = np.lexsort((k, fraction))
        if len(shown) > MOST_POINTS:
            sampled, highest = True, shown[pd.Series(k[shown]).nlargest(3).index]
            shown = np.concatenate([shown[:: -(-len(shown) // MOST_POINTS)], shown[:3], highest])
        points.append(Curve(view.names.set(name), k[shown], fraction[shown], style))
    if sum(len(series.values) for series in points) < 2:
        return None
    guides = sorted({min(limits), max(limits)})
    lines = "The dashed line is the threshold" if len(guides) == 1 else "Dashed lines span the thresholds"
    sample = "An even sample of the individuals is drawn, with the three most extreme on each axis."
    return page.figure(
        f"ESS per draw against Pareto k{drawn_for(view)}. {lines} above which an estimate from that many "
        "draws is unreliable.",
        "Scatter plot of each individual’s ESS per draw against Pareto k.",
        LazyPicture("scatter", points=points, thresholds=guides),
        sample * sampled,
    )


def summary(page: Composer, view: View) -> list[Table]:
    return [_lowest_table(page, view)]


def section(page: Composer, view: View, found: Sequence[Finding]) -> None:
    page.heading("Individuals to look at" if has_individuals(view) else "The weights")
    table, heavy, figure = _lowest_table(page, view), _heavy_table(page, view), _pareto_figure(page, view)
    what = "describes the draws"
    if has_individuals(view):
        what = "lists the individuals whose draws are least effective"
    spare = [finding for finding in found if finding.code == "high-pareto-k"][MOST_SETS:]
    page.say(
        f"{table.label} {what}" + (f", and {heavy.label} those with a heavy tail." if heavy else "."),
        "Pareto k measures how heavy the tail of the weights is"
        + (f"; {figure.label} sets the ESS against it." if figure else "."),
        *view.tell([finding for finding in found if finding not in spare]),
        f"Pareto k is high in {len(spare):,} more of the {view.names.sets_are}." * bool(spare),
    )
    page.add(table, heavy, figure)


def caveats(views: Sequence[View]) -> Iterator[Text]:
    if any(view.has("low-individuals") for view in views):
        yield point(
            "Where the ESS is low,",
            "check the support, centre and spread of the proposal, and then repeat with more draws or with a "
            "proposal at the individual’s conditional mode.",
        )


def methods(views: Sequence[View]) -> Iterator[Wording]:
    if has_individuals(*views):
        limit = f"below {LOW_FRACTION:.2f} or below half of the median"
        yield f"An individual was called low if the ESS per draw was {limit}."
    yield maths(
        "Pareto *k* (Vehtari et al. 2024) is the shape of a generalized Pareto distribution fitted to the"
        " largest fifth of the weights, or the largest 3√*M* if those are fewer (Zhang and Stephens 2009), as"
        " in the R package loo. Its threshold is 1\u00a0−\u00a0(log_{10}*M*)^{−1}, and at most 0.7. It needs"
        " at least 21 draws, and is itself noisy with a few hundred."
    )
    if any(view.study.description.pareto_k is not None for view in views):
        yield maths(
            "Where the weights had been smoothed or truncated, *k* is the value that was stored with them."
        )
    if any(is_of_likelihood(view.study) and view.tables["distribution"]["n_high_k"].any() for view in views):
        yield (
            f"Heavy tails were taken to matter if they held {percent(WEIGHTY_SHARE)} or more of the Monte"
            f" Carlo variance, and one of them had an ESS per draw below {NEARLY_EQUAL}."
        )


def references(views: Sequence[View]) -> Iterator[Reference]:
    yield Reference(
        "Vehtari et al. 2024",
        "Vehtari A, Simpson D, Gelman A, Yao Y, Gabry J. Pareto smoothed importance sampling. Journal of "
        "Machine Learning Research. 2024;25(72):1–58.",
    )
    yield Reference(
        "Zhang and Stephens 2009",
        "Zhang J, Stephens MA. A new and efficient estimation method for the generalized Pareto distribution."
        " Technometrics. 2009;51:316–325.",
    )
