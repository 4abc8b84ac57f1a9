"""One self-contained HTML file, from the templates."""

import base64
import dataclasses
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jinja2

from essreport.errors import EssReportError, UsageError, option, quote
from essreport.reporting.document import Block, Document, Figure, Heading, Table

_BUILT_IN = "essreport"


def environment(template_dir: str | None = None) -> jinja2.Environment:
    """A user's template replaces ours of the same name, and can extend ours as `essreport/NAME`."""
    ours = jinja2.PackageLoader("essreport.templates", ".")
    loaders: list[jinja2.BaseLoader] = [jinja2.PrefixLoader({_BUILT_IN: ours}), ours]
    if template_dir is not None:
        if not Path(template_dir).is_dir():
            raise UsageError(f"{option('template_dir')} names {quote(template_dir)}, which is not a folder.")
        loaders.insert(0, jinja2.FileSystemLoader(template_dir))
    return jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def stylesheet(templates: jinja2.Environment) -> str:
    """It is read as it is, not as a template: `{#` is good CSS."""
    assert templates.loader
    return "\n".join(templates.loader.get_source(templates, name)[0] for name in ("style.css", "custom.css"))


def data_uri(picture: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(picture).decode()}"


def _plain_values(block: Block) -> dict[str, Any]:
    values = {field.name: getattr(block, field.name) for field in dataclasses.fields(block)}
    if isinstance(block, Figure):
        values["source"] = data_uri(values.pop("picture").svg, "image/svg+xml")
    if isinstance(block, Table):
        values["short"] = block.short
    return values | {"type": type(block).__name__.lower()}


def _render(name: str, template_dir: str | None, blocks: Iterable[Block], **values: Any) -> str:
    templates = environment(template_dir)
    plain_blocks = [_plain_values(block) for block in blocks]
    try:
        return templates.get_template(name).render(
            values, blocks=plain_blocks, stylesheet=stylesheet(templates)
        )
    except (jinja2.TemplateError, UnicodeError, TypeError, RecursionError) as error:
        if template_dir is None:
            raise
        where = (
            f" ({error.name}, line {error.lineno})" if isinstance(error, jinja2.TemplateSyntaxError) else ""
        )
        raise EssReportError(
            f"A template in {quote(template_dir)} does not work{where}: {error}. Correct it, or remove it to "
            "use the built-in one."
        ) from None


def write_html(document: Document, template_dir: str | None = None) -> str:
    contents = [_plain_values(block) for block in document.blocks if isinstance(block, Heading)]
    about = {name: getattr(document, name) for name in ("title", "authors", "date", "paper")}
    return _render("appendix.html.j2", template_dir, document.blocks, contents=contents, **about)


def write_fragment(blocks: Iterable[Block]) -> str:
    """Blocks for a notebook, which brings its own style."""
    return _render("notebook.html.j2", None, blocks)
