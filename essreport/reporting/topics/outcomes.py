"""What the sample is worth for each outcome."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from essreport.analysis.means import Means
from essreport.analysis.topics.outcomes import FEW_DF, SMALL_ESS
from essreport.errors import count
from essreport.model.result import Finding
from essreport.model.study import Study
from essreport.reporting.composer import Composer, Reference, citing, point
from essreport.reporting.document import Figure, Table, Text, Wording, maths, text
from essreport.reporting.estimates import with_error
from essreport.reporting.figures.picture import GREY_STYLE, LazyPicture, Panel, Series, set_style
from essreport.reporting.names import Names, listed
from essreport.reporting.numbers import as_given, ess, fixed, known
from essreport.reporting.topics import outcome_tables
from essreport.reporting.topics.design import unit_of, units_of
from essreport.reporting.topics.outcome_tables import WHY, groups_shown, term_name, terms_shown
from essreport.reporting.view import View

_MOST_DOTS, _MOST_LINES = 16, 4
_BINDER = Reference(
    "Binder 1983",
    "Binder DA. On the variances of asymptotically normal estimators from complex surveys. "
    "Int Stat Rev. 1983;51(3):279–292.",
)
_RUST = Reference(
    "Rust and Rao 1996",
    "Rust KF, Rao JNK. Variance estimation for complex surveys using replication techniques. "
    "Stat Methods Med Res. 1996;5(3):283–310.",
)
_LUMLEY = Reference(
    "Lumley 2010", "Lumley T. Complex Surveys: A Guide to Analysis Using R. John Wiley & Sons; 2010."
)
_SCALES = {"sdr": "4/*R*", "brr": "1/*R*", "jk1": "(*R* − 1)/*R*"}


def _what(x: Any, names: Names) -> str:
    return f"the {'proportion' if x.level else 'mean'} of {names.covariate(x.outcome, x.level)}"


def _worth(x: Any) -> str:
    return f"{ess(x.effective_size)} independent observations, of {x.n:,} with a value"


def _estimate(x: Any) -> str:
    estimate, margin = with_error([x.estimate, x.margin], [x.se])
    return f"{estimate} ± {margin} (95% confidence)" if known(x.margin) else estimate


def _doubt(x: Any) -> str:
    if not x.unsure:
        return ""
    few_df = known(x.df) and x.df < FEW_DF
    basis = f"only {count(int(x.df), 'degree')} of freedom" if few_df else f"an ESS of only {ess(x.ess)}"
    return f" With {basis}, the figure of {ess(x.effective_size)} is itself uncertain."


def effective_size(f: Finding, x: Any, names: Names) -> str:
    who = "the sample" if x.group is None else names.the_group(x.group)
    start = f"For {_what(x, names)}{names.at(x.time)}, {who} is worth {_worth(x)}"
    if x.other:
        other = f"{ess(x.other.effective_size)} of {x.other.n:,}"
        start += f", and {names.the_group(x.other.group)} is worth {other}."
    elif x.group is None and names.study.has_design:
        start += f" (design effect {fixed(x.n / x.effective_size, 2)}); the weights alone would leave "
        start += f"{ess(x.ess)}."
    else:
        start += f" (design effect {fixed(x.n / x.effective_size, 2)})."
    if x.highest:
        rest = f" That is the lowest of {x.terms:,} estimates; the highest is {ess(x.highest.effective_size)}"
        return f"{start}{rest}, for {_what(x.highest, names)}.{_doubt(x)}"
    return start + ("" if x.other else f" The estimate is {_estimate(x)}.") + _doubt(x)


def domain_size(f: Finding, x: Any, names: Names) -> str:
    return (
        f"Among the groups, the effective size is lowest{names.where(x)}, for {_what(x, names)}: "
        f"{ess(x.effective_size)} of {x.n:,}, with an estimate of {_estimate(x)}.{_doubt(x)}"
    )


def mean_difference(f: Finding, x: Any, names: Names) -> str:
    estimate, se = with_error([x.estimate, x.se], [x.se])
    return (
        f"The weighted difference in {_what(x, names)}{names.at(f.time)}, "
        f"{' minus '.join(map(names.group, x.groups))}, is {estimate} (standard error {se})."
    )


def truncated_difference(f: Finding, x: Any, names: Names) -> str:
    before, after, se, se_after = with_error([x.estimate, x.estimate_after, x.se, x.se_after], [x.se])
    error = f", and its standard error from {se} to {se_after}" if known(x.se_after) else ""
    return (
        f"Truncating {as_given(x.percent)}% in each tail would move the difference in {_what(x, names)}"
        f"{names.at(f.time)} from {before} to {after}{error}."
    )


def no_standard_error(f: Finding, x: Any, names: Names) -> str:
    others = f" Nor is there one for {count(x.others, 'other estimate')}." if x.others else ""
    return f"There is no effective size for {_what(x, names)}{names.where(f)}, since {WHY[x.reason]}.{others}"


def has_section(view: View) -> bool:
    return view.has_ess and bool(Means(view).terms)


def headline_figure(page: Composer, view: View) -> Figure | None:
    if not has_section(view) or np.isnan((means := Means(view))["effective_size"][0]).all():
        return None
    return (_over_time if view.over_time else _at_one_time)(page, view, means)


def _at_one_time(page: Composer, view: View, means: Means) -> Figure:
    """Every term in the main cells, and then the domains for the term that the findings speak of."""
    _, _, lead = means.weakest
    groups, note = groups_shown(view, means, _MOST_DOTS // 2 if len(means.terms) > 1 else _MOST_DOTS)
    main, domains = (groups, []) if means.arms else ([0], groups)
    terms, terms_note = terms_shown(means, (_MOST_DOTS - len(domains)) // len(main), rest="")
    rows = [(term, cell) for term in terms for cell in main]
    at = rows.index((lead, main[-1])) + 1
    rows[at:at] = [(lead, cell) for cell in domains]
    labels = [
        ", ".join([term_name(view, means, term)] + [view.group_name(cell)] * bool(cell))
        for term, cell in rows
    ]
    term, cell = np.transpose(rows)
    design = view.study.has_design
    sizes = {
        "effective_size": ("Weights and design" if design else "For the outcome", 0),
        "ess": ("Weights alone (Kish)", set_style(1)),
        "n": ("Simple random sample", GREY_STYLE),
    }
    series = [Series(label, means[name][0, 0, cell, term], style) for name, (label, style) in sizes.items()]
    n = np.where(series[-1].values > 0, series[-1].values, np.nan)
    effects = [one._replace(values=n / one.values) for one in series]
    caption = (
        f"What the sample is worth for each estimate{view.when}{view.for_focus}. From a simple random sample "
        "of all who have a value, the step to Kish’s figure is due to unequal weights, and the further step "
        f"to {'the design and to ' * design}how the weights relate to the outcome."
    )
    return page.figure(
        caption,
        "Two dot charts of each estimate’s effective size and design effect, beside Kish’s. The section on "
        "outcomes has the values.",
        LazyPicture(
            "dots", labels=labels, panels=[Panel("Effective size", series), Panel("Design effect", effects)]
        ),
        note,
        terms_note,
    )


def _over_time(page: Composer, view: View, means: Means) -> Figure:
    term, (line, times) = means.weakest[2], view.timeline()
    cells, note = groups_shown(view, means, _MOST_LINES) if means.arms else ([0], "")
    estimate, margin, kish, size = (
        means[name][0, times, :, term] for name in ("estimate", "margin", "ess", "effective_size")
    )

    def panel(title: str, *values: np.ndarray, include: tuple[float, ...] = ()) -> Panel:
        own = [Series(view.group_name(c), values[0][:, c], c, *(v[:, c] for v in values[1:])) for c in cells]
        return Panel(title, own, include)

    both = (0, float(np.fmax.reduce([kish[:, cells], size[:, cells]], axis=None)))
    panels = [
        panel("Estimate", estimate, estimate - margin, estimate + margin),
        panel("Kish’s ESS", kish, include=both),
        panel("Effective size", size, include=both),
    ]
    what = f"{'proportion' if means.terms[term][1] else 'mean'} of {term_name(view, means, term)}"
    return page.figure(
        f"The weighted {what}{view.when} with its 95% confidence band, Kish’s ESS, and the effective size "
        f"for that estimate{view.for_focus}.",
        "Three line charts of the estimate, Kish’s ESS and the effective size over time. The section on "
        "outcomes has the values.",
        LazyPicture("lines", timeline=line, panels=panels, height=1.7),
        note,
    )


def summary(page: Composer, view: View) -> list[Table]:
    return list(outcome_tables.estimate_tables(page, view, Means(view))) if has_section(view) else []


def section(page: Composer, view: View, found: Sequence[Finding]) -> None:
    page.heading("Precision of the outcomes")
    means = Means(view)
    tables = list(outcome_tables.estimate_tables(page, view, means))
    difference = outcome_tables.difference_table(page, view, means)
    page.say(
        f"{citing('give', *tables)} each estimate with the size of a simple random sample that would be as "
        "precise. Kish’s ESS, beside it, is what the inequality of the weights alone would leave.",
        f"{citing('give', difference)} the difference between the groups." if difference else "",
        *view.tell([finding for finding in found if finding.code != "truncated-difference"]),
    )
    page.add(*tables, difference)
    if sets := outcome_tables.sets_table(page, view, means):
        page.say(f"{citing('show', sets)} how the estimates depend on the weights that are used.")
        page.add(sets)
    told = view.sentences([finding for finding in found if finding.code == "truncated-difference"])
    if table := outcome_tables.truncation_table(page, view, means):
        page.say(
            f"{citing('show', table)} the price of truncating the weights: what the ESS gains has to be set "
            "against how far the estimate moves.",
            *told,
        )
        page.add(table)


def _how(study: Study) -> str:
    """Where the variance comes from."""
    return "given" if study.description.estimated_by else "replicates" if study.options.replicates else "own"


def caveats(views: Sequence[View]) -> Iterator[Text]:
    own = [view.study for view in views if _how(view.study) == "own"]
    fixed_weights = " Their standard errors treat the weights as known." * bool(own)
    after_events = any(view.study.options.event for view in views)  # Their caveat has just said as much.
    yield point(
        "The outcomes’ means are only a check, too."
        if after_events
        else "The estimates are a check on the weights, not the study’s analysis.",
        f"They are crude weighted means.{fixed_weights} An effective size holds for one estimate; it may "
        "exceed *n*, and with few degrees of freedom or a rare outcome it is itself uncertain.",
    )
    if any(not study.has_arms and (study.has_design or not study.timed) for study in own):
        yield point(
            "Calibration is invisible in a table of weights.",
            "If the weights were raked or calibrated, an outcome that is related to those margins is more "
            "precise than is shown here, and can be many times so.",
        )
    if any(view.study.repeated for view in views):
        yield point("Each error is that of one set of weights.", "It leaves out how much the sets differ.")


def _variance(view: View) -> Text:
    study, options = view.study, view.study.options
    if by := study.description.estimated_by:
        return text(
            f"Estimates, standard errors and degrees of freedom were computed from the whole design by {by} "
            "(Lumley 2010). Other weights, such as truncated ones, have the estimate alone."
        )
    if options.replicates:
        given = str(options.replicate_scale).replace(" ", "").lower()
        number = "" if given in _SCALES else as_given(float(given.removeprefix("fay=")))
        factor = _SCALES.get(given) or (f"1/(*R*(1 − {number})^{{2}})" if "fay" in given else number)
        return maths(
            f"The variance of a mean *m* is {factor} times Σ(*m*_{{r}} − *m*)^{{2}} over the *R* replicate "
            "weights (Rust and Rao 1996), with *R* − 1 degrees of freedom. Other weights, such as truncated "
            "ones, have the estimate alone."
        )
    unit, units = unit_of(study), units_of(study)
    parts = [
        f"{units} sampled independently{' within strata' * bool(options.strata)}",
        "a finite population correction" if options.fpc else "no finite population correction",
    ]
    lonely = f" A stratum with one {unit} adds the square of its influence." * view.has("lonely-strata")
    return text(
        f"Variances are by linearization (Binder 1983), with {listed(parts)}. Rows that do not enter an "
        f"estimate stay in the design. The degrees of freedom are the {units} that enter it, less "
        f"{'their strata' if options.strata else 'one'}.{lonely}"
    )


def methods(views: Sequence[View]) -> Iterator[Wording]:
    yield maths("An outcome’s estimate is its weighted mean over the *n* contributors who have a value.")
    yield from dict.fromkeys(map(_variance, views))
    yield maths(
        "The effective size is *s*^{2} over the variance of the estimate, where *s*^{2} is *n*/(*n* − 1) "
        "times the weighted variance of the outcome. The design effect is *n* over the effective size, and "
        "the margin is the standard error times the 97.5th percentile of *t*."
    )
    if any(view.study.compared_groups for view in views):
        yield "The error of a difference allows for the covariance of the two means."


def rules(views: Sequence[View]) -> Iterator[str]:
    yield f"an estimate with fewer than {FEW_DF} degrees of freedom or an ESS under {SMALL_ESS}"
    if any(view.study.has_arms and view.study.percents for view in views):
        yield "a truncation that moves a difference by a tenth of its standard error"


def references(views: Sequence[View]) -> Iterator[Reference]:
    return ({"own": _BINDER, "replicates": _RUST, "given": _LUMLEY}[_how(view.study)] for view in views)
