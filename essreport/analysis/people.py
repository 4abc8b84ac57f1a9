"""Who dominates: the heaviest of each cell, and who is heaviest how often."""

import numpy as np
import pandas as pd
import pyarrow as pa

from essreport.analysis.aliases import aliases, noun_of
from essreport.analysis.grid import Grid, frame, positions


def dominance_tables(grid: Grid, ids: pa.Array) -> dict[str, pd.DataFrame]:
    """`ids` are those of the places where `grid["is_top"]` holds."""
    is_top = grid["is_top"]
    places = slice(None) if is_top.all() else np.flatnonzero(is_top)
    sets, times, cells, ranks = (axis[places] for axis in positions(*is_top.shape))
    person, distinct = pd.factorize(ids.to_pandas())
    share = grid["share"].ravel()[places]

    # Whoever shares the largest weight, or is alone, dominates nobody.
    alone_on_top = grid["share"][..., 0, 0] > grid["share"][..., 0, 1]
    rows = np.flatnonzero((cells == 0) & (ranks == 0))
    rows = rows[alone_on_top[sets[rows], times[rows]]]
    heaviest = _heaviest(grid, sets[rows], times[rows], person[rows], share[rows])

    prominence = np.zeros(len(distinct))
    np.maximum.at(prominence, person[cells == 0], np.nan_to_num(share[cells == 0]))
    leaders = pd.unique(heaviest["person"].to_numpy())
    prominence[leaders] = 2 + len(leaders) - np.arange(len(leaders))
    alias = aliases(noun_of(grid.study), person, np.argsort(-prominence, kind="stable"))

    dominant = frame(
        {
            "set": grid.set_column(sets),
            "time": grid.time_column(times),
            "group": grid.group_column(cells),
            "rank": ranks.astype(np.int64) + 1,
            "id": distinct.array.take(person),
            "alias": alias,
            "weight": grid["weight"].ravel()[places],
            "share": share,
            "ess_without": grid["ess_without"].ravel()[places],
        }
    )
    if not (grid.study.linked and grid.shape[1] > 1):
        return {"dominant": dominant}
    named = rows[heaviest["row"].to_numpy()]
    across_times = {
        "set": grid.set_column(heaviest["set"].to_numpy()),
        "id": distinct.array.take(person[named]),
        "alias": alias.take(named),
        "times_heaviest": heaviest["count"].to_numpy(),
        "first_time": grid.time_column(heaviest["first"].to_numpy()),
        "last_time": grid.time_column(heaviest["last"].to_numpy()),
        **{name: heaviest[name].to_numpy() for name in ("max_weight", "max_share", "max_over_mean")},
    }
    return {"dominant": dominant, "heaviest": frame(across_times)}


def _heaviest(
    grid: Grid, sets: np.ndarray, times: np.ndarray, person: np.ndarray, share: np.ndarray
) -> pd.DataFrame:
    visits = {"set": sets, "person": person, "time": times, "share": share, "row": np.arange(len(sets))}
    visits |= {"weight": grid["max"][sets, times, 0], "ratio": share * grid["n"][sets, times, 0]}
    people = frame(visits).groupby(["set", "person"], as_index=False, sort=False)
    summary = people.agg(
        count=("time", "size"),
        first=("time", "min"),
        last=("time", "max"),
        row=("row", "first"),
        max_weight=("weight", "max"),
        max_share=("share", "max"),
        max_over_mean=("ratio", "max"),
    )
    return summary.sort_values(["set", "count", "max_share", "first"], ascending=[True, False, False, True])
