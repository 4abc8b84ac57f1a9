"""`essreport report`."""

import argparse
import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from essreport.cli.progress_bar import progress_bar
from essreport.errors import UsageError, option, quote
from essreport.options import PURPOSES, AnalysisOptions, DocumentOptions
from essreport.support.formats import DOCUMENT_SUFFIXES, suffix_of
from essreport.support.helpers import head_start
from essreport.support.output import check_targets
from essreport.support.system import expanded

if TYPE_CHECKING:
    from essreport import Diagnostics

_RULE_MET = 3

_EXAMPLES = """\
examples:
  weights over follow-up, by arm:
    essreport report weights.csv --weight sw --id patient --time visit --group arm -o appendix.pdf
  treatment times censoring weights, with balance, for a journal that wants Word:
    essreport report weights.csv --weight w_treat --multiply-by w_cens --id patient --time visit \\
        --group arm --covariates age --covariates sex --number-prefix S -o supplement.docx
  importance sampling, as tables in the terminal:
    essreport report draws.parquet --kind importance --id subject --weight log_r --log
  an R object:
    essreport report design.rds --group region -o appendix.html
  two saved results in one appendix:
    essreport report primary.json sensitivity.json -o appendix.pdf"""


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "report",
        help="analyse weights, and write an appendix or print tables",
        description="Analyse weights, and write an appendix or print tables.\n"
        "An option marked (+) takes a list: repeat it for each value.",
        usage="essreport report INPUT [INPUT ...] [-o FILE] [options]",
        epilog=_EXAMPLES,
        allow_abbrev=False,
    )
    inputs = "a table, an R object, a JSON result, or - for standard input"
    outputs = ".html, .pdf, .docx, .md or .tex for a document; .json or .csv for data (+)"
    rules = "exit with 3 below ess=50 or ess_fraction=0.3 (+)"
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help=inputs)
    parser.add_argument("-o", "--output", action="append", default=[], metavar="FILE", help=outputs)
    parser.add_argument("--fail-below", action="append", metavar="RULE", help=rules)
    specs = AnalysisOptions.specs() | DocumentOptions.specs()
    for title, names in (PURPOSES | {"the document": " ".join(DocumentOptions.specs())}).items():
        group = parser.add_argument_group(title)
        for name in names.split():
            spec = specs[name]
            flag, help_text = "--" + name.replace("_", "-"), spec.help + " (+)" * spec.many
            if spec.type == "flag":
                group.add_argument(flag, action="store_true", help=help_text)
            else:
                metavar = spec.metavar or "|".join(spec.choices)
                group.add_argument(flag, action="append", metavar=metavar, help=help_text)
    parser.set_defaults(run=run)


def _given(arguments: argparse.Namespace, options: type[AnalysisOptions | DocumentOptions]) -> dict[str, Any]:
    given = {}
    for name, spec in options.specs().items():
        value = getattr(arguments, name)
        if isinstance(value, list) and not spec.many:
            if len(value) > 1:
                raise UsageError(f"{option(name)} takes one value, and was given {len(value)}.")
            value = value[0]
        if value not in (None, False):
            given[name] = value
    return given


def run(arguments: argparse.Namespace) -> int:
    from essreport.batch.rule import rule_from_arguments

    given = _given(arguments, AnalysisOptions)
    AnalysisOptions.parse(given)
    document = DocumentOptions.parse(_given(arguments, DocumentOptions))
    rule = rule_from_arguments(arguments.fail_below)
    outputs = [expanded(output) for output in arguments.output]
    wants_document = {suffix_of(output) for output in outputs}.intersection(DOCUMENT_SUFFIXES)
    check_targets(outputs, [expanded(name) for name in arguments.inputs if name != "-"])

    # Warnings wait until the progress bar is gone.
    helpers = head_start(outputs, document.pdf_engine)
    with helpers, warnings.catch_warnings(record=True) as caught, progress_bar(enabled=True):
        from essreport.batch.alarms import breach_message
        from essreport.diagnostics import Report
        from essreport.reporting.names import check_renames

        results = _results(arguments.inputs, given)
        check_renames(document.rename, [result.analysis for result in results])
        appendix = Report(results, document)
        if outputs:
            appendix.save(*outputs)
    for warning in caught:
        warnings.showwarning(warning.message, warning.category, warning.filename, warning.lineno)
    # Only to a person: from cron, each line would be a mail.
    if wants_document and sys.stderr.isatty() and appendix.unstated:
        print(f"essreport: {appendix.unstated}", file=sys.stderr)
    if not outputs:
        headings = [f"{quote(r.study.options.label)}\n\n" if r.study.options.label else "" for r in results]
        texts = (result.as_text("both", document.rename) for result in results)
        print(*(heading + text for heading, text in zip(headings, texts)), sep="\n\n")
    messages = [message for result in results if rule and (message := breach_message(result, rule))]
    for message in messages:
        print(f"essreport: {message}", file=sys.stderr)
    return _RULE_MET if messages else 0


def _results(inputs: list[str], given: dict[str, Any]) -> list["Diagnostics"]:
    from essreport.api import diagnose, load_all

    results = []
    for name in inputs:
        if Path(name).suffix.lower() == ".json":
            results += load_all(name, **given)
        else:
            label = {"label": Path(name).name} if len(inputs) > 1 else {}
            results.append(diagnose(name, **label | given))
    return results
