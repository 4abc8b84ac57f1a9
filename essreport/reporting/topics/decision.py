"""Importance sampling: what to do next."""

from typing import Any

from essreport.analysis.sample import is_of_likelihood
from essreport.errors import count
from essreport.model.result import Finding
from essreport.reporting.names import Names
from essreport.reporting.numbers import as_given, fixed, span
from essreport.reporting.topics.sampling import M2LL, small
from essreport.reporting.view import View

_PROPOSAL = "improve the proposal, so that it has the integrand’s centre and scale, and draw again"


def next_step(f: Finding, x: Any, names: Names) -> str:
    study, own = names.study, names.the_set(f.set or "")
    if x.step == "same-individuals":
        return f"What to do: repeat the sampling with the same individuals in all the {names.sets_are}."
    step = _for_likelihood(x, names) if is_of_likelihood(study) else _for_others(x, names)
    if x.step == "repair":
        step = "find out why weights are missing, infinite or all zero, and draw again."
    if x.suspect is not None:
        check = " Confirm the result with a further, wider proposal." * (x.step != "better-proposal")
        return (
            f"What to do: do not report the estimate from {names.the_set(x.suspect)}. With {own},"
            f" {step}{check}"
        )
    if len(study.sets) == 1 or (
        x.step == "none" and not is_of_likelihood(study) and study.sets_are != "proposals"
    ):
        return f"What to do: {step}"
    if study.sets_are == "proposals":
        return f"What to do: prefer {own}. With it, {step}"
    even = x.step == "none" and study.sets_are != "runs"
    return f"What to do: {f'even with {own}, the least precise' if even else f'with {own}'}, {step}"


def _for_likelihood(x: Any, names: Names) -> str:
    each, target = " for each individual" * (names.study.people != 1), as_given(x.target)
    needed = (
        f"{'at least' if x.n_high_k or x.step == 'better-proposal' else 'about'} {fixed(x.draws_needed)}"
        f" draws{each}"
    )
    if x.step == "better-proposal":
        short = x.draws_needed is not None and (x.mcse or 0) > x.target
        return (
            f"{_PROPOSAL}."
            + f" With the present one, a Monte Carlo error of {target} would take {needed}." * short
        )
    if x.step == "more-draws":
        return (
            f"take {needed}, in place of {span(x.draws_min, x.draws_max, fixed)}, to bring the Monte Carlo"
            f" error of {M2LL} from {small(x.mcse)} to {target}."
        )
    estimate = (
        M2LL if x.minus2_log_likelihood is None else f"the {M2LL} of {fixed(x.minus2_log_likelihood, 2)}"
    )
    check = " A second, wider proposal would show whether the draws miss part of the integrand."
    check *= x.suspect is None and not (x.confirmed and names.study.sets_are == "proposals")
    return (
        f"no more draws are needed: {estimate} has a Monte Carlo error of {small(x.mcse)}, and the aim was"
        f" {target}.{check}"
    )


def _for_others(x: Any, names: Names) -> str:
    description = names.study.description
    if x.step == "none":
        return "nothing in these weights calls for more draws or another proposal."
    if description.purpose == "leave-one-out" and x.n_high_k:
        return (
            "refit the model without each observation whose Pareto k is high"
            f" ({count(int(x.n_high_k), 'refit')}), or use K-fold cross-validation."
        )
    if description.purpose == "leave-one-out":
        return "take more posterior draws, or refit the model without each observation whose ESS is low."
    if description.resamples and (x.draws_needed or 0) > (x.draws_max or 0):
        return (
            "run another iteration, with a proposal made from these"
            f" resamples{' and widened' * bool(x.n_high_k)}. With the present one, an ESS of"
            f" {fixed(description.resamples)} would take"
            f" {'at least' if x.step == 'better-proposal' else 'about'} {fixed(x.draws_needed)} draws."
        )
    return (
        f"{_PROPOSAL}."
        if x.step == "better-proposal"
        else "take more draws, or bring the proposal closer to the target."
    )


def has_section(view: View) -> bool:
    return False
