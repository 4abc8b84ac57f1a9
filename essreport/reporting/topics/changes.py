"""Why the ESS moved."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from essreport.analysis.topics.changes import STEEP_DROP
from essreport.model.result import Finding
from essreport.reporting import numbers
from essreport.reporting.composer import Cells, Composer, citing, point
from essreport.reporting.document import Figure, Text, Wording, maths
from essreport.reporting.figures.picture import LazyPicture, Panel, Series, set_style
from essreport.reporting.names import Names, listed
from essreport.reporting.numbers import ess, fixed, percent
from essreport.reporting.view import NO_ESS, View

_BY_PERSON = {"leavers": "Leaving", "reweighting": "Changing weights", "entrants": "Entering"}
_BY_CELL = {"from_count": "Count", "from_concentration": "Concentration"}
_MOST_PANELS = 6


def _adding_up(parts: dict[str, float], decimals: int) -> dict[str, float]:
    """Rounded so that they add up to their rounded sum. Those nearest to a half give way.

    >>> _adding_up({"a": 1053.6, "b": 126.55}, 0)
    {'a': 1054.0, 'b': 126.0}
    """
    exact = np.array(list(parts.values())) * 10**decimals
    rounded = np.floor(exact)
    rounded[np.argsort(rounded - exact, kind="stable")[: round(exact.sum() - rounded.sum())]] += 1
    return dict(zip(parts, (rounded / 10**decimals).tolist()))


def ess_change(f: Finding, x: Any, names: Names) -> str:
    """First the parts that made the change, and then those that worked against it."""
    parts = {"people leaving": x.leavers, "changing weights": x.reweighting, "people entering": x.entrants}
    if not names.study.linked:
        parts = {
            "the number of contributors": x.from_count,
            "the spread of the weights": x.from_concentration,
        }
    whole = names.study.suppressed or abs(x.change) >= 99.95
    decimals = 0 if whole else max(numbers.decimals_for(abs(x.change), 1), 1)
    parts = _adding_up(parts, decimals)
    ordered = sorted(parts.items(), key=lambda part: -abs(part[1]))
    along = [(name, fixed(abs(size), decimals)) for name, size in ordered if size * x.change > 0]
    against = [f"{fixed(abs(size), decimals)} from {name}" for name, size in ordered if size * x.change < 0]
    change = f"{'fall' if x.change < 0 else 'rise'} of {fixed(abs(sum(parts.values())), decimals)} in "
    change += "the ESS of all groups together" if getattr(x, "secondary", False) else "ESS"
    change += "" if x.whole else f" from {names.moment(x.first.time)} to {names.moment(x.last.time)}"
    if len(along) == 1 and not against:
        return f"The {change} comes entirely from {along[0][0]}."
    made = listed(
        f"{size}{'' if index else ' comes'} from {name}" for index, (name, size) in enumerate(along)
    )
    return f"Of the {change}, {made}{f', offset by {listed(against)}' if against else ''}."


def _step(x: Any, names: Names) -> str:
    people = (
        f"stays at {x.after.n:,}" if x.before.n == x.after.n else f"goes from {x.before.n:,} to {x.after.n:,}"
    )
    return (
        f"from {ess(x.before.ess)}{names.at(x.before.time)} to {ess(x.after.ess)}{names.at(x.after.time)}, "
        f"while the number of contributors {people}"
    )


def _pooled(names: Names) -> str:
    return "pooled " if names.study.options.group else ""


def ess_drop(f: Finding, x: Any, names: Names) -> str:
    part = min(x.from_concentration / x.change, 1)
    cause, part = ("More concentrated weights", part) if part >= 0.5 else ("Fewer contributors", 1 - part)
    the_ess = f"the {_pooled(names)}ESS"
    lead = (
        f"In its largest step down, {the_ess} falls" if f.level == "note" else f"T{the_ess[1:]} drops sharply"
    )
    share = "all" if part > 0.995 else percent(part)
    return f"{lead} {_step(x, names)}. {cause} account for {share} of that fall."


def ess_rises(f: Finding, x: Any, names: Names) -> str:
    causes = {
        "heavy contributors left": x.leavers,
        "the weights evened out": x.reweighting,
        "people entered": x.entrants,
    }
    if not names.study.linked:
        causes = {
            "there are more contributors": x.from_count,
            "the weights are more even": x.from_concentration,
        }
    often = f" at {x.rises:,} of {x.steps:,} steps, and most" if x.rises > 1 else ""
    return (
        f"The {_pooled(names)}ESS rises{often} {_step(x, names)}. The main reason is that "
        f"{max(causes, key=causes.__getitem__)}."
    )


def has_section(view: View) -> bool:
    return view.unequal and view.over_time and view.horizon > 0


def _splits(view: View) -> dict[str, dict[str, str]]:
    """Each way to split a change, with its parts."""
    by_person = {"By who left, stayed or entered": _BY_PERSON} if view.study.linked else {}
    return by_person | {"By count and concentration": _BY_CELL}


def _figure(
    page: Composer, view: View, cells: list[int], to_date: dict[str, np.ndarray], first: int, last: int
) -> Figure:
    """Arms get a panel each, for the first split alone. Otherwise each split gets one."""
    splits, (line, times) = _splits(view), view.timeline(first, last)
    few_arms = view.study.has_arms and len(view.arms) <= _MOST_PANELS and set(view.arms) <= set(cells)
    if by_arm := few_arms or view.cloned:
        parts = next(iter(splits.values()))
        drawn = [(view.group_name(cell), cell, parts) for cell in cells[:_MOST_PANELS] if cell]
    else:
        drawn = [(title, 0, parts) for title, parts in splits.items()]
    values = np.array([to_date[name][:, cell] for _, cell, parts in drawn for name in parts])
    panels, extent = [], (0, np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None))
    styles = {name: set_style(at) for at, name in enumerate(to_date, 1)}
    for title, cell, parts in drawn:
        series = [Series(label, to_date[name][times, cell], styles[name]) for name, label in parts.items()]
        panels.append(Panel(title, [one for one in series if one.values.any()], extent))
    return page.figure(
        f"Change in the ESS of {'each group' if by_arm else 'all contributors'} since "
        f"{view.names.moment(view.times.iloc[first])}{view.for_focus}, split into its causes. "
        f"The lines of {'each' if len(panels) > 1 else 'the'} panel add up to the whole change.",
        f"Line charts of the cumulative change in ESS{view.when}, one line for each cause.",
        LazyPicture("lines", timeline=line, panels=panels, height=1.45),
    )


def section(page: Composer, view: View, found: Sequence[Finding]) -> None:
    page.heading("Why the ESS moved")
    linked, cells = view.study.linked, list(view.in_order(shown := view.cells_shown()))
    splits, ess = _splits(view), view.values("ess")
    defined = np.flatnonzero(~np.isnan(ess).all(axis=1))
    first, last = defined[0], defined[defined <= view.horizon].max(initial=defined[0])
    to_date = {
        n: view.values(f"{n}_to_date", "changes")[: last + 1] for parts in splits.values() for n in parts
    }
    if all((np.abs(values[1:]) < 0.05).all() for values in to_date.values()):
        page.say("The ESS does not change from one time to the next.", *view.tell(found))
        return
    for name, values in to_date.items():  # Since the first time with an ESS.
        to_date[name] = values - (values[first] if first else 0)
        to_date[name][: first + 1] = 0
    figure, columns = _figure(page, view, cells, to_date, first, last), [view.group_cells(cells)]
    for title, time in (("First", first), ("Last", last)):
        columns.append(Cells(title, numbers.ess_column(ess[time, cells]), spanner="ESS"))
    for title, parts in splits.items():
        for name, label in parts.items():
            columns.append(
                Cells(label, numbers.ess_column(to_date[name][last, cells], sign=True), spanner=title)
            )
    start, end = map(view.names.moment, view.times.iloc[[first, last]])
    table = page.table(
        f"Change in ESS from {start} to {end}{view.for_focus}, summed over all steps and split into its "
        "causes.",
        columns,
        "The parts add up to the change, apart from rounding.",
        "Someone who changes group leaves one and enters the other."
        * (linked and len(cells) > 1 and not view.cloned),
        "Where nobody contributes, all have left, and all who come next have entered; that step up from a "
        "fraction of 0 counts as concentration." * bool(np.isnan(ess[first:last, cells]).any()),
        view.groups_note(shown),
        dash=f"{NO_ESS}. It counts as 0 here",
    )
    how = (
        "An ESS changes when people leave, when the weights of those who stay change, and "
        "when people enter. Seen another way, it changes with the count of contributors and with the "
        "concentration of their weights."
        if linked
        else "An ESS changes with the count of contributors and with the concentration of their weights. "
        "Without an id, those who left or entered cannot be told from those who stayed."
    )
    page.say(how, f"{citing('give', figure, table)} the parts.")
    page.say(*view.tell(found))
    page.add(figure, table)


def caveats(views: Sequence[View]) -> Iterator[Text]:
    if any(view.over_time for view in views):
        yield point(
            "Over follow-up, read the three numbers together.",
            "The ESS falls when people leave even if the weights stay even, which only *n*_{t} and the "
            "fraction reveal. A rise is not a gain in information: it can mean that a heavily weighted "
            "person left. Times are comparable only under one definition of the weights and one rule for "
            "inclusion.",
        )


def methods(views: Sequence[View]) -> Iterator[Wording]:
    if any(has_section(view) and view.study.linked for view in views):
        yield (
            "Each change between consecutive times was split in three steps, whose order is a convention: "
            "those who left were removed at the earlier weights, those who stayed were given their later "
            "weights, and those who entered were added. The ESS of nobody counts as 0."
        )
    if any(map(has_section, views)):
        yield maths(
            "With *f* = ESS/*n* at the earlier time (1) and the later (2), the part of a change that is due "
            "to the count is (*n*_{2}\u00a0−\u00a0*n*_{1})*f*_{1}, and the part due to concentration is "
            "*n*_{2}(*f*_{2}\u00a0−\u00a0*f*_{1})."
        )


def rules(views: Sequence[View]) -> Iterator[str]:
    if any(map(has_section, views)):
        yield f"a step in which concentration takes {STEEP_DROP:.0%} or more of the ESS"
