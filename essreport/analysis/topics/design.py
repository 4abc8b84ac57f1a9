"""A sample's strata and clusters, and what it would be worth if each cluster's members were alike."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from essreport.analysis.grid import Grid, frame, positions
from essreport.analysis.kernels.sampling import describe_strata
from essreport.analysis.kernels.scales import scale_of
from essreport.analysis.keyed import Keyed, whole
from essreport.model.result import Finding, level_if
from essreport.model.rows import Weights
from essreport.model.study import Study
from essreport.support.arrays import joined

RANKS = {"clusters": (103, 66), "lonely-strata": (82, 38)}


def applies(study: Study) -> bool:
    return bool(study.options.columns("strata", "cluster", "fpc"))


def tables(grid: Grid, weights: Weights) -> dict[str, pd.DataFrame]:
    own = weights.sets[: len(grid.study.weight_names)]
    parts = [part for one in own for part in one.map_visits(partial(describe_strata, scale_of(one.log)))]
    sets, times = positions(len(own), grid.shape[1])
    keys = {"set": grid.set_column(sets), "time": grid.time_column(times)}
    return {"design": frame(keys | joined(parts))}


def findings(view: Keyed) -> Iterator[Finding]:
    if not view.has_ess:
        return
    options, time = view.study.options, view.time_to_tell()
    strata, lonely = (whole(view.pooled(name, "design")[time]) for name in ("n_strata", "n_lonely"))
    if options.cluster:
        numbers = view.numbers(time, 0, "n_clusters", "ess_clusters", "sum_w")
        if numbers["n_clusters"] < (numbers["n"] or 0) and numbers["ess_clusters"] > 0:
            numbers |= {"n_clusters": whole(numbers["n_clusters"]), "n_strata": strata}
            yield Finding("clusters", level_if(not options.outcome), numbers, **view.place(time))
    if options.strata and strata and lonely:
        numbers = {"n_strata": strata, "n_lonely": lonely}
        yield Finding("lonely-strata", level_if(options.outcome), numbers, **view.place(time))
