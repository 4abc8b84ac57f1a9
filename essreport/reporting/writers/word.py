"""A Word file with real headings, captions and tables."""

import io
import zipfile
from collections.abc import Iterable
from functools import partial
from typing import Any
from xml.sax.saxutils import escape

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Mm, Pt, RGBColor

from essreport.reporting.document import (
    Bullets,
    Document,
    Figure,
    Heading,
    Paragraph,
    Run,
    Table,
    Text,
    plain,
    spaced,
    text,
)

_PAPER_MM = {"A4": (210, 297), "letter": (215.9, 279.4)}
_TEXT_MM, _NARROWEST_TEXT_MM = 170, 27
_TWIPS_PER_MM = 56.7
_MM_PER_CHARACTER, _CELL_PADDING_MM = 1.6, 2.6
_RUN_PROPERTIES = {
    "plain": "",
    "emphasis": "<w:i/>",
    "strong": "<w:b/>",
    "subscript": '<w:vertAlign w:val="subscript"/>',
    "superscript": '<w:vertAlign w:val="superscript"/>',
    "code": '<w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/><w:sz w:val="16"/>',
}
_LEFT, _CENTRED, _RIGHT = (f'<w:jc w:val="{side}"/>' for side in ("left", "center", "right"))
_UNWANTED = ".//w:rFonts | .//w:pBdr | .//w:contextualSpacing | w:rPr/w:spacing"
# Name: size in points, bold, space before and after.
_STYLES = {
    "Normal": (10, False, 0, 6),
    "Title": (17, True, 0, 6),
    "Heading 1": (12.5, True, 14, 4),
    "Heading 2": (11, True, 11, 3),
    "Caption": (9, False, 8, 7),
    "List Bullet": (10, False, 0, 4),
    "Table Text": (8.5, False, 1, 1),
    "Table Note": (8, False, 3, 10),
    "Footer": (8, False, 0, 0),
}


def write_word(document: Document) -> bytes:
    word = docx.Document()
    _set_up(word, document)
    _append(word.add_paragraph(style="Title"), text(document.title))
    for line in document.bylines:
        _append(word.add_paragraph(), text(line))
    for block in document.blocks:
        match block:
            case Heading():
                _append(word.add_heading(level=block.level), block.text)
            case Paragraph():
                paragraph = _append(word.add_paragraph(), block.text)
                paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER if block.role == "formula" else None
                paragraph.paragraph_format.keep_with_next = block.role == "lead" or None
            case Bullets():
                for item in block.items:
                    _append(word.add_paragraph(style="List Bullet"), item)
            case Table():
                _caption(word, block).paragraph_format.keep_with_next = True
                page_layout = word.element.body[-1]
                page_layout.addprevious(parse_xml(_table_xml(block)))
                _append(word.add_paragraph(style="Table Note"), spaced(*block.notes))
            case Figure():
                paragraph = word.add_paragraph()
                paragraph.paragraph_format.keep_with_next = True
                paragraph.paragraph_format.space_before = Pt(10)
                picture = paragraph.add_run().add_picture(io.BytesIO(block.picture.png), width=Mm(_TEXT_MM))
                picture._inline.docPr.set("descr", block.alt)
                _caption(word, block)
    buffer = io.BytesIO()
    word.save(buffer)
    return _without_clock(buffer)


def _set_up(word: Any, document: Document) -> None:
    section, (width, height) = word.sections[0], _PAPER_MM[document.paper]
    section.page_width, section.page_height = Mm(width), Mm(height)
    section.left_margin = section.right_margin = Mm((width - _TEXT_MM) / 2)
    section.top_margin = section.bottom_margin = Mm(20)
    for name, (size, bold, before, after) in _STYLES.items():
        if name not in word.styles:
            word.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style = word.styles[name]
        for unwanted in style.element.xpath(_UNWANTED):
            unwanted.getparent().remove(unwanted)
        style.font.name, style.font.size, style.font.bold = "Arial", Pt(size), bold
        style.font.color.rgb = RGBColor(0x1A, 0x1A, 0x1A)
        layout = style.paragraph_format
        layout.space_before, layout.space_after = Pt(before), Pt(after)
        layout.line_spacing = 1.1 if size >= 10 else 1.0
    footer = section.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    field = f'<w:fldSimple w:instr="%s">{_runs_xml(text("1"))}</w:fldSimple>'
    page_of_pages = field % "PAGE" + _runs_xml(text(" of ")) + field % "NUMPAGES"
    footer._p.extend(parse_xml(f"<w:p {nsdecls('w')}>{page_of_pages}</w:p>"))
    about = word.core_properties
    about.title, about.author = document.title[:255], ", ".join(document.authors)[:255]
    about.comments = about.last_modified_by = ""
    for stamp in ("dcterms:created", "dcterms:modified"):
        about._element.remove(about._element.find(qn(stamp)))
    for mode in word.settings.element.xpath(".//w:compatSetting[@w:name='compatibilityMode']"):
        mode.set(qn("w:val"), "15")


