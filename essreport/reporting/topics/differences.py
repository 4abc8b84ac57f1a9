"""Importance sampling: how far the sets' estimates lie apart, and what that means."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from essreport.analysis.keyed import floats, leading, rows_of_set
from essreport.analysis.sample import of_one_number
from essreport.analysis.topics.differences import Z_LIMIT, individual_limit, leading_pair
from essreport.errors import count
from essreport.model.result import Finding
from essreport.reporting import numbers
from essreport.reporting.composer import Cells, Composer
from essreport.reporting.document import Figure, Table, Text, maths
from essreport.reporting.figures.picture import LazyPicture, Panel, Series
from essreport.reporting.names import Names
from essreport.reporting.numbers import fixed, known
from essreport.reporting.topics.sampling import (
    LEAST_PRINTED,
    M2LL,
    MOST_LISTED,
    MOST_SET_ROWS,
    error_cells,
    has_individuals,
    leads_with_differences,
    set_cells,
    small,
)
from essreport.reporting.view import IN_JSON, View


def _gap(f: Finding, x: Any, names: Names) -> str:
    own, other = names.the_set(f.set or ""), names.the_set(x.reference)
    if not round(x.difference, 2):
        return f"{M2LL} is the same to two decimals with {own} as with {other}"
    return (
        f"{M2LL} is {fixed(abs(x.difference), 2)} {'higher' if x.difference > 0 else 'lower'} with {own} than"
        f" with {other}"
    )


def _against_error(x: Any) -> str:
    if not (x.beyond and known(x.z)) or x.mcse < LEAST_PRINTED:
        size = "more than" if x.beyond else "within"
        return f"Allowing for bias, that is {size} {Z_LIMIT} times its Monte Carlo error of {small(x.mcse)}"
    return f"Allowing for bias, that is {fixed(abs(x.z), 1)} times its Monte Carlo error of {small(x.mcse)}"


def _among(x: Any, names: Names) -> str:
    """Where the first set is compared with several."""
    if x.pairs == 1:
        return ""
    beyond = f", of which {x.clashes:,} are more than noise" if x.clashes > 1 else ""
    return (
        f" Relative to its error, this is the largest of {x.pairs:,} differences from"
        f" {names.the_set(x.reference)}{beyond}."
    )


def sets_disagree(f: Finding, x: Any, names: Names) -> str:
    whom = f"{count(x.apart, 'individual')} ({names.who(f, x.apart)})"
    if x.beyond:
        found = f"{_gap(f, x, names)}. {_against_error(x)}."
        found += f" It also shows singly in {whom}." * (x.apart > 0 and names.study.people != 1)
    else:
        found = (
            f"for {whom}, {M2LL} differs between {names.the_set(x.reference)} and"
            f" {names.the_set(f.set or '')} by {'up to ' * (x.apart > 1)}{fixed(x.largest, 2)}, which is more"
            " than Monte Carlo error explains."
        )
    return (
        f"The {names.sets_are} disagree, although they estimate the same number: {found} One of the two"
        f" misses part of the integrand, however good its effective sample size. That raises {M2LL}, so the"
        f" fault probably lies with {names.the_set(x.suspect)}.{_among(x, names) * x.beyond}"
    )


def sets_agree(f: Finding, x: Any, names: Names) -> str:
    return (
        f"No disagreement shows between the {names.sets_are}: {_gap(f, x, names)}."
        f" {_against_error(x)}.{_among(x, names)}"
    )


def models_compared(f: Finding, x: Any, names: Names) -> str:
    moral = (
        "so the noise of the draws does not explain it" if x.beyond else "so it could be noise from the draws"
    )
    makers = f" {names.who(f)} add most to it: {fixed(abs(x.their_part), 2)} together." if f.people else ""
    return f"The estimate of {_gap(f, x, names)}. {_against_error(x)}, {moral}.{makers}{_among(x, names)}"


def sets_differ(f: Finding, x: Any, names: Names) -> str:
    same, models = "they agree", "the difference could be noise from the draws"
    if x.beyond:
        same, models = (
            "one of them misses part of the integrand",
            "the difference is more than noise from the draws",
        )
    return (
        f"The estimate of {_gap(f, x, names)}. {_against_error(x)}. If these are proposals or runs for one "
        f"model, {same}; if they are different models, {models}.{_among(x, names)}"
    )


def different_individuals(f: Finding, x: Any, names: Names) -> str:
    others = f" The same goes for {x.sets - 1:,} more of the {names.sets_are}." if x.sets > 1 else ""
    return (
        f"The likelihoods with {names.the_set(x.reference)} and {names.the_set(f.set or '')} cannot be"
        f" compared: {count(x.unshared, 'individual')} {'is' if x.unshared == 1 else 'are'} in only one of"
        f" the two.{others}"
    )


def _largest(view: View) -> tuple[pd.DataFrame, str]:
    """The individuals who differ most in the pair that stands out, and what is taken from what."""
    if not has_individuals(view) or not (pair := leading_pair(view)):
        return pd.DataFrame(), ""
    own = rows_of_set(view.tables["individual_differences"], pair["set"])
    rows = pd.concat(
        leading(part, MOST_LISTED, -np.abs(floats(part["difference"])))
        for part in (pair["apart"][: len(own) * of_one_number(view.study)], own)
    )
    which = f"{view.names.the_set(pair['set'])} less {view.names.the_set(pair['reference'])}"
    return rows.drop_duplicates("alias").head(MOST_LISTED), which


def headline_figure(page: Composer, view: View) -> Figure | None:
    if not leads_with_differences(view):
        return None
    rows, which = _largest(view)
    if rows.empty:
        return None
    difference, error = floats(rows["difference"]), 2 * floats(rows["mcse"])
    panel = Panel(
        f"Difference in {M2LL}", [Series("", difference, 0, difference - error, difference + error)]
    )
    return page.figure(
        f"The individuals whose {M2LL} differs most: {which}. Bars reach two Monte Carlo errors to each"
        " side.",
        "Dot plot of the largest individual differences, each with a bar for its Monte Carlo error.",
        LazyPicture("dots", labels=view.people(rows).values, panels=[panel], guides=[0]),
    )


def _columns(rows: pd.DataFrame) -> list[Cells]:
    return [
        Cells("Difference", numbers.fixed_column(rows["difference"], 2, sign=True)),
        error_cells(rows),
        Cells(
            maths("*z*"),
            numbers.fixed_column(rows["z"].where(floats(rows["mcse"]) >= LEAST_PRINTED), 1, sign=True),
        ),
    ]


def _table(page: Composer, view: View) -> Table:
    pairs = view.each_set("set_differences")
    rows = pairs.loc[pairs["z"].abs().fillna(-1).nlargest(MOST_SET_ROWS).index.sort_values()]
    return page.table(
        f"Difference in {M2LL} from {view.names.the_set(view.study.sets[0].name)}.",
        [set_cells(view, rows["set"]), *_columns(rows)],
        maths("*z*: the difference, with each estimate’s bias taken off, over its error."),
        f"Of {len(pairs):,}, those with the largest z are shown{IN_JSON}." * (len(rows) < len(pairs)),
        dash="that the individuals differ, that one has no ESS, or that there is next to no error",
    )


def has_section(view: View) -> bool:
    return "set_differences" in view.tables and bool(leading_pair(view))


def summary(page: Composer, view: View) -> list[Table]:
    return [_table(page, view)] if has_section(view) else []


def section(page: Composer, view: View, found: Sequence[Finding]) -> None:
    page.heading(f"Differences between the {view.names.sets_are}")
    total, (rows, which), each = _table(page, view), _largest(view), None
    if len(rows) and not view.has("sets-agree"):
        each = page.table(
            f"Individuals whose {M2LL} differs most: {which}.",
            [view.people(rows), *_columns(rows)],
            f"For an individual, a z beyond ±{individual_limit(view.study):.1f} counts as a disagreement."
            * of_one_number(view.study),
            view.alias_note,
            dash="that there is next to no error",
        )
    page.say(
        f"{total.label} sets each difference beside its Monte Carlo error"
        + (f", and {each.label} shows who makes it." if each else "."),
        "This says whether the draws resolve a difference. It is no test of which model is better."
        * (not of_one_number(view.study)),
        *view.tell(found),
    )
    page.add(total, each)


def methods(views: Sequence[View]) -> Iterator[Text]:
    if compared := list(filter(has_section, views)):
        bound = " For single individuals, the Bonferroni bound for the same level took its place."
        yield maths(
            "Each later set of draws was compared with the first, and taken to be independent of it, so that"
            " the squared errors add. A difference was remarked on if, with each set’s bias taken off, it"
            f" exceeded {Z_LIMIT} times its"
            f" error.{bound * any(of_one_number(v.study) and has_individuals(v) for v in compared)}"
        )
