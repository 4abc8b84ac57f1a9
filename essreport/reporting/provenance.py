"""Where the numbers came from. Nothing here is a path, a user name or a row."""

from collections.abc import Sequence
from dataclasses import replace

from essreport.options import DocumentOptions
from essreport.reporting.composer import Composer
from essreport.reporting.document import Document, Heading, Paragraph, Run, Wording, spaced, text
from essreport.reporting.names import shortened
from essreport.reporting.numbers import as_given
from essreport.reporting.view import View
from essreport.results import recorded_options

_MOST_VALUES = 12


def provenance_section(
    page: Composer, views: Sequence[View], labels: Sequence[str], options: DocumentOptions
) -> None:
    page.heading("Provenance")
    versions = " and ".join(dict.fromkeys(view.study.version for view in views))
    shown = (
        "People appear under their study identifiers."
        if options.show_ids
        else "People appear under aliases, and no identifier is printed."
    )
    apart = "Each analysis has aliases of its own." if len(views) > 1 and not options.show_ids else ""
    page.say(f"Computed with essreport {versions}.", shown, apart)
    for view, label in zip(views, labels):
        items: list[Wording] = [
            text(f"Input: {name}, SHA-256 ", Run(digest, "code")) for name, digest in view.study.inputs
        ]
        settings = "; ".join(
            f"{name}: {_setting(value)}" for name, value in recorded_options(view.study).items()
        )
        if len(views) > 1:
            page.say(Run(label, "strong"))
        page.bullets([*(items or ["Input: data passed in memory."]), f"Options: {settings}."])


def naming_engine(document: Document, engine: str) -> Document:
    """Only a PDF has an engine, so the other formats stay the same on a machine that has another."""
    blocks = list(document.blocks)
    provenance = max(number for number, block in enumerate(blocks) if isinstance(block, Heading))
    opening = blocks[provenance + 1]
    assert isinstance(opening, Paragraph)
    blocks[provenance + 1] = replace(opening, text=spaced(opening.text, f"This PDF was set with {engine}."))
    return replace(document, blocks=tuple(blocks))


def _setting(value: object) -> str:
    if isinstance(value, list):
        more = f" and {len(value) - _MOST_VALUES:,} more" if len(value) > _MOST_VALUES else ""
        return ", ".join(map(_setting, value[:_MOST_VALUES])) + more
    if isinstance(value, float):
        return as_given(value)
    return "yes" if value is True else shortened(str(value))
