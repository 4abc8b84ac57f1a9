"""Each finding's sentence, written once for documents, the terminal and JSON."""

from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any

from essreport.analysis import thresholds
from essreport.analysis.findings import Finding
from essreport.errors import count
from essreport.reporting.document import printable
from essreport.reporting.names import Names, listed
from essreport.reporting.numbers import as_given, ess, fixed, fraction, known, percent, significant

Sentence = Callable[[Finding, Any, Names], str]
SENTENCES: dict[str, Sentence] = {}


def sentence(finding: Finding, names: Names) -> str:
    return printable(SENTENCES[finding.code](finding, _namespace(finding.numbers), names))


def _namespace(value: Any) -> Any:
    if isinstance(value, Mapping):
        return SimpleNamespace(**{name: _namespace(item) for name, item in value.items()})
    return [_namespace(item) for item in value] if isinstance(value, list) else value


def _says(code: str) -> Callable[[Sentence], Sentence]:
    return lambda write: SENTENCES.setdefault(code, write)


def _opening(clause: str) -> str:
    """Only for a clause that starts with a word of ours: a user's label keeps its case."""
    clause = clause.strip()
    return clause[:1].upper() + clause[1:]


def _in_set(finding: Finding, names: Names) -> str:
    """`in imputation 1, `, where there are several to tell apart."""
    if finding.set is None or len(names.study.weight_names) < 2:
        return ""
    return f"{'in' if names.study.repeated else 'with'} {names.the_set(finding.set)}, "


def _where(cell: Any, names: Names) -> str:
    return ("" if cell.group is None else f" in {names.the_group(cell.group)}") + names.at(cell.time)


def _base(cell: Any, names: Names) -> str:
    """The denominator of the ESS fraction."""
    return (
        count(cell.rows, "row") if names.study.options.denominator == "rows" else count(cell.n, "contributor")
    )


def _who(finding: Finding, names: Names, of: int = 0) -> str:
    return listed(map(names.person, finding.people), of - len(finding.people))


def _span(low: Any, high: Any, show: Callable[[Any], str]) -> str:
    return show(low) if show(low) == show(high) else f"{show(low)} to {show(high)}"


@_says("equal-weights")
def _(f: Finding, x: Any, names: Names) -> str:
    start = _opening(f"{_in_set(f, names)}all contributors have the same weight")
    if x.times == 1:
        return f"{start}, so the effective sample size (ESS) equals their number, {x.first.n:,}."
    ends = f"{x.first.n:,}{names.at(x.first.time)} and {x.last.n:,}{names.at(x.last.time)}"
    return f"{start} at any one time, so the effective sample size (ESS) equals their number: {ends}."


@_says("ess-lowest")
def _(f: Finding, x: Any, names: Names) -> str:
    first, last = (
        f"{ess(cell.ess)} of {_base(cell, names)}{names.at(cell.time)}" for cell in (x.first, x.last)
    )
    low = x.lowest
    detail = "" if low in (x.first, x.last) else f" ({ess(low.ess)} of {_base(low, names).split()[0]})"
    return _opening(
        f"{_in_set(f, names)}the effective sample size (ESS) goes from {first} to {last}. "
        f"The ESS fraction is lowest{names.at(low.time)}, at {fraction(low.ess_fraction)}{detail}."
    )


@_says("ess-overall")
def _(f: Finding, x: Any, names: Names) -> str:
    effect = f" (Kish’s design effect {significant(x.deff)})" if known(x.deff) else ""
    return _opening(
        f"{_in_set(f, names)}the effective sample size (ESS){names.at(x.time)} is {ess(x.ess)} of "
        f"{_base(x, names)}, a fraction of {fraction(x.ess_fraction)}{effect}."
    )


@_says("concentration")
def _(f: Finding, x: Any, names: Names) -> str:
    extent = f"; weights run from {_span(x.min, x.max, significant)}" if known(x.min) and known(x.max) else ""
    return f"Half of the total weight rests on {x.n_half:,} of the {x.n:,} contributors ({percent(x.part)}){extent}."


@_says("pooling-hides")
def _(f: Finding, x: Any, names: Names) -> str:
    often = ""
    if x.times_hidden > 1:
        often = (
            f" That group lies {thresholds.POOLING_GAP:.2f} or more below the pooled fraction at "
            f"{x.times_hidden:,} of {x.times:,} times."
        )
    lead = f"Pooling hides most{names.at(x.time)}" if x.times > 1 else "Pooling hides a weaker group"
    return (
        f"{lead}: {names.the_group(x.group)} has an ESS fraction of {fraction(x.ess_fraction)} "
        f"({ess(x.ess)} of {_base(x, names)}), while the pooled fraction is {fraction(x.pooled)}.{often}"
    )


