"""Importance sampling: in which random effect the proposal is off centre, too narrow or too wide."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from essreport.analysis.grid import categories
from essreport.analysis.keyed import Keyed, floats, leading, people_of
from essreport.analysis.sample import Sample
from essreport.model.result import Finding, level_if
from essreport.model.rows import Draws
from essreport.model.study import Study

RANKS = {"effect-missed": (104, 18)}
OFF_CENTRE, TOO_NARROW, TOO_WIDE = 0.5, 1.2, 0.4
FAULTS = ["off_centre", "too_narrow", "too_wide"]


def applies(study: Study) -> bool:
    return bool(study.options.effects)


def tables(sample: Sample, draws: Draws) -> dict[str, pd.DataFrame]:
    names = sample.study.options.effects
    rows, codes = np.divmod(np.arange(len(sample.ids) * len(names)), len(names))
    effect = pd.Categorical.from_codes(codes, dtype=categories(list(names)))
    parts = [{name: one.columns[name].ravel() for name in ("shift", "spread")} for one in sample.measured]
    return {"effects": sample.table(parts, **sample.people(rows), effect=effect)}


def judged(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of `effects` that have numbers, with a column for each fault and `missed` for any."""
    rows = rows.dropna(subset=["shift", "spread"])
    shift, spread = np.abs(floats(rows["shift"])), floats(rows["spread"])
    faults = shift > OFF_CENTRE, spread > TOO_NARROW, spread < TOO_WIDE
    return rows.assign(**dict(zip(FAULTS, faults)), missed=np.any(faults, axis=0), distance=shift)


def findings(view: Keyed) -> Iterator[Finding]:
    """The set and effect with the most misses. A set in which someone's ESS is low comes first."""
    rows, sets = judged(view.tables["effects"]), view.summaries
    rows["low"] = rows["set"].isin(sets["set"][sets["n_low"] > 0])
    each = rows.groupby(["set", "effect"], observed=True).agg(
        {"low": "any", "missed": "sum", "distance": "max"}
    )
    each = each[each["missed"] > 0].sort_values(list(each), ascending=False, kind="stable")
    if each.empty:
        return
    name, effect = each.index[0]
    own = rows[(rows["set"] == name) & (rows["effect"] == effect)]
    worst = leading(own, 1, np.where(own["off_centre"], -own["distance"], np.nan))
    numbers = own[FAULTS].sum().to_dict() | {"effect": effect, "individuals": len(own)}
    numbers |= {"shift": worst["shift"].max(), "others": sum(other == name for other, _ in each.index) - 1}
    yield Finding("effect-missed", level_if(own["low"].any()), numbers, name, people=people_of(worst))
