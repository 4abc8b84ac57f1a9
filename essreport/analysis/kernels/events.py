"""The first pass over people's histories: the weight at risk and of the events, and why people left."""

from typing import NamedTuple

import numpy as np

from essreport.analysis.kernels.scales import Weigher
from essreport.analysis.kernels.spells import Spells
from essreport.errors import option
from essreport.model.rows import Histories, HistoryFault, Rows
from essreport.support.arrays import chosen

EXITS = ("left_by_event", "left_by_weight", "left_otherwise", "followed")


class FollowUp(NamedTuple):
    clock: np.ndarray
    horizon: int
    """The position of the last time that counts."""
    n_groups: int
    weigher: Weigher


class AtRisk(NamedTuple):
    which: np.ndarray | slice
    spells: Spells
    group: np.ndarray
    event: np.ndarray

    @classmethod
    def of(cls, task: FollowUp, rows: Rows) -> "AtRisk":
        spells = Spells.of(rows, task.clock)
        known = task.weigher.scale.contributes(rows["weight"]) & ~np.isnan(rows["event"])
        which = chosen(known & (spells.first <= spells.last))
        return cls(which, spells.only(which), groups_of(rows)[which], rows["event"][which] == 1)


def groups_of(rows: Rows) -> np.ndarray:
    return rows["group"].astype(np.intp) if "group" in rows else np.zeros(len(rows["unit"]), np.intp)


class Tally(NamedTuple):
    """By group and time; the two weights by truncation first. Tallies of different people add up."""

    at_risk: np.ndarray
    events: np.ndarray
    weight_at_risk: np.ndarray
    weight_of_events: np.ndarray
    exits: np.ndarray
    """By group, in the order of `EXITS`."""
    n_missing: np.ndarray


def event_times(histories: Histories) -> np.ndarray:
    return np.unique(histories.rows["stop"][histories.rows["event"] == 1])


def tally(task: FollowUp, histories: Histories) -> tuple[Tally, np.ndarray, np.ndarray]:
    """And the group and the weight of each event up to the horizon."""
    rows, shape = histories.rows, (task.n_groups, len(task.clock))
    contributes = task.weigher.scale.contributes(rows["weight"])
    _refuse_impossible(histories, contributes)
    which, spells, group, event = AtRisk.of(task, rows)
    at_risk = spells.tallier(group, shape)
    events = Spells(last := spells.last[event], last).tallier(group[event], shape)
    weights = task.weigher.truncations(rows["weight"][which])
    counted = event & (spells.last <= task.horizon)
    found = Tally(
        at_risk(None),
        events(None),
        np.array([at_risk(weight) for weight in weights]),
        np.array([events(weight[event]) for weight in weights]),
        _exits(task, histories, contributes),
        np.bincount(groups_of(rows)[contributes & np.isnan(rows["event"])], minlength=task.n_groups),
    )
    return found, group[counted], weights[0][counted]


def _refuse_impossible(histories: Histories, contributes: np.ndarray) -> None:
    rows = histories.rows
    earlier = np.cumsum(ended := rows["event"] == 1) - ended
    after_event = earlier > np.repeat(earlier[histories.first], histories.counts)
    problem = (
        f"still has a weight after its {option('event')}, in {{where}}. Follow-up ends with the first event: "
        "give later rows a weight of zero, or remove them."
    )
    faults = {problem: contributes & after_event}
    if "stop" in rows:
        problem = "has intervals that overlap, in {where} and the one before it. Correct them."
        faults[problem] = rows["start"] < histories.previous(rows["stop"], -np.inf)
    for problem, faulty in faults.items():
        if faulty.any():
            row = faulty.argmax()
            raise HistoryFault(int(rows["unit"][row]), rows.get("stop", rows["time"])[row].item(), problem)


def _exits(task: FollowUp, histories: Histories, contributes: np.ndarray) -> np.ndarray:
    """How each unit that is at risk by the horizon stands then, under the group of its last row by then."""
    rows, unit = histories.rows, histories.rows["unit"]
    which = np.flatnonzero(contributes & ~np.isnan(rows["event"]))
    spells, group, event = (
        Spells.of(rows, task.clock).only(which),
        groups_of(rows)[which],
        rows["event"][which] == 1,
    )
    begun = np.flatnonzero(spells.first <= task.horizon)
    last = begun[np.diff(unit[which[begun]], append=-1) != 0]
    row = which[last]
    goes_on = np.append(unit[which[1:]] == unit[which[:-1]], False)[last]
    next_is_idle = np.append((unit[1:] == unit[:-1]) & ~contributes[1:], False)[row]
    had_event = event[last] & (spells.last[last] <= task.horizon)
    exit = np.select([had_event, goes_on | (spells.last[last] >= task.horizon), next_is_idle], [0, 3, 1], 2)
    return np.bincount(group[last] * len(EXITS) + exit, minlength=task.n_groups * len(EXITS)).reshape(
        -1, len(EXITS)
    )
