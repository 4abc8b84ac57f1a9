"""One Markdown file that Pandoc and CommonMark readers take alike, with its figures inside it."""

import hashlib
import re

from essreport.reporting.document import (
    Block,
    Bullets,
    Document,
    Figure,
    Heading,
    Paragraph,
    Run,
    Table,
    Text,
    text,
)
from essreport.reporting.writers.html import data_uri

# What either dialect, or Quarto, could take for markup, a link or typography to be changed.
_SPECIAL = re.compile(r"""[\\`*_{}\[\]<>#|$~^@&!"']|(?<=-)-|(?<=\.)\.|:(?=\S)|(?<=www)\.""")
_OPENS_A_BLOCK = re.compile(r"^(\(?\w{1,9}(?=[.)](\s|$))|(?=[-+:=%]))")
_WRAPPERS = {"emphasis": ("*", "*"), "strong": ("**", "**")}
_PANDOC = _WRAPPERS | {"subscript": ("~", "~"), "superscript": ("^", "^")}
_COMMONMARK = _WRAPPERS | {"subscript": ("<sub>", "</sub>"), "superscript": ("<sup>", "</sup>")}


def write_markdown(document: Document, heading_level: int = 1, pandoc: bool = False) -> str:
    """With `pandoc`, subscripts are in Pandoc's notation: HTML tags would not reach Word or LaTeX."""
    writer = _Writer(heading_level, _PANDOC if pandoc else _COMMONMARK)
    byline = [Paragraph(text(line)) for line in (", ".join(document.authors), document.date) if line]
    parts = [
        writer.block(block) for block in (Heading(0, text(document.title), ""), *byline, *document.blocks)
    ]
    return "\n\n".join(parts + writer.pictures) + "\n"


class _Writer:
    def __init__(self, heading_level: int, wrappers: dict[str, tuple[str, str]]) -> None:
        self._heading_level, self._wrappers = heading_level, wrappers
        self.pictures: list[str] = []

    def block(self, block: Block) -> str:
        match block:
            case Heading():
                return f"{'#' * min(self._heading_level + block.level, 6)} {self._inline(block.text)}"
            case Paragraph():
                return self._line(block.text)
            case Bullets():
                return "\n".join(f"- {self._line(item)}" for item in block.items)
            case Table():
                return self._table(block)
            case Figure():
                # Named by content, so that two appendices can sit in one document.
                name = "figure-" + hashlib.sha256(block.picture.png).hexdigest()[:12]
                self.pictures.append(f"[{name}]: {data_uri(block.picture.png, 'image/png')}")
                # In one paragraph with its caption, or Pandoc would add a second caption.
                return f"![{self._inline(text(block.alt))}][{name}]\\\n{self._caption(block)}"

    def _inline(self, runs: Text) -> str:
        return "".join(map(self._run, runs))

    def _run(self, run: Run) -> str:
        if run.style == "code":
            return f"`{run.text}`"
        escaped = _SPECIAL.sub(r"\\\g<0>", run.text)
        before, after = self._wrappers.get(run.style, ("", ""))
        return f"{before}{escaped.strip()}{after}" if before else escaped

    def _line(self, runs: Text) -> str:
        return _OPENS_A_BLOCK.sub(r"\g<0>\\", self._inline(runs).strip(), count=1)

    def _caption(self, block: Table | Figure) -> str:
        return self._inline(text(Run(f"{block.label}.", "strong"), " ", block.caption))

    def _table(self, table: Table) -> str:
        """Markdown has no spanning headings, so each goes before its columns' own."""
        above = [spanner.title for spanner in table.spanners for _ in range(spanner.columns)] or [()] * len(
            table.columns
        )
        header = [
            text(over, ": " if over else "", column.title) for over, column in zip(above, table.columns)
        ]
        cells = [[self._inline(cell) for cell in row] for row in (header, *table.rows)]
        widths = [max(3, *map(len, column)) for column in zip(*cells)]
        numeric = [column.numeric for column in table.columns]
        lines = [
            [c.rjust(w) if right else c.ljust(w) for c, w, right in zip(row, widths, numeric)]
            for row in cells
        ]
        lines.insert(
            1, ["-" * (w - 1) + ":" if right else ":" + "-" * (w - 1) for w, right in zip(widths, numeric)]
        )
        notes = [" ".join(map(self._line, table.notes))] if table.notes else []
        return "\n\n".join(
            [self._caption(table), "\n".join(f"| {' | '.join(line)} |" for line in lines), *notes]
        )
