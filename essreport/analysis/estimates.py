"""The tables `estimates` and `contrasts`, which events and outcomes both fill."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from essreport.analysis.aliases import aliases, noun_of
from essreport.analysis.grid import Grid, frame, positions
from essreport.model.rows import Weights
from essreport.support.arrays import finite

Record = Mapping[str, Any]
"""A row. `set` and `cell` are positions, `time` is a label, and a number that is left out is undefined."""

REASONS = (
    "no_events",
    "risk_of_one",
    "nobody",
    "no_overlap",
    "one_cluster",
    "no_variation",
    "estimate_alone",
    "zero_variance",
)


def estimates_table(grid: Grid, records: Sequence[Record]) -> pd.DataFrame:
    numbers = ("estimate", "se", "df", "margin", "design_effect", "effective_size")
    keys = _keys(grid, records)
    return frame(
        {name: keys[name] for name in ("set", "percent", "time")}
        | {"group": grid.group_column(np.array([record["cell"] for record in records], int))}
        | {name: keys[name] for name in ("outcome", "level")}
        | {"n": np.array([record["n"] for record in records], int)}
        | _numbers(records, numbers)
    )


def contrasts_table(grid: Grid, records: Sequence[Record]) -> pd.DataFrame:
    """A record's `person`, as the rows have it, is who has the `top_share`. `with_people` names them."""
    people = {"person": np.array([record.get("person", -1) for record in records], int)}
    measures = {"measure": pd.array([record["measure"] for record in records], dtype="string")}
    return frame(
        _keys(grid, records) | measures | _numbers(records, ("estimate", "se", "top_share")) | people
    )


def table_of_arrays(
    grid: Grid, terms: Sequence[tuple[str, str | None]], arrays: Mapping[str, np.ndarray]
) -> pd.DataFrame:
    """For many rows. The arrays are by set, percent, time, cell if they have that axis, and term.

    A term is an outcome and a level. `reason` holds positions among `REASONS`, or -1.
    """
    sets, percents, times, *cells, term = positions(*arrays["estimate"].shape)
    outcomes, levels = (pd.array(list(names), dtype="string").take(term) for names in zip(*terms))
    keys = {"set": grid.set_column(sets), "percent": np.take([0.0, *grid.study.percents], percents)}
    keys |= {"time": grid.time_column(times)} | ({"group": grid.group_column(cells[0])} if cells else {})
    reason = pd.Categorical.from_codes(arrays["reason"].ravel(), REASONS)
    return frame(keys | {"outcome": outcomes, "level": levels, **arrays, "reason": reason})


def _keys(grid: Grid, records: Sequence[Record]) -> dict[str, Any]:
    return {
        "set": grid.set_column(np.array([record["set"] for record in records], int)),
        "percent": np.array([record["percent"] for record in records], float),
        "time": grid.label_column([record["time"] for record in records]),
        **{
            name: pd.array([record.get(name) for record in records], dtype="string")
            for name in ("outcome", "level")
        },
    }


def _numbers(records: Sequence[Record], names: Sequence[str]) -> dict[str, Any]:
    numbers = {
        name: finite(np.array([record.get(name, np.nan) for record in records], float)) for name in names
    }
    return numbers | {"reason": pd.Categorical([record.get("reason") for record in records], REASONS)}


def with_people(tables: Mapping[str, pd.DataFrame], grid: Grid, weights: Weights) -> pd.DataFrame:
    """`contrasts` with ids and aliases. Someone who is among the heaviest has that alias here too."""
    contrasts, (_, codes, heaviest, _) = tables["contrasts"], grid.heaviest
    person, alias = contrasts["person"].to_numpy(), {-1: None}
    for one in dict.fromkeys(person[person >= 0].tolist()):
        if (rows := np.flatnonzero(heaviest[codes] == one)).size:
            alias[one] = tables["dominant"]["alias"].iloc[rows[0]]
    others = [one for one in dict.fromkeys(person.tolist()) if one not in alias]
    alias |= zip(others, aliases(noun_of(grid.study), len(heaviest) + np.arange(len(others))))
    labels = (weights.people or weights.ids).labels(np.maximum(person, 0)).to_pandas().convert_dtypes()
    names = pd.array([alias[one] for one in person.tolist()], dtype="string")
    return contrasts.drop(columns="person").assign(id=labels.where(person >= 0).array, alias=names)
