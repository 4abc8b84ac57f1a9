"""Collects blocks in order, and numbers the tables and figures."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from essreport.reporting.document import (
    Block,
    Bullets,
    Column,
    Figure,
    Heading,
    Paragraph,
    Picture,
    Run,
    Spanner,
    Table,
    Text,
    Wording,
    maths,
    printable,
    spaced,
    text,
)
from essreport.reporting.numbers import DASH


class Cells(NamedTuple):
    """One column of a table, already formatted."""

    title: Wording
    values: Sequence[Wording]
    numeric: bool = True
    spanner: str = ""


class Reference(NamedTuple):
    cited_as: str
    """As the methods name it, such as "Kish 1965". The list is in this order."""
    text: str


def under(spanner: str, *columns: Cells) -> list[Cells]:
    return [column._replace(spanner=spanner) for column in columns]


def point(lead: str, rest: str) -> Text:
    """One of the points on how to read the numbers."""
    return text(Run(lead, "strong"), " ", maths(rest))


def citing(verb: str, *blocks: Table | Figure | None) -> str:
    """`Table 1 gives`, or `Figures 2 and 3 and Table 2 give`."""
    numbers: dict[str, list[str]] = {}
    for block in filter(None, blocks):
        kind, number = block.label.split("\u00a0", 1)
        numbers.setdefault(kind, []).append(number)
    kinds = [
        f"{kind}{'s' * (len(own) > 1)}\u00a0{f'{own[0]} to {own[-1]}' if len(own) > 2 else ' and '.join(own)}"
        for kind, own in numbers.items()
    ]
    return f"{' and '.join(kinds)} {verb}{'s' * (sum(map(len, numbers.values())) == 1)}"


def _whole(column: Cells) -> Cells:
    """Numbers that were rounded to a multiple have no decimals to show."""
    if column.numeric and all(str(value).endswith((".0", DASH)) or not value for value in column.values):
        return column._replace(values=[str(value).removesuffix(".0") for value in column.values])
    return column


class Composer:
    def __init__(self, number_prefix: str = "") -> None:
        self.blocks: list[Block] = []
        self.depth = 1
        """The level of the next heading."""
        self.suppressed = False
        """Whether numbers may have been hidden."""
        self._prefix = printable(number_prefix)
        self._counts = {"Table": 0, "Figure": 0}

    def heading(self, title: str) -> None:
        self.blocks.append(Heading(self.depth, text(title), f"section-{len(self.blocks) + 1}"))

    def say(self, *parts: Wording) -> None:
        """A paragraph of these sentences; nothing if all are empty."""
        if any(parts):
            self.blocks.append(Paragraph(spaced(*parts)))

    def bullets(self, items: Iterable[Wording], findings: bool = False) -> None:
        if runs := tuple(text(item) for item in items):
            self.blocks.append(Bullets(runs, "findings" if findings else "body"))

    def add(self, *blocks: Block | None) -> None:
        # A paragraph that waited for a tall figure would leave the page before it emptier still.
        first = next(filter(None, blocks), None)
        if isinstance(first, Table) and self.blocks and isinstance(last := self.blocks[-1], Paragraph):
            self.blocks[-1] = Paragraph(last.text, "lead")
        self.blocks += filter(None, blocks)

    def table(
        self, caption: Wording, wanted: Iterable[Cells | None], *notes: Wording, dash: str = "undefined"
    ) -> Table:
        """Numbered now, and placed with `add`, so that the text before it can name it."""
        columns = list(filter(None, wanted))
        if self.suppressed:
            columns = [columns[0], *(_whole(c) for c in columns[1:] if set(c.values) - {DASH, ""})]
            dash = "that a number is hidden or undefined"
            if not any(column.numeric for column in columns):
                notes = ("The numbers of this table are hidden.",)
        spanners = [Spanner(text(title), len([*own])) for title, own in groupby(c.spanner for c in columns)]
        if any(DASH in column.values for column in columns if column.numeric):
            notes = (*notes, f"A dash means {dash}.")
        return Table(
            self._label("Table"),
            text(caption),
            tuple(Column(text(column.title), column.numeric) for column in columns),
            tuple(zip(*([text(value) for value in column.values] for column in columns), strict=True)),
            tuple(spanners) if any(column.spanner for column in columns) else (),
            tuple(text(note) for note in notes if note),
        )

    def figure(self, caption: Wording, alt: str, picture: Picture, *notes: str) -> Figure:
        """The notes end its caption."""
        return Figure(self._label("Figure"), spaced(caption, *notes), printable(alt), picture)

    def _label(self, kind: str) -> str:
        self._counts[kind] += 1
        return f"{kind}\u00a0{self._prefix}{self._counts[kind]}"
