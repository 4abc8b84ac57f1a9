"""Everything that needs the rows, for some visits. Each cell is sorted once and serves all statistics."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from essreport.analysis.kernels import linking
from essreport.analysis.kernels.distribution import concentration_curve, n_half, percentiles
from essreport.analysis.kernels.dominance import heaviest, top_weights
from essreport.analysis.kernels.kish import Sums, ess_less, merged, relative_weights, sum_up
from essreport.analysis.kernels.scales import Scale
from essreport.analysis.kernels.segments import Segments
from essreport.analysis.kernels.together import count_and_ess
from essreport.model.rows import Rows, Visits
from essreport.support.arrays import Columns, group_by

TOGETHER = {"person": "people", "cluster": "clusters"}
TOP_COLUMNS = ("weight", "share", "ess_without")
Ranks = Callable[[np.ndarray], np.ndarray]


class Task(NamedTuple):
    scale: Scale
    n_groups: int
    """0 without a group column."""
    linked: bool
    cut_offs: np.ndarray
    over_time: bool
    id_ranks: Ranks


class Measured(NamedTuple):
    cells: Columns
    """Arrays by time and then by cell, the pooled one first. Some have a third axis."""
    heaviest: Columns
    """The unit, the person and `TOP_COLUMNS` at the places where `cells["is_top"]` holds, in order."""
    by_time: list[Sums]
    """Each time's pooled sums: as given, and then for each pair of cut-offs."""
    n_changed: np.ndarray


class _Level(NamedTuple):
    """The groups' cells, or the pooled ones."""

    cell: np.ndarray
    """Of each row."""
    sums: Sums


@np.errstate(all="ignore")
def measure_visits(task: Task, visits: Visits) -> Measured:
    rows, scale = visits.rows, task.scale
    n_times, n_groups = len(visits.times), max(task.n_groups, 1)
    n_cells = n_times * n_groups
    contributes = scale.contributes(rows["weight"])
    time, cell = visits.steps(), visits.cells(n_groups)
    if task.linked:  # First, since all that follows relies on distinct ids.
        own = linking.states(rows, contributes, n_groups)
        earlier, later = linking.link(visits, own, n_groups, scale)

    idle = np.flatnonzero(~contributes)
    missing = np.isnan(rows["weight"][idle])
    ranks = partial(_id_ranks, task, rows)
    ranked, top = _rank(rows["weight"], ranks, cell, idle, n_cells)
    level, groups = _describe(cell, ranked, task)
    truncated, n_changed = _truncate(ranked, task)
    by_time = [
        merged(sums.map(lambda a: a.reshape(n_times, n_groups)), scale) for sums in [level.sums, *truncated]
    ]
    groups |= {
        "n_missing": np.bincount(cell[idle[missing]], minlength=n_cells),
        "n_zero": np.bincount(cell[idle[~missing]], minlength=n_cells),
        "top": top,
        **_together(rows, level, contributes, scale),
        "truncated_ess": _ess_of(truncated, scale, n_cells),
    }
    if task.linked and task.over_time:
        groups |= _stayers(rows["weight"], level, contributes, earlier == own, later == own, scale)
    parts = [{name: array.reshape(n_times, n_groups, *array.shape[1:]) for name, array in groups.items()}]

    if task.n_groups:  # A time's groups lie side by side, so sorting them again in place pools them.
        ranked = Segments.sorting(ranked.values, parts[0]["n"].sum(axis=1))
        level, pooled = _describe(time, ranked, task)
        pooled |= {name: parts[0][name].sum(axis=1) for name in ("n_missing", "n_zero")}
        candidates, per_time = top[top >= 0], (top >= 0).reshape(n_times, -1).sum(axis=1)
        pooled["top"] = _top_rows(ranks, candidates, rows["weight"][candidates], per_time, ranked)
        pooled |= _together(rows, level, contributes, scale)
        pooled["truncated_ess"] = _ess_of(by_time[1:], scale, n_times)
        if task.linked and task.over_time:
            stayed, stays = earlier >= linking.FIRST_GROUP, later >= linking.FIRST_GROUP
            pooled |= _stayers(rows["weight"], level, contributes, stayed, stays, scale)
        parts.insert(0, {name: array[:, None] for name, array in pooled.items()})

    # In C order while they are in the cache, so that the tables need no copy.
    cells = {name: np.ascontiguousarray(np.hstack([part[name] for part in parts])) for name in groups}
    top = cells.pop("top")
    cells["is_top"] = top >= 0
    who = {name: rows[name][top[top >= 0]] for name in ("unit", "person") if name in rows}
    cells |= {
        "max_share": cells["share"][..., 0].copy(),
        "stands_out": cells["share"][..., 0] > cells["share"][..., 1],
    }
    who |= {name: cells.pop(name)[top >= 0] for name in TOP_COLUMNS}
    return Measured(cells, who, by_time, n_changed)


