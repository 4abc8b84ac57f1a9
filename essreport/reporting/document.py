"""A document before it has a format. Wording, rounding and numbering are settled by now.

Text is typed runs, so no writer ever parses a user's label as markup.
"""

import re
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal, NamedTuple, Protocol

Style = Literal["plain", "emphasis", "strong", "subscript", "superscript", "code", "key"]
"""A key stands for the number of a table or figure. Only `numbering` makes them."""

# Controls, direction overrides and what XML forbids.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_SPACING = re.compile("\r\n|[\t\n\r\u2028\u2029]")
_MATHS = re.compile(
    r"\*(?P<emphasis>.+?)\*|_\{(?P<subscript>.+?)\}|\^\{(?P<superscript>.+?)\}|(?P<plain>.[^*_^]*)"
)
_CHARACTERS_PER_LINE, _MOST_LINES_KEPT_TOGETHER = 30, 12


class Run(NamedTuple):
    text: str
    style: Style = "plain"


Text = tuple[Run, ...]
Wording = str | Run | Text


def printable(value: str) -> str:
    """On one line, with each control character spelled out."""
    if value.isprintable():
        return value
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], _SPACING.sub(" ", value))


def text(*parts: Wording) -> Text:
    runs: list[Run] = []
    for part in parts:
        runs += [Run(part)] if isinstance(part, str) else [part] if isinstance(part, Run) else part
    return tuple(Run(printable(run.text), run.style) for run in runs if run.text)


def spaced(*parts: Wording) -> Text:
    return text(*(piece for part in parts if part for piece in (" ", part)))[1:]


def maths(constant: str) -> Text:
    """Our own notation: *italic*, _{subscript} and ^{superscript}. Never pass it a user's text."""
    return tuple(Run(match[match.lastindex or 0], match.lastgroup) for match in _MATHS.finditer(constant))  # type: ignore[arg-type]


def plain(runs: Text) -> str:
    return "".join(run.text for run in runs)


class Picture(Protocol):
    @property
    def svg(self) -> bytes: ...

    @property
    def png(self) -> bytes: ...

    @property
    def pdf(self) -> bytes: ...


@dataclass(frozen=True)
class Heading:
    level: int
    text: Text
    anchor: str


@dataclass(frozen=True)
class Paragraph:
    text: Text
    role: Literal["body", "formula", "lead"] = "body"
    """A lead stays on the page of the table or figure that follows it."""


@dataclass(frozen=True)
class Bullets:
    items: tuple[Text, ...]
    role: Literal["body", "findings"] = "body"


class Column(NamedTuple):
    title: Text
    numeric: bool


class Spanner(NamedTuple):
    title: Text
    columns: int


@dataclass(frozen=True)
class Table:
    label: str
    caption: Text
    columns: tuple[Column, ...]
    rows: tuple[tuple[Text, ...], ...]
    """The first cell heads its row."""
    spanners: tuple[Spanner, ...] = ()
    """A row of headings above the columns. It covers all of them; a heading may be empty."""
    notes: tuple[Text, ...] = ()

    @property
    def spans(self) -> list[tuple[Text, int, int]]:
        """Each spanner's title, with the start and the stop of its columns."""
        stops = accumulate(spanner.columns for spanner in self.spanners)
        return [(title, stop - columns, stop) for (title, columns), stop in zip(self.spanners, stops)]

    @property
    def short(self) -> bool:
        """Whether to keep it on one page. Long labels wrap, and so count as several lines."""
        lines = sum(1 + max(len(plain(cell)) for cell in row) // _CHARACTERS_PER_LINE for row in self.rows)
        return lines <= _MOST_LINES_KEPT_TOGETHER


@dataclass(frozen=True)
class Figure:
    label: str
    caption: Text
    alt: str
    picture: Picture


Block = Heading | Paragraph | Bullets | Table | Figure


@dataclass(frozen=True)
class Document:
    title: str
    blocks: tuple[Block, ...]
    authors: tuple[str, ...] = ()
    date: str | None = None
    paper: str = "A4"

    @property
    def bylines(self) -> list[str]:
        return list(filter(None, [", ".join(self.authors), self.date]))

    @property
    def titled_blocks(self) -> tuple[Block, ...]:
        """For a format in which the title is one more heading."""
        bylines = (Paragraph(text(line)) for line in self.bylines)
        return (Heading(0, text(self.title), ""), *bylines, *self.blocks)
