"""`essreport doctor`: what this machine has, what is missing, and how to get it."""

import argparse
import platform
from collections.abc import Iterator
from typing import Any

from essreport.version import VERSION

Check = tuple[str, bool, str]
"""What was checked, whether it works, and its version or how to get it."""

_SCRIPTS = {"Chinese, Japanese, Korean": "中あ한", "Indic scripts": "हবத"}


def register(commands: Any) -> None:
    about = "check the PDF engines, fonts, R and rpy2, and say how to get what is missing"
    parser = commands.add_parser("doctor", help=about, description=f"{about[0].upper()}{about[1:]}.")
    parser.set_defaults(run=run)


def _engine(engine: str) -> tuple[bool, str]:
    """It has to set a page, since a library can load and still not work."""
    from essreport.reporting.document import Document, Heading, Paragraph, text
    from essreport.reporting.writers.pdf import engine_name, write_pdf

    try:
        write_pdf(Document("Test", (Heading(1, text("Test"), "test"), Paragraph(text("Test.")))), engine)
    except Exception as error:
        return False, f"It fails ({type(error).__name__}: {error}). Install {engine} again with pip."
    return True, engine_name(engine)


def _fonts() -> Iterator[Check]:
    from essreport.reporting.fonts import TEXT_FAMILIES, font_for, packaged

    try:
        from essreport.reporting.writers.typst_fonts import font_families, machine_fonts
    except ImportError:
        yield "Fonts", False, "They cannot be listed without Typst."
        return
    with machine_fonts() as fonts:
        ours = font_families(fonts, set())[0]["text"]
        preferred = ours[0] != TEXT_FAMILIES[-1]
        instead = f"{ours[0]} stands in. Install {packaged(TEXT_FAMILIES[0], 'fonts-liberation')}."
        yield "Text font", preferred, ours[0] if preferred else instead
        for script, sample in _SCRIPTS.items():
            families, lacking = font_families(fonts, set(sample))
            found = ", ".join(families["text"][len(ours) :] or ours[:1])
            detail = f"Install {font_for(min(lacking))}." if lacking else found
            yield f"Font for {script}", not lacking, detail


def _dask() -> Check:
    from importlib import metadata

    try:
        return "Dask, for clusters", True, metadata.version("distributed")
    except metadata.PackageNotFoundError:
        return "Dask, for clusters", False, 'Run: pip install "dask[dataframe,distributed]"'


def run(arguments: argparse.Namespace) -> int:
    from essreport.rbridge.health import checks
    from essreport.reporting.writers.pdf import weasyprint_works
    from essreport.support.pango import how_to_get_pango

    if weasyprint_works():
        pdf, other = ("PDF", *_engine("weasyprint")), ("Typst, for pdf_engine", *_engine("typst"))
    else:
        pdf, other = (
            ("PDF", *_engine("typst")),
            ("Pango, for template_dir in a PDF", False, how_to_get_pango()),
        )
    needed = [("essreport", True, f"{VERSION}, on Python {platform.python_version()}"), pdf]
    optional = [other, *_fonts(), *checks(), _dask()]
    width = max(len(what) for what, _, _ in needed + optional)
    for title, found, lack in (("Needed", needed, "missing"), ("\nOptional", optional, "absent")):
        print(title)
        for what, present, detail in found:
            print(f"{'ok' if present else lack:<9}{what:<{width + 2}}{detail}")
    if not all(present for _, present, _ in needed):
        print("\nOther formats than PDF still work.")
        return 1
    print("\nAll that is needed is here. An optional part matters only for what it names.")
    return 0