def _id_ranks(task: Task, rows: Rows, which: np.ndarray) -> np.ndarray:
    return task.id_ranks(rows["unit"][which])


def _rank(
    weight: np.ndarray, ranks: Ranks, cell: np.ndarray, idle: np.ndarray, n_cells: int
) -> tuple[Segments, np.ndarray]:
    """The contributors' weights, sorted cell by cell, and the rows of each cell's heaviest."""
    codes = cell.copy()
    codes[idle] = n_cells
    order, counts = group_by(codes, n_cells + 1)
    order, counts = order[: len(cell) - len(idle)], counts[:-1]
    unsorted = weight.take(order)
    ranked = Segments.sorting(unsorted.copy(), counts)
    return ranked, _top_rows(ranks, order, unsorted, counts, ranked)


def _top_rows(
    ranks: Ranks, rows: np.ndarray, weight: np.ndarray, counts: np.ndarray, ranked: Segments
) -> np.ndarray:
    """Of these rows, which lie cell by cell, each cell's heaviest; padded with -1."""
    top = heaviest(weight, counts, ranked, lambda chosen: ranks(rows[chosen]))
    return np.where(top >= 0, rows.take(top), -1) if len(rows) else top


def _describe(cell: np.ndarray, ranked: Segments, task: Task) -> tuple[_Level, Columns]:
    scale = task.scale
    sums, relative = sum_up(ranked, scale)
    columns = {
        "n": sums.n,
        "n_negative": ranked.count(ranked.values < scale.zero)
        if (sums.low < scale.zero).any()
        else 0 * sums.n,
        "sum_w": scale.natural(sums.total, sums.shift),
        "ess": sums.ess(scale),
        "cv": np.sqrt(sums.n * sums.scatter) / np.abs(sums.total),
        "mean": sums.mean(scale),
        "sd": sums.sd(scale),
        "min": scale.plain(sums.low),
        **percentiles(ranked, scale),
        "max": scale.plain(sums.high),
        "n_half": n_half(ranked, relative, sums.total),
        **top_weights(ranked, sums, scale),
    }
    if not task.over_time:
        columns["curve"] = concentration_curve(ranked, relative, sums.total)
    return _Level(cell, sums), columns


def _together(rows: Rows, level: _Level, contributes: np.ndarray, scale: Scale) -> Columns:
    columns = {}
    for role, name in TOGETHER.items():
        if role in rows:
            cell = level.cell[contributes]
            weight = scale.relative(rows["weight"][contributes], level.sums.shift[cell])
            counted = count_and_ess(weight, cell, rows[role][contributes], len(level.sums.n))
            columns[f"n_{name}"], columns[f"ess_{name}"] = counted
    return columns


def _truncate(ranked: Segments, task: Task) -> tuple[list[Sums], np.ndarray]:
    values, sums, n_changed = ranked.values, [], []
    for lower, upper in task.cut_offs:
        clipped = np.clip(values, lower, upper)
        sums.append(sum_up(ranked.holding(clipped), task.scale)[0])
        n_changed.append(np.count_nonzero(clipped != values))
    return sums, np.array(n_changed, int)


def _ess_of(sums: list[Sums], scale: Scale, n_cells: int) -> np.ndarray:
    return np.reshape([one.ess(scale) for one in sums], (len(sums), n_cells)).T


def _stayers(
    weight: np.ndarray,
    level: _Level,
    contributes: np.ndarray,
    stayed: np.ndarray,
    stays: np.ndarray,
    scale: Scale,
) -> Columns:
    """n and ESS of the contributors who were also there at the time before, and of those who will be next."""
    cell, sums = level

    def collect(mask: np.ndarray) -> Segments:
        rows = np.flatnonzero(mask)
        return Segments.collecting(weight[rows], cell[rows], len(sums.n))

    columns = {}
    for name, both in (("stayed", stayed), ("stays", stays)):
        gone = collect(contributes & ~both)
        relative = relative_weights(gone, sums.shift, scale)
        columns[f"n_{name}"] = sums.n - gone.counts
        columns[f"ess_{name}"] = ess_less(
            sums,
            gone.counts,
            gone.sum(relative),
            gone.sum(np.square(relative)),
            lambda unsafe, both=both: collect(contributes & both & unsafe[cell]),  # type: ignore[misc]
            scale,
        )
        if (sums.low < scale.zero).any():  # As for a cell, there is no ESS without a positive weight.
            columns[f"ess_{name}"][collect(both & (weight > 0)).counts == 0] = np.nan
    return columns
