"""Every individual's statistics in every set of importance draws."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from essreport.analysis.aliases import aliases, noun_of
from essreport.analysis.grid import categories, frame, whole_numbers
from essreport.analysis.kernels.growth import growth_steps
from essreport.analysis.kernels.individuals import STATUSES, analyse_block
from essreport.analysis.kernels.pareto import FEWEST_DRAWS, k_threshold
from essreport.model.rows import Draws
from essreport.model.study import Study
from essreport.support.arrays import Columns, finite, joined, places_in

LOW_FRACTION = 0.10
LOW_PART_OF_MEDIAN = 0.5
_K_REASONS = ("few_draws", "tied_tail", "no_ess", "smoothed")


class Individuals(NamedTuple):
    """Each individual's statistics in one set of draws, in reporting order."""

    ids: pa.Array
    columns: Columns
    steps: list[int]
    """The numbers of first draws at which they were taken too."""


def is_of_likelihood(study: Study) -> bool:
    """Whether the weights estimate a likelihood, even if only up to a constant."""
    return not (study.options.normalized or study.description.purpose)


def has_level(study: Study) -> bool:
    return study.options.gives_likelihood and is_of_likelihood(study)


def of_one_number(study: Study) -> bool:
    """Whether all sets estimate the same likelihood."""
    return study.options.sets_are in ("proposals", "runs")


@dataclass(frozen=True)
class Sample:
    study: Study
    ids: pd.Series
    """Set after set."""
    person: np.ndarray
    """A code for each of `ids`."""
    sets: tuple[Columns, ...]
    """The columns of the table `individuals`."""
    measured: tuple[Individuals, ...]

    def rows(self, position: int) -> np.ndarray:
        """Where a set's individuals are in `ids`, `person` and `individuals`."""
        sizes = [len(columns["ess"]) for columns in self.sets]
        return sum(sizes[:position]) + np.arange(sizes[position])

    def people(self, rows: np.ndarray) -> dict[str, Any]:
        return {name: self.individuals[name].array.take(rows) for name in ("id", "alias")}

    @cached_property
    def focus(self) -> int:
        """The set with the lowest median ESS per draw."""
        fractions = (columns["ess_fraction"][columns["status"] == 0] for columns in self.sets)
        return int(np.argmin([np.median(own) if len(own) else np.inf for own in fractions]))

    def table(self, parts: Sequence[Mapping[str, Any]], **first: object) -> pd.DataFrame:
        """From each set's columns, or from its one row of numbers."""
        sizes = [np.size(next(iter(part.values()))) for part in parts]
        names = categories([name for name, _ in self.study.sets])
        keys = {"set": pd.Categorical.from_codes(np.repeat(np.arange(len(parts)), sizes), dtype=names)}
        return frame(keys | first | {name: np.hstack([part[name] for part in parts]) for name in parts[0]})

    @cached_property
    def individuals(self) -> pd.DataFrame:
        # Lowest ESS fraction in the set in focus first, so that the table of the lowest reads A, B, C.
        fraction, own = np.full(self.study.people or 0, np.inf), self.sets[self.focus]["ess_fraction"]
        fraction[self.person[self.rows(self.focus)]] = np.nan_to_num(own, nan=-1)
        alias = aliases(noun_of(self.study), places_in(np.argsort(fraction, kind="stable"))[self.person])
        table = self.table(self.sets, id=self.ids.array, alias=alias)
        table["n_half"] = whole_numbers(table["n_half"].to_numpy())
        for name, labels in (("status", STATUSES), ("pareto_k_reason", _K_REASONS)):
            table[name] = pd.Categorical.from_codes(table[name], labels)
        return table


def _measured(draws: Draws) -> list[Individuals]:
    sets = []
    for draw_set in draws.sets:
        steps = growth_steps(draw_set.fewest_in_order())
        blocks = draw_set.map_blocks(partial(analyse_block, draw_set.log, steps, draws.study.options.effects))
        columns = joined(blocks)
        units = columns.pop("unit")
        order = draws.ids.order(units)
        ordered = {name: values[order] for name, values in columns.items()}
        sets.append(Individuals(draws.ids.labels(units[order]), ordered, steps))
    return sets


def sample_of(draws: Draws) -> Sample:
    sets = _measured(draws)
    order = [at for at, one in enumerate(sets) if len(one.ids)]  # A subset can leave a set without draws.
    if of_one_number(draws.study):
        order.sort(key=lambda at: sets[at].columns["draws"].max())
    names, sets = tuple(draws.study.sets[at] for at in order), [sets[at] for at in order]
    ids = pa.concat_arrays([one.ids for one in sets]).to_pandas()
    person, distinct = (np.arange(len(ids)), ids) if len(sets) == 1 else pd.factorize(ids)
    study = replace(draws.study, sets=names, people=len(distinct))
    return Sample(study, ids, person, tuple(_columns(one.columns, study) for one in sets), tuple(sets))


def _columns(columns: Columns, study: Study) -> Columns:
    draws, ess, ok = columns["draws"], columns["ess"], columns["status"] == 0
    given = study.description.pareto_k
    k = finite(columns["pareto_k"] if given is None else np.array(given, float))
    no_k = np.select([~ok, draws < FEWEST_DRAWS, given is None], [2, 0, 1], 3)
    if not has_level(study):
        columns["log_likelihood"] = np.full(len(ess), np.nan)
    fraction = ess / draws
    median = np.median(fraction[ok]) if ok.any() else 0
    variance = np.square(columns["mcse"])
    return {
        "draws": draws,
        "n_zero": columns["n_zero"],
        "ess": ess,
        "ess_fraction": fraction,
        **{name: columns[name] for name in ("max_share", "n_half", "log_likelihood", "mcse")},
        "variance_share": variance / np.nansum(variance),
        "pareto_k": k,
        "k_threshold": k_threshold(draws),
        "pareto_k_reason": np.where(np.isnan(k), no_k, -1),
        "low": ~(fraction >= max(LOW_FRACTION, LOW_PART_OF_MEDIAN * median)),
        "status": columns["status"],
    }
