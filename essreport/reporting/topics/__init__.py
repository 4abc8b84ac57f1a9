"""What the appendix says of each topic of the analysis, in a module of the same name.

`sampling` and `outcome_tables` are no topics: they hold what several topics share.

A module has a sentence for each of its findings: the function `ess_drop(finding, numbers, names)` words
the code "ess-drop". It defines whichever of these it needs:

- `headline_figure(page, view)`: its figure for page one, or None;
- `section(page, view, found)`, where `found` are the findings that page one had no room for;
- `has_section(view)`, unless it always has. If it has none, the first section tells its findings;
- `closing_section(page, view, found)`, which comes after the methods;
- `summary(page, view)`: its tables for a terminal or a notebook;
- `caveats(views)`, `methods(views)` and `rules(views)`, which yield its points on how to read the numbers,
  its sentences in the methods, and when it makes a remark. They get all the analyses that it applies to;
- `references(views)`, which yields the sources that its methods cite.
"""

from collections.abc import Mapping
from importlib import import_module
from types import ModuleType, SimpleNamespace
from typing import Any

from essreport.analysis.topics import topic_of
from essreport.model.result import Finding
from essreport.reporting.document import printable
from essreport.reporting.names import Names


def module_of(topic: str) -> ModuleType:
    return import_module(f"{__name__}.{topic}")


def sentence(finding: Finding, names: Names) -> str:
    """Written once, for documents, the terminal and JSON."""
    write = getattr(module_of(topic_of(finding, names.study)), finding.code.replace("-", "_"))
    return printable(write(finding, _namespace(finding.numbers), names))


def _namespace(value: Any) -> Any:
    if isinstance(value, Mapping):
        return SimpleNamespace(**{name: _namespace(item) for name, item in value.items()})
    return [_namespace(item) for item in value] if isinstance(value, list) else value
