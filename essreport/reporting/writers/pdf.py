"""A tagged PDF of the HTML, set by WeasyPrint."""

import contextlib
import gc
import io
import logging
import os
import re
import threading
from collections.abc import Iterator
from types import ModuleType

from essreport.errors import EssReportError
from essreport.reporting.fonts import warn_of_missing_glyphs

INSTALL_PANGO = (
    "On Debian or Ubuntu: apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 fonts-liberation. "
    "On Fedora: dnf install pango. On macOS: brew install pango. With conda: conda install pango."
)
_CODE_POINT = re.compile(r"U\+([0-9A-Fa-f]{4,6})")
# The log, the environment and the garbage collector all belong to the whole process.
_SETTING = threading.Lock()


def load_weasyprint() -> ModuleType:
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # It prints its own advice before it fails.
            import weasyprint
    except (OSError, ImportError):
        raise EssReportError(
            f"A PDF needs the Pango library, which could not be loaded. {INSTALL_PANGO} "
            "HTML, Word and Markdown work without it."
        ) from None
    return weasyprint


class _MissingGlyphs(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.characters: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if ".notdef" in message:
            self.characters.update(chr(int(code, 16)) for code in _CODE_POINT.findall(message))


@contextlib.contextmanager
def _typesetting() -> Iterator[_MissingGlyphs]:
    handler, logger = _MissingGlyphs(), logging.getLogger("weasyprint")
    with _SETTING, contextlib.ExitStack() as restore:
        logger.addHandler(handler)
        restore.callback(logger.removeHandler, handler)
        if "SOURCE_DATE_EPOCH" not in os.environ:  # Otherwise fontTools stamps the time into each font.
            os.environ["SOURCE_DATE_EPOCH"] = "0"
            restore.callback(os.environ.pop, "SOURCE_DATE_EPOCH")
        if gc.isenabled():  # Layout makes many objects and little garbage.
            gc.disable()
            restore.callback(gc.enable)
        yield handler


def write_pdf(html: str) -> bytes:
    with _typesetting() as missing:
        weasyprint = load_weasyprint()
        fetcher = weasyprint.URLFetcher(allowed_protocols={"data"})
        pdf = weasyprint.HTML(string=html, url_fetcher=fetcher).write_pdf(pdf_tags=True)
    warn_of_missing_glyphs(missing.characters, "the PDF")
    return pdf
