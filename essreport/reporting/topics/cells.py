"""Contributors, ESS and ESS fraction side by side."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from essreport.analysis.thresholds import FEW_CONTRIBUTORS
from essreport.errors import count
from essreport.model.result import Finding
from essreport.reporting import numbers
from essreport.reporting.composer import Cells, Composer, citing, point, under
from essreport.reporting.document import Figure, Table, Text, Wording, maths, plain, text
from essreport.reporting.figures.picture import LazyPicture, Panel, Series
from essreport.reporting.names import Names, listed, opening
from essreport.reporting.numbers import ess, fraction, known, significant
from essreport.reporting.view import MOST_ROWS, NO_ESS, View
from essreport.support.arrays import lowest_at

_CHARACTERS_ACROSS = 96
_MOST_GROUPS_BESIDE_THE_POOL = 4
_LOG_AXIS_RATIO = 12
_MOST_TIMES, _MOST_DOTS = 30, 20
_SUMMARY_ROWS = 60
_CARRYING_HALF = "the fewest contributors who together hold half of the weight"
_DIVISORS = {"n": "the number of contributors", "rows": "the number of rows, whatever their weight"}


def equal_weights(f: Finding, x: Any, names: Names) -> str:
    start = opening(f"{names.in_set(f)}all contributors have the same weight")
    if getattr(x, "secondary", False):
        return f"{start}{' at any one time' * (x.times > 1)}, so the weights themselves cost no precision."
    if x.times == 1:
        return f"{start}, so the effective sample size (ESS) equals their number, {x.first.n:,}."
    ends = f"{x.first.n:,}{names.at(x.first.time)} and {x.last.n:,}{names.at(x.last.time)}"
    return f"{start} at any one time, so the effective sample size (ESS) equals their number: {ends}."


def _the_ess(x: Any) -> str:
    pooled = getattr(x, "secondary", False)
    return "the ESS of all groups together" if pooled else "the effective sample size (ESS)"


def ess_lowest(f: Finding, x: Any, names: Names) -> str:
    first, last = (f"{names.ess_of(cell)}{names.at(cell.time)}" for cell in (x.first, x.last))
    low = x.lowest
    detail = "" if low in (x.first, x.last) else f" ({ess(low.ess)} of {names.denominator(low).split()[0]})"
    return opening(
        f"{names.in_set(f)}{_the_ess(x)} goes from {first} to {last}. The ESS fraction is "
        f"lowest{names.at(low.time)}, at {fraction(low.ess_fraction)}{detail}."
    )


def ess_overall(f: Finding, x: Any, names: Names) -> str:
    effect = f" (Kish’s design effect {significant(x.deff)})" if known(x.deff) else ""
    return opening(
        f"{names.in_set(f)}{_the_ess(x)}{names.at(x.time)} is {names.ess_of(x)}, "
        f"a fraction of {fraction(x.ess_fraction)}{effect}."
    )


def group_lowest(f: Finding, x: Any, names: Names) -> str:
    pooled = " The pooled fraction is lower still, because the groups differ in their mean weight."
    lower = known(x.pooled) and x.pooled < x.ess_fraction
    return (
        f"Among the groups, the ESS fraction is lowest{names.where(x)}: {fraction(x.ess_fraction)} "
        f"({names.ess_of(x)}).{pooled * lower}"
    )


def undefined_cells(f: Finding, x: Any, names: Names) -> str:
    places = listed(filter(None, (names.where(place).strip() for place in x.places)), x.cells - len(x.places))
    if len(x.places) > 1 and len({place.group for place in x.places}) == 1:
        moments = listed((names.moment(place.time) for place in x.places), x.cells - len(x.places))
        places = f"{names.where(x.places[0]).strip().removesuffix(names.moment(f.time))}{moments}"
    why = "no weight is positive" if x.with_rows == x.cells else "nobody contributes"
    others = f" It is also undefined somewhere in {count(x.sets - 1, 'other set')}." if x.sets > 1 else ""
    return opening(f"{names.in_set(f)}the ESS is undefined{places and ' ' + places}, since {why}.{others}")


def few_contributors(f: Finding, x: Any, names: Names) -> str:
    limit, fewest = FEW_CONTRIBUTORS, count(x.n, "contributor")
    others = f" That also happens in {count(x.other_groups, 'other group')}." if x.other_groups else ""
    moral = "A high ESS fraction means little with so few."
    if x.times == 1:
        others = others and f", and fewer than {limit} in {count(x.other_groups, 'other group')}"
        return f"There {'is' if x.n == 1 else 'are'} only {fewest}{names.where(x)}{others}. {moral}"
    group = names.in_group(x.group)
    when = f" at {x.times:,} of {names.visits(x.all_times)}"
    if (start := getattr(x, "from")) is not None:
        when = f" from {names.moment(start)} on"
    return (
        f"There are fewer than {limit} contributors{group}{when}, and only {fewest}{names.at(x.time)}."
        f"{others} {moral}"
    )


def _subject(view: View) -> Text:
    """The caption that the headline figure and the main table share."""
    groups = view.by_group * (len(view.groups) > 2)
    sets, fraction = view.for_focus, text("ESS/", view.n_title)
    if view.study.repeated:
        sets = f": medians of {len(view.study.weight_names)} {view.names.sets_are}"
    if view.study.options.denominator == "rows":
        fraction = text("ESS divided by all rows, including those with a zero or missing weight")
    measures = text("Contributors (", view.n_title, "), effective sample size (ESS) and ESS fraction (")
    return text(measures, fraction, f"){view.when}{groups}{sets}.")


def _needs_log_axis(view: View) -> bool:
    """Where one arm ends so low that it would lie on the axis."""
    sizes = view.typical("ess")[: view.horizon + 1, view.leading_cells]
    wide = np.nanmax(sizes, initial=0) > _LOG_AXIS_RATIO * np.nanmin(sizes[-1], initial=np.inf)
    return bool(wide and view.over_time and view.study.has_arms)


def _series(view: View, column: str, styles: dict[int, int], times: np.ndarray, pooled: bool) -> list[Series]:
    """Over time, one for each cell; else one of all the cells. Repeated sets add their range."""
    cells, band = list(styles), view.spread(column)[::2] if view.study.repeated else []
    values = np.array([by_cell[:, cells] for by_cell in (view.typical(column), *band)])
    if not pooled:
        values[..., cells.index(0)] = np.nan
    if not view.over_time:
        return [Series("", values[0, 0], 0, *values[1:, 0])]
    drawn = zip(styles.items(), values[:, times].transpose(2, 0, 1))
    return [Series(view.group_name(cell), middle, style, *ends) for (cell, style), (middle, *ends) in drawn]


def headline_figure(page: Composer, view: View) -> Figure | None:
    if view.own_times or not (view.over_time or len(view.groups) > 2) or np.isnan(view.typical("ess")).all():
        return None
    shown = view.cells_shown() if view.over_time else view.cells_shown(_MOST_DOTS)
    styles, log = view.in_order(shown), _needs_log_axis(view)
    cells = list(styles)
    line, times = view.timeline() if view.over_time else (None, np.array([0]))
    # Beside arms or many groups, the pooled count would squeeze them all to the bottom.
    many = len(cells) > _MOST_GROUPS_BESIDE_THE_POOL + 1
    crowded = 0 in cells and (many or (view.study.has_arms and view.over_time))
    counts, sizes = (_series(view, column, styles, times, pooled=not crowded) for column in ("n", "ess"))
    # The two share an axis, so that the eye can compare them.
    most = np.fmax.reduce([one.values if one.high is None else one.high for one in counts], axis=None)
    axis, scale = (np.nanmin(view.typical("ess")[:, cells]) if log else 0, most), " (log scale)" * log
    panels = [
        Panel(f"Contributors{scale}", counts, axis),
        Panel(f"ESS{scale}", sizes, axis),
        Panel("ESS fraction", _series(view, "ess_fraction", styles, times, pooled=True), (0, 1)),
    ]
    early = bool(view.horizon < len(view.times) - 1)
    if view.over_time:
        mark = view.on_axis(view.times)[view.horizon] if early else None
        picture = LazyPicture("lines", timeline=line, panels=panels, height=1.8, logs=2 * log, mark=mark)
    else:
        picture = LazyPicture("dots", labels=view.group_cells(cells).values, panels=panels)
    return page.figure(
        _subject(view),
        f"Three {'line' if view.over_time else 'dot'} charts of the number of contributors, the ESS and the "
        f"ESS fraction{view.when}. The next table has the values.",
        picture,
        f"{'Bands' if view.over_time else 'Lines'} run from the lowest to the highest." * view.study.repeated,
        "Of the pooled figures, only the fraction is drawn." * crowded,
        "The findings go up to the dotted line." * early,
        view.groups_note(shown),
        view.times_note(times),
    )


def _block(view: View, at: tuple, spanner: str = "") -> list[Cells]:
    n, ess, fraction = (view.typical(column)[at] for column in ("n", "ess", "ess_fraction"))
    columns = [
        Cells(view.n_title, numbers.fixed_column(n, int((n % 1 > 0).any()))),
        Cells("ESS", numbers.ess_column(ess)),
        Cells("Fraction", numbers.fraction_column(fraction)),
    ]
    if view.study.options.denominator == "rows":
        columns.insert(0, Cells("Rows", numbers.fixed_column(view.values("rows")[at])))
    if view.study.repeated:
        low, _, high = (numbers.ess_column(values[at]) for values in view.spread("ess"))
        columns.append(Cells("ESS range", [a if a == b else f"{a}–{b}" for a, b in zip(low, high)]))
    return under(spanner, *columns)


def _at_one_time(page: Composer, view: View, most_rows: int) -> Table:
    cells = list(view.in_order(shown := view.cells_shown(most_rows)))
    at, note = np.s_[0, cells], ""
    columns = [view.group_cells(cells), *_block(view, at)]
    if not view.study.repeated:
        columns += [
            Cells("Kish’s design effect", numbers.column(view.values("deff")[at])),
            Cells("Largest share (%)", numbers.percent_column(view.values("max_share")[at])),
            Cells("Carrying half", numbers.fixed_column(view.values("n_half")[at])),
        ]
        note = f"Kish’s design effect: n/ESS. Carrying half: {_CARRYING_HALF}."
    return page.table(_subject(view), columns, note, view.groups_note(shown), dash=NO_ESS)


def _tables(page: Composer, view: View, most_rows: int) -> list[Table]:
    """Over time, as many as the groups need to stand side by side."""
    if not view.over_time:
        return [_at_one_time(page, view, most_rows)]
    cells = list(view.in_order(shown := view.cells_shown()))
    fullest = lowest_at(-view.typical("n")[:, 0])
    block = _block(view, np.s_[[fullest], 0])
    width = sum(max(len(plain(text(column.title))), len(str(column.values[0]))) + 1 for column in block)
    parts = np.array_split(cells, -(-len(cells) // max(_CHARACTERS_ACROSS // width, 1)))
    times = view.times_shown(max(most_rows // len(parts), most_rows // 4 + 2))
    tables, notes = [], (view.times_note(times), view.groups_note(shown))
    for number, part in enumerate(parts, 1):
        columns = [view.times_at(times)]
        for cell in part:
            columns += _block(view, np.s_[times, cell], view.group_name(cell) if len(cells) > 1 else "")
        caption = text(_subject(view), f" Part {number} of {len(parts)}." if len(parts) > 1 else "")
        tables.append(page.table(caption, columns, *notes, dash=NO_ESS))
    return tables


def summary(page: Composer, view: View) -> list[Table]:
    return _tables(page, view, _SUMMARY_ROWS)


def has_section(view: View) -> bool:
    return not view.own_times


def section(page: Composer, view: View, found: Sequence[Finding]) -> None:
    page.heading("Effective sample size" + (" over time" if view.over_time else ""))
    tables = _tables(page, view, _MOST_TIMES if view.over_time else MOST_ROWS)
    page.say(
        f"{citing('give', *tables)} the ESS beside the number of contributors: those with a "
        f"{'non-zero' if view.has('negative-weights') else 'positive'} weight.",
        *view.tell(found),
    )
    page.add(*tables)


def caveats(views: Sequence[View]) -> Iterator[Text]:
    # Weights at one time may be a survey's whether or not they came as a survey design.
    studies = [view.study for view in views if not view.study.options.outcome]
    if any(one.description.survey or not (one.timed or one.description.facts) for one in studies):
        yield point(
            "In a survey, Kish’s ESS ignores clusters and strata.",
            "The design-based effective size for a given outcome can be many times smaller, or larger.",
        )


def methods(views: Sequence[View]) -> Iterator[Wording]:
    options = [view.study.options for view in views]
    if any(view.has_ess and view.over_time for view in views):
        yield "The ESS was computed separately at each time, and never over several times."
    if any(view.has_ess and len(view.groups) > 1 for view in views):
        pooled = " and for all groups pooled" * any(not view.cloned for view in views)
        yield f"It was computed for each group{pooled}."
    if any(view.has_ess and view.horizon < len(view.times) - 1 for view in views):
        default = (
            f"the last time at which every group that ever has {FEW_CONTRIBUTORS} contributors still does"
        )
        chosen = ["chosen by the authors" if one.horizon is not None else default for one in options]
        yield f"Findings go up to a horizon, {' or '.join(dict.fromkeys(chosen))}."
    if any(one.allow_negative for one in options):
        yield "Contributors are those with a non-zero weight; negative weights enter the formula as they are."
    else:
        yield "Contributors are those with a positive weight."
    divisors = sorted({_DIVISORS[one.denominator] for one in options})
    yield f"The ESS fraction is the ESS divided by {' or, where a caption says so, by '.join(divisors)}."
    if any(one.log for one in options):
        yield "Weights were given as logarithms."
    if any(one.cumulate for one in options):
        yield (
            "Each weight is the running product of a person’s factors in time order, and is missing after a "
            "missing factor."
        )
    if any(one.start for one in options):
        yield maths("A row counts at each time *t* for which start < *t* ≤ stop.")
    if any(one.stop and not one.start for one in options):
        yield "A person counts at each time up to and including the end of their follow-up."


def rules(views: Sequence[View]) -> Iterator[str]:
    yield f"fewer than {FEW_CONTRIBUTORS} contributors"
