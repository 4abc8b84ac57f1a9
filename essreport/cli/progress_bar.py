"""A progress bar on a terminal's standard error, drawn only once a run has proved long."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from essreport.support import progress

_PATIENCE_SECONDS = 1.0


@contextmanager
def progress_bar(enabled: bool) -> Iterator[Callable[[], AbstractContextManager[None]]]:
    """Show what `support.progress` hears. Print after the block, or inside the `paused()` that it gives."""
    if not (enabled and sys.stderr and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"):
        yield nullcontext
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
    from rich.table import Column

    words = TextColumn("{task.description}", markup=False, table_column=Column(ratio=1, no_wrap=True))
    columns = BarColumn(24), TaskProgressColumn(), TimeElapsedColumn(), words
    # Rich must not take over the streams: it would wrap our lines and read them as markup.
    bar = Progress(
        *columns,
        console=Console(stderr=True),
        expand=True,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task("Working", total=None)
    task, screen = bar.tasks[0], threading.Lock()

    def hear(stage: str, done: float, total: float | None) -> None:
        task.description = "".join(filter(str.isprintable, stage))
        task.completed, task.total = done, total or None

    @contextmanager
    def paused() -> Iterator[None]:
        with screen:
            shown = bar.live.is_started
            bar.live.stop()
            yield
            if shown:
                bar.start()

    def show() -> None:
        with screen:
            bar.start()

    timer = threading.Timer(_PATIENCE_SECONDS, show)
    timer.start()
    try:
        with progress.listening(hear):
            yield paused
    finally:
        timer.cancel()
        timer.join()
        bar.live.stop()