@_says("group-lowest")
def _(f: Finding, x: Any, names: Names) -> str:
    return (
        f"By group, the ESS fraction is lowest{_where(x, names)}: {fraction(x.ess_fraction)} "
        f"({ess(x.ess)} of {_base(x, names)})."
    )


@_says("between-groups")
def _(f: Finding, x: Any, names: Names) -> str:
    return (
        f"Most of the pooled loss{names.at(x.time)} arises between the groups ({ess(x.between_loss)}, against "
        f"{ess(x.within_loss)} within them), so each group’s own ESS says more than the pooled one."
    )


@_says("dominant-weight")
def _(f: Finding, x: Any, names: Names) -> str:
    return (
        f"One weight, that of {_who(f, names)}, makes up {percent(x.max_share)} of the total{_where(x, names)}. "
        f"Without it the ESS would be {ess(x.ess_without)} instead of {ess(x.ess)}."
    )


@_says("dominant-person")
def _(f: Finding, x: Any, names: Names) -> str:
    return (
        f"One contributor, {_who(f, names)}, carries the largest weight at {x.times_heaviest:,} of {x.times:,} "
        f"times, reaching {significant(x.max_over_mean, 2)} times the mean weight."
    )


def _causes(x: Any, names: Names) -> str:
    """The parts of a change: first those that made it, then those that worked against it."""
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
    if len(along) == 1 and not against:
        return f"all comes from {along[0][0]}"
    made = listed(
        f"{size}{'' if index else ' comes'} from {name}" for index, (name, size) in enumerate(along)
    )
    return made + (f", offset by {listed(against)}" if against else "")


def _size(change: float) -> str:
    return ess(abs(change)) if abs(change) >= 0.05 else significant(abs(change), 1)


@_says("ess-change")
def _(f: Finding, x: Any, names: Names) -> str:
    return f"Of the {'fall' if x.change < 0 else 'rise'} of {_size(x.change)} in ESS, {_causes(x, names)}."


def _step(x: Any, names: Names) -> str:
    people = (
        f"stays at {x.after.n:,}" if x.before.n == x.after.n else f"goes from {x.before.n:,} to {x.after.n:,}"
    )
    return (
        f"from {ess(x.before.ess)}{names.at(x.before.time)} to {ess(x.after.ess)}{names.at(x.after.time)}, "
        f"while the number of contributors {people}"
    )


@_says("ess-drop")
def _(f: Finding, x: Any, names: Names) -> str:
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


@_says("ess-rises")
def _(f: Finding, x: Any, names: Names) -> str:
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
    return f"The ESS rises{often} {_step(x, names)}. The main reason is that {max(causes, key=causes.__getitem__)}."


@_says("stabilized-mean")
def _(f: Finding, x: Any, names: Names) -> str:
    tolerance = f"{thresholds.STABILIZED_TOLERANCE:.2f}"
    judged = "" if x.all_times else f" with at least {thresholds.FEWEST_FOR_A_MEAN} contributors"
    if x.times == 1:
        within = "more than" if x.outside else "within"
        return f"The stabilized weights have a mean of {significant(x.mean)}{names.at(f.time)}, {within} {tolerance} {'from' if x.outside else 'of'} 1."
    if not x.outside:
        extent = _span(x.lowest, x.highest, lambda mean: fixed(mean, 2))
        return f"The mean of the stabilized weights stays within {tolerance} of 1 at all times{judged} ({extent})."
    return (
        f"The mean of the stabilized weights is more than {tolerance} from 1 at {x.outside:,} of the {x.times:,} "
        f"times{judged}, and furthest{names.at(f.time)} ({significant(x.mean)}). That can point to a "
        "misspecified weight model or to near violations of positivity."
    )


@_says("lookalike-labels")
def _(f: Finding, x: Any, names: Names) -> str:
    clusters = [listed(f"“{label}”" for label in labels) for labels in x.labels[:3]]
    more = f" (and {count(len(x.labels) - 3, 'more such set')})" if len(x.labels) > 3 else ""
    return f"Labels that differ only by letter case are kept apart: {'; '.join(clusters)}{more}."


@_says("own-times")
def _(f: Finding, x: Any, names: Names) -> str:
    return (
        f"Nearly everyone has times of their own: there are {x.times:,} different times, typically with "
        f"{count(round(x.median_rows), 'row')} each. The number of contributors at a time is then not the number "
        "under follow-up, and the ESS by time misleads. Interval rows (the options start, stop and at) count "
        "everyone who is under follow-up at chosen times."
    )


