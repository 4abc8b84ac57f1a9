"""A library's failure to read a file, as a message for the user."""

from collections.abc import Iterator
from contextlib import contextmanager

from essreport.errors import EssReportError, quote


@contextmanager
def reading(name: str, kind: str) -> Iterator[None]:
    """`kind` is what the file should be, such as "a Parquet file"."""
    try:
        yield
    except (EssReportError, MemoryError, ImportError):
        raise
    # Each library has its own errors for a damaged file, and lets built-in ones through as well.
    except Exception as error:
        if isinstance(error, OSError) and error.strerror and error.errno:
            raise EssReportError(f"{name} cannot be read: {error.strerror}.") from error
        raise EssReportError(
            f"{name} cannot be read as {kind}: it may be truncated or damaged ({quote(error)}). "
            "Export or copy it again."
        ) from error
