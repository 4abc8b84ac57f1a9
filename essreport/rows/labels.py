"""From the raw values of a label column to its levels. Only distinct values come here, never rows."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from essreport.errors import EssReportError, quote
from essreport.model.labels import MISSING_LABEL, Levels, label_text
from essreport.read.numbers import MARKS, as_numbers, without_sas_zeros
from essreport.read.text import clean_text, is_text, null_where

_EXACT_DIGITS = 14


Order = Literal["declared", "factor", "none"]
"""What the order of a column's distinct values means. A factor's may be merely alphabetical."""


@dataclass(frozen=True)
class RawLabels:
    """The values that a column holds, as its reader delivered them."""

    column: str
    values: pa.Array
    """Distinct and all in use; a null among them if some rows have none. Never a dictionary."""
    order: Order
    decimal: str | None
    """The mark that the user named."""
    place: Callable[[int], str]
    """The file and first row of the value at this position. It reads the table again: for errors only."""


def plain_numbers(values: pa.Array) -> pa.Array:
    """Floats as labels: NaN is missing, 0.1 + 0.2 is 0.3, and whole numbers are int64."""
    if values.type != pa.float64():
        # By way of text, a float32 0.1 stays 0.1.
        values = values.cast(pa.float32()).cast(pa.string()).cast(pa.float64())
    numbers = without_sas_zeros(values.to_numpy(zero_copy_only=False))
    missing = np.isnan(numbers)
    with np.errstate(all="ignore"):
        places = _EXACT_DIGITS - 1 - np.floor(np.log10(np.abs(numbers)))
        scale = 10.0 ** np.clip(places, 0, 22)
        rounded = np.round(numbers * scale) / scale
        noisy = (np.abs(rounded - numbers) <= 4 * np.spacing(np.abs(numbers))) & (numbers % 1 != 0)
    numbers = np.where(missing, 0.0, np.where(noisy, rounded, numbers)) + 0.0
    whole = np.all((np.abs(numbers) < 2.0**63) & (numbers == np.trunc(numbers)))
    return pa.array(numbers.astype(np.int64) if whole else numbers, mask=missing)


def plain_values(values: pa.Array) -> pa.Array:
    """The values in one of the types that `Levels` allows. A duration becomes a number of days."""
    kind = values.type
    if pa.types.is_floating(kind):
        return plain_numbers(values)
    if pa.types.is_decimal(kind):
        return plain_numbers(as_numbers(values, "."))
    if pa.types.is_duration(kind):
        day = np.timedelta64(1, "D")
        return plain_numbers(pa.array(values.to_numpy(zero_copy_only=False) / day))
    if pa.types.is_integer(kind) and (pc.max(values).as_py() or 0) < 2**63:
        return values.cast(pa.int64())
    if pa.types.is_date(kind):
        return values.cast(pa.date32(), safe=False)
    if pa.types.is_timestamp(kind):
        local = pc.local_timestamp(values) if kind.tz else values
        at_midnight = pc.all(pc.equal(pc.floor_temporal(local, unit="day"), local), min_count=0).as_py()
        return local.cast(pa.date32()) if at_midnight else values
    if pa.types.is_time(kind):
        return pc.replace_substring_regex(values.cast(pa.string()), r"\.0+$", "")
    return values if pa.types.is_boolean(kind) else clean_text(values)


def by_value(values: pa.Array) -> pa.Array:
    distinct = pc.unique(values).drop_null()
    return distinct.take(pc.sort_indices(distinct))


def coded(values: pa.Array, levels: pa.Array) -> tuple[Levels, np.ndarray]:
    """The levels, and the level of each value: -1 for a missing one."""
    alike = defaultdict(list)
    for label in levels.to_pylist() if is_text(levels.type) else ():
        alike[label.casefold()].append(label)
    lookalikes = tuple(tuple(labels) for labels in alike.values() if len(labels) > 1)
    codes = pc.index_in(values, value_set=levels).fill_null(-1).to_numpy().astype(np.int64)
    return Levels(levels, lookalikes), codes


def _is_alphabetical(labels: list[str]) -> bool:
    """Whether sorting alone explains this order: by code point, or as R does it in most locales."""
    keys: list[Callable[[str], str]] = [str, str.casefold, lambda text: re.sub(r"[\W_]", "", text.casefold())]
    return any(labels == sorted(labels, key=key) for key in keys)


def _natural(label: str) -> tuple[list[str | float], str]:
    parts = re.split(r"([0-9]+(?:\.[0-9]+)?)", label.casefold())
    return [float(part) if at % 2 else part for at, part in enumerate(parts)], label


def _merge_whole_numbers(text: pa.Array) -> pa.Array:
    """Where all labels are whole numbers, "1.0" beside "1" is that same label after a spell as a float."""
    if not pc.all(pc.match_substring_regex(text, r"^-?[0-9]+([.,]0{1,2})?$")).as_py():
        return text
    bare = pc.replace_substring_regex(text, r"[.,]0+$", "")
    return pc.if_else(pc.is_in(bare, value_set=text), bare, text)


def says_order(raw: RawLabels, labels: pa.Array) -> bool:
    alphabetical = is_text(labels.type) and _is_alphabetical(labels.to_pylist())
    return raw.order == "declared" or (raw.order == "factor" and not alphabetical)


def _label_numbers(labels: pa.Array, raw: RawLabels) -> pa.Array | None:
    return as_numbers(labels, MARKS[raw.decimal] if raw.decimal else ".,")


def _ordered(labels: pa.Array, raw: RawLabels) -> pa.Array:
    if says_order(raw, labels):
        return labels
    if not is_text(labels.type):
        return by_value(labels)
    if (numbers := _label_numbers(labels, raw)) is not None:
        table = pa.table({"number": numbers, "label": labels})
        return labels.take(pc.sort_indices(table, [("number", "ascending"), ("label", "ascending")]))
    return (
        labels if raw.order == "factor" else pa.array(sorted(labels.to_pylist(), key=_natural), pa.string())
    )


def group_levels(raw: RawLabels) -> tuple[Levels, np.ndarray]:
    """Groups, sets or a covariate's levels in order, and the level of each raw value.

    Missing values become a last level, `MISSING_LABEL`, which turns all the levels into text.
    """
    values = plain_values(raw.values)
    if is_text(values.type) and raw.order == "none" and _label_numbers(values, raw) is not None:
        values = _merge_whole_numbers(null_where(pc.match_like(values, "nan", ignore_case=True), values))
    order = _ordered(pc.unique(values).drop_null(), raw)
    levels, codes = coded(values, order)
    if not values.null_count:
        return levels, codes
    names = [label_text(value) for value in order.to_pylist()]
    if MISSING_LABEL in names:
        raise EssReportError(
            f"Column {quote(raw.column)} has missing values (first: {raw.place(int(codes.argmin()))}) and "
            f"also the label {quote(MISSING_LABEL)}, which is what the missing ones would be called. "
            "Rename that label, or give it to the missing ones too."
        )
    everyone = Levels(pa.array([*names, MISSING_LABEL], pa.string()), levels.lookalikes)
    return everyone, np.where(codes < 0, len(names), codes)
