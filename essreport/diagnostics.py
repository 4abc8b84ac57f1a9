"""The results of `diagnose` and `report`."""

import html
import os
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from essreport import results
from essreport.errors import UsageError, option
from essreport.model.result import Analysis
from essreport.options import DocumentOptions
from essreport.reporting.document import Document
from essreport.reporting.names import Names, People
from essreport.reporting.numbering import MARK
from essreport.reporting.outline import compose, labels_of, summarize
from essreport.reporting.topics import sentence
from essreport.support import progress
from essreport.support.formats import suffix_of
from essreport.support.output import check_targets, quote_path, write_files
from essreport.support.system import expanded


class Diagnostics:
    """Every number of one analysis, unrounded.

    Attributes
    ----------
    kind : str
        ``"weights"`` or ``"importance"``.
    tables : dict of pandas.DataFrame
        Those that apply. Each is also an attribute: ``d.cells``, ``d.changes``, ``d.individuals``.
    findings : pandas.DataFrame
        What is worth a remark, most important first.
    provenance : dict
        The version, the inputs' names and digests, and the options.
    """

    def __init__(self, analysis: Analysis, input_paths: Iterable[Path] = ()) -> None:
        self.analysis, self.study, self.tables = analysis, analysis.study, analysis.tables
        self.kind = self.study.options.kind or "weights"
        self.input_paths = tuple(input_paths)
        """Kept so that no output overwrites one of them. They are never written anywhere."""

    @property
    def provenance(self) -> dict[str, Any]:
        return results.provenance(self.study)

    @cached_property
    def messages(self) -> list[str]:
        """The findings' sentences, with aliases for people."""
        names = Names(self.study)
        return [sentence(finding, names).replace("\u00a0", " ") for finding in self.analysis.findings]

    @cached_property
    def findings(self) -> pd.DataFrame:
        rows = [
            (f.code, f.level, message, f.set, f.time, f.group, *(f.people[0] if f.people else (None, None)))
            for f, message in zip(self.analysis.findings, self.messages)
        ]
        columns = ["code", "level", "message", "set", "time", "group", "id", "alias"]
        findings = pd.DataFrame(rows, columns=columns, dtype=object)
        return findings.astype(dict.fromkeys(columns[:3], str))

    def __getattr__(self, name: str) -> pd.DataFrame:
        tables = self.__dict__.get("tables", {})
        if name not in tables:
            raise AttributeError(f"This result has no {name!r}. Its tables are {', '.join(tables)}.")
        return tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def to_json(self) -> str:
        return results.write_json([self.analysis], [self.messages]).decode()

    def save(self, *paths: str | os.PathLike[str]) -> None:
        """Write data or, with the default document options, a document. The suffix picks the format."""
        Report([self], DocumentOptions()).save(*paths)

    def __repr__(self) -> str:
        return self.as_text()

    def as_text(self, people: People = "alias", rename: Sequence[str] = ()) -> str:
        """The main tables and all findings. A notebook keeps what it displays, so that has no ids."""
        from essreport.reporting.writers.terminal import write_text

        width = min(max(shutil.get_terminal_size((100, 0)).columns, 40), 110)
        return write_text(summarize(self.analysis, people, rename), width)

    def _repr_html_(self) -> str:
        from essreport.reporting.writers.html import write_fragment

        return write_fragment(summarize(self.analysis))


