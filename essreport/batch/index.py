"""Keeps index.html in step with the build state, without loading Jinja2 while it already is."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from essreport.batch.plan import Plan
from essreport.batch.state import Record, State, seal, unseal
from essreport.errors import UsageError
from essreport.support.digest import digest_if_any, digest_of
from essreport.support.output import quote_path, write_files
from essreport.version import VERSION

_MARK = b'<meta name="generator" content="essreport build">'


class Entry(NamedTuple):
    name: str
    title: str
    checked: bool
    """Whether this run looked at it."""
    record: Record
    files: list[str]


def check_is_ours(plan: Plan) -> None:
    """The user chose every other output's name, but not this one, and it may be their web site's."""
    try:
        unrecorded = plan.index.is_file() and not State(plan.output_dir).index_file.exists()
        foreign = unrecorded and _MARK not in plan.index.read_bytes()
    except OSError as error:
        raise UsageError(
            f"Cannot use {quote_path(plan.output_dir)} as output_dir: {error.strerror}."
        ) from None
    if foreign:
        raise UsageError(
            f"A build writes {quote_path(plan.index)}, but a file that essreport did not write is there. "
            "Move it, or choose another output_dir."
        )


def refresh(
    plan: Plan, records: Mapping[str, Record], checked: Collection[str], templates: str, force: bool
) -> None:
    """`templates` is the digest of the index's templates."""
    entries = []
    for report in plan.reports:
        record = records[report.name]
        recorded = record.good.outputs if record.good else ()
        files = [path.name for path in plan.outputs(report) if path.name in recorded and path.is_file()]
        entries.append(Entry(report.name, report.document.title, report.name in checked, record, files))
    source = digest_of([VERSION, templates, plan.index_title, entries])
    index_file = State(plan.output_dir).index_file
    if not force and unseal(index_file) == {"source": source, "page": digest_if_any(plan.index)}:
        return

    from essreport.batch.index_page import render

    template_dir = str(plan.folder / plan.index_template_dir) if plan.index_template_dir else None
    page = render(plan.index_title, entries, template_dir)
    written = seal({"source": source, "page": digest_of(page)})
    write_files({plan.index: page, index_file: written}, plan.protected())
