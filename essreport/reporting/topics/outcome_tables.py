"""The tables of the outcomes' means."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from essreport.analysis.estimates import REASONS
from essreport.analysis.means import Means
from essreport.reporting import numbers
from essreport.reporting.composer import Cells, Composer, under
from essreport.reporting.document import Table
from essreport.reporting.estimates import truncation_cells, with_error
from essreport.reporting.view import IN_JSON, View, some_shown, thinned

WHY = {
    "nobody": "nobody with a weight has a value",
    "one_cluster": "all who have a value are in one cluster, or are one person",
    "no_variation": "the outcome does not vary",
    "zero_variance": "the design leaves it no variance, as in a census, after calibration to it, or within "
    "one cluster",
    "estimate_alone": "the design’s variance is known only for its own weights",
}
_MOST_ROWS, _MOST_SETS, _MOST_ARMS = 48, 8, 3
_MOST_TERMS_VARIED = 3
_SE = "SE: standard error."
_WITH_A_VALUE = "The ESS is that of the contributors with a value."


def _by_term(term: np.ndarray, errors: np.ndarray, **columns: np.ndarray) -> list[Cells]:
    """Each term's rows share their decimals."""
    values = np.array(list(columns.values()))
    cells = np.empty(values.shape, object)
    for own in (term == one for one in set(term.tolist())):
        printed = with_error(values[:, own].ravel().tolist(), errors[own].tolist())
        cells[:, own] = np.array(printed).reshape(len(values), -1)
    return [Cells(title, list(map(str, own))) for title, own in zip(columns, cells)]


def term_name(view: View, means: Means, term: int) -> str:
    return view.names.covariate(*means.terms[term])


def _dashes(reasons: np.ndarray) -> str:
    found = [why for name, why in WHY.items() if REASONS.index(name) in reasons]
    return f"that {'; or that '.join(found)}" if found else "undefined"


def terms_shown(means: Means, most: int, rest: str = IN_JSON) -> tuple[list[int], str]:
    """The one that the findings speak of is among them."""
    shown = sorted(list(dict.fromkeys([means.weakest[2], *range(len(means.terms))]))[: max(most, 1)])
    return shown, some_shown(len(shown), len(means.terms), "outcomes and levels", rest=rest)


def _times(view: View, means: Means, most: int) -> tuple[np.ndarray, str]:
    """Those at which an outcome was measured."""
    measured = np.flatnonzero(
        (means["n"][0] > 0).any(axis=(1, 2)) | (np.arange(len(view.times)) == means.weakest[0])
    )
    shown = measured[
        thinned(len(measured), max(most, 4), np.flatnonzero(measured == means.weakest[0]).tolist())
    ]
    return shown, some_shown(len(shown), len(measured), f"{view.names.visit}s")


def _outcomes(view: View, means: Means, term: np.ndarray) -> Cells:
    """A name is not repeated down its block."""
    names = [term_name(view, means, at) for at in term]
    return Cells("Outcome", [new * (new != old) for old, new in zip(["", *names], names)], numeric=False)


def _kind_of_estimate(means: Means) -> str:
    kinds = sorted({"proportions" if level else "means" for _, level in means.terms})
    return f"Weighted {' and '.join(kinds)}"


def groups_shown(view: View, means: Means, most: int) -> tuple[list[int], str]:
    """Of too many, those whose effective size gets lowest."""
    cells = (
        means.main_cells if means.arms else list(range(1, len(view.groups) if len(view.groups) > 2 else 0))
    )
    lowest = np.fmin.reduce(means["effective_size"][0, means.weakest[0], cells], axis=1)
    shown = [cells[at] for at in np.sort(np.argsort(lowest, kind="stable")[:most])]
    return shown, some_shown(len(shown), len(cells), "groups", "with the lowest effective size")


