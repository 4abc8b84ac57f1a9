"""What each stage of weighting cost, from the base weight to the final one."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from essreport.analysis.grid import BareGrid, frame, positions
from essreport.analysis.keyed import Keyed, whole
from essreport.analysis.thresholds import NOISE
from essreport.analysis.topics.changes import count_and_concentration
from essreport.model.result import Finding
from essreport.model.rows import Weights
from essreport.model.study import Study

RANKS = {"stage-cost": (0, 90)}


def applies(study: Study) -> bool:
    return study.sets_are == "stages" and len(study.weight_names) > 1


def tables(grid: BareGrid, weights: Weights | None = None) -> dict[str, pd.DataFrame]:
    """A step is listed under the stage that it leads to."""
    ess, n = (grid[name][: len(grid.study.weight_names)] for name in ("ess", "n"))
    steps, times, cells = positions(len(n) - 1, *n.shape[1:])
    columns = {
        "set": grid.set_column(steps + 1),
        "time": grid.time_column(times),
        "group": grid.group_column(cells),
        **count_and_concentration(n, ess, axis=0),
    }
    return {"stages": frame(columns)}


def steps_of(view: Keyed) -> tuple[int, dict[str, np.ndarray]]:
    """The time to speak of, and the whole sample then by stage. A step needs both its ends."""
    time, stages = view.time_to_tell(), len(view.study.weight_names)
    own = {name: view.by_set(name)[:stages, time, 0] for name in ("n", "ess", "deff", "sum_w", "max")}
    own["change"] = np.diff(own["ess"], prepend=np.nan)
    for name in ("from_count", "from_concentration"):
        own[name] = view.by_set(name, "stages")[:stages, time, 0] + 0 * own["change"]
    return time, own


def findings(view: Keyed) -> Iterator[Finding]:
    if not view.has_ess:
        return
    (time, own), names = steps_of(view), view.study.weight_names
    if np.isnan(own["from_count"] + own["from_concentration"])[1:].any():
        return
    worst = int(np.nanargmin(own["change"]))
    step = {
        "set": names[worst],
        "ess_from": own["ess"][worst - 1],
        "ess_to": own["ess"][worst],
        "from_count": own["from_count"][worst],
        "n_lost": whole(own["n"][worst - 1] - own["n"][worst]),
    }
    numbers = {
        "stages": [{"set": name, "ess": ess} for name, ess in zip(names, own["ess"])],
        "costliest": step if own["change"][worst] < -NOISE * own["ess"][worst] else None,
    }
    yield Finding("stage-cost", "note", numbers, **view.place(time))
