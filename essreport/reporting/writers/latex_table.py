"""A table in booktabs. Its columns have fixed shares of the line, so it fits whatever the page and font."""

import math
from collections.abc import Iterable, Sequence

from essreport.reporting.document import Table, Text, plain, spaced
from essreport.reporting.writers.latex_text import LONGEST_IN_CELL, inline, narrowest, width

# In widths of a digit: 170 mm at 9 points, \essFit's room between columns, and \essInner's indent.
_LINE, _GAP, _INDENT = 104, 1.5, 1.5
_WRAPS_WELL = 20
_ROWS_KEPT_TOGETHER = 3


def table_source(table: Table, caption: str) -> str:
    """A short table stays in one piece. A long one repeats its header on each page."""
    widths = _widths(table)
    sides = ["Right" if c.numeric else "Inner" if at else "Left" for at, c in enumerate(table.columns)]
    layout = "".join(rf">{{\ess{side}}}p{{{units}\essUnit}}" for side, units in zip(sides, widths))
    fit = rf"\essFit{{{math.ceil(_across(widths))}}}"
    head = [r"\toprule", *_spanners(table, widths), _titles(table, widths, sides), r"\midrule"]
    rows = [_row(map(_cell, row)) for row in table.rows]
    foot = [r"\bottomrule"]
    if table.notes:
        foot.append(r"\addlinespace[2pt]")
        foot.append(_row([_spanning(widths, 0, len(widths), "Left", inline(spaced(*table.notes)))]))
    if table.short:
        body = [rf"\begin{{tabular}}{{@{{}}{layout}@{{}}}}", *head, *rows, *foot, r"\end{tabular}"]
        return "\n".join(
            [r"\begin{table}[H]", r"\centering", caption + r"\smallskip", fit, *body, r"\end{table}"]
        )
    for at in {*range(_ROWS_KEPT_TOGETHER - 1), *range(-_ROWS_KEPT_TOGETHER, 0)}:
        if -len(rows) <= at < len(rows) and not rows[at].endswith("*"):
            rows[at] += "*"
    again = _row([_spanning(widths, 0, len(widths), "Left", r"\textit{\tablename~\thetable, continued}")])
    begin = [r"\begingroup\essRoom", fit, rf"\begin{{longtable}}{{@{{}}{layout}@{{}}}}", _row([caption])]
    parts = [*head, r"\endfirsthead", again, *head, r"\endhead", r"\midrule", r"\endfoot"]
    return "\n".join([*begin, *parts, *foot, r"\endlastfoot", *rows, r"\end{longtable}", r"\endgroup"])


def _cell(runs: Text) -> str:
    return inline(runs, LONGEST_IN_CELL)


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _across(widths: Sequence[float]) -> float:
    return round(sum(widths) + _GAP * (len(widths) - 1), 1)


def _spanning(widths: Sequence[float], start: int, stop: int, side: str, content: str, at: str = "p") -> str:
    left, right = "@{}" * (start == 0), "@{}" * (stop == len(widths))
    layout = rf"{left}>{{\ess{side}}}{at}{{{_across(widths[start:stop])}\essUnit}}{right}"
    return rf"\multicolumn{{{stop - start}}}{{{layout}}}{{{content}}}"


def _spanners(table: Table, widths: Sequence[float]) -> list[str]:
    spans = table.spans
    cells = [_spanning(widths, start, stop, "Centre", _cell(title), "b") for title, start, stop in spans]
    rules = [
        rf"\cmidrule({'l' * (start > 0)}{'r' * (stop < len(widths))}){{{start + 1}-{stop}}}"
        for title, start, stop in spans
        if title
    ]
    return [_row(cells), "".join(rules)] if spans else []


def _titles(table: Table, widths: Sequence[float], sides: Sequence[str]) -> str:
    return _row(
        _spanning(widths, at, at + 1, sides[at], _cell(column.title), "b")
        for at, column in enumerate(table.columns)
    )


def _widths(table: Table) -> list[float]:
    """Each column's width in digits.

    Numbers never wrap. Spare room goes first to labels and headings that would, and then to all alike.
    """
    least, wanted = [], []
    for at, column in enumerate(table.columns):
        title, cells = plain(column.title), [plain(row[at]) for row in table.rows]
        whole = max(map(width, cells), default=0)
        body = whole if column.numeric else max([min(whole, _WRAPS_WELL), *map(narrowest, cells)])
        indent = _INDENT if at and not column.numeric else 0
        least.append(indent + max(body, narrowest(title), 1))
        wanted.append(indent + max(whole, min(width(title), _WRAPS_WELL)))
    for runs, start, stop in table.spans:
        for sizes, need in ((least, narrowest(plain(runs))), (wanted, width(plain(runs)) / 2)):
            lacking = max(need - _across(sizes[start:stop]), 0)
            sizes[start:stop] = [size + lacking / (stop - start) for size in sizes[start:stop]]
    wishes = [max(want - size, 0) for want, size in zip(wanted, least)]
    spare = max(_LINE - _across(least), 0)
    granted = min(spare, sum(wishes))
    extras = [granted * wish / (sum(wishes) or 1) + (spare - granted) / len(least) for wish in wishes]
    return [math.ceil(10 * (size + extra)) / 10 for size, extra in zip(least, extras)]
