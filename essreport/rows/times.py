"""The order of visits."""

import dataclasses

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from essreport.errors import EssReportError, UsageError, nearest, option, quote, quote_all
from essreport.model.labels import Levels
from essreport.options import AnalysisOptions
from essreport.read.decimals import TextNumbers, read_numbers, settle_mark
from essreport.read.numbers import MARKS, as_numbers, is_number
from essreport.read.text import clean, folded, is_text
from essreport.rows.dates import parse_dates
from essreport.rows.labels import RawLabels, by_value, coded, plain_values, says_order
from essreport.rows.visit_order import may_be_no_decimals, order_visits


def time_levels(raw: RawLabels, options: AnalysisOptions) -> tuple[Levels, np.ndarray]:
    """The times in order, and the level of each raw value: -1 for a missing one.

    Text that is all numbers or all dates becomes numbers (int64 if whole) or dates.
    """
    values = _typed(raw, options)
    if pa.types.is_floating(values.type) and not options.at:
        _refuse_infinite(values, raw)
    if options.time_order:
        return coded(values, _given_order(values, raw, options))
    levels = pc.unique(values).drop_null()
    # Numbers and dates have an order of their own, which only a declared one overrules.
    if not (says_order(raw, levels) if is_text(levels.type) else raw.order == "declared"):
        levels = _label_order(values, raw) if is_text(values.type) else by_value(values)
    return coded(values, levels)


def _typed(raw: RawLabels, options: AnalysisOptions) -> pa.Array:
    values = plain_values(raw.values)
    if not is_text(values.type):
        return values
    if pc.all(pc.match_substring_regex(values, r"^-?[0-9]{1,18}$"), min_count=0).as_py():
        return values.cast(pa.int64())
    if as_numbers(values, ".,") is not None:
        if may_be_no_decimals(values.drop_null().to_pylist()):
            return values
        text = TextNumbers(raw.column, values, raw.place)
        mark = MARKS[options.decimal] if options.decimal else settle_mark([text], ".")
        return plain_values(read_numbers(text, mark, bool(options.decimal)))
    dates = parse_dates(values, options.date_order, raw.column, raw.place)
    return values if dates is None else plain_values(dates)


def _refuse_infinite(values: pa.Array, raw: RawLabels) -> None:
    infinite = pc.indices_nonzero(pc.is_inf(values))
    if len(infinite):
        raise EssReportError(
            f"Column {quote(raw.column)} has an infinite time ({raw.place(infinite[0].as_py())}). "
            "Give that row a real time, or remove it."
        )


def _label_order(values: pa.Array, raw: RawLabels) -> pa.Array:
    labels = pc.unique(values).drop_null().to_pylist()
    if (order := order_visits(labels)) is not None:
        return pa.array(order, pa.string())
    # Among numbers or dates, the few labels that are neither are the ones to look at.
    words = [label for label in labels if not is_number(label) and not label[0].isdigit()]
    odd = ""
    if 0 < len(words) < len(labels) / 2:
        at = values.index(words[0]).as_py()
        odd = f" {quote(words[0])} ({raw.place(at)}) is unlike the rest: correct it if it is no visit."
    alphabetical = " Its levels are merely alphabetical." if raw.order == "factor" else ""
    raise EssReportError(
        f"The labels in {quote(raw.column)} do not say which visit comes first: "
        f"{quote_all(sorted(labels), 12)}.{alphabetical}{odd} "
        f"List them, earliest first, with {option('time_order')}."
    )


def _given_order(values: pa.Array, raw: RawLabels, options: AnalysisOptions) -> pa.Array:
    """The levels in the user's order. It may list visits that this data does not have."""
    levels = pc.unique(values).drop_null()
    labels = levels.to_pylist()
    position = {label: at for at, label in enumerate(labels)}
    typed = dict(zip(map(clean, map(str, raw.values.to_pylist())), values.to_pylist()))
    texts = [clean(str(label)) for label in options.time_order]

    def meaning(text: str) -> object:
        if text in typed:
            return typed[text]
        if is_text(values.type) or pa.types.is_boolean(values.type):
            spellings = (folded(text), text.removesuffix(".0"))
            close = {
                value for name, value in typed.items() if folded(name) in spellings and name not in texts
            }
            return close.pop() if len(close) == 1 else None
        one = dataclasses.replace(raw, values=pa.array([text]), place=lambda _: option("time_order"))
        return _typed(one, options)[0].as_py()

    order = [position[label] for label in map(meaning, texts) if label in position]
    if twice := [labels[at] for at in dict.fromkeys(order) if order.count(at) > 1]:
        raise UsageError(f"{option('time_order')} lists {quote(twice[0])} twice.")
    if lacking := sorted(set(range(len(labels))) - set(order)):
        first = values.to_pylist().index(labels[lacking[0]])
        unused = [text for text in texts if meaning(text) not in position]
        hint = f" Nothing there matches {quote_all(unused, 5)}.{nearest(unused[0], typed)}" if unused else ""
        raise EssReportError(
            f"{option('time_order')} must list every time in {quote(raw.column)}, and lacks "
            f"{quote_all(labels[at] for at in lacking)} (first: {raw.place(first)}).{hint}"
        )
    return levels.take(pa.array(order, pa.int64()))
