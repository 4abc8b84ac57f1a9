"""A design's sampling units within their strata, and the variance of a total over them."""

from typing import NamedTuple

import numpy as np

from essreport.analysis.kernels.scales import Scale
from essreport.model.labels import label_text
from essreport.model.rows import DesignFault, Visits
from essreport.support.arrays import crossed

_FPC = "Give each stratum one value: its number of {unit} in the population, or the fraction sampled."


class Sampling(NamedTuple):
    """A unit is a cluster, else a person, else a row. Each time has units and strata of its own."""

    unit: np.ndarray
    """Of each row, whether or not it contributes."""
    stratum: np.ndarray
    """Of each unit."""
    time: np.ndarray
    """Of each stratum, as are the rest."""
    size: np.ndarray
    fraction: np.ndarray


def sampling_of(visits: Visits) -> Sampling:
    rows, steps = visits.rows, visits.steps()
    of_row, time, _ = crossed(steps, rows.get("strata", np.zeros_like(steps)))
    unit, stratum = np.arange(len(steps)), of_row
    if owner := next((name for name in ("cluster", "person") if name in rows), None):
        unit, stratum, _ = crossed(of_row, rows[owner])
    size = np.bincount(stratum, minlength=len(time))
    fraction = _fractions(visits, of_row, size) if "fpc" in rows else np.zeros(len(time))
    return Sampling(unit, stratum, time, size, fraction)


def fault_at(visits: Visits, row: int, problem: str, *values: object) -> DesignFault:
    time, unit = visits.times.start + int(visits.steps()[row]), int(visits.rows["unit"][row])
    return DesignFault(time, unit, problem, *map(label_text, values))


def _fractions(visits: Visits, stratum: np.ndarray, size: np.ndarray) -> np.ndarray:
    rows, own = visits.rows, np.full(len(size), np.nan)
    fpc, units = rows["fpc"], "clusters" if "cluster" in rows else "people" if "person" in rows else "rows"
    known, whose = ~np.isnan(fpc), "that row's stratum" if "strata" in rows else "the sample"
    own[stratum[known][::-1]] = fpc[known][::-1]
    are_counts = (own > 1).any()
    faults = {
        "no value in {where}, which has a weight": ~known & ~np.isnan(rows["weight"]),
        f"{{0}} in {{where}}, but {{1}} elsewhere in {whose}": known & (fpc != own[stratum]),
        "{0} in {where}, which is negative": fpc < 0,
        f"{{0}} in {{where}}, but {whose} already has {{size}} {units}": are_counts & (own < size)[stratum],
    }
    for problem, faulty in faults.items():
        if faulty.any():
            row = int(faulty.argmax())
            problem = problem.replace("{size}", f"{size[stratum[row]]:,}")
            message = f"Column {{fpc}} has {problem}. {_FPC.format(unit=units)}"
            raise fault_at(visits, row, message, fpc[row], own[stratum[row]])
    return np.nan_to_num(size / own if are_counts else own)


class Domains:
    """The cells of a design, by time and group. Values are given for pairs of a unit and a group."""

    def __init__(
        self, sampling: Sampling, unit: np.ndarray, group: np.ndarray, shape: tuple[int, int]
    ) -> None:
        self._block, stratum, group = crossed(sampling.stratum[unit], group)
        self._cell, self._n_cells = sampling.time[stratum] * shape[1] + group, shape[0] * shape[1]
        self._size = size = sampling.size[stratum]
        self._absent = size - np.bincount(self._block, minlength=len(size))
        self._factor = (1 - sampling.fraction[stratum]) * size / np.maximum(size - 1, 1)
        self.cell = self._cell[self._block]
        """Of each pair."""

    def variance(self, values: np.ndarray) -> np.ndarray:
        """Of each cell's total. The only unit of a stratum is measured from 0, the mean of all influences."""
        block, size = self._block, self._size
        mean = np.where(size > 1, np.bincount(block, values, len(size)) / size, 0)
        scatter = np.bincount(block, np.square(values - mean[block]), len(size)) + self._absent * mean**2
        return np.bincount(self._cell, self._factor * scatter, self._n_cells)

    def counts(self, present: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's units and strata, among those with a pair that is present."""
        units = np.bincount(self._block, present, len(self._size))
        return np.bincount(self._cell, units, self._n_cells), np.bincount(
            self._cell, units > 0, self._n_cells
        )


@np.errstate(all="ignore")
def describe_strata(scale: Scale, visits: Visits) -> dict[str, np.ndarray]:
    """By time, over the strata that have a contributor."""
    sampling, n_times = sampling_of(visits), len(visits.times)
    used = np.zeros(len(sampling.size), bool)
    used[sampling.stratum[sampling.unit[scale.contributes(visits.rows["weight"])]]] = True
    time, size, fraction = (values[used] for values in sampling[2:])
    sampled = np.bincount(time, size, n_times) / np.bincount(time, size / fraction, n_times)
    return {
        "n_strata": np.bincount(time, minlength=n_times),
        "n_lonely": np.bincount(time[(size == 1) & (fraction < 1)], minlength=n_times),
        "sampling_fraction": sampled if "fpc" in visits.rows else np.full(n_times, np.nan),
    }