@_says("undefined-cells")
def _(f: Finding, x: Any, names: Names) -> str:
    places = listed(
        filter(None, (_where(place, names).strip() for place in x.places)), x.cells - len(x.places)
    )
    why = "no weight is positive" if x.with_rows == x.cells else "nobody contributes"
    others = f" It is also undefined somewhere in {count(x.sets - 1, 'other set')}." if x.sets > 1 else ""
    return _opening(f"{_in_set(f, names)}the ESS is undefined{places and ' ' + places}, since {why}.{others}")


@_says("few-contributors")
def _(f: Finding, x: Any, names: Names) -> str:
    limit, fewest = thresholds.FEW_CONTRIBUTORS, count(x.n, "contributor")
    others = f", as in {count(x.other_groups, 'other group')}" if x.other_groups else ""
    moral = "A high ESS fraction means little with so few."
    if x.times == 1:
        others = others and f", and fewer than {limit} in {count(x.other_groups, 'other group')}"
        return f"There {'is' if x.n == 1 else 'are'} only {fewest}{_where(x, names)}{others}. {moral}"
    group = "" if x.group is None else f" in {names.the_group(x.group)}"
    start = getattr(x, "from")
    when = f" at {x.times:,} of {x.all_times:,} times" if start is None else f" from {names.moment(start)} on"
    return f"There are fewer than {limit} contributors{group}{when}{others}, and only {x.n:,}{names.at(x.time)}. {moral}"


@_says("negative-weights")
def _(f: Finding, x: Any, names: Names) -> str:
    return _opening(
        f"{_in_set(f, names)}of the {x.contributors:,} non-zero weights, {x.negative:,} "
        f"{'is' if x.negative == 1 else 'are'} negative. They count as contributors and enter the formula as "
        "they are, so the ESS can fall below 1."
    )


@_says("missing-weights")
def _(f: Finding, x: Any, names: Names) -> str:
    return f"The weight is missing in {x.missing:,} of {count(x.rows, 'row')}; such rows do not contribute."


@_says("out-of-range")
def _(f: Finding, x: Any, names: Names) -> str:
    return (
        "Some weights or their sums are too large or too small for a 64-bit number and are not shown. "
        "The ESS and the shares do not depend on the scale, and are not affected."
    )


@_says("ess-range")
def _(f: Finding, x: Any, names: Names) -> str:
    def spread(values: list[float], show: Callable[[Any], str]) -> str:
        return f"{_span(values[0], values[2], show)} (median {show(values[1])})"

    across = f"Across {x.sets:,} {names.sets_are}"
    if names.study.importance:
        return f"{across}, the typical individual’s ESS per draw is {spread(x.median_fraction, fraction)}."
    if x.several_times:
        return f"{across}, the lowest ESS fraction over time is {spread(x.lowest_fraction, fraction)}."
    return f"{across}, the ESS is {spread(x.ess_at_lowest, ess)}, a fraction of {spread(x.lowest_fraction, fraction)}."


@_says("sets-compared")
def _(f: Finding, x: Any, names: Names) -> str:
    def each(show: Callable[[Any], str]) -> str:
        return listed(f"{show(one)} with {names.the_set(one.set)}" for one in x.each)

    if names.study.importance:
        errors = ""
        if all(known(one.mcse) for one in x.each):
            errors = f"; the Monte Carlo error of −2\u00a0log\u00a0L is {listed(significant(o.mcse, 2) for o in x.each)}"
        return f"The median ESS per draw is {each(lambda one: fraction(one.fraction_p50))}{errors}."
    if x.several_times:
        return f"The lowest ESS fraction over time is {each(lambda one: fraction(one.lowest_fraction))}."
    return f"The ESS is {each(lambda one: ess(one.ess_at_lowest))}."


@_says("factor-cost")
def _(f: Finding, x: Any, names: Names) -> str:
    worst, *others = x.factors
    rest = listed(f"{fraction(other.ess_fraction)} for {names.the_set(other.set)}" for other in others)
    return (
        f"Of the weight’s factors, {names.the_set(worst.set)} costs most: by itself it has an ESS fraction of "
        f"{fraction(worst.ess_fraction)}{names.at(x.time)}, against {rest} and {fraction(x.ess_fraction)} for "
        "the product."
    )


@_says("truncation")
def _(f: Finding, x: Any, names: Names) -> str:
    return (
        f"Truncating {as_given(x.percent)}% in each tail would change {count(x.n_changed, 'weight')} and raise "
        f"the ESS{names.at(x.time)} from {ess(x.ess)} to {ess(x.ess_after)}, at the price of bias."
    )


