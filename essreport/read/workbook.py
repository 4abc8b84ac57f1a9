"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineSheet, CalamineWorkbook, CellError, MergedCellsNotSupported, SheetTypeEnum

from essreport.errors import EssReportError, nearest, option, quote, quote_all
from essreport.model.labels import label_text
from essreport.options import AnalysisOptions
from essreport.read import headers
from essreport.read.columns import matching, positions_holding
from essreport.read.content import Content
from essreport.read.decimals import read_numbers, settle_mark
from essreport.read.failures import reading, rounded_id, too_long_a_footer
from essreport.read.footers import without_footnotes
from essreport.read.missing import USUAL_SPELLINGS, declared_codes, without_codes
from essreport.read.numbers import MARKS
from essreport.read.source import LAST_ROWS, LastRows
from essreport.read.text import clean
from essreport.read.typed import TypedTable
from essreport.read.values import to_arrow

_MOST_FOOTNOTES = 1000
_EXACT_IN_EXCEL = 1e15
_MOST_EMPTY_CELLS = 2_000_000
_EXTENT = re.compile(rb'<(?:\w+:)?dimension ref="(?:\w+:)?([A-Z]+)([0-9]+)"')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)([0-9]+)"[^>/]*><(?!/)')


def _text(cell: object) -> str:
    return cell.value if isinstance(cell, CellError) else clean(label_text(cell) or "")


def _texts(rows: Sequence[Sequence[object]]) -> list[list[str]]:
    return [[_text(cell) for cell in row] for row in rows]


def _cells(sheet: CalamineSheet, rows: int | None = None) -> list[list[Any]]:
    return sheet.to_python(skip_empty_area=False, nrows=rows, preserve_errors=True)


def _header(sheet: CalamineSheet, options: AnalysisOptions) -> headers.Candidate | None:
    top = _texts(_cells(sheet, headers.MOST_TITLE_ROWS + headers.ROWS_TO_JUDGE_BY))
    filled = [(at, row) for at, row in enumerate(top) if any(row)]
    below = [row for _, row in filled]
    return headers.best(
        headers.Candidate(at, row, headers.judge(row, below[n : n + headers.ROWS_TO_JUDGE_BY], options))
        for n, (at, row) in enumerate(filled, 1)
    )


def _choose_sheet(
    book: CalamineWorkbook, name: str, options: AnalysisOptions
) -> tuple[CalamineSheet, headers.Candidate]:
    titles = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if options.sheet:
        if not (found := matching(titles, options.sheet)):
            raise EssReportError(
                f"{name} has no sheet {quote(options.sheet)}.{nearest(options.sheet, titles)} "
                f"Its sheets are {quote_all(titles)}."
            )
        titles = [titles[found[0]]]
    sheets = (book.get_sheet_by_name(title, load_merged_cells=False) for title in titles)
    tables = [(sheet, header) for sheet in sheets if (header := _header(sheet, options))]
    if not tables:
        empty = f"Sheet {quote(titles[0])} of {name}" if options.sheet else name
        raise EssReportError(f"{empty} is empty: it has no header and no rows.")
    named = len(options.named_columns())
    fitting = [(s, h) for s, h in tables if h.fit.has_weight and h.fit.names_found == named]
    # A sheet that only describes the columns has no numbers under their names.
    fitting = [(s, h) for s, h in fitting if h.fit.numbers_below or h.fit.numbers_next] or fitting
    if len(fitting) > 1:
        raise EssReportError(
            f"Several sheets of {name} have the columns that you named: "
            f"{quote_all(sheet.name for sheet, _ in fitting)}. Choose one with {option('sheet')}."
        )
    return max(fitting or tables, key=lambda table: table[1].fit)


def _fill_merged(rows: list[list[Any]], book: CalamineWorkbook, title: str, first: int) -> None:
    """A cell merged down over several rows shows its value for each of them."""
    try:
        ranges = book.get_sheet_by_name(title, load_merged_cells=True).merged_cell_ranges
    except MergedCellsNotSupported:
        return
    for (top, column), (bottom, _) in ranges:
        if first <= top < len(rows) and column < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[column] = rows[top][column]


def _far_reach(cells: list[tuple[bytes, bytes]], size: int) -> str | None:
    letters = max((letters for letters, _ in cells), key=lambda letters: (len(letters), letters))
    row = max(int(row) for _, row in cells)
    width = sum((letter - ord("A") + 1) * 26**at for at, letter in enumerate(letters[::-1]))
    return f"column {letters.decode()} and row {row:,}" if width * row > size + _MOST_EMPTY_CELLS else None


