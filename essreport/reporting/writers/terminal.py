"""Plain text with aligned columns."""

import textwrap
from collections.abc import Iterable

from rich.cells import cell_len

from essreport.reporting.document import Block, Bullets, Heading, Paragraph, Table, Text

_GAP = "  "


def write_text(blocks: Iterable[Block], width: int = 100) -> str:
    def fill(runs: Text, first: str = "", rest: str = "") -> str:
        return textwrap.TextWrapper(width, first, rest, break_on_hyphens=False).fill(_plain(runs))

    parts = []
    for block in blocks:
        if isinstance(block, Heading | Paragraph):
            parts.append(fill(block.text))
        elif isinstance(block, Bullets):
            parts.append("\n".join(fill(item, "- ", "  ") for item in block.items))
        elif isinstance(block, Table):
            parts += [fill(block.caption), "\n".join([*_table(block), *map(fill, block.notes)])]
    return "\n\n".join(parts).replace("\u00a0", " ")


def _plain(runs: Text) -> str:
    return "".join({"subscript": "_", "superscript": "^"}.get(run.style, "") + run.text for run in runs)


def _padded(label: str, width: int, right: bool) -> str:
    room = " " * (width - cell_len(label))
    return room + label if right else label + room


def _table(table: Table) -> list[str]:
    titles = [column.title for column in table.columns]
    rows = [list(map(_plain, row)) for row in (titles, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows)]
    spanners = []
    for runs, start, stop in table.spans:
        title, room = _plain(runs), sum(widths[start:stop]) + len(_GAP) * (stop - start - 1)
        widths[start] += max(cell_len(title) - room, 0)
        spanners.append(_padded(title, room, right=True))
    lines = [
        _GAP.join(_padded(c, w, column.numeric) for c, w, column in zip(row, widths, table.columns))
        for row in rows
    ]
    lines.insert(1, _GAP.join("-" * width for width in widths))
    return [line.rstrip() for line in ([_GAP.join(spanners)] if spanners else []) + lines]
