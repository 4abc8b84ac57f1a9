"""One analysis as the topics see it: its tables by key, its names, and how much of it a page can show."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from essreport.analysis.aliases import noun_of
from essreport.analysis.keyed import Keyed, people_of
from essreport.analysis.suppression.rule import limits_of
from essreport.analysis.thresholds import NOTICEABLE
from essreport.model import limits
from essreport.model.labels import plain_label
from essreport.model.result import Analysis, Finding
from essreport.model.topics import kind_of
from essreport.reporting.composer import Cells
from essreport.reporting.document import Text, maths
from essreport.reporting.figures.picture import Timeline
from essreport.reporting.names import Names
from essreport.reporting.numbers import DASH
from essreport.reporting.topics import sentence

IN_JSON, IN_JSON_AND_CSV = "; the JSON result has them all", "; the JSON and CSV results have them all"
NO_ESS = "undefined: no contributor has a positive weight"
MOST_ROWS = 40
QUANTILE_TITLES = {"min": "Min.", "p01": "1st", "max": "Max."} | {
    f"p{p:02}": f"{p}th" for p in (5, 25, 50, 75, 95, 99)
}
_MOST_POINTS = 600
_ROUND_STEPS = [step * 10**power for power in range(7) for step in (1, 2, 3, 4, 5, 6, 8)]


def thinned(size: int, most: int, keep: Sequence[int] = ()) -> np.ndarray:
    """At most about `most` positions at an even step, with the first, the last and those to keep."""
    if size <= most:
        return np.arange(size)
    keep = list(keep)[: most // 3]
    step = next(s for s in _ROUND_STEPS if size / s + len(keep) + 1 <= most)
    return np.unique(np.array([*range(0, size, step), size - 1, *keep]))


def largest(values: np.ndarray, most: int) -> np.ndarray:
    """The positions of those furthest from zero, in their own order."""
    return np.sort(np.argsort(-np.abs(values), kind="stable")[:most])


def some_shown(shown: int, total: int, things: str, which: str = "", rest: str = IN_JSON) -> str:
    """A note, unless all are shown.

    >>> some_shown(24, 130, "terms", "least balanced")
    'Of 130 terms, the 24 least balanced are shown; the JSON result has them all.'
    """
    some = f"the {shown:,} {which}" if which else f"{shown:,}"
    return f"Of {total:,} {things}, {some} {'is' if shown == 1 else 'are'} shown{rest}." * (shown < total)


class View(Keyed):
    def __init__(self, analysis: Analysis, names: Names) -> None:
        super().__init__(analysis.study, analysis.tables, analysis.focus)
        self.findings, self.names = analysis.findings, names
        self.own_times = self.has("own-times")  # A saved result keeps the verdict of its own release.

    @cached_property
    def unequal(self) -> bool:
        """Weights that cost next to nothing need no sections on who is to blame."""
        loss = 1 - self.by_set("ess") / self.by_set("n")
        return self.has_ess and bool((loss[: len(self.study.weight_names)] > NOTICEABLE).any())

    def has(self, code: str) -> bool:
        return any(finding.code == code for finding in self.findings)

    def sentences(self, findings: Sequence[Finding]) -> list[str]:
        return [sentence(finding, self.names) for finding in findings]

    def tell(self, findings: Sequence[Finding]) -> list[str]:
        """Their sentences in a section, which has to say which set they are about."""
        sentences, focus = self.sentences(findings), self.names.the_set(self.focus)
        if self.for_focus and any(
            f.set == self.focus and focus not in s for f, s in zip(findings, sentences)
        ):
            sentences.append(f"These figures are for {focus}.")
        return sentences

    @property
    def for_focus(self) -> str:
        """For a caption: `, for imputation 1`, if there are several sets."""
        return f", for {self.names.the_set(self.focus)}" if len(self.study.weight_names) > 1 else ""

    @property
    def scope(self) -> str:
        """What to know before the findings."""
        if not self.study.suppressed:
            return self._which_set
        least, base = limits_of(self.study.options)
        hidden = f", and counts under {least} are hidden" * (least > 1)
        return f"Counts and ESS are rounded to a multiple of {base}{hidden}. {self._which_set}".strip()

    @property
    def _which_set(self) -> str:
        """Which set the findings are about, if there are several."""
        if not self.for_focus or self.study.importance:  # A finding about draws names its own set.
            return ""
        why = ", which lies in the middle of the range" if self.study.repeated else ""
        return f"Except where sets are compared, the findings are{self.for_focus[1:]}{why}."

    @property
    def alias_note(self) -> str:
        if self.names.people != "alias":
            return ""
        if self.study.timed and not self.study.linked:
            return "Letters are aliases. Without an id, one person has different letters at different times."
        return f"“{noun_of(self.study)} A” and the like are aliases, not study identifiers."

    @property
    def when(self) -> str:
        """For a caption: ` by month`, ` at month 0` or nothing."""
        return f" by {self.names.time_name}" if self.over_time else self.at(0)

    @property
    def by_group(self) -> str:
        """For a caption, after `when`."""
        return f" {'and' if self.over_time else 'by'} {self.names.group_name}"

    def at(self, time: int) -> str:
        """` at month 12` for the position of that time, or nothing where the study has none."""
        return self.names.at(self.place(time)["time"])

    def typical(self, column: str) -> np.ndarray:
        return self.spread(column)[1] if self.study.repeated else self.values(column)

    def cells_shown(self, most: int = limits.MAX_FIGURE_SERIES) -> list[int]:
        """The pooled cell and the groups; of too many groups, those whose ESS fraction gets lowest."""
        if len(self.groups) <= 2:  # A single group is the pooled cell over again.
            return [0]
        lowest = np.fmin.reduce(self.typical("ess_fraction")[:, 1:])
        return [0, *sorted((np.argsort(lowest, kind="stable")[:most] + 1).tolist())]

    def in_order(self, shown: Sequence[int]) -> dict[int, int]:
        """The cells as they are listed, each with its style. Beside arms, the pool is last, or left out."""
        styles = {cell: style for style, cell in enumerate(shown)}
        if self.study.has_arms or self.cloned:
            del styles[0]
            styles |= {} if self.cloned else {0: 0}
        return styles

    def groups_note(self, shown: Sequence[int]) -> str:
        if len(self.groups) == 2:
            return ""
        which = "with the lowest ESS fraction"
        return some_shown(len(shown) - 1, len(self.groups) - 1, "groups", which, IN_JSON_AND_CSV)

    def times_shown(self, most: int) -> np.ndarray:
        """Among them are those that the findings name."""
        if len(self.times) <= most:
            return np.arange(len(self.times))
        position = {plain_label(time): index for index, time in enumerate(self.times)}
        times = [position[f.time] for f in self.findings if f.time in position]
        return thinned(len(self.times), most, list(dict.fromkeys([self.horizon, *times])))

    def times_note(self, shown: np.ndarray, rest: str = IN_JSON_AND_CSV) -> str:
        return some_shown(len(shown), len(self.times), f"{self.names.visit}s", rest=rest)

    @property
    def fraction_note(self) -> str:
        by_rows = self.study.options.denominator == "rows"
        return "Fraction: ESS over all rows, whatever their weight." if by_rows else ""

    def time_cells(self, times: pd.Series, title: str | None = None) -> Cells:
        labels = [self.names.time(time) if pd.notna(time) else DASH for time in times]
        return Cells(title or self.names.time_name, labels, numeric=self.times.dtype.kind in "if")

    def times_at(self, positions: np.ndarray) -> Cells | None:
        """A column only if the study has several times."""
        return self.time_cells(self.times.iloc[positions]) if self.over_time else None

    def group_cells(self, cells: Sequence[int]) -> Cells:
        return Cells("Group", [self.group_name(cell) for cell in cells], numeric=False)

    def timeline(self, first: int = 0, last: int | None = None) -> tuple[Timeline, np.ndarray]:
        """The time axis, and the positions of the times that are on it."""
        shown = self.times_shown(_MOST_POINTS)
        if last is not None:
            shown = np.union1d(shown[(first < shown) & (shown < last)], [first, last])
        times = self.times.iloc[shown]
        labels = None if times.dtype.kind in "if" else [self.names.time(time) for time in times]
        return Timeline(self.names.time_name, self.on_axis(times), labels), shown

    def on_axis(self, times: pd.Series) -> np.ndarray:
        if times.dtype.kind == "M":
            return (times - self.times.iloc[0]).dt.total_seconds().to_numpy()
        return np.asarray(times if times.dtype.kind in "if" else self._time_index.get_indexer(times), float)

    @property
    def n_title(self) -> Text:
        return maths("*n*_{t}" if self.over_time else "*n*")

    def group_name(self, cell: int) -> str:
        return self.names.group(self.groups[cell])

    def spread(self, column: str) -> list[np.ndarray]:
        """Lowest, median and highest over repeated sets, by time and cell."""
        return [self.by_set(f"{column}_{which}", "ranges")[0] for which in ("min", "median", "max")]

    def people(self, rows: pd.DataFrame) -> Cells:
        return Cells(kind_of(self.study).member, list(map(self.names.person, people_of(rows))), numeric=False)
