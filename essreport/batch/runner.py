"""Decides which reports are stale, has them built, and records the results."""

import logging
import os
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from pathlib import Path

from essreport.batch import index
from essreport.batch.config import DEFAULT_NAME, read_plan
from essreport.batch.fingerprint import Fingerprint, Fingerprinter
from essreport.batch.outcome import BuildResult, Outcome
from essreport.batch.plan import Plan, ReportPlan
from essreport.batch.pool import Job, Pool, Product
from essreport.batch.state import Record, State, seal, timestamp
from essreport.errors import EssReportError, UsageError, nearest, option, quote, quote_all
from essreport.support import progress
from essreport.support.output import check_targets, clear_leftovers, write_files
from essreport.support.threads import cores

_MOST_DEFAULT_JOBS = 4
_LOGGER = logging.getLogger("essreport.build")


def build(
    config: str | os.PathLike[str] = DEFAULT_NAME,
    *,
    force: bool = False,
    only: str | Iterable[str] | None = None,
    dry_run: bool = False,
    jobs: int | None = None,
    on_report: Callable[[Outcome], None] | None = None,
) -> BuildResult:
    """Bring the reports of a configuration file, and their index, up to date.

    Parameters
    ----------
    config
        The TOML file, or a folder that holds an `essreport.toml`.
    force
        Build reports that are up to date too.
    only
        The names of the reports to consider; all by default.
    dry_run
        Say what would be built and why, and write nothing.
    jobs
        How many reports to build at once; by default one for each core, up to four.
    on_report
        Called with each report's `Outcome` as it ends. By default its line goes to the logger
        `essreport.build`: trouble as a warning, the rest as information.

    Returns
    -------
    BuildResult
        A failed report or an alarm raises nothing: see `exit_code` and `reports`.

    Raises
    ------
    EssReportError
        If nothing could be done: the configuration is invalid, or another build is running.
    """
    if jobs is None:
        jobs = min(cores(), _MOST_DEFAULT_JOBS)
    if type(jobs) is not int or jobs < 1:
        raise UsageError(f"{option('jobs')} is a whole number from 1 up, not {quote(jobs)}.")
    plan = read_plan(config)
    chosen = _choose(plan, only)
    index.check_is_ours(plan)
    if dry_run:
        outcomes = _Run(plan, force, dry_run).settle_all(chosen, jobs, on_report or _log)
        return BuildResult(outcomes, plan.index, dry_run)
    with State(plan.output_dir).locked():
        run, problem = _Run(plan, force, dry_run), None
        clear_leftovers(run.own_files())
        outcomes = run.settle_all(chosen, jobs, on_report or _log)
        try:
            templates = run.fingerprinter.templates(plan.index_template_dir)
            index.refresh(plan, run.records, {report.name for report in chosen}, templates, force)
        except EssReportError as error:
            problem = f"The index was not updated. {error}"
            if on_report is None:
                _LOGGER.warning("%s", problem)
    return BuildResult(outcomes, plan.index, error=problem)


def _log(outcome: Outcome) -> None:
    _LOGGER.log(logging.WARNING if outcome.is_trouble else logging.INFO, "%s", outcome)


def _choose(plan: Plan, only: str | Iterable[str] | None) -> list[ReportPlan]:
    names = [report.name for report in plan.reports]
    wanted = names if only is None else [only] if isinstance(only, str) else list(only)
    for name in wanted:
        if name not in names:
            hint = nearest(str(name), names) or f" It has {quote_all(names)}."
            raise UsageError(f"{quote(plan.file.name)} has no report {quote(name)}.{hint}")
    return [report for report in plan.reports if report.name in wanted]


