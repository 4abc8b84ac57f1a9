"""The rows of `estimates` and `contrasts` that are about outcomes, read by key."""

from functools import cached_property

import numpy as np
import pandas as pd

from essreport.analysis.keyed import Keyed, floats, highest_at, rows_of_set

Term = tuple[str, str | None]
"""An outcome, and its level if it is a factor."""


class Means:
    """Arrays are by percent, time, cell and term, for one set. What is lost reads as NaN."""

    def __init__(self, view: Keyed, name: str | None = None) -> None:
        self.view, self._set, options = view, name or view.focus, view.study.options
        self.percents = [0.0, *view.study.percents]
        rows = view.tables["estimates"]
        rows = rows[rows["outcome"].isin(options.outcome)]
        order = rows.groupby(["outcome", "level"], dropna=False)["term"].min().astype(float)
        terms = [
            (name, level if pd.notna(level) else None)
            for name, level in order.sort_values(kind="stable").index
        ]
        self._all: list[Term] = sorted(terms, key=lambda term: options.outcome.index(term[0]))
        self.arms = view.study.has_arms or view.cloned
        self._kept: dict[str, tuple[pd.DataFrame, tuple[np.ndarray, ...]]] = {}

    @cached_property
    def terms(self) -> list[Term]:
        """One level of two says all there is to say."""
        outcomes = [outcome for outcome, _ in self._all]
        return [
            term
            for at, term in enumerate(self._all)
            if outcomes.count(term[0]) != 2 or outcomes.index(term[0]) < at
        ]

    def _locate(self, table: str) -> tuple[pd.DataFrame, tuple[np.ndarray, ...]]:
        if table not in self._kept:
            rows = rows_of_set(self.view.tables[table], self._set)
            term = np.full(len(rows), -1)
            for at, (outcome, level) in enumerate(self.terms):
                own = rows["level"].isna() if level is None else rows["level"].isin([level])
                term[(rows["outcome"].isin([outcome]) & own).to_numpy(bool)] = at
            times = pd.Index(self.view.times)
            keys = np.array(
                [
                    pd.Index(self.percents).get_indexer(rows["percent"]),
                    times.get_indexer(rows["time"]) if self.view.study.timed else 0 * term,
                    rows["group"].array.codes.astype(int) + 1 if "group" in rows else 0 * term,
                    term,
                ]
            )
            found = (keys >= 0).all(axis=0)
            self._kept[table] = rows[found], tuple(keys[:, found])
        return self._kept[table]

    def _read(self, column: str, table: str) -> np.ndarray:
        (rows, keys), view = self._locate(table), self.view
        shape = (
            len(self.percents),
            len(view.times),
            len(view.groups) if "group" in rows else 1,
            len(self.terms),
        )
        values = np.full(shape, np.nan)
        values[keys] = rows[column].array.codes if column == "reason" else floats(rows[column])
        return values

    @cached_property
    def _lost(self) -> np.ndarray:
        """An estimate goes with its count, and with its cell."""
        cells = self.view.by_set("n")[self.view.study.weight_names.index(self._set)]
        return np.isnan(self._read("n", "estimates") + cells[..., None])

    def __getitem__(self, column: str) -> np.ndarray:
        return np.where(self._lost, np.nan, self._read(column, "estimates"))

    def difference(self, column: str) -> np.ndarray:
        """By percent, time and term. With one group's mean it would give the other's away."""
        lost = self._lost[:, :, np.add(self.view.study.compared_groups, 1)].any(axis=2)
        return np.where(lost, np.nan, self._read(column, "contrasts")[:, :, 0])

    @cached_property
    def main_cells(self) -> list[int]:
        """The arms, the treated one first, or the whole sample."""
        return self.view.arms if self.arms else [0]

    @cached_property
    def weakest(self) -> tuple[int, int, int]:
        """The time to speak of, and the main cell and the term whose effective size is lowest then."""
        if not self.terms:
            return 0, 0, 0
        sizes = self["effective_size"][0][:, self.main_cells]
        known = ~np.isnan(sizes)
        whole = known.all(axis=1).any(axis=1)
        time = self.view.time_to_tell(whole if whole.any() else known.any(axis=(1, 2)))
        cell, term = highest_at(-sizes[time])
        return time, self.main_cells[cell], int(term)
