"""From the names that a user typed to the columns of a table."""

import re
from collections import Counter
from collections.abc import Sequence

from essreport.errors import EssReportError, UsageError, count, nearest, option, quote, quote_all
from essreport.options import AnalysisOptions, roles_holding
from essreport.read.source import InputTable
from essreport.read.text import clean, folded

_PLACEHOLDER = re.compile(r"\{(time|draw|r)\}")
_SUMMARY = re.compile(r"(?i)total|tot|sum|mean|avg|average|median|min|max|sd|all|overall|prod|product|cum")


def _pattern(name: str) -> re.Pattern[str] | None:
    parts = _PLACEHOLDER.split(clean(name))
    if len(parts) == 1:
        return None
    if len(parts) > 3:
        raise UsageError(f"The pattern {quote(name)} can hold only one {{time}} or {{draw}}.")
    piece = "[0-9]+" if parts[1] == "r" else ".+"
    return re.compile(f"{re.escape(parts[0])}({piece}){re.escape(parts[2])}", re.IGNORECASE)


def matching(names: Sequence[str], name: str) -> list[int]:
    """The positions of the columns that a name or a wide pattern may mean. Exact matches shut out others."""
    if exact := [at for at, column in enumerate(names) if column == name]:
        return exact
    if pattern := _pattern(name):
        return [at for at, column in enumerate(names) if pattern.fullmatch(clean(column))]
    for spelling in (clean, folded):
        wanted = spelling(name)
        if close := [at for at, column in enumerate(names) if spelling(column) == wanted]:
            return close
    return []


def positions_holding(names: Sequence[str], options: AnalysisOptions, *kinds: str) -> list[int]:
    """Those of the columns whose role holds one of these kinds, such as "id"."""
    return [at for name in options.columns(*roles_holding(*kinds)) for at in matching(names, name)]


def _listing(table: InputTable) -> str:
    names = [name for name in table.columns if clean(name)]
    listing = f"Its columns are {quote_all(names)}." if names else "It has no named columns."
    if any("\ufffd" in name for name in names):
        listing += f" Some names could not be decoded: give {option('encoding')}, such as cp1252."
    return listing


def find_column(table: InputTable, name: str, option_name: str) -> str:
    """The table's own spelling of the column that an option names."""
    found = matching(table.columns, name) if name in table.columns or not _pattern(name) else []
    if not found:
        raise EssReportError(
            f"There is no column {quote(name)} for {option(option_name)} in {table.name}."
            f"{nearest(name, table.columns)} {_listing(table)}"
        )
    spellings = [table.columns[at] for at in found]
    # A stray space cannot be seen, so it does not tell two columns apart.
    twins = [at + 1 for at, column in enumerate(table.columns) if clean(column) == clean(spellings[0])]
    if len(twins) > 1:
        raise EssReportError(
            f"The header of {table.name} has {count(len(twins), 'column')} named {quote(spellings[0])} "
            f"(columns {' and '.join(map(str, twins[:5]))}). Rename them, so that {option(option_name)} "
            "means just one."
        )
    if len(spellings) > 1:
        raise EssReportError(
            f"{quote(name)} could mean any of the columns {quote_all(spellings)} of {table.name}. "
            f"Give {option(option_name)} exactly as it is written there."
        )
    return spellings[0]


def _same_piece(piece: str) -> str:
    return str(float(piece)) if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", piece) else piece


def wide_columns(
    table: InputTable, pattern: str, options: AnalysisOptions | None = None
) -> dict[str, str] | None:
    """The text that stands for {time} or {draw} in each matching column; None if `pattern` is a plain name.

    Columns that `options` name in another role are left out, and so is a summary such as `w_total` beside
    numbered columns. A `time_order` says exactly which unnumbered columns are visits.
    """
    regex = _pattern(pattern)
    if regex is None or pattern in table.columns:
        return None
    options = options or AnalysisOptions()
    plain = [name for name in options.named_columns() if not _pattern(name)]
    taken = {at for name in plain for at in matching(table.columns, name)}
    matches = [
        (regex.fullmatch(clean(name)), name) for at, name in enumerate(table.columns) if at not in taken
    ]
    found = [(clean(match[1]), name) for match, name in matches if match]
    if not found:
        raise EssReportError(f"No column of {table.name} fits {quote(pattern)}. {_listing(table)}")
    if len({piece for piece, _ in found}) < len(found):
        exact = [(piece, name) for piece, name in found if re.fullmatch(regex.pattern, clean(name))]
        found = exact if {piece for piece, _ in exact} == {piece for piece, _ in found} else found
    found = _without_summaries(found, options)
    if "{draw}" in pattern:
        _check_numbered_alike(found, pattern, table)
    repeats = Counter(_same_piece(piece) for piece, _ in found)
    if twice := [name for piece, name in found if repeats[_same_piece(piece)] > 1]:
        raise EssReportError(
            f"The columns {quote_all(twice, 4)} of {table.name} repeat a time or draw of "
            f"{option('weight', pattern)}. Rename or remove the extra ones."
        )
    return dict(found)


def _without_summaries(found: list[tuple[str, str]], options: AnalysisOptions) -> list[tuple[str, str]]:
    words = {piece for piece, _ in found if not re.search(r"[0-9]", piece)}
    if all(piece in words for piece, _ in found):
        return found
    listed = {folded(str(label)) for label in options.time_order}
    summaries = {
        word for word in words if (folded(word) not in listed if listed else _SUMMARY.fullmatch(word))
    }
    return [(piece, name) for piece, name in found if piece not in summaries]


def _check_numbered_alike(found: list[tuple[str, str]], pattern: str, table: InputTable) -> None:
    shapes = [re.sub(r"[0-9]+", "0", piece) for piece, _ in found]
    usual = Counter(shape for shape in shapes if "0" in shape).most_common(1)
    if usual and (odd := [name for (_, name), shape in zip(found, shapes) if shape != usual[0][0]]):
        raise EssReportError(
            f"{option('weight', pattern)} also fits {quote_all(odd, 4)} in {table.name}, which is not "
            "numbered like the other draws. Rename or remove it."
        )