def estimate_tables(page: Composer, view: View, means: Means) -> Iterator[Table]:
    """The whole sample and then its domains, or the arms alone."""
    if not means.arms:
        yield _estimates(page, view, means, [0], "")
    cells, note = groups_shown(view, means, _MOST_ROWS // (4 if view.over_time else 1))
    if cells:
        yield _estimates(page, view, means, cells, note)


def _estimates(page: Composer, view: View, means: Means, cells: list[int], groups_note: str) -> Table:
    room = _MOST_ROWS // len(cells)
    terms, terms_note = terms_shown(means, room // min(len(view.times), 4))
    times, times_note = _times(view, means, room // len(terms))
    term, cell, time = np.array(list(product(terms, cells, times))).T

    def read(name: str) -> np.ndarray:
        return means[name][0, time, cell, term]

    names = view.group_cells(cell.tolist()).values
    names = [name if at == times[0] else "" for name, at in zip(names, time)]
    columns = [
        _outcomes(view, means, term),
        Cells("Group", names, numeric=False) if cells[0] else None,
        view.times_at(time),
        Cells(view.n_title, numbers.fixed_column(read("n"))),
        *_by_term(term, read("se"), Estimate=read("estimate"), SE=read("se"), Margin=read("margin")),
        Cells("df", numbers.fixed_column(read("df"))),
        *under(
            "Weights alone",
            Cells("ESS", numbers.ess_column(read("ess"))),
            Cells(
                "Kish’s design effect",
                numbers.fixed_column(read("n") / np.where(read("ess") > 0, read("ess"), np.nan), 2),
            ),
        ),
        *under(
            "Weights and design" if view.study.has_design else "For the outcome",
            Cells("Effective size", numbers.ess_column(read("effective_size"))),
            Cells("Design effect", numbers.fixed_column(read("design_effect"), 2)),
        ),
    ]
    subject = view.when + view.by_group if cells[0] else f" in the whole sample{view.when}"
    return page.table(
        f"{_kind_of_estimate(means)}{subject}, with their precision{view.for_focus}.",
        columns,
        f"n: contributors with a value. {_SE} Margin: half the 95% confidence interval. df: degrees of "
        "freedom. Effective size: the simple random sample that would be as precise. A design effect is n "
        "divided by the size to its left.",
        *(terms_note, times_note, groups_note),
        dash=_dashes(read("reason")),
    )


def _comparison(
    view: View, means: Means, each: Sequence[Means], at: tuple[np.ndarray, ...], cells: list[int]
) -> tuple[list[Cells], str]:
    """ESS beside estimates, and what a dash means. `at` is each row's set, percent, time and term."""
    term = at[-1]

    def read(name: str, cell: int) -> np.ndarray:
        return np.array([one[name][:, :, cell] for one in each])[at]

    def difference(name: str) -> np.ndarray:
        return np.array([one.difference(name) for one in each])[at]

    if cells == [0]:
        se, reasons = read("se", 0), read("reason", 0)
        columns = [
            Cells("Kish’s ESS", numbers.ess_column(read("ess", 0))),
            *_by_term(term, se, Estimate=read("estimate", 0), SE=se),
            Cells("Effective size", numbers.ess_column(read("effective_size", 0))),
        ]
        return columns, _dashes(reasons)
    columns, reasons = [], np.array([read("reason", cell) for cell in cells])
    errors = difference("se") if len(cells) == 2 else np.fmin.reduce([read("se", cell) for cell in cells])
    for cell in cells:
        own = {"Estimate": read("estimate", cell)} | ({} if len(cells) == 2 else {"SE": read("se", cell)})
        ess = Cells("ESS", numbers.ess_column(read("ess", cell)))
        columns += under(view.group_name(cell), ess, *_by_term(term, errors, **own))
    if len(cells) == 2:
        columns += under("Difference", *_by_term(term, errors, Estimate=difference("estimate"), SE=errors))
    return columns, _dashes(reasons)


def _minus(view: View, cells: Sequence[int]) -> str:
    return f" The difference is {' minus '.join(map(view.group_name, cells))}." * (len(cells) == 2)


def difference_table(page: Composer, view: View, means: Means) -> Table | None:
    """None where the table of truncation has every difference, in its rows of no truncation."""
    if not (cells := [at + 1 for at in view.study.compared_groups[::-1]]):
        return None
    if (
        _truncated(view, means)
        and means.arms
        and not view.over_time
        and len(means.terms) <= _MOST_TERMS_VARIED
    ):
        return None
    terms, terms_note = terms_shown(means, _MOST_ROWS // min(len(view.times), 4))
    times, times_note = _times(view, means, _MOST_ROWS // 2 // len(terms))
    term, time = np.array(list(product(terms, times))).T
    columns, dash = _comparison(view, means, [means], (0 * term, 0 * term, time, term), cells)
    caption = f"{_kind_of_estimate(means)} of the two groups{view.when}{view.for_focus}.{_minus(view, cells)}"
    return page.table(
        caption,
        [_outcomes(view, means, term), view.times_at(time), *columns],
        _SE,
        terms_note,
        times_note,
        dash=dash,
    )


def _cells_varied(view: View, means: Means) -> list[int]:
    return groups_shown(view, means, _MOST_ARMS)[0] if means.arms else [0]


def _variants(
    page: Composer, view: View, means: Means, each: Sequence[Means], labels: Cells, subject: str, *notes: str
) -> Table:
    """A row for each of several sets, or else for each truncation of one."""
    terms, terms_note = terms_shown(means, _MOST_TERMS_VARIED)
    term, row = np.array(list(product(terms, range(len(labels.values))))).T
    keys = (row, 0 * row) if len(each) > 1 else (0 * row, row)
    time, cells = means.weakest[0], _cells_varied(view, means)
    columns, dash = _comparison(view, means, each, (*keys, time + 0 * row, term), cells)
    columns = [
        _outcomes(view, means, term),
        labels._replace(values=[labels.values[at] for at in row]),
        *columns,
    ]
    if len(cells) < len(means.main_cells):
        notes += (f"Of {len(means.main_cells):,} groups, those with the lowest effective size are shown.",)
    caption = f"ESS and estimates{view.at(time)} {subject}.{_minus(view, cells)}"
    return page.table(caption, columns, _SE, *notes, terms_note, dash=dash)


def _truncated(view: View, means: Means) -> bool:
    return len(means.percents) > 1 and view.unequal


def has_truncated_ess(view: View, time: int, cells: Sequence[int]) -> bool:
    """Whether the table of truncation has these cells' ESS. It has another where values are missing."""
    if not (view.study.options.outcome and (means := Means(view)).terms and _truncated(view, means)):
        return False
    if time != means.weakest[0] or not set(cells) <= set(_cells_varied(view, means)):
        return False
    sizes = [
        view.values("ess"),
        *(view.values("ess", "truncated_cells", percent=p) for p in means.percents[1:]),
    ]
    own, wanted = means["ess"][:, time, cells], np.array(sizes)[:, time, cells]
    terms, _ = terms_shown(means, _MOST_TERMS_VARIED)
    return any(np.allclose(own[..., term], wanted, equal_nan=True) for term in terms)


def truncation_table(page: Composer, view: View, means: Means) -> Table | None:
    if not _truncated(view, means):
        return None
    subject = f"when the weights are truncated{view.for_focus}"
    lacking = (means["n"][0] < view.values("n")[..., None])[means.weakest[0]].any()
    notes = (
        _WITH_A_VALUE * int(lacking),
        "Truncated weights need not meet the targets." * view.study.has_targets,
    )
    return _variants(page, view, means, [means], truncation_cells(means.percents), subject, *notes)


def sets_table(page: Composer, view: View, means: Means) -> Table | None:
    names, stages = view.study.weight_names, view.study.sets_are == "stages"
    if view.study.repeated or not 1 < len(names) <= _MOST_SETS:
        return None
    labels = Cells("Stage" if stages else "Weights", list(map(view.names.set, names)), numeric=False)
    subject = "at each stage of weighting" if stages else "with each set of weights"
    return _variants(page, view, means, [Means(view, name) for name in names], labels, subject, _WITH_A_VALUE)
