"""The child process that turns a report's inputs into bytes. It writes no output itself.

Only the parent, which holds the lock, writes. So a worker that outlives a killed parent can do no harm.
"""

import os
import pickle
import queue
import signal
import sys
import threading
import time
import traceback
import warnings
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import BinaryIO

import essreport
from essreport.batch.changes import history_after
from essreport.batch.plan import ReportPlan
from essreport.batch.pool import GRACE_SECONDS, Job, Product
from essreport.batch.state import Cut, GoodBuild, timestamp
from essreport.errors import HIDDEN, EssReportError, EssReportWarning, dialect, discreet, discreetly, quote
from essreport.support import progress
from essreport.support.digest import digest_of


def serve() -> None:
    """Answer the jobs that arrive on standard input, until the parent closes it or dies."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Libraries and R must neither read our requests nor print into our replies.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    jobs: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
    sending = threading.Lock()

    def send(message: object) -> None:
        with sending:
            pickle.dump(message, replies)
            replies.flush()

    def say_how_far(stage: str, done: float, total: float | None) -> None:
        send(f"{stage} {done / total:.0%}" if total else stage)

    with suppress(KeyboardInterrupt, BrokenPipeError):
        try:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            threading.Thread(target=_listen, args=(requests, jobs), daemon=True).start()
            with dialect("toml"), progress.listening(say_how_far):
                while job := jobs.get():
                    send(_answer(job))
        finally:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            replies.close()


def _listen(requests: BinaryIO, jobs: "queue.SimpleQueue[Job | None]") -> None:
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            jobs.put(pickle.load(requests))
    # An interrupt lets the work in hand remove its scratch files.
    if sys.platform == "win32":  # There os.kill ends a process at once, and no signal wakes a waiting queue.
        signal.raise_signal(signal.SIGINT)
        jobs.put(None)
    else:
        os.kill(os.getpid(), signal.SIGINT)
    time.sleep(GRACE_SECONDS)
    os._exit(1)


def _answer(job: Job) -> Product | EssReportError:
    try:
        return _make(job)
    except EssReportError as error:
        hint = " This log shows nothing from the data: `essreport report` does." * (HIDDEN in str(error))
        return EssReportError(f"{error}{hint}")
    except MemoryError:
        return EssReportError("It ran out of memory. Build fewer reports at once.")
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        with _for_the_log(job.report):
            return EssReportError(
                f"A fault in essreport, which we would like to hear of: {type(error).__name__}: "
                f"{discreet(error)} ({Path(frame.filename).name}, line {frame.lineno})."
            )


def _for_the_log(report: ReportPlan) -> AbstractContextManager[None]:
    if report.document.show_ids:
        return dialect("toml")
    settings = (analysis.options.changed() | {"input": analysis.input} for analysis in report.analyses)
    return discreetly("toml", report.document.changed(), *settings)


def _make(job: Job) -> Product:
    from essreport.batch.alarms import breach_message
    from essreport.batch.summary import summarize

    report, now = job.report, timestamp()
    earlier = list(job.last_good.analyses) if job.last_good else []
    results, alarms, histories = [], [], []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", EssReportWarning)
        for number, analysis in enumerate(report.analyses, 1):
            label, options, rule = analysis.options.label, analysis.options.changed(), analysis.rule
            where = f"In analysis {quote(label) if label else number}: " if len(report.analyses) > 1 else ""
            try:
                with _for_the_log(report):
                    result = essreport.diagnose(Path(analysis.input), **options)
            except EssReportError as error:
                raise EssReportError(f"{where}{error}") from None
            results.append(result)
            anonymous_alarm = breach_message(result, rule, show_ids=False) if rule else None
            if rule and anonymous_alarm:
                alarms.append(f"{where}{breach_message(result, rule, report.document.show_ids)}")
            inputs = [job.fingerprint.inputs[file] for file in analysis.files]
            # A new cut of the data may well come under a new file name, which is no change of options.
            cut = Cut(now, inputs, digest_of(options | {"data": None}), summarize(result))
            histories.append(history_after(earlier, label, cut, anonymous_alarm))
        with _for_the_log(report):
            contents = essreport.report(*results, **report.document.changed()).contents(job.outputs)
    digests = {path.name: digest_of(content) for path, content in contents.items()}
    good = GoodBuild(now, job.fingerprint, digests, alarms, histories)
    return Product(contents, good, tuple(dict.fromkeys(str(warning.message) for warning in caught)))
