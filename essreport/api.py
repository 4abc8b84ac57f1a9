"""The public functions."""

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from essreport import rbridge
from essreport.analysis.kernels.vectors import ess_of_rows
from essreport.analysis.run import analyse_rows, concluded
from essreport.diagnostics import Diagnostics, Report
from essreport.errors import EssReportError, UsageError, option, quote
from essreport.options import AnalysisOptions, DocumentOptions
from essreport.read import arviz, open_data, psn
from essreport.read.source import Source
from essreport.results import not_whole, read_json
from essreport.rows.loading import load_weights
from essreport.rows.vectors import checked_weights
from essreport.support.system import expanded


def ess(weights: Any, *, log: bool = False, axis: int | None = None, allow_negative: bool = False) -> Any:
    """Kish's effective sample size, ESS = (sum w)^2 / sum w^2.

    Parameters
    ----------
    weights : array_like
        Weights of any size. Zero and missing ones do not count.
    log : bool
        The values are natural logarithms of the weights.
    axis : int, optional
        The axis along which one ESS is taken. An array of more than one dimension needs it.
    allow_negative : bool
        Negative weights are real, as after linear calibration.

    Returns
    -------
    float or numpy.ndarray
        NaN where no weight is positive.

    Examples
    --------
    >>> ess([1, 1, 3, 3])
    3.2
    >>> ess([[1, 1], [1, 3]], axis=1).tolist()
    [2.0, 1.6]
    """
    array = checked_weights(
        weights, axis, AnalysisOptions.parse({"log": log, "allow_negative": allow_negative})
    )
    values = ess_of_rows(array.reshape(int(np.prod(array.shape[:-1])), array.shape[-1]), log)
    return values.item() if array.ndim == 1 else values.reshape(array.shape[:-1])


def diagnose(source: Any, /, **options: Any) -> Diagnostics:
    """Compute the effective sample size, ESS = (sum w)^2 / sum w^2, and all that explains it.

    Parameters
    ----------
    source : path, data frame, array or R object
        A table of weights in a file, or as a pandas, polars, Arrow or Dask frame; a vector of weights; a
        matrix or a list of importance draws; PsN's SIR results; an ArviZ DataTree or InferenceData; or an R
        object, live or in an ``.rds`` file.
    **options
        The analysis options, such as ``weight``, ``id``, ``time``, ``group``, ``kind`` and ``log``.
        ``essreport report --help`` and ``docs/options.md`` list them.

    Returns
    -------
    Diagnostics

    Raises
    ------
    EssReportError
        If the input is invalid. An ESS that is undefined is a result (NaN), not an error.

    Examples
    --------
    >>> visits = {"id": [1, 2, 3, 4, 1, 2, 3], "visit": [0, 0, 0, 0, 1, 1, 1], "w": [1, 1, 1, 5, 1, 1, 1]}
    >>> d = diagnose(visits, weight="w", id="id", time="visit")
    >>> d.cells[["time", "n", "ess"]].round(2)
       time  n   ess
    0     0  4  2.29
    1     1  3  3.00
    """
    return analyse(source, AnalysisOptions.parse(options))


def _open(data: Any, options: AnalysisOptions) -> AbstractContextManager[Source]:
    if any(map(rbridge.is_r_source, (data, *options.multiply_by, *options.divide_by))):
        return rbridge.open_r(data, options)
    for name in ("data", "object", "n_draws", "proposal", "seed"):
        if name in options.changed():
            raise UsageError(f"{option(name)} goes with an R object, and the input is none. Leave it out.")
    if arviz.is_inference(data):
        return nullcontext(arviz.from_inference(data, options))
    return open_data(data, options)


def analyse(data: Any, options: AnalysisOptions) -> Diagnostics:
    with ExitStack() as stack:
        source = psn.as_sir(stack.enter_context(_open(data, options)))
        loaded = stack.enter_context(load_weights(source, options))
        analysis = analyse_rows(loaded)
    paths = [path for file in source.files if (path := file.content.path)]
    paths += [expanded(options.targets)] if isinstance(options.targets, str) else []
    return Diagnostics(analysis, (path.absolute() for path in paths))


def report(*diagnostics: Diagnostics, **options: Any) -> Report:
    """Make an appendix of one or more analyses.

    Parameters
    ----------
    *diagnostics : Diagnostics
        Results of `diagnose`. With several, each one's ``label`` option is its heading.
    **options
        The document options, such as ``title``, ``definition``, ``inclusion`` and ``show_ids``.

    Returns
    -------
    Report
        It displays in a notebook, and ``save("appendix.pdf")`` writes it.

    Examples
    --------
    >>> appendix = report(diagnose([1, 1, 3, 3]), title="Appendix C")
    >>> "<h1>Appendix C</h1>" in appendix.to_html()
    True
    """
    if not diagnostics or not all(isinstance(one, Diagnostics) for one in diagnostics):
        raise UsageError("A report takes results of diagnose(), as in report(diagnose(data, weight='sw')).")
    return Report(diagnostics, DocumentOptions.parse(options))


def _suppressed(result: Diagnostics, options: Mapping[str, Any], file: Path) -> Diagnostics:
    """A saved result takes no analysis options but these, which work on its tables alone."""
    old = result.analysis
    if refused := [key for key in options if key not in ("redact_below", "round_to") or old.study.suppressed]:
        raise UsageError(f"{quote(file.name)} is a finished analysis: leave out {option(refused[0])}.")
    if not options:
        return result
    if old.study.importance:
        raise UsageError(f"{option(next(iter(options)))} is not for importance sampling. Leave it out.")
    study = replace(old.study, options=replace(old.study.options, **AnalysisOptions.parse(options).changed()))
    return Diagnostics(concluded(study, old.tables, old.focus), result.input_paths)


def load_all(path: str | os.PathLike[str], **options: Any) -> list[Diagnostics]:
    file = expanded(path)
    try:
        content = file.read_bytes()
    except OSError as error:
        raise EssReportError(f"Cannot read {quote(path)}: {error.strerror}.") from None
    results = [Diagnostics(analysis, [file.absolute()]) for analysis in read_json(content, quote(file.name))]
    try:
        for result in results:
            _ = result.findings, str(result), report(result).document
    except Exception:  # An edit can break anything that reads the result, in any way.
        raise not_whole(quote(file.name)) from None
    return [_suppressed(result, options, file) for result in results]


def load(path: str | os.PathLike[str], **options: Any) -> Any:
    """Read back a JSON result, so that an appendix can be made without the data.

    ``redact_below`` and ``round_to`` suppress small cells in a result that was saved without them.

    Returns
    -------
    Diagnostics, or a list of them if the file holds several analyses
    """
    loaded = load_all(path, **options)
    return loaded[0] if len(loaded) == 1 else loaded
