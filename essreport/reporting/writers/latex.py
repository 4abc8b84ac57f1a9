"""LaTeX for pdflatex, XeLaTeX and LuaLaTeX, with each figure in a PDF file of its own."""

import os
import re
import warnings
import zlib
from collections.abc import Iterable, Iterator
from importlib.resources import files
from itertools import count, takewhile
from pathlib import Path

from essreport.errors import EssReportWarning
from essreport.reporting.document import Block, Bullets, Document, Figure, Heading, Paragraph, Table, text
from essreport.reporting.fonts import spelled_out
from essreport.reporting.names import listed
from essreport.reporting.numbering import linked, number_of
from essreport.reporting.writers.latex_table import table_source
from essreport.reporting.writers.latex_text import beyond_pdflatex, escape, inline
from essreport.support.output import quote_path

_SECTIONS = ("section", "subsection", "subsubsection")
_PAGE = r"""\ifdefined\Umathcode
  \usepackage{fontspec}
\else
  \usepackage[T1]{fontenc}
  \usepackage[utf8]{inputenc}
  \usepackage{textcomp,lmodern}
\fi
\usepackage[margin=20mm,footskip=10mm]{geometry}
\usepackage[font=small,labelfont=bf,labelsep=period,singlelinecheck=false,skip=5pt]{caption}
\setcounter{secnumdepth}{0}
\setlength\parindent{0pt}
\setlength\parskip{5pt plus 1pt}
\makeatletter
\def\@oddfoot{\hfil\footnotesize\thepage\ of \pageref*{ess:end}}
\makeatother"""


def macros() -> str:
    """What the preamble needs, be it ours or that of the user's document."""
    return files(__package__).joinpath("latex_macros.tex").read_text("utf-8")


def write_latex(marked: Document, path: Path, number_prefix: str = "") -> dict[Path, bytes]:
    """The figures, and last the whole document, which names them. `marked` is as `numbering` takes it."""
    stem = _plain_stem(path)
    document = linked(marked, stem)
    pictures = figure_files(document, stem)
    title, prefix = inline(text(document.title)), inline(text(number_prefix))
    preamble = [
        rf"\documentclass[10pt,{document.paper.lower()}paper]{{article}}",
        _PAGE,
        macros(),
        r"\usepackage[hidelinks,unicode,bookmarksdepth=2]{hyperref}",
        *(rf"\renewcommand\the{kind}{{{prefix}\arabic{{{kind}}}}}" for kind in ("table", "figure")),
        r"\begin{document}",
        rf"\pdfbookmark[0]{{{title}}}{{title}}",
        r"\essProse",
    ]
    parts = [
        "\n".join(preamble),
        rf"{{\raggedright\LARGE\bfseries {title}\par}}",
        *(inline(text(line)) for line in document.bylines),
        *block_sources(document.blocks, iter(pictures)),
        "\\label{ess:end}\n\\end{document}\n",
    ]
    source = "\n\n".join(parts)
    _warn_of_code_points(beyond_pdflatex(source))
    _warn_of_unused_figures(path, len(pictures))
    return {path.with_name(name): picture for name, picture in pictures.items()} | {path: source.encode()}


def figure_files(document: Document, stem: str) -> dict[str, bytes]:
    figures = [block for block in document.blocks if isinstance(block, Figure)]
    return {_figure_name(stem, number): figure.picture.pdf for number, figure in enumerate(figures, 1)}


def _figure_name(stem: str, number: int) -> str:
    return f"{stem}-figure-{number}.pdf"


def block_sources(
    blocks: Iterable[Block], figure_paths: Iterator[str], own_numbers: bool = False
) -> Iterator[str]:
    """The blocks are those of a linked document, unless they keep their `own_numbers`.

    Each figure takes the next of the paths.
    """
    for block in blocks:
        match block:
            case Heading():
                yield rf"\{_SECTIONS[min(block.level, len(_SECTIONS)) - 1]}{{{inline(block.text)}}}"
            case Paragraph(role="formula"):
                yield rf"\nopagebreak{{\centering {inline(block.text)}\par}}"
            case Paragraph():
                yield inline(block.text) + r"\par\nopagebreak" * (block.role == "lead")
            case Bullets():
                items = [rf"\item {inline(item)}" for item in block.items]
                yield "\n".join([r"\begin{itemize}", *items, r"\end{itemize}"])
            case Table() | Figure():
                caption = rf"\caption{{{inline(block.caption)}}}"
                # Without the space, Quarto warns of each label that is not in its own style.
                caption += "" if own_numbers else rf"\label {{{number_of(block)}}}"
                if isinstance(block, Table):
                    kind, source = "table", table_source(block, caption)
                else:
                    kind, source = "figure", _figure_source(block, next(figure_paths), caption)
                number = rf"\essNumber{{{kind}}}{{{escape(number_of(block))}}}"
                yield f"{{{number}\n{source}}}" if own_numbers else source


def _figure_source(figure: Figure, path: str, caption: str) -> str:
    size = r"width=\linewidth,height=0.8\textheight,keepaspectratio"
    picture = rf"\includegraphics[{size},alt={{{escape(figure.alt)}}}]{{{path}}}"
    return "\n".join([r"\begin{figure}[H]", r"\centering", picture, caption, r"\end{figure}"])


def _plain_stem(path: Path) -> str:
    """TeX cannot open a file of just any name. The checksum keeps two names from becoming one."""
    stem = re.sub(r"[^A-Za-z0-9_-]", "-", path.stem)[:100]
    return stem if stem == path.stem else f"{stem}-{zlib.crc32(path.stem.encode(errors='replace')):08x}"


def _warn_of_unused_figures(path: Path, used: int) -> None:
    """They may show what is now suppressed. But a name does not prove them ours, so they are not deleted."""
    later = (path.with_name(_figure_name(_plain_stem(path), number)) for number in count(used + 1))
    if unused := [quote_path(file.name) for file in takewhile(os.path.exists, later)]:
        warnings.warn(
            f"{quote_path(path.name)} does not use {listed(unused)}, which an earlier run may have left "
            "beside it. Delete what you no longer need.",
            EssReportWarning,
            stacklevel=2,
        )


def _warn_of_code_points(characters: set[str]) -> None:
    if characters:
        warnings.warn(
            f"pdflatex may have no glyph for {spelled_out(characters)}, and then prints the code point. "
            "Compile the .tex file with xelatex or lualatex, or rename the labels.",
            EssReportWarning,
            stacklevel=2,
        )
