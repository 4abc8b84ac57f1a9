"""Which cells are hidden, and how counts and other numbers are rounded."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from essreport.analysis.grid import whole_numbers
from essreport.analysis.keyed import Keyed, floats
from essreport.options import AnalysisOptions

DIGITS = 3
_KEYS = (
    "set", "time", "time_from", "time_to", "group", "role", "percent", "heaviest_percent", "outcome",
    "covariate", "level", "term", "measure", "binary", "unscalable", "target", "of_group", "less_group",
)  # fmt: skip


def limits_of(options: AnalysisOptions) -> tuple[int, int]:
    """The least count that is shown, and what it is rounded to. No count that is not 0 is shown as 0."""
    base = options.round_to or 5
    return max(options.redact_below or 1, (base + 1) // 2), base


def blurred(values: Any) -> np.ndarray:
    """A mean with all its digits is a fraction, whose denominator is a count."""
    values = floats(values) if isinstance(values, pd.Series) else np.asarray(values, float)
    exponent = DIGITS - 1 - np.floor(np.log10(np.where(values == 0, 1, np.abs(values))))
    up, down = 10.0 ** np.maximum(exponent, 0), 10.0 ** np.maximum(-exponent, 0)
    return np.round(values * up / down) * down / up


def beside(other: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The values, where the other number is known."""
    return np.where(np.isfinite(other), values, np.nan)


class Rule:
    """Arrays are by set, time and cell."""

    def __init__(self, view: Keyed) -> None:
        self.view = view
        self.least, self.base = limits_of(view.study.options)
        self.size = view.by_set("n_people" if "n_people" in view.tables["cells"] else "n")
        self.least_rows = self.least
        self.hidden = self.with_pool(self.size, self.is_small(self.size))
        # Other counts are of rows, and a person in several trials has several.
        self.rows_each = view.by_set("n") / self.size
        each = np.where(self.hidden, 1, self.rows_each)[..., int(view.cloned) :]
        self.least_rows = int(np.ceil(self.least * np.fmax.reduce(each, axis=None, initial=1) - 1e-9))

    def is_small(self, counts: Any) -> Any:
        return (counts > 0) & (counts < self.least_rows)

    def with_pool(self, counts: np.ndarray, hidden: np.ndarray) -> np.ndarray:
        """The pooled cell, less the groups that are shown, must not leave a small count."""
        groups, hidden = np.nan_to_num(counts[..., 1:]), hidden.copy()
        # Someone in two groups is in the pooled count once.
        left = counts[..., 0] - (groups * ~hidden[..., 1:]).sum(axis=-1)
        hidden[..., 0] |= (hidden[..., 1:] & (groups > 0)).any(axis=-1) & (left < self.least_rows)
        return hidden

    def rounded(self, values: Any) -> Any:
        """Halves go up, also where arithmetic left 12.5 a hair short."""
        return np.floor(values / self.base + 0.5 + 1e-9) * self.base

    def count(self, values: Any, hidden: Any = False) -> np.ndarray:
        values = floats(values) if isinstance(values, pd.Series) else values
        return np.where(hidden | self.is_small(values), np.nan, self.rounded(values))

    def at(self, rows: pd.DataFrame) -> tuple[np.ndarray, ...]:
        """Each row's set, time and cell. A time that is not among the reported ones is the horizon."""
        zeros = np.zeros(len(rows), int)
        times = pd.Index(self.view.times).get_indexer(rows["time"]) if "time" in rows else zeros - 1
        cells = rows["group"].array.codes.astype(int) + 1 if "group" in rows else zeros
        sets = rows["set"].array.codes.astype(int) if "set" in rows else zeros
        return sets, np.where(times < 0, self.view.horizon, times), cells

    def hidden_with_pool(self, rows: pd.DataFrame, counts: np.ndarray, hidden: np.ndarray) -> np.ndarray:
        """`with_pool` for a table's rows. Rows that differ only by their group belong together."""
        keys = [key for key in _KEYS if key in rows and key != "group"]
        at = rows.groupby(keys, dropna=False, observed=True).ngroup().to_numpy(), self.at(rows)[2]
        laid_out = np.zeros((2, len(rows), len(self.view.groups)))
        laid_out[0][at], laid_out[1][at] = counts, hidden
        return self.with_pool(laid_out[0], laid_out[1] > 0)[at]


def spread_of(rows_each: Any, n: Any, mean: Any, sd: Any, low: Any, high: Any) -> dict[str, np.ndarray]:
    """A mean and an SD, unless one person may be most of the variance, since they would give that weight."""
    telling = np.fmax(high - mean, mean - low) > np.sqrt((n - 1) / 2 / rows_each) * sd * (1 + 1e-9)
    return {
        name: np.where(telling & (sd > 0), np.nan, blurred(one)) for name, one in (("mean", mean), ("sd", sd))
    }


def only(rows: pd.DataFrame, shown: Mapping[str, Any], hidden: Any = False) -> pd.DataFrame:
    """The table's keys and these columns, which are empty in the `hidden` rows. All others are empty."""
    columns, hidden = {}, np.broadcast_to(hidden, len(rows))
    for name, column in rows.items():
        if name in _KEYS:
            columns[name] = column.array
        elif column.dtype.kind not in "iuf":
            columns[name] = column.mask(hidden | (name not in shown)).array
        else:
            values = np.where(hidden, np.nan, np.ravel(shown.get(str(name), np.nan)))
            columns[name] = whole_numbers(values) if column.dtype.kind in "iu" else values
    return pd.DataFrame(columns)


def blanked(rows: pd.DataFrame, hidden: Any, **replaced: np.ndarray) -> pd.DataFrame:
    """For a table that was made from rounded numbers, so that all its columns may be shown."""
    numbers = {str(name): floats(column) for name, column in rows.items() if column.dtype.kind in "iuf"}
    return only(rows, numbers | replaced, hidden.ravel())