def _runs_xml(runs: Text, bold: bool = False) -> str:
    xml = ""
    for run in runs:
        properties = "<w:b/>" * (bold and run.style != "strong") + _RUN_PROPERTIES[run.style]
        xml += f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{escape(run.text)}</w:t></w:r>'
    return xml


def _append(paragraph: Any, runs: Text) -> Any:
    paragraph._p.extend(parse_xml(f"<w:p {nsdecls('w')}>{_runs_xml(runs)}</w:p>"))
    return paragraph


def _caption(word: Any, block: Table | Figure) -> Any:
    """The number is text, not a field: the sentences that name it could not follow a renumbering."""
    caption = spaced(Run(f"{block.label}.", "strong"), block.caption)
    return _append(word.add_paragraph(style="Caption"), caption)


def _column_twips(table: Table) -> list[int]:
    """Numbers get the room that they need; text takes what is left, and wraps."""
    needs, spare = [], []
    for column, cells in zip(table.columns, zip(*table.rows)):
        longest_word = max(map(len, plain(column.title).split()), default=0) * 1.1
        characters = max(longest_word, *(len(plain(cell)) for cell in cells))
        needs.append(characters * _MM_PER_CHARACTER + _CELL_PADDING_MM * (2 - column.numeric))
        spare.append(0 if column.numeric else max(needs[-1] - _NARROWEST_TEXT_MM, 0))
    if (excess := sum(needs) - _TEXT_MM) > 0 and any(spare):
        needs = [need - room * min(excess / sum(spare), 1) for need, room in zip(needs, spare)]
    return [round(need / sum(needs) * _TEXT_MM * _TWIPS_PER_MM) for need in needs]


def _table_xml(table: Table) -> str:
    """Written as XML, since python-docx takes time quadratic in the size of a table to reach its cells."""
    widths = _column_twips(table)

    def rule(side: str, size: int) -> str:
        return f'<w:{side} w:val="single" w:sz="{size}" w:space="0" w:color="1A1A1A"/>'

    def cell(runs: Text, width: int, align: str, span: int = 1, head: bool = False, keep: bool = True) -> str:
        ruled = head and (runs or align != _CENTRED)
        border = f"<w:tcBorders>{rule('bottom', 4)}</w:tcBorders>" if ruled else ""
        return (
            f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/><w:gridSpan w:val="{span}"/>{border}'
            f'<w:vAlign w:val="{"bottom" if head else "top"}"/></w:tcPr>'
            f'<w:p><w:pPr><w:pStyle w:val="TableText"/>{"<w:keepNext/>" * keep}{align}</w:pPr>'
            f"{_runs_xml(runs, head)}</w:p></w:tc>"
        )

    def row(cells: Iterable[str], head: bool = False) -> str:
        return f"<w:tr><w:trPr><w:cantSplit/>{'<w:tblHeader/>' * head}</w:trPr>{''.join(cells)}</w:tr>"

    # Text must stand off the numbers before it.
    indented = '<w:ind w:left="160"/>' + _LEFT
    layouts = [_RIGHT if c.numeric else indented if at else _LEFT for at, c in enumerate(table.columns)]
    spanners = [cell(title, sum(widths[a:b]), _CENTRED, b - a, head=True) for title, a, b in table.spans]
    titles = [cell(c.title, w, layout, head=True) for c, w, layout in zip(table.columns, widths, layouts)]
    rows, short = [row(cells, head=True) for cells in (spanners, titles) if cells], table.short
    for index, cells in enumerate(table.rows):
        keep = short or index < 2 or index >= len(table.rows) - 2
        rows.append(row(map(partial(cell, keep=keep), cells, widths, layouts)))
    margins = "".join(f'<w:{side} w:w="60" w:type="dxa"/>' for side in ("left", "right"))
    grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    return (
        f'<w:tbl {nsdecls("w")}><w:tblPr><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
        f'<w:tblBorders>{rule("top", 8)}{rule("bottom", 8)}</w:tblBorders><w:tblLayout w:type="fixed"/>'
        f"<w:tblCellMar>{margins}</w:tblCellMar></w:tblPr><w:tblGrid>{grid}</w:tblGrid>{''.join(rows)}</w:tbl>"
    )


def _without_clock(package: io.BytesIO) -> bytes:
    """A zip file records when each member was written."""
    result = io.BytesIO()
    with zipfile.ZipFile(package) as source, zipfile.ZipFile(result, "w") as target:
        for name in source.namelist():
            target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    return result.getvalue()
