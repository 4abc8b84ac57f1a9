"""Small-cell suppression: one step on the finished tables, which all that is shown comes from.

A table that no module here hands back is dropped, and a number that none of them sets is blanked. So what
a later topic adds stays hidden until someone has thought about it.
"""

import re
from dataclasses import replace

import pandas as pd

from essreport.analysis.keyed import Keyed
from essreport.analysis.suppression import answers, covariates, weights
from essreport.analysis.suppression.rule import Rule
from essreport.errors import EssReportError, option
from essreport.model.study import Study

_NUMBER = re.compile(r"(?<![\w.^])\d")


def suppress(view: Keyed) -> tuple[Study, dict[str, pd.DataFrame]]:
    if view.own_times:
        raise EssReportError(
            f"Nearly everyone has times of their own, which {option('redact_below')} could not hide. Use "
            f"{option('start')}, {option('stop')} and {option('at')} to count people at shared times."
        )
    rule = Rule(view)
    tables = weights.tables(rule) | answers.tables(rule) | covariates.tables(rule)
    return _study(rule, tables["sets"]), {name: tables[name] for name in view.tables if name in tables}


def _study(rule: Rule, sets: pd.DataFrame) -> Study:
    study = rule.view.study
    totals = {name: getattr(study, name) for name in ("rows", "people", "persons")}
    # A total less the cells that are shown would give the others away.
    counts = dict.fromkeys(totals) if rule.hidden[..., 0].any() else totals
    for name in ("rows_left_out", "rows_outside_subset", "skipped_visits"):
        counts[name] = getattr(study, name)
    if study.rows_outside_subset and sets["n_zero"].isna().any():  # They are among the zero weights.
        counts["rows_outside_subset"] = None
    shown = {
        name: None if n is None or rule.is_small(n) else int(rule.rounded(n)) for name, n in counts.items()
    }
    # What an R object says of itself is free text, in which any number may be a count or a weight.
    facts = tuple(fact for fact in study.description.facts if not _NUMBER.search(fact[1]))
    notes = tuple(note for note in study.description.notes if not _NUMBER.search(note))
    description = replace(study.description, facts=facts, notes=notes)
    return replace(study, id_counts=(), description=description, **shown)  # type: ignore[arg-type]
