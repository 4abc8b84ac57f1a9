"""Who dominates: the heaviest of each cell, and who is heaviest how often."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from essreport.analysis.aliases import aliases, noun_of
from essreport.analysis.grid import Grid, frame, positions
from essreport.analysis.kernels.dominance import TOP
from essreport.analysis.keyed import Keyed, floats, highest_at, leading, people_of
from essreport.model.result import Finding
from essreport.model.rows import Weights
from essreport.support.arrays import places_in

RANKS = {"dominant-person": (88, 17), "dominant-weight": (84, 0)}
DOMINANT_GAIN = 0.10
"""The ESS would be this much higher without one weight."""
HEAVY_RATIO = 3.0
"""A weight is this many times its cell's mean."""
_PERSISTENT_PART = 1 / 3
MOST_TELLING = 200


def tables(grid: Grid, weights: Weights) -> dict[str, pd.DataFrame]:
    is_top, focus = grid["is_top"], grid.focus
    places = is_top.ravel()
    sets, times, cells, ranks = (axis[places] for axis in positions(*is_top.shape))
    ids, person, people, numbers = grid.heaviest
    share, id_column = numbers["share"], ids.to_pandas().array

    firsts = np.flatnonzero(ranks == 0)
    rows = firsts[cells[firsts] == 0]
    # Whoever shares the largest weight, or is alone, dominates nobody.
    rows = rows[grid["stands_out"][sets[rows], times[rows], 0]]
    heaviest = _heaviest(grid, rows, sets[rows], times[rows], person[rows], share[rows])

    # The first letters go to those whom a document names: the heaviest, and then the most telling.
    named = heaviest["row"][sets[heaviest["row"]] == focus][:TOP]
    if grid.shape[1] == 1:
        named = np.flatnonzero((sets == focus) & (cells == 0))
    own = firsts[sets[firsts] == focus]
    gain = numbers["ess_without"][own] / grid["ess"][focus][grid["n"][focus] > 0]
    telling = own[pd.Series(gain).dropna().nlargest(MOST_TELLING).index]
    leaders = pd.unique(person[np.concatenate([named, telling])])
    others = np.ones(len(people), bool)
    others[leaders] = False
    alias = aliases(
        noun_of(grid.study), places_in(np.concatenate([leaders, np.flatnonzero(others)])).take(person)
    )

    dominant = {
        "set": grid.set_column(sets),
        "time": grid.time_column(times),
        "group": grid.group_column(cells),
        "rank": ranks.astype(np.int64) + 1,
        "id": id_column,
        "alias": alias,
        **numbers,
    }
    if not (grid.study.linked and grid.shape[1] > 1):
        return {"dominant": frame(dominant)}
    named = heaviest.pop("row")
    who = {"set": grid.set_column(sets[named]), "id": id_column.take(named), "alias": alias.take(named)}
    ends = {name: grid.time_column(heaviest[name]) for name in ("first_time", "last_time")}
    return {"dominant": frame(dominant), "heaviest": frame(who | heaviest | ends)}


def _heaviest(
    grid: Grid, rows: np.ndarray, sets: np.ndarray, times: np.ndarray, person: np.ndarray, share: np.ndarray
) -> dict[str, np.ndarray]:
    """One entry for each set and person, most often heaviest first. The arguments are in time order."""
    pair = person.astype(np.int64) * grid.shape[0] + sets
    order = np.argsort(pair, kind="stable")
    _, first, count = np.unique(pair[order], return_index=True, return_counts=True)
    pooled = sets, times, 0
    sizes = {"weight": grid["max"][pooled], "share": share, "over_mean": share * grid["n"][pooled]}
    summary = {
        "row": rows[order[first]],
        "times_heaviest": count,
        "first_time": times[order[first]],
        "last_time": times[order[first + count - 1]],
        **{f"max_{name}": np.fmax.reduceat(values[order], first) for name, values in sizes.items()},
    }
    ranking = np.lexsort((summary["first_time"], -summary["max_share"], -count, sets[order[first]]))
    return {name: values[ranking] for name, values in summary.items()}


def findings(view: Keyed) -> Iterator[Finding]:
    """Two findings on one person are told as one."""
    if not view.has_ess:
        return
    weight, person = _dominant_weight(view), _dominant_person(view)
    if weight and person and weight.people == person.people:
        yield replace(weight, code=person.code, numbers={**person.numbers, "worst": weight.numbers})
    else:
        yield from filter(None, (weight, person))


def is_tied(view: Keyed) -> np.ndarray:
    """By time and cell: whether several share the largest weight, as they do at a cap."""
    return view.values("share", "dominant", rank=1) == view.values("share", "dominant", rank=2)


def _dominant_weight(view: Keyed) -> Finding | None:
    heavy = view.values("max_share") * view.values("n") >= HEAVY_RATIO
    if not heavy.any():
        return None
    without = view.values("ess_without", "dominant", rank=1)
    gain = view.to_horizon(np.where(heavy & ~is_tied(view), without / view.values("ess") - 1, np.nan))
    time, cell = highest_at(gain)
    if not gain[time, cell] >= DOMINANT_GAIN:
        return None
    row = view.tables["dominant"].iloc[[view.locate("dominant", rank=1)[view.position, time, cell]]]
    numbers = view.numbers(time, cell, "max_share", "max") | {"ess_without": without[time, cell]}
    return Finding("dominant-weight", "attention", numbers, **view.place(time, cell), people=people_of(row))


def most_often_heaviest(view: Keyed, most: int) -> pd.DataFrame:
    rows = view.rows("heaviest")
    first = rows["first_time"].array.argsort().argsort()
    return leading(rows, most, -floats(rows["times_heaviest"]), -floats(rows["max_share"]), first)


def _dominant_person(view: Keyed) -> Finding | None:
    if "heaviest" not in view.tables or view.cloned or (rows := most_often_heaviest(view, 1)).empty:
        return None
    (numbers,) = rows[["times_heaviest", "max_weight", "max_share", "max_over_mean"]].to_dict("records")
    times = np.count_nonzero(view.pooled("n"))
    if numbers["times_heaviest"] < max(3, _PERSISTENT_PART * times):
        return None
    if not numbers["max_over_mean"] >= HEAVY_RATIO:
        return None
    numbers |= {"times": times, "worst": None}
    return Finding("dominant-person", "attention", numbers, **view.place(), people=people_of(rows))