class Report:
    """An appendix on one or more analyses. Nothing is rendered until it is asked for."""

    def __init__(self, diagnostics: Sequence[Diagnostics], options: DocumentOptions) -> None:
        self.diagnostics, self.options = tuple(diagnostics), options
        self._analyses = [one.analysis for one in diagnostics]

    @cached_property
    def document(self) -> Document:
        return compose(self._analyses, self.options)

    @property
    def unstated(self) -> str:
        """What a reviewer will ask and only the author can say, or nothing. It is never in the appendix."""
        studies = [analysis.study for analysis in self._analyses]
        wanted = {
            "definition": ("how the weights were made", not all(one.description.facts for one in studies)),
            "inclusion": ("who was included", any(one.timed for one in studies)),
        }
        lacking = {n: what for n, (what, due) in wanted.items() if due and not getattr(self.options, n)}
        said = f"The appendix does not say {' or '.join(lacking.values())}."
        return f"{said} Add that with {' and '.join(map(option, lacking))}." if lacking else ""

    @cached_property
    def marked_document(self) -> Document:
        """For the writers that leave the numbers of tables and figures to someone else."""
        return compose(self._analyses, replace(self.options, number_prefix=MARK))

    @cached_property
    def _html(self) -> str:
        from essreport.reporting.writers.html import write_html

        return write_html(self.document, self.options.template_dir)

    def to_html(self) -> str:
        return self._html

    def to_markdown(self, heading_level: int = 1, pandoc: bool = False) -> str:
        """Markdown with its figures inside it. `heading_level` is that of the title."""
        from essreport.reporting.writers.markdown import write_markdown

        return write_markdown(self.document, heading_level, pandoc)

    def contents(self, paths: Iterable[str | os.PathLike[str]]) -> dict[Path, bytes]:
        """What `save` would write."""
        suffixes = {expanded(path): suffix_of(Path(path)) for path in paths}
        render = cache(self._render)
        contents: dict[Path, bytes] = {}
        for path, suffix in suffixes.items():
            contents |= self._latex(path, suffixes) if suffix == ".tex" else {path: render(suffix)}
        return contents

    def save(self, *paths: str | os.PathLike[str]) -> None:
        """Write each file in the format of its suffix: .html, .pdf, .docx, .md, .tex, .json or .csv.

        All are rendered before any is written, and a failure leaves the old files as they were.
        """
        if not paths:
            raise UsageError("Name at least one file to save, such as 'appendix.pdf'.")
        inputs = [path for one in self.diagnostics for path in one.input_paths]
        check_targets([expanded(path) for path in paths], inputs)
        write_files(self.contents(paths), inputs)

    def _latex(self, path: Path, outputs: Iterable[Path]) -> dict[Path, bytes]:
        from essreport.reporting.writers.latex import write_latex

        progress.advance("Writing .tex")
        files = write_latex(self.marked_document, path, self.options.number_prefix)
        for taken in files.keys() & set(outputs) - {path}:
            raise UsageError(f"{quote_path(taken)} is a figure of {quote_path(path)}. Choose another name.")
        return files

    def _render(self, suffix: str) -> bytes:
        progress.advance(f"Writing {suffix}")
        match suffix:
            case ".json":
                return results.write_json(self._analyses, [one.messages for one in self.diagnostics])
            case ".csv":
                return results.write_csv(self._analyses, labels_of(self._analyses))
            case ".md":
                return self.to_markdown().encode()
            case ".docx":
                from essreport.reporting.writers.word import write_word

                return write_word(self.document)
            case ".pdf":
                from essreport.reporting.writers.pdf import write_pdf

                return write_pdf(self.document, self.options.pdf_engine, self.options.template_dir)
        return self._html.encode()

    def __repr__(self) -> str:
        advice = f"save it as .pdf, .html, .docx, .md or .tex. {self.unstated}".strip()
        return f"<Report {self.options.title!r}: {advice}>"

    def _repr_html_(self) -> str:
        """In a frame, so that the appendix's style and the notebook's leave each other alone."""
        # A frame's links would otherwise resolve against the notebook's address.
        page = self._html.replace("<head>", '<head><base href="about:srcdoc">', 1)
        return (
            f'<iframe title="{html.escape(self.document.title)}" srcdoc="{html.escape(page)}" sandbox '
            'style="width: 100%; height: 48rem; border: 1px solid #ccc; background: white"></iframe>'
        )
