"""Which row of a text file or a sheet is the header. The columns that the user named give it away."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from essreport.options import AnalysisOptions
from essreport.read.columns import matching
from essreport.read.numbers import is_missing_number, is_number
from essreport.read.text import clean

MOST_TITLE_ROWS = 200
ROWS_TO_JUDGE_BY = 20


class Fit(NamedTuple):
    """How much a row looks like the header, with the strongest sign first."""

    has_weight: bool
    numbers_below: bool
    as_wide_as_below: bool
    names_found: int
    numbers_next: int
    """How many of the next two rows have a number, or a missing one, under the weight."""
    several_names: bool


class Candidate(NamedTuple):
    row: int
    names: Sequence[str]
    fit: Fit
    dialect: Any = None
    """How a line of text was split into these names."""


def is_blank(cells: Sequence[str]) -> bool:
    return not any(map(clean, cells))


def named_width(names: Sequence[str]) -> int:
    """The number of columns up to the last one that has a name."""
    return next((at + 1 for at in reversed(range(len(names))) if clean(names[at])), 0)


def weight_position(names: Sequence[str], options: AnalysisOptions) -> int | None:
    return next((at for weight in options.weight[:1] for at in matching(names, weight)), None)


def has_width(cells: Sequence[str], least: int, most: int) -> bool:
    """Trailing separators do not count."""
    return len(cells) >= least and is_blank(cells[most:])


def judge(names: Sequence[str], below: Sequence[Sequence[str]], options: AnalysisOptions) -> Fit:
    """`below` holds the next rows that are not blank."""
    weight, least = weight_position(names, options), named_width(names)

    def has_number(cells: Sequence[str]) -> bool:
        if weight is None:
            return any(is_number(clean(cell)) for cell in cells)
        value = clean(cells[weight]) if weight < len(cells) else "?"
        return is_number(value) or is_missing_number(value)

    wide = [has_width(cells, least, len(names)) for cells in below]
    numbers = [fits and has_number(cells) for fits, cells in zip(wide, below)]
    return Fit(
        has_weight=weight is not None,
        numbers_below=2 * sum(numbers) > len(below),
        as_wide_as_below=2 * sum(wide) > len(below),
        names_found=sum(bool(matching(names, name)) for name in options.named_columns()),
        numbers_next=2 if numbers[:2] == [True, True] else sum(numbers[:1]),
        several_names=sum(bool(clean(name)) for name in names) > 1,
    )


def best(candidates: Iterable[Candidate]) -> Candidate | None:
    """The best fit, and of equals the first. Rows above it are titles, so it never lies below data."""
    chosen: Candidate | None = None
    for candidate in candidates:
        if chosen is None:
            chosen = candidate
        elif candidate.row > chosen.row and _is_settled(chosen.fit):
            break
        elif _rank(candidate.fit) > _rank(chosen.fit) and not _belongs_under(candidate, chosen):
            chosen = candidate
    return chosen


def _is_settled(fit: Fit) -> bool:
    return fit.has_weight and fit.numbers_next == 2


def _belongs_under(later: Candidate, earlier: Candidate) -> bool:
    """Whether this is a second header, or a row of data that happens to hold the name of the weight."""
    row, names = (list(map(clean, candidate.names)) for candidate in (later, earlier))
    if later.row == earlier.row or len(row) != len(names):
        return False
    all_named = all(names[1:]) and not any(map(is_number, names))
    has_data = earlier.fit.has_weight and earlier.fit.numbers_next > 0
    return row == names or (all_named and (has_data or any(map(is_number, row))))


def _rank(fit: Fit) -> tuple[int, ...]:
    # Without the weight, any whole line fits as a table of one column.
    return fit if fit.has_weight else (False, fit.names_found, fit.several_names, *fit[1:])
