"""The executor for a Dask cluster. Dask knows how each result was made, so it survives a lost worker."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib import metadata
from itertools import pairwise
from operator import itemgetter
from typing import Any

import numpy as np

from essreport.errors import EssReportError, current_audience, for_audience, quote
from essreport.model.rows import Rows
from essreport.rows.executors import Call, Executor, Stored
from essreport.support import progress
from essreport.support.arrays import joined
from essreport.version import VERSION

_CONNECT_SECONDS = 10


class Cluster(Executor):
    most_parts = 32

    def __init__(self, client: Any) -> None:
        """With no client, Dask's current scheduler does the work."""
        self._client = client

    def map(self, calls: Sequence[Call], largest: int, stage: str | None = None) -> list[Any]:
        import dask

        if stage:
            progress.advance(stage)
        return list(dask.compute(*(_task(work)(*rows) for work, rows in calls), scheduler=self._client))

    def keep(self, calls: Sequence[Call], largest: int, stage: str) -> list[tuple[Stored, Any]]:
        made = self._persist([_task(work)(*rows) for work, rows in calls])
        notes = self.map([(itemgetter(1), [pair]) for pair in made], largest, stage)
        return list(zip(self._persist([_task(itemgetter(0))(pair) for pair in made]), notes))

    def gather(self, chunks: Sequence[Stored], edges: np.ndarray) -> list[Stored]:
        pieces = [_task(partial(_split, own), len(own) - 1)(chunk) for chunk, own in zip(chunks, edges)]
        return self._persist([_task(_join)(*column) for column in zip(*pieces)])

    def _persist(self, tasks: list[Any]) -> list[Any]:
        import dask

        return list(self._client.persist(tasks) if self._client and tasks else dask.persist(*tasks))


def _task(work: Callable[..., Any], results: int | None = None) -> Any:
    from dask import delayed

    return delayed(partial(for_audience, current_audience(), work), nout=results, pure=False)


def _split(edges: np.ndarray, rows: Rows) -> list[Rows]:
    return [{name: values[a:b] for name, values in rows.items()} for a, b in pairwise(edges)]


def _join(*pieces: Rows) -> Rows:
    return joined(pieces)


@contextmanager
def connected(address: str | None) -> Iterator[Cluster]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise EssReportError(
            "A cluster needs Dask. In essreport's source folder: pip install '.[dask]'"
        ) from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False) if address else None
    except (OSError, ValueError) as error:
        raise EssReportError(f"Cannot reach a Dask scheduler at {quote(address)}: {error}") from None
    try:
        if client:
            _check_workers(client)
        with warnings.catch_warnings():
            # The ids' codes travel in the graph, since Dask could not make scattered data again.
            warnings.filterwarnings("ignore", "Sending large graph")
            yield Cluster(client)
    except KilledWorker:
        raise EssReportError(
            "Dask's workers died again and again on one task, most likely for lack of memory. "
            "Each needs room for the rows of three times."
        ) from None
    finally:
        if client:
            client.close()


def _check_workers(client: Any) -> None:
    versions = client.run(metadata.version, "essreport", on_error="return")
    if not versions:
        raise EssReportError("The Dask scheduler has no workers. Start some with `dask worker ADDRESS`.")
    if others := [worker for worker, version in versions.items() if version != VERSION]:
        raise EssReportError(
            f"Install essreport {VERSION} on every Dask worker; {others[0]} does not have it."
        )