class _Run:
    """Threads examine reports and wait on workers. Only the calling thread writes, so Ctrl-C is tidy."""

    def __init__(self, plan: Plan, force: bool, dry_run: bool) -> None:
        self.plan, self.state, self.force, self.dry_run = plan, State(plan.output_dir), force, dry_run
        stored = {report.name: self.state.record(report.name) for report in plan.reports}
        self.damaged = {name for name, record in stored.items() if record is None}
        self.records = {name: record or Record() for name, record in stored.items()}
        self.fingerprinter = Fingerprinter(plan.folder)
        self.protected = plan.protected()
        self.pool = Pool(plan.folder)

    def own_files(self) -> list[Path]:
        recorded = [path for name in self.records for path in self._last_good_files(name)]
        records = map(self.state.record_file, self.records)
        return [*self.plan.all_outputs(), *recorded, *records, self.state.index_file]

    def settle_all(
        self, reports: list[ReportPlan], jobs: int, on_report: Callable[[Outcome], None]
    ) -> tuple[Outcome, ...]:
        outcomes: dict[str, Outcome] = {}
        stages: dict[str, str] = {}

        def announce(name: str, stage: str) -> None:
            stages[name] = f"{name}: {stage}"
            busy = [text for other, text in stages.copy().items() if other not in outcomes]
            progress.advance("; ".join(busy), len(outcomes), len(reports))

        threads = ThreadPoolExecutor(jobs)
        try:
            # No list of futures is kept, so that each report's bytes are freed once they are written.
            for future in as_completed(
                threads.submit(copy_context().run, self._attempt, report, partial(announce, report.name))
                for report in reports
            ):
                outcome, product = future.result()
                outcomes[outcome.name] = outcome if self.dry_run else self._record(outcome, product)
                announce(outcome.name, "done")
                on_report(outcomes[outcome.name])
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            self.pool.close()
        return tuple(outcomes[report.name] for report in reports)

    def _attempt(self, report: ReportPlan, announce: Callable[[str], None]) -> tuple[Outcome, Product | None]:
        began, name = time.monotonic(), report.name
        good, outputs = self.records[name].good, self.plan.outputs(report)
        announce("checking")
        reasons: tuple[str, ...] = ()
        try:
            fingerprint, readings = self.fingerprinter.take(report)
            reasons = self._reasons(name, fingerprint)
            if good and not reasons:
                return Outcome(name, "current", (), self._last_good_files(name), tuple(good.alarms)), None
            if self.dry_run:
                return Outcome(name, "stale", reasons, tuple(outputs)), None
            check_targets(outputs, self.protected)
            try:
                product = self.pool.run(Job(report, outputs, fingerprint, good), announce)
            finally:
                # Also after an error: a file caught half written is a better explanation than its last row.
                if not self.pool.closed:
                    self.fingerprinter.confirm(readings)
        except EssReportError as error:
            return self._failure(name, reasons, error), None
        seconds = round(time.monotonic() - began, 3)
        files, alarms = tuple(product.contents), tuple(product.good.alarms)
        return Outcome(name, "built", reasons, files, alarms, product.warnings, seconds=seconds), product

    def _reasons(self, name: str, fingerprint: Fingerprint) -> tuple[str, ...]:
        good = self.records[name].good
        if not good:
            return ("its build state is unreadable" if name in self.damaged else "not built before",)
        reasons = fingerprint.differences(good.fingerprint) + good.harmed_outputs(self.plan.output_dir)
        return tuple(reasons or (["forced"] if self.force else []))

    def _record(self, outcome: Outcome, product: Product | None) -> Outcome:
        """Writes what was built, or since when the report fails."""
        name, old, file = outcome.name, self.records[outcome.name], self.state.record_file(outcome.name)
        if product:
            try:
                # The record goes last, so that a kill leaves the report stale rather than wrongly current.
                write_files({**product.contents, file: seal(Record(product.good))}, self.protected)
                self.records[name] = Record(product.good)
                return outcome
            except EssReportError as error:
                outcome = self._failure(name, outcome.reasons, error)
        since = (old.failing_since or timestamp()) if outcome.error else None
        if since != old.failing_since:
            self.records[name] = Record(old.good, since)
            # This only dates the failure for the index; on a full disk the failure itself is the news.
            with suppress(EssReportError):
                write_files({file: seal(self.records[name])})
        return outcome

    def _failure(self, name: str, reasons: tuple[str, ...], error: EssReportError) -> Outcome:
        kept = tuple(filter(os.path.isfile, self._last_good_files(name)))
        return Outcome(name, "failed", reasons, kept, error=str(error))

    def _last_good_files(self, name: str) -> tuple[Path, ...]:
        good = self.records[name].good
        return tuple(self.plan.output_dir / file for file in good.outputs) if good else ()
