"""The people behind the rows, where a person has several at one time: clones, trials or matched copies."""

from collections.abc import Iterator

import numpy as np

from essreport.analysis.keyed import Keyed, highest_at, whole
from essreport.analysis.thresholds import NOTICEABLE
from essreport.model.result import Finding
from essreport.model.study import Study

RANKS = {"people": (106, 0), "clones": (0, 86)}


def applies(study: Study) -> bool:
    return bool(study.options.person)


def repeats(view: Keyed) -> np.ndarray:
    """By time and cell: how many times larger the ESS is by row than by person, where people repeat."""
    repeated = (view.values("n") > view.values("n_people")) & (view.values("ess_people") > 0)
    return view.to_horizon(view.values("ess") / np.where(repeated, view.values("ess_people"), np.nan))


def findings(view: Keyed) -> Iterator[Finding]:
    ratio = repeats(view)
    if (ratio > 1 + NOTICEABLE).any():
        time, cell = highest_at(ratio)
        numbers = view.numbers(time, cell, "ess_people") | {
            "n_people": whole(view.values("n_people")[time, cell])
        }
        yield Finding("people", "attention", numbers, **view.place(time, cell))
    elif view.cloned and view.study.persons:
        yield Finding("clones", "note", {"people": view.study.persons}, view.focus)
