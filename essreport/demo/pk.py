"""A one-compartment model of an oral dose, whose likelihood is estimated by importance sampling."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

DOSE_MG = 320.0
TYPICAL = np.array([1.5, 2.8, 32.0])
"""Absorption rate (1/h), clearance (L/h) and volume (L)."""
BETWEEN_SD = np.array([0.5, 0.3, 0.2])
"""Standard deviations of the three random effects, on the log scale."""
RESIDUAL_SD = 0.15
"""Of the log concentration."""

_RICH_HOURS = np.array([0.25, 0.5, 1, 2, 4, 8, 12, 24])
_SPARSE_HOURS = np.array([2.0, 12])
_DEGREES_OF_FREEDOM = 8


@dataclass(frozen=True)
class Subject:
    hours: np.ndarray
    log_concentrations: np.ndarray


def simulate_subjects(subjects: int = 60, seed: int = 1) -> list[Subject]:
    """Two in three give eight blood samples, and the others two."""
    random = np.random.default_rng([seed, 0])
    simulated = []
    for number in range(subjects):
        hours = _SPARSE_HOURS if number % 3 == 2 else _RICH_HOURS
        truth = _log_curve(random.normal(0, BETWEEN_SD, (1, 3)), hours)[0]
        simulated.append(Subject(hours, random.normal(truth, RESIDUAL_SD)))
    return simulated


def simulate_pk(subjects: int = 60, draws: int = 500, seed: int = 1) -> pd.DataFrame:
    """A row per subject, proposal and draw, with the log of integrand over proposal density.

    The poor proposal is the population distribution, which ignores the subject's own data. The good one
    is a t distribution at the subject's conditional mode, scaled by the curvature there.
    """
    random = np.random.default_rng([seed, 1])
    tables = []
    for proposal, sample in (("poor", _from_population), ("good", _from_mode)):
        for number, subject in enumerate(simulate_subjects(subjects, seed)):
            effects, log_density = sample(random, subject, draws)
            log_ratio = (_log_joint(effects, subject) - log_density).round(4)
            name = f"PK{301 + number}"
            tables.append(pd.DataFrame({"subject": name, "proposal": proposal, "log_ratio": log_ratio}))
    return pd.concat(tables, ignore_index=True)


def _log_curve(effects: np.ndarray, hours: np.ndarray) -> np.ndarray:
    """Log concentrations, with a row for each row of random effects."""
    absorption, clearance, volume = (TYPICAL * np.exp(effects)).T[:, :, None]
    elimination = clearance / volume
    # The difference of two exponentials, in a form that cannot underflow for a draw far in the tail.
    gap, slower = np.abs(absorption - elimination), np.minimum(absorption, elimination)
    return np.log(DOSE_MG * absorption / volume * -np.expm1(-gap * hours) / gap) - slower * hours


def _log_normal(deviations: np.ndarray, sd: np.ndarray | float) -> np.ndarray:
    return (-0.5 * (deviations / sd) ** 2 - np.log(sd * math.sqrt(2 * math.pi))).sum(axis=1)


def _log_joint(effects: np.ndarray, subject: Subject) -> np.ndarray:
    residuals = subject.log_concentrations - _log_curve(effects, subject.hours)
    return _log_normal(residuals, RESIDUAL_SD) + _log_normal(effects, BETWEEN_SD)


def _from_population(random: np.random.Generator, _: Subject, draws: int) -> tuple[np.ndarray, np.ndarray]:
    effects = random.normal(0, BETWEEN_SD, (draws, 3))
    return effects, _log_normal(effects, BETWEEN_SD)


def _from_mode(random: np.random.Generator, subject: Subject, draws: int) -> tuple[np.ndarray, np.ndarray]:
    mode, curvature = _conditional_mode(subject)
    scale, nu = np.linalg.cholesky(np.linalg.inv(curvature)), _DEGREES_OF_FREEDOM
    standard = random.normal(size=(draws, 3)) / np.sqrt(random.chisquare(nu, (draws, 1)) / nu)
    constant = math.lgamma((nu + 3) / 2) - math.lgamma(nu / 2) - 1.5 * math.log(nu * math.pi)
    log_density = constant - (nu + 3) / 2 * np.log1p((standard**2).sum(axis=1) / nu)
    return mode + standard @ scale.T, log_density - np.log(np.diag(scale)).sum()


def _conditional_mode(subject: Subject) -> tuple[np.ndarray, np.ndarray]:
    """The most probable random effects and the curvature there, by damped Gauss-Newton steps."""
    mode, nudges = np.zeros(3), 1e-5 * np.eye(3)
    for _ in range(20):
        curves = _log_curve(np.vstack([mode, mode + nudges, mode - nudges]), subject.hours)
        slopes = (curves[1:4] - curves[4:]) / 2e-5 / RESIDUAL_SD
        curvature = slopes @ slopes.T + np.diag(BETWEEN_SD**-2)
        gradient = slopes @ (subject.log_concentrations - curves[0]) / RESIDUAL_SD - mode / BETWEEN_SD**2
        mode = mode + 0.7 * np.linalg.solve(curvature, gradient)
    return mode, curvature
