"""One Markdown file that Pandoc and CommonMark readers take alike, with its figures inside it."""

import hashlib
import re
from collections.abc import Callable
from typing import Literal

from essreport.reporting.document import Bullets, Document, Figure, Heading, Paragraph, Run, Table, Text, text
from essreport.reporting.numbering import number_of
from essreport.reporting.writers.html import data_uri

Numberer = Literal["bookdown", "quarto"]

# What either dialect, or Quarto, could take for markup, a link or typography to be changed.
_SPECIAL = re.compile(r"""[\\`*_{}\[\]<>#|$~^@&!"']|(?<=-)-|(?<=\.)\.|:(?=\S)|(?<=www)\.""")
_OPENS_A_BLOCK = re.compile(r"^(\(?\w{1,9}(?=[.)](\s|$))|(?=[-+:=%]))")
# bookdown looks for its syntax after Pandoc has undone the escapes, so only a word joiner hides it.
_BOOKDOWN_SYNTAX = re.compile(r"(?<=\()(?=#|ref:)|(?<=@)(?=ref\()")
_WRAPPERS = {"emphasis": "*{}*", "strong": "**{}**"}
_PANDOC = _WRAPPERS | {"subscript": "~{}~", "superscript": "^{}^"}
_COMMONMARK = _WRAPPERS | {"subscript": "<sub>{}</sub>", "superscript": "<sup>{}</sup>"}


def write_markdown(
    document: Document,
    heading_level: int = 1,
    pandoc: bool = False,
    host: Numberer | None = None,
    linked: bool = False,
) -> str:
    """With `pandoc`, subscripts are in Pandoc's notation: HTML tags would not reach Word or LaTeX.

    The `host` fills in the numbers of tables and figures, if the document is `linked`.
    """
    wrappers = _PANDOC if pandoc else _COMMONMARK
    numberer = host if linked else None

    def inline(runs: Text) -> str:
        if host == "bookdown":
            runs = tuple(run._replace(text=_BOOKDOWN_SYNTAX.sub("\u2060", run.text)) for run in runs)
        return "".join(_cite(r.text, numberer) if r.style == "key" else _run(r, wrappers) for r in runs)

    def line(runs: Text) -> str:
        return _OPENS_A_BLOCK.sub(r"\g<0>\\", inline(runs).strip(), count=1)

    def caption(block: Table | Figure) -> str:
        return inline(text(Run(f"{block.label}.", "strong"), " ", block.caption))

    parts, pictures = [], []
    for block in document.titled_blocks:
        match block:
            case Heading():
                parts.append(f"{'#' * min(heading_level + block.level, 6)} {inline(block.text)}")
            case Paragraph():
                parts.append(line(block.text))
            case Bullets():
                parts.append("\n".join(f"- {line(item)}" for item in block.items))
            case Table():
                grid, title = _table(block, inline), inline(block.caption)
                if numberer == "quarto":
                    parts += [grid, f": {title} {{#{_quarto_id(number_of(block))}}}"]
                elif numberer == "bookdown":
                    parts += [f"Table: (\\#{number_of(block)}) {title}", grid]
                else:
                    parts += [caption(block), grid]
                if block.notes:
                    parts.append(" ".join(map(line, block.notes)))
            case Figure() if numberer:
                parts.append(_numbered_figure(block, inline(block.caption), numberer))
            case Figure():
                # Named by content, so that two appendices can sit in one document.
                name = "figure-" + hashlib.sha256(block.picture.png).hexdigest()[:12]
                pictures.append(f"[{name}]: {data_uri(block.picture.png, 'image/png')}")
                # In one paragraph with its caption, or Pandoc would add a second caption.
                parts.append(f"![{inline(text(block.alt))}][{name}]\\\n{caption(block)}")
    return "\n\n".join(parts + pictures) + "\n"


def escaped(value: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", value)


def _quarto_id(key: str) -> str:
    return key.replace("tab:", "tbl-").replace("fig:", "fig-")


def _cite(key: str, numberer: Numberer | None) -> str:
    return f"[-@{_quarto_id(key)}]" if numberer == "quarto" else f"\\@ref({key})"


def _numbered_figure(figure: Figure, caption: str, numberer: Numberer) -> str:
    source, key = data_uri(figure.picture.png, "image/png"), number_of(figure)
    alt = re.sub(r'[\\"&]', r"\\\g<0>", figure.alt)
    if numberer == "quarto":
        return f'![{caption}]({source}){{#{_quarto_id(key)} fig-alt="{alt}"}}'
    return f'![(\\#{key}) {caption}]({source} "{alt}")'


def _run(run: Run, wrappers: dict[str, str]) -> str:
    if run.style == "code":
        return f"`{run.text}`"
    content = escaped(run.text)
    return wrappers[run.style].format(content.strip()) if run.style in wrappers else content


def _table(table: Table, inline: Callable[[Text], str]) -> str:
    """Markdown has no spanning headings, so each goes before its columns' own."""
    above = [spanner.title for spanner in table.spanners for _ in range(spanner.columns)]
    columns = []
    for at, (title, numeric) in enumerate(table.columns):
        heading = text(above[at], ": ", title) if above and above[at] else title
        cells = [inline(heading), *(inline(row[at]) for row in table.rows)]
        width = max(3, *map(len, cells))
        cells = [cell.rjust(width) if numeric else cell.ljust(width) for cell in cells]
        cells.insert(1, ":".rjust(width, "-") if numeric else ":".ljust(width, "-"))
        columns.append(cells)
    return "\n".join(f"| {' | '.join(row)} |" for row in zip(*columns))
