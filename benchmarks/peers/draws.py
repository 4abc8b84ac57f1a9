"""ESS and Pareto k of a matrix of log ratios with a row per individual."""

from collections.abc import Callable
from typing import Any

import numpy as np


def essreport(path: str, explain: bool) -> Callable[[], list[Any]]:
    from essreport import diagnose

    logs = np.load(path)

    def work() -> list[Any]:
        individuals = diagnose(logs, kind="importance", log=True, draws_in="columns").individuals
        return [individuals["ess"], individuals["pareto_k"]]

    return work


def arviz_stats(path: str, explain: bool) -> Callable[[], list[Any]]:
    """Its k differs from loo's by design, so only the ESS is compared."""
    from arviz_stats.base import array_stats

    logs = np.load(path)

    def work() -> list[Any]:
        weights = np.exp(logs - logs.max(axis=1, keepdims=True))
        array_stats.pareto_khat(weights, chain_axis=None, draw_axis=1, r_eff=1, tail="right")
        return [weights.sum(axis=1) ** 2 / np.einsum("ij,ij->i", weights, weights)]

    return work
