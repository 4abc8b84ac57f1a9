"""Each finding's sentence, written once for documents, the terminal and JSON."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from essreport.analysis.findings import Finding
from essreport.reporting.document import printable
from essreport.reporting.names import Names

# Importing these registers their sentences.
from essreport.reporting.wording import comparisons, importance, inputs, weights  # noqa: F401
from essreport.reporting.wording.phrases import SENTENCES


def sentence(finding: Finding, names: Names) -> str:
    return printable(SENTENCES[finding.code](finding, _namespace(finding.numbers), names))


def _namespace(value: Any) -> Any:
    if isinstance(value, Mapping):
        return SimpleNamespace(**{name: _namespace(item) for name, item in value.items()})
    return [_namespace(item) for item in value] if isinstance(value, list) else value
