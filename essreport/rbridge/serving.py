"""Answers the R package's requests, each a folder. `rpkg/R/requests.R` is the other half.

Starting takes longer than most analyses. So where R offers a named pipe, this process waits on it for more.
"""

import os
import select
import shutil
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from essreport.rbridge.literals import literal

_SECONDS_BETWEEN_LOOKS = 0.2
_MOST_BYTES_KEPT = 750 << 20


def serve(folder: Path, answer: Callable[[Path], dict[str, Any]]) -> None:
    caller = _Caller.found()
    try:
        while True:
            reply = answer(folder)
            # The user may now install a font or a library, which only a new process would see.
            if caller and ("error" in reply or reply["warnings"] or _peak_bytes() > _MOST_BYTES_KEPT):
                caller.stop_looking()  # R drops the pipe while it still needs the folder.
                caller = None
            (folder / "reply").write_text(literal(reply | {"stays": caller is not None}), "ascii")
            (folder / "reply").replace(folder / "reply.R")  # R reads it as soon as it is there.
            if caller is None:
                return
            folder = caller.next_folder()
    except _Dismissed:
        shutil.rmtree(folder, ignore_errors=True)  # We may have written to it while it was being removed.


class _Dismissed(BaseException):
    """Like an interrupt, it passes every handler of errors and leaves no file half written."""


class _Caller:
    """The R process. It wants us for as long as it lives and keeps the pipe."""

    @classmethod
    def found(cls) -> "_Caller | None":
        pid, _, pipe = os.environ.pop("ESSREPORT_CALLER", "").partition(" ")
        if pipe and sys.platform != "win32":
            with suppress(OSError):  # A Python in a container sees neither R nor its pipe.
                return cls(int(pid), Path(pipe))
        return None

    def __init__(self, pid: int, pipe: Path) -> None:
        os.kill(pid, 0)
        self._pid, self._pipe = pid, pipe
        self._requests = pipe.open("r+b", buffering=0)  # R sees our end by its closing.
        _close_inherited_files()
        # A timer, since a thread would rule out the forks of `head_start`.
        signal.signal(signal.SIGALRM, self._look)
        signal.setitimer(signal.ITIMER_REAL, _SECONDS_BETWEEN_LOOKS, _SECONDS_BETWEEN_LOOKS)

    def _look(self, *_: object) -> None:
        try:
            os.kill(self._pid, 0)
            self._pipe.stat()
        except OSError:
            self.stop_looking()
            raise _Dismissed from None

    def next_folder(self) -> Path:
        while not select.select([self._requests], [], [], _SECONDS_BETWEEN_LOOKS)[0]:
            self._look()
            with suppress(ChildProcessError):  # The helpers of `head_start` are killed and not waited for.
                os.waitpid(-1, os.WNOHANG)
        folder = self._pipe.parent.with_name(self._requests.readline().decode().strip())
        os.chdir((folder / "directory").read_bytes())
        return folder

    def stop_looking(self) -> None:
        signal.setitimer(signal.ITIMER_REAL, 0)


def _close_inherited_files() -> None:
    """R's own pipes would not end while we held them. Standard input is no table either."""
    with Path(os.devnull).open() as nothing:
        os.dup2(nothing.fileno(), 0)
    for number in [int(entry.name) for entry in Path("/dev/fd").iterdir()]:
        with suppress(OSError):
            if number > 2 and os.get_inheritable(number):
                os.close(number)


def _peak_bytes() -> int:
    """Freed memory seldom goes back to the system, so the peak is what we would go on holding."""
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
