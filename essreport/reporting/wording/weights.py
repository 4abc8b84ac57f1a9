"""Sentences on analysis weights."""

from typing import Any

from essreport.analysis import thresholds
from essreport.analysis.findings import Finding
from essreport.reporting.names import Names, listed
from essreport.reporting.numbers import ess, fixed, fraction, known, percent, significant
from essreport.reporting.wording.phrases import denominator, in_set, opening, says, span, where, who


@says("equal-weights")
def equal_weights(f: Finding, x: Any, names: Names) -> str:
    start = opening(f"{in_set(f, names)}all contributors have the same weight")
    if x.times == 1:
        return f"{start}, so the effective sample size (ESS) equals their number, {x.first.n:,}."
    ends = f"{x.first.n:,}{names.at(x.first.time)} and {x.last.n:,}{names.at(x.last.time)}"
    return f"{start} at any one time, so the effective sample size (ESS) equals their number: {ends}."


@says("ess-lowest")
def ess_lowest(f: Finding, x: Any, names: Names) -> str:
    first, last = (
        f"{ess(cell.ess)} of {denominator(cell, names)}{names.at(cell.time)}" for cell in (x.first, x.last)
    )
    low = x.lowest
    detail = "" if low in (x.first, x.last) else f" ({ess(low.ess)} of {denominator(low, names).split()[0]})"
    return opening(
        f"{in_set(f, names)}the effective sample size (ESS) goes from {first} to {last}. The ESS fraction is "
        f"lowest{names.at(low.time)}, at {fraction(low.ess_fraction)}{detail}."
    )


@says("ess-overall")
def ess_overall(f: Finding, x: Any, names: Names) -> str:
    effect = f" (Kish’s design effect {significant(x.deff)})" if known(x.deff) else ""
    return opening(
        f"{in_set(f, names)}the effective sample size (ESS){names.at(x.time)} is {ess(x.ess)} of "
        f"{denominator(x, names)}, a fraction of {fraction(x.ess_fraction)}{effect}."
    )


@says("concentration")
def concentration(f: Finding, x: Any, names: Names) -> str:
    extent = f"; weights run from {span(x.min, x.max, significant)}" if known(x.min) and known(x.max) else ""
    return (
        f"Half of the total weight rests on {fixed(x.n_half)} of the {x.n:,} contributors "
        f"({percent(x.part)}){extent}."
    )


@says("pooling-hides")
def pooling_hides(f: Finding, x: Any, names: Names) -> str:
    often = ""
    if x.times_hidden > 1:
        often = (
            f" That group lies {thresholds.POOLING_GAP:.2f} or more below the pooled fraction at "
            f"{x.times_hidden:,} of {names.visits(x.times)}."
        )
    lead = f"Pooling hides most{names.at(x.time)}" if x.times > 1 else "Pooling hides a lower fraction"
    return (
        f"{lead}: {names.the_group(x.group)} has an ESS fraction of {fraction(x.ess_fraction)} ({ess(x.ess)} "
        f"of {denominator(x, names)}), while the pooled fraction is {fraction(x.pooled)}.{often}"
    )


@says("group-lowest")
def group_lowest(f: Finding, x: Any, names: Names) -> str:
    pooled = " The pooled fraction is lower still, because the groups differ in their mean weight."
    return (
        f"Among the groups, the ESS fraction is lowest{where(x, names)}: {fraction(x.ess_fraction)} "
        f"({ess(x.ess)} of {denominator(x, names)}).{pooled if x.pooled < x.ess_fraction else ''}"
    )


@says("between-groups")
def between_groups(f: Finding, x: Any, names: Names) -> str:
    return (
        f"{'Most' if x.within_loss >= 0.05 else 'All'} of the pooled loss{names.at(x.time)} arises between "
        f"the groups ({ess(x.between_loss)}, against {ess(x.within_loss)} within them), so each group’s own "
        "ESS says more than the pooled one."
    )


@says("dominant-weight")
def dominant_weight(f: Finding, x: Any, names: Names) -> str:
    return f"One weight, that of {who(f, names)}, {_influence(x, names)}."


def _influence(x: Any, names: Names) -> str:
    return (
        f"makes up {percent(x.max_share)} of the total{where(x, names)}; without it the "
        f"ESS{' there' * bool(where(x, names))} would be {ess(x.ess_without)} instead of {ess(x.ess)}"
    )


@says("dominant-person")
def dominant_person(f: Finding, x: Any, names: Names) -> str:
    worst = f" Their weight {_influence(x.worst, names)}." if x.worst else ""
    return (
        f"One contributor, {who(f, names)}, carries the largest weight at {x.times_heaviest:,} of "
        f"{names.visits(x.times)}, reaching {significant(x.max_over_mean, 2)} times the mean.{worst}"
    )


def _size(change: float) -> str:
    return ess(abs(change)) if abs(change) >= 0.05 else significant(abs(change), 1)


@says("ess-change")
def ess_change(f: Finding, x: Any, names: Names) -> str:
    """First the parts that made the change, and then those that worked against it."""
    parts = {"leavers": x.leavers, "reweighting": x.reweighting, "entrants": x.entrants}
    if not names.study.linked:
        parts = {
            "the number of contributors": x.from_count,
            "the spread of the weights": x.from_concentration,
        }
    shown = {name: size for name, size in parts.items() if abs(size) >= min(0.05, 0.05 * abs(x.change))}
    ordered = sorted(shown.items(), key=lambda part: -abs(part[1]))
    along = [(name, _size(size)) for name, size in ordered if size * x.change > 0]
    against = [f"{_size(size)} from {name}" for name, size in ordered if size * x.change < 0]
    change = f"{'fall' if x.change < 0 else 'rise'} of {_size(x.change)} in ESS"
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


@says("ess-drop")
def ess_drop(f: Finding, x: Any, names: Names) -> str:
    part = min(x.from_concentration / x.change, 1)
    if part >= 0.5:
        cause = (
            f"More concentrated weights account for {'all' if part > 0.995 else percent(part)} of that fall"
        )
    else:
        cause = f"Fewer contributors account for {'all' if part < 0.005 else percent(1 - part)} of that fall"
    lead = (
        "The ESS drops sharply"
        if f.level == "attention"
        else "In its largest single step down, the ESS falls"
    )
    return f"{lead} {_step(x, names)}. {cause}."


@says("ess-rises")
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
        f"The ESS rises{often} {_step(x, names)}. The main reason is that "
        f"{max(causes, key=causes.__getitem__)}."
    )


@says("stabilized-mean")
def stabilized_mean(f: Finding, x: Any, names: Names) -> str:
    tolerance = f"{thresholds.STABILIZED_TOLERANCE:.2f}"
    judged = "" if x.all_times else f" with at least {thresholds.FEWEST_FOR_A_MEAN} contributors"
    if x.times == 1:
        distance = f"more than {tolerance} from" if x.outside else f"within {tolerance} of"
        found = f"is {significant(x.mean)}{names.at(f.time)}, {distance} 1"
    elif x.outside:
        found = (
            f"is more than {tolerance} from 1 at {x.outside:,} of the {names.visits(x.times)}{judged}, and "
            f"furthest{names.at(f.time)} ({significant(x.mean, 4)})"
        )
    else:
        extent = span(x.lowest, x.highest, lambda mean: fixed(mean, 2))
        found = f"stays within {tolerance} of 1 at every {names.visit}{judged} ({extent})"
    moral = " That can point to a misspecified weight model or to near violations of positivity."
    return f"The mean of the stabilized weights {found}.{moral * (f.level == 'attention')}"
