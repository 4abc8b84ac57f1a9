"""The errors that users see, and option names spelled the way that their interface takes them."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches
from typing import Any, Literal

Dialect = Literal["python", "cli", "r", "toml"]
_dialect: ContextVar[Dialect] = ContextVar("dialect", default="python")
_TRUE = {"python": "True", "r": "TRUE", "toml": "true"}
_LONGEST_QUOTE = 80


class EssReportError(Exception):
    """Input or output that essreport cannot use. The message says what, where and what to do."""

    exit_code = 1


class UsageError(EssReportError):
    """Options or a configuration that make no sense, whatever the data."""

    exit_code = 2


class EssReportWarning(UserWarning):
    """Something to mend that does not stop the report, such as a missing font."""


@contextmanager
def dialect(name: Dialect) -> Iterator[None]:
    """Spell options in messages for this interface."""
    token = _dialect.set(name)
    try:
        yield
    finally:
        _dialect.reset(token)


def current_dialect() -> Dialect:
    return _dialect.get()


def in_dialect(name: Dialect, function: Callable[..., Any], *arguments: Any) -> Any:
    """For work in another process, which does not inherit the dialect."""
    with dialect(name):
        return function(*arguments)


def option(name: str, value: str | bool | None = None) -> str:
    """An option as the caller would type it: `--log`, `log=True`, `log = TRUE` or `log = true`."""
    spoken = _dialect.get()
    if spoken == "cli":
        return "--" + name.replace("_", "-") + (f" {value}" if isinstance(value, str) else "")
    if value is None:
        return f"`{name}`"
    text = _TRUE[spoken] if value is True else json.dumps(value, ensure_ascii=False)
    return f"{name}={text}" if spoken == "python" else f"{name} = {text}"


def quote(value: object) -> str:
    """A user's text inside a message: short, on one line, and harmless to a terminal."""
    text = str(value)
    return repr(text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 1] + "…")


def quote_all(values: Iterable[object], most: int = 20) -> str:
    values = list(values)
    more = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(map(quote, values[:most])) + more


def nearest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest known word, or nothing."""
    close = get_close_matches(word, list(known), n=1, cutoff=0.5)
    return f" Did you mean {quote(close[0])}?" if close else ""


def count(number: int, noun: str, plural: str | None = None) -> str:
    """`1 row`, `1,200 rows`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
