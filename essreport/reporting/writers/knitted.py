"""An appendix as a section of the user's R Markdown or Quarto document."""

import zlib
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any, Literal, NamedTuple

from essreport.reporting.document import Document, Figure, Heading, Table, plain
from essreport.reporting.numbering import continued, linked
from essreport.reporting.writers.markdown import Numberer, escaped, write_markdown


class Host(NamedTuple):
    """What R knows of the document that is being knitted."""

    latex: bool
    numberer: Numberer | Literal[""]
    """What numbers its tables and figures, unless LaTeX does."""
    heading_level: int
    name: str
    """Differs for each result that the document prints."""
    figure_prefix: str
    earlier: Sequence[Mapping[str, Any]]
    """For each result before this one: its number "prefix", and its counts of "Table" and "Figure"."""


class Section(NamedTuple):
    markdown: str
    counts: dict[str, int]
    preamble: str
    figures: dict[str, bytes]


def write_section(marked: Document, host: Host, number_prefix: str = "") -> Section:
    """The host numbers tables and figures if it can. A prefix asks for a series of their own."""
    own_numbers = bool(number_prefix) or not (host.latex or host.numberer)
    if own_numbers:
        series = [result for result in host.earlier if result["prefix"] == number_prefix]
        earlier = {kind: sum(result[kind] for result in series) for kind in ("Table", "Figure")}
        document = continued(marked, number_prefix, earlier)
    else:
        document = linked(marked, host.name)
    counts = {kind.__name__: sum(isinstance(b, kind) for b in document.blocks) for kind in (Table, Figure)}
    if host.latex:
        return _in_latex(document, host, own_numbers, counts)
    markdown = write_markdown(document, host.heading_level, True, host.numberer or None, not own_numbers)
    return Section(markdown, counts, "", {})


def _in_latex(document: Document, host: Host, own_numbers: bool, counts: dict[str, int]) -> Section:
    """Headings stay Markdown, since only Pandoc knows whether the top level is a chapter or a section."""
    from essreport.reporting.writers.latex import block_sources, figure_files, macros

    figures = figure_files(document, f"ess-{zlib.crc32(host.name.encode()):08x}")
    paths = iter([host.figure_prefix + name for name in figures])
    parts = []
    for are_headings, alike in groupby(document.titled_blocks, lambda block: isinstance(block, Heading)):
        if are_headings:
            parts += [_heading(block, host.heading_level) for block in alike if isinstance(block, Heading)]
        else:
            source = "\n\n".join(block_sources(alike, paths, own_numbers))
            parts.append(f"```{{=latex}}\n\\begingroup\\essProse\n{source}\n\\par\\endgroup\n```")
    return Section("\n\n".join(parts) + "\n", counts, macros(), figures)


def _heading(heading: Heading, top: int) -> str:
    from essreport.reporting.writers.latex_text import escape, in_every_font

    title = "".join(
        escaped("".join(characters)) if ordinary else f"`{escape(''.join(characters))}`{{=latex}}"
        for ordinary, characters in groupby(plain(heading.text), in_every_font)
    )
    return f"{'#' * min(top + heading.level, 6)} {title}"