def _refuse_far_cells(content: Content, name: str) -> None:
    """The library makes room for every cell up to the furthest one, and aborts if there is none."""
    with content.open() as file, zipfile.ZipFile(file) as archive:
        for sheet in archive.infolist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", sheet.filename):
                with archive.open(sheet) as xml:
                    stated = _EXTENT.findall(xml.read(1 << 12))
                if stated and not _far_reach(stated, sheet.file_size):
                    continue
                cells = _FILLED_CELL.findall(archive.read(sheet))
                if cells and (reach := _far_reach(cells, sheet.file_size)):
                    raise EssReportError(
                        f"A sheet of {name} reaches to {reach}, but is nearly all empty. Delete what stands "
                        "far from the table, such as a stray space: Ctrl+End leads there."
                    )


class WorkbookTable(TypedTable):
    in_memory = True

    def __init__(self, content: Content, name: str, options: AnalysisOptions) -> None:
        with reading(name, "a workbook"):
            if content.mapped()[:2] == b"PK":
                _refuse_far_cells(content, name)
            with content.open() as file, CalamineWorkbook.from_filelike(file) as book:
                sheet, header = _choose_sheet(book, name, options)
                cells = _cells(sheet)
                _fill_merged(cells, book, sheet.name, header.row + 1)
                self.name = f"{name} (sheet {quote(sheet.name)})" if len(book.sheet_names) > 1 else name
        self.columns, self.options = header.names, options
        self._filled = [at for at in range(header.row + 1, len(cells)) if self._is_data(cells[at])]
        if (footer := options.footer or 0) > len(self._filled):
            raise too_long_a_footer(self.name, len(self._filled))
        end = self._filled[-footer] if footer else len(cells)
        tail = max(header.row + 1, end - _MOST_FOOTNOTES)
        end = tail + len(without_footnotes(_texts(cells[tail:end])))
        self._lines = [at for at in self._filled if at < end]
        self._rows = [cells[at] for at in self._lines]
        self.rows = len(self._rows)

    def _is_data(self, row: list[Any]) -> bool:
        if float in map(type, row):
            return True
        (texts,) = _texts([row])
        return any(texts) and texts != self.columns

    def place(self, row: int) -> str:
        return f"row {self._lines[row] + 1:,}"

    def last_rows(self, columns: Sequence[str]) -> LastRows:
        rows, below = self._rows[-LAST_ROWS:], len(self._filled) - len(self._rows)
        cells = {name: [_text(row[self.columns.index(name)]) for row in rows] for name in columns}
        return LastRows(cells, range(below + len(rows), below, -1))

    def _without_footer(self, columns: Sequence[str], numeric: Collection[str]) -> Iterator[pa.Table]:
        return self.stored(columns, numeric)

    def stored(self, columns: Sequence[str], numeric: Collection[str]) -> Iterator[pa.Table]:
        position = {name: at for at, name in enumerate(self.columns)}
        codes = declared_codes(self.columns, self.options)
        readers = {name: self._numbers_in if name in numeric else self._labels_in for name in columns}
        yield pa.table({name: read(position[name], codes.get(name)) for name, read in readers.items()})

    def _labels_in(self, at: int, codes: Sequence[str] | None) -> pa.Array | pa.ChunkedArray:
        cells, missing = [row[at] for row in self._rows], codes or USUAL_SPELLINGS
        if at in positions_holding(self.columns, self.options, "id"):
            for row, cell in enumerate(cells):
                if isinstance(cell, float) and abs(cell) >= _EXACT_IN_EXCEL:
                    raise rounded_id(self.columns[at], _text(cell), self.where(row))
        cells = [_text(cell) if isinstance(cell, str | CellError) else cell for cell in cells]
        cells = [None if isinstance(cell, str) and cell in missing else cell for cell in cells]
        return to_arrow(cells, f"Column {quote(self.columns[at])} of {self.name}")

    def _numbers_in(self, at: int, codes: Sequence[str] | None) -> pa.Array:
        """Cells that hold numbers, and between them any that hold a number as text."""
        cells = [row[at] for row in self._rows]
        is_empty = cells and all(cell == "" for cell in cells)
        if is_empty and [matching(self.columns, name) for name in self.options.weight] == [[at]]:
            raise EssReportError(
                f"Column {quote(self.columns[at])} of {self.name} is empty. If it holds formulas, open the "
                "workbook and save it again, so that their values are stored."
            )
        numbers = pa.array([float(c) if type(c) in (float, int, bool) else None for c in cells], pa.float64())
        typed = pa.array([None if type(c) in (float, int, bool) else _text(c) for c in cells], pa.string())
        text = self.text_numbers(self.columns[at], without_codes(typed, codes), 0)
        stated = self.options.decimal
        mark = MARKS[stated] if stated else settle_mark([text], ".")
        return pc.coalesce(numbers, read_numbers(text, mark, bool(stated)))
