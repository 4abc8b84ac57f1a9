"""The cells and individuals that alarms and the build's index speak of, and their names in one line."""

from __future__ import annotations

import datetime
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from essreport.errors import quote

if TYPE_CHECKING:
    import pandas as pd

    from essreport.diagnostics import Diagnostics


def weight_rows(diagnostics: Diagnostics) -> pd.DataFrame:
    """The main table without the factors of a product, which no analysis uses on their own."""
    table = diagnostics.tables["individuals" if diagnostics.kind == "importance" else "cells"]
    factors = [weight_set.name for weight_set in diagnostics.study.sets if weight_set.role == "factor"]
    return table[~table["set"].isin(factors)].reset_index(drop=True)


def key_text(value: Any) -> str | None:
    """A set, time or group as text that is the same whichever type this data cut gave its column."""
    import pandas as pd

    if pd.isna(value):
        return None
    if isinstance(value, datetime.datetime):
        return value.isoformat(sep=" ").removesuffix(" 00:00:00")
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def cell_place(row: Mapping[Any, Any], name_sets: bool, has_groups: bool) -> str:
    """`set 'sw', time 12, group 'treated'`, without the parts that do not tell cells apart."""
    time, group = key_text(row["time"]), key_text(row["group"])
    parts = [f"set {quote(key_text(row['set']))}"] if name_sets else []
    if time is not None:
        parts.append(f"time {quote(time) if isinstance(row['time'], str) else time}")
    if has_groups:
        parts.append("all groups" if group is None else f"group {quote(group)}")
    return ", ".join(parts) or "the whole sample"
