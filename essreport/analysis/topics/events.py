"""The events behind the people: how many there are, the risks, and what the weights do to their precision."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from essreport.analysis.clock import moments_of, reported_clock, time_column
from essreport.analysis.estimates import contrasts_table, estimates_table
from essreport.analysis.grid import Grid, frame, positions
from essreport.analysis.kernels.events import event_times
from essreport.analysis.keyed import Keyed, people_of
from essreport.analysis.risk_estimates import RiskEstimates
from essreport.errors import EssReportError, option
from essreport.model import limits
from essreport.model.labels import plain_label
from essreport.model.result import Finding, level_if
from essreport.model.rows import Weights
from essreport.model.study import Study
from essreport.support.arrays import stacked

RANKS = {
    "events": (99, 99),
    "comparison": (98, 98),
    "influential-person": (98, 0),
    "missing-events": (0, 42),
}
FEW_EVENTS = 10
"""Effective events, below which a robust error is itself unreliable."""
INFLUENTIAL_SHARE = 0.2


def applies(study: Study) -> bool:
    return bool(study.options.event)


def tables(grid: Grid, weights: Weights) -> dict[str, pd.DataFrame]:
    """A factor of a product is no analysis weight, so it gets no estimate."""
    clock = _clock(grid, weights)
    sets = [RiskEstimates(grid, weights, at, clock) for at in range(len(grid.study.weight_names))]
    at, cells = positions(len(sets), grid.shape[2])
    keys = {"set": grid.set_column(at), "group": grid.group_column(cells)}
    found = {"events": frame(keys | stacked([own.event_columns() for own in sets]))}
    estimates, contrasts = (
        [row for own in rows for row in own] for rows in zip(*(own.records() for own in sets))
    )
    if not grid.study.switching:
        found |= {"risks": _risks_table(grid, sets, clock), "estimates": estimates_table(grid, estimates)}
    return found | ({"contrasts": contrasts_table(grid, contrasts)} if contrasts else {})


def _clock(grid: Grid, weights: Weights) -> np.ndarray:
    """For interval rows: the reported times, the horizon, and every time of an event."""
    clock = reported_clock(grid)
    if grid.study.layout == "intervals":
        stops = [
            times for own in weights.sets[: grid.study.n_levels] for times in own.map_histories(event_times)
        ]
        clock = np.unique(np.concatenate([clock, moments_of(grid, [grid.study.horizon]), *stops]))
    if len(clock) * grid.shape[2] > limits.MAX_CELLS:
        raise EssReportError(
            f"{len(clock):,} times of events in {grid.shape[2] - 1:,} groups are too many. "
            f"Round the times in {option('stop')}."
        )
    return clock


def _risks_table(grid: Grid, sets: list[RiskEstimates], clock: np.ndarray) -> pd.DataFrame:
    at, times, cells = positions(len(sets), len(clock), grid.shape[2])
    keys = {
        "set": grid.set_column(at),
        "time": time_column(grid, clock, times),
        "group": grid.group_column(cells),
    }
    events, risks = np.array([own.events.T for own in sets]), np.array([own.risks[0].T for own in sets])
    return frame(keys | {"events": events, "risk": risks})


def by_cell(view: Keyed, table: str, percent: float = 0) -> dict[int, dict[str, Any]]:
    """The rows of `events`, or the event's rows of `estimates`, for the set in focus."""
    if table not in view.tables:
        return {}
    rows = view.rows(table)
    if table == "estimates":
        rows = rows[(rows["percent"] == percent) & (rows["outcome"] == view.study.options.event)]
    counts = dict.fromkeys(rows.select_dtypes("Int64").columns, float)
    return dict(zip((rows["group"].array.codes + 1).tolist(), rows.astype(counts).to_dict("records")))


def contrast(view: Keyed, measure: str, percent: float = 0) -> pd.DataFrame:
    """Its one row, or none."""
    if "contrasts" not in view.tables:
        return pd.DataFrame()
    rows = view.rows("contrasts")
    return rows[(rows["percent"] == percent) & (rows["measure"] == measure)]


def is_reliable(view: Keyed, *cells: int) -> bool:
    events = by_cell(view, "events")
    return all(events.get(cell, {}).get("effective_events", np.nan) >= FEW_EVENTS for cell in cells)


def findings(view: Keyed) -> Iterator[Finding]:
    events = by_cell(view, "events")
    place: dict[str, Any] = {"set": view.focus, "time": view.study.horizon}
    arms = [cell for cell in view.arms if cell in events and pd.notna(events[cell]["events"])]
    counted = [
        {"group": plain_label(view.groups[cell]), "events": int(events[cell]["events"])}
        | {"effective_events": plain_label(events[cell]["effective_events"])}
        for cell in arms
    ]
    if counted:
        counted.sort(key=lambda arm: arm["effective_events"] or 0)
        numbers = {"arms": counted[:3], "more": len(counted[3:])}
        yield Finding("events", level_if(not is_reliable(view, *arms)), numbers, **place)
    if (missing := events.get(0, {}).get("n_missing", 0)) > 0:
        yield Finding("missing-events", "note", {"missing": int(missing)}, view.focus)
    yield from _comparison(view, place)
    for measure in ("risk_difference", "log_hazard_ratio"):
        if len(row := contrast(view, measure)) and row["alias"].notna().all():
            if (share := row["top_share"].iloc[0]) >= INFLUENTIAL_SHARE:
                numbers = {"measure": measure, "share": share}
                yield Finding("influential-person", "attention", numbers, **place, people=people_of(row))
            break


def _comparison(view: Keyed, place: dict[str, Any]) -> Iterator[Finding]:
    estimates, arms = by_cell(view, "estimates"), view.arms
    risks = [
        {"group": plain_label(view.groups[cell]), "risk": estimates[cell]["estimate"]}
        | {"effective_size": estimates[cell]["effective_size"] if is_reliable(view, cell) else None}
        for cell in arms
        if len(arms) <= 2 and cell in estimates and pd.notna(estimates[cell]["estimate"])
    ]
    numbers: dict[str, Any] = {
        "risks": risks if len(risks) == len(arms) else [],
        "reliable": is_reliable(view, *arms),
    }
    for measure in ("risk_difference", "log_hazard_ratio"):
        rows = contrast(view, measure).to_dict("records")
        numbers[measure] = next(
            ({"estimate": r["estimate"], "se": r["se"]} for r in rows if pd.notna(r["estimate"] + r["se"])),
            None,
        )
    if numbers["risks"] or numbers["log_hazard_ratio"]:
        numbers["groups"] = [plain_label(view.groups[cell]) for cell in arms]
        yield Finding("comparison", "note", numbers, **place)
