"""How many draws were counted."""

from collections.abc import Iterator, Sequence

from essreport.errors import count
from essreport.model.result import Finding
from essreport.reporting.composer import Composer, Reference
from essreport.reporting.topics import counts
from essreport.reporting.view import View

lookalike_labels, not_converged = counts.lookalike_labels, counts.not_converged
_SOURCES = {
    "resampling": Reference(
        "Dosne et al. 2016",
        "Dosne AG, Bergstrand M, Harling K, Karlsson MO. Improving the estimation of parameter uncertainty "
        "distributions in nonlinear mixed effects models using sampling importance resampling. Journal of "
        "Pharmacokinetics and Pharmacodynamics. 2016;43(6):583–596.",
    ),
    "leave-one-out": Reference(
        "Vehtari et al. 2017",
        "Vehtari A, Gelman A, Gabry J. Practical Bayesian model evaluation using leave-one-out"
        " cross-validation and WAIC. Statistics and Computing. 2017;27(5):1413–1432.",
    ),
}


def closing_section(page: Composer, view: View, found: Sequence[Finding]) -> None:
    study = view.study
    sets = f", in {len(study.sets):,} {view.names.sets_are}" if len(study.sets) > 1 else ""
    whose = "" if study.people == 1 else f" for {count(study.people or 0, 'individual')}"
    counted = f"There {'is' if study.rows == 1 else 'are'} {count(study.rows, 'draw')}{whose}{sets}."
    if view.has("undefined-individuals") and whose:
        counted += " Those with no ESS are counted in the tables and left out of the quantiles."
    if outside := study.rows_outside_subset:
        counted += (
            f" Left out for lying outside the subset ({'; '.join(study.options.subset)}):"
            f" {count(outside, 'draw' if study.layout == 'long' else 'row')}. The results hold for the rest"
            " alone, and are biased if what was left out would have had other weights."
        )
    counts.counted_section(page, view, counted, found)


def methods(views: Sequence[View]) -> Iterator[str]:
    purposes = {view.study.description.purpose for view in views}
    if "resampling" in purposes:
        yield (
            "The weights are those of sampling importance resampling (Dosne et al. 2016), and give no"
            " likelihood."
        )
    if "leave-one-out" in purposes:
        yield "The weights are leave-one-out ratios (Vehtari et al. 2017), and give no likelihood."


def references(views: Sequence[View]) -> Iterator[Reference]:
    return (_SOURCES[purpose] for view in views if (purpose := view.study.description.purpose))
