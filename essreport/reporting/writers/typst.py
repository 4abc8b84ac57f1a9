"""A tagged PDF by Typst, which needs no system library. The looks are in appendix.typ."""

import html
import json
import re
from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import typst

from essreport.reporting.document import Block, Bullets, Document, Figure, Heading, Paragraph, Table
from essreport.reporting.writers import floats
from essreport.reporting.writers.typst_fonts import font_families, machine_fonts

_SVG_TEXT = re.compile(r"<text\b[^>]*>(.*?)</text>", re.DOTALL)


def typeset(document: Document) -> tuple[bytes, set[str]]:
    """The PDF, and the characters in it that no font has."""
    blocks = list(_blocks(document))
    values = {
        "title": document.title,
        "authors": document.authors,
        "bylines": document.bylines,
        "paper": document.paper,
        "blocks": blocks,
    }
    with (
        machine_fonts() as fonts,
        TemporaryDirectory(prefix="essreport-", ignore_cleanup_errors=True) as root,
    ):
        families, lacking = font_families(fonts, set("".join(_printed(values))))
        # With the template in a file and the same inputs, Typst lays out again only what the floats change.
        template = Path(root, "appendix.typ")
        template.write_bytes(resources.files(__package__).joinpath(template.name).read_bytes())
        inputs = {"appendix": json.dumps(values | {"fonts": families})}

        def compiler(floating: frozenset[int]) -> typst.Compiler:
            Path(root, "floats.json").write_text(json.dumps(sorted(floating)))
            return typst.Compiler(template, root=root, font_paths=fonts, sys_inputs=inputs)

        def lay_out(floating: frozenset[int]) -> list[floats.Mark]:
            marks = json.loads(compiler(floating).query("<mark>", field="value"))
            return [floats.Mark(**mark) for mark in marks]

        pdf = compiler(floats.choose(document.blocks, lay_out)).compile(format="pdf")
    assert isinstance(pdf, bytes)
    return pdf, lacking


def _blocks(document: Document) -> Iterator[dict[str, Any]]:
    several_analyses = any(isinstance(block, Heading) and block.level > 1 for block in document.blocks)
    for block, following in zip(document.blocks, [*document.blocks[1:], None]):
        values: dict[str, Any] = vars(block) | {"type": type(block).__name__.lower()}
        match block:
            case Heading():  # No figure may float into the next analysis.
                values["flushes"] = several_analyses and block.level == 1
            case Paragraph():
                values["sticky"] = block.role == "lead" or _continues(following)
            case Table():
                values["columns"] = [column._asdict() for column in block.columns]
                values["spanners"] = [(title, [*range(start, stop)]) for title, start, stop in block.spans]
            case Figure():
                values["svg"] = values.pop("picture").svg.decode()
        yield values | {"whole": floats.stays_whole(block)}


def _continues(block: Block | None) -> bool:
    return isinstance(block, Bullets) or (isinstance(block, Paragraph) and block.role == "formula")


def _printed(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from map(html.unescape, _SVG_TEXT.findall(value.get("svg", "")))
        yield from _printed([part for key, part in value.items() if key not in ("svg", "alt")])
    elif isinstance(value, list | tuple):
        for part in value:
            yield from _printed(part)
