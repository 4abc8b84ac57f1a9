"""Worker processes, so that reports build in parallel and a crash in one costs no other.

`multiprocessing` does not fit: it re-runs a caller's script that has no main guard, a dead worker breaks its
whole pool, and a forked worker would keep the lock alive after its parent.
"""

import json
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from essreport.batch.plan import ReportPlan
from essreport.batch.state import Summary
from essreport.errors import EssReportError

GRACE_SECONDS = 5
_START = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); import essreport.batch.worker as w; w.serve()"
)


class Job(NamedTuple):
    report: ReportPlan
    outputs: list[Path]


class Progress(NamedTuple):
    stage: str
    done: float
    total: float | None


class Failure(NamedTuple):
    message: str


class Product(NamedTuple):
    contents: dict[Path, bytes]
    summaries: list[Summary]
    anonymous_alarms: list[str | None]
    """One for each analysis, for the index."""
    alarms: list[str]
    warnings: tuple[str, ...]


class Pool:
    """Starts a worker when none is free, and keeps it for later reports. Safe to share between threads."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._all: list[subprocess.Popen[bytes]] = []
        self._free: list[subprocess.Popen[bytes]] = []
        self._lock = threading.Lock()
        self.closed = False

    def run(self, job: Job, on_progress: Callable[[Progress], None]) -> Product:
        worker = self._take()
        assert worker.stdin and worker.stdout
        try:
            worker.stdin.write(pickle.dumps(job))
            worker.stdin.flush()
            while isinstance(reply := pickle.load(worker.stdout), Progress):
                on_progress(reply)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            _stop(worker)
            raise EssReportError(_cause_of_death(worker.returncode)) from None
        with self._lock:
            self._free.append(worker)
        if isinstance(reply, Failure):
            raise EssReportError(reply.message)
        return reply

    def close(self) -> None:
        with self._lock:
            self.closed = True
        for worker in self._all:
            _dismiss(worker)
        for worker in self._all:
            _stop(worker)
            assert worker.stdout
            worker.stdout.close()

    def _take(self) -> "subprocess.Popen[bytes]":
        with self._lock:
            if self.closed:
                raise EssReportError("The build was stopped.")
            while self._free:
                if (worker := self._free.pop()).poll() is None:
                    return worker
            search_path = json.dumps([str(Path(entry).absolute()) for entry in sys.path])
            try:
                # Its own session keeps a terminal's Ctrl-C from it: the parent stops it in good order.
                worker = subprocess.Popen(
                    [sys.executable, "-P", "-c", _START, search_path],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    cwd=self._folder,
                    start_new_session=True,
                )
            except OSError as error:
                raise EssReportError(f"Cannot start a process to build it: {error.strerror}.") from None
            self._all.append(worker)
            return worker


def _dismiss(worker: "subprocess.Popen[bytes]") -> None:
    assert worker.stdin
    with suppress(OSError):
        worker.stdin.close()


def _stop(worker: "subprocess.Popen[bytes]") -> None:
    _dismiss(worker)
    try:
        worker.wait(GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        worker.kill()
        worker.wait()


def _cause_of_death(code: int) -> str:
    if code == -9:
        return "Its process was killed, perhaps for lack of memory. Try building fewer reports at once."
    return f"Its process ended early, with {f'signal {-code}' if code < 0 else f'exit code {code}'}."