@_says("balance")
def _(f: Finding, x: Any, names: Names) -> str:
    before, after = (
        f"{fixed(s.smd, 2)} ({names.covariate(s.covariate, s.level)})" for s in (x.before, x.after)
    )
    across = f" in any of the {names.sets_are}" if names.study.repeated else ""
    limit = f"{thresholds.IMBALANCE:.2f}"
    left = f"; {x.unbalanced:,} of {count(x.covariates, 'covariate')} {'is' if x.unbalanced == 1 else 'are'} then above {limit}"
    return _opening(
        f"{'' if across else _in_set(f, names)}the largest standardized mean difference{names.at(f.time)}{across} "
        f"is {before} before weighting and {after} after{left if x.unbalanced else ''}."
    )


@_says("ess-distribution")
def _(f: Finding, x: Any, names: Names) -> str:
    draws = f"{_span(x.draws_min, x.draws_max, fixed)} draws"
    if x.individuals == 1:
        found = f"is {ess(x.ess_p50)} of {draws}, or {fraction(x.fraction_p50)} per draw"
    else:
        extent = _span(x.ess_min, x.ess_max, ess)
        found = (
            f"of {count(x.n_ok, 'individual')} {'ranges from' if ' to ' in extent else 'is'} {extent} out of "
            f"{draws} each. The median is {ess(x.ess_p50)}, and the median ESS per draw is {fraction(x.fraction_p50)}"
        )
    return _opening(f"{_in_set(f, names)}the effective sample size (ESS) {found}.")


@_says("undefined-individuals")
def _(f: Finding, x: Any, names: Names) -> str:
    reasons = {"only zero weights": x.all_zero, "a weight that is missing or infinite": x.invalid}
    found = listed(f"{n:,} {'has' if n == 1 else 'have'} {reason}" for reason, n in reasons.items() if n)
    where = _in_set(f, names) if x.sets == 1 else f"in {x.sets:,} of the {names.sets_are}, "
    return _opening(
        f"{where}there is no ESS for {count(x.undefined, 'individual')} ({_who(f, names, x.undefined)}): {found}. "
        "The likelihood of the whole study cannot then be estimated from these draws."
    )


@_says("low-individuals")
def _(f: Finding, x: Any, names: Names) -> str:
    lowest, *others = map(names.person, f.people)
    then = f" Next come{'' if len(others) > 1 else 's'} {listed(others)}." if others else ""
    return _opening(
        f"{_in_set(f, names)}the ESS per draw is below {fraction(x.limit)} for {x.low:,} of "
        f"{count(x.individuals, 'individual')}. It is lowest for {lowest}, with an ESS of {ess(x.ess)} from "
        f"{x.draws:,} draws, of which one carries {percent(x.max_share)} of the weight.{then}"
    )


@_says("high-pareto-k")
def _(f: Finding, x: Any, names: Names) -> str:
    limit = f"its threshold{f' of {fixed(x.k_threshold, 2)}' if x.one_threshold else ''}"
    if names.study.people == 1:
        found = f"is {fixed(x.pareto_k, 2)}, {'above' if x.high else 'below'} {limit}"
    else:
        whom = f"{x.high:,} of {count(x.individuals, 'individual')}" if x.high else "no individual"
        found = f"exceeds {limit} for {whom} (highest: {fixed(x.pareto_k, 2)}, {_who(f, names)})"
    moral = (
        " With so heavy a tail, the ESS and the Monte Carlo error are themselves unreliable."
        if x.high
        else ""
    )
    return f"Pareto k {found}.{moral}"


@_says("likelihood-error")
def _(f: Finding, x: Any, names: Names) -> str:
    who = f"; {_who(f, names)} account for {percent(x.variance_share)} of its variance" if f.people else ""
    return _opening(
        f"{_in_set(f, names)}the estimate of −2\u00a0log\u00a0L is {fixed(x.minus2_log_likelihood, 2)}, with a "
        f"Monte Carlo standard error of {significant(x.mcse, 2)}{who}."
    )


@_says("normalized-weights")
def _(f: Finding, x: Any, names: Names) -> str:
    return (
        "The weights are normalized or smoothed, so they say nothing about the likelihood, which is left out."
    )


@_says("low-in-every-set")
def _(f: Finding, x: Any, names: Names) -> str:
    sets = f"{'both' if x.sets == 2 else f'all {x.sets:,}'} {names.sets_are}"
    if not x.always_low:
        return f"No individual has a low ESS in {sets}."
    return (
        f"The ESS is low in {sets} for {count(x.always_low, 'individual')} ({_who(f, names, x.always_low)}), "
        f"and never above {fraction(x.best_fraction)} per draw. That points to the proposal or to their data, "
        "not to chance."
    )
