"""A tagged PDF: by WeasyPrint where Pango loads, and otherwise by Typst."""

import warnings
from importlib import metadata

from essreport.errors import EssReportError, EssReportWarning, option
from essreport.reporting.document import Document
from essreport.reporting.fonts import warn_of_missing_glyphs
from essreport.reporting.provenance import naming_engine
from essreport.support import helpers
from essreport.support.pango import how_to_get_pango

_NAMES = {"weasyprint": "WeasyPrint", "typst": "Typst"}


def engine_name(engine: str) -> str:
    return f"{_NAMES[engine]} {metadata.version(engine)}"


def weasyprint_works() -> bool:
    return helpers.call(helpers.TYPESETTING, "works")


def write_pdf(document: Document, engine: str | None = None, template_dir: str | None = None) -> bytes:
    if engine != "typst" and weasyprint_works():
        pdf, lacking = _by_weasyprint(document, template_dir)
    elif engine == "weasyprint":
        raise EssReportError(
            "WeasyPrint needs the Pango library, which could not be loaded. Leave out "
            f"{option('pdf_engine')}, and Typst sets the PDF. Or get Pango. {how_to_get_pango()}"
        )
    else:
        if template_dir is not None:
            _warn_of_unused_templates(chosen=engine == "typst")
        pdf, lacking = _by_typst(document)
    warn_of_missing_glyphs(lacking, "the PDF")
    return pdf


def _by_weasyprint(document: Document, template_dir: str | None) -> tuple[bytes, set[str]]:
    from essreport.reporting.writers.html import write_html

    html = write_html(naming_engine(document, engine_name("weasyprint")), template_dir)
    return helpers.call(helpers.TYPESETTING, "typeset", html)


def _by_typst(document: Document) -> tuple[bytes, set[str]]:
    from essreport.reporting.writers.typst import typeset

    return typeset(naming_engine(document, engine_name("typst")))


def _warn_of_unused_templates(chosen: bool) -> None:
    remedy = (
        f"Leave out {option('pdf_engine')} to use WeasyPrint."
        if chosen
        else f"WeasyPrint needs the Pango library, which could not be loaded. {how_to_get_pango()}"
    )
    warnings.warn(
        f"The PDF has the built-in looks: Typst sets it, and {option('template_dir')} styles only HTML and "
        f"WeasyPrint's PDF. {remedy}",
        EssReportWarning,
        stacklevel=2,
    )
