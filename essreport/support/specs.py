"""What an option can be, and how a value that a user gave is checked against that."""

import dataclasses
import datetime
import numbers
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, Self

from essreport.errors import UsageError, nearest, option, quote, quote_all

_NOT_UTF8 = re.compile("[\ud800-\udfff]")
ValueType = Literal["flag", "text", "number", "count", "label", "source"]
"""`source` is a column name, a path, or an object in memory; `label` is a value of a column."""


class Role(NamedTuple):
    """What an option that names columns says about them. Reading and checking follow from this alone."""

    holds: Literal["weight", "id", "label", "moment", "number", "variable", "flag", "condition"]
    """A moment is a number or a date. A variable is a number or a factor, whichever the column is.
    A flag is 0 or 1. A condition is `COLUMN=VALUE`."""
    wide: bool = False
    """Whether it may be a pattern, such as `w_{time}`."""


class Spec(NamedTuple):
    type: ValueType
    help: str
    metavar: str = ""
    many: bool = False
    choices: tuple[str, ...] = ()
    role: Role | None = None
    kind: str | None = None
    """The only kind of weights that it applies to."""
    needs: str | None = None
    """The option without which it has no effect."""


def as_list(value: Any) -> Any:
    from_library = type(value).__module__.split(".")[0] in ("numpy", "pandas")
    is_list = isinstance(value, list | tuple | range) or (from_library and getattr(value, "ndim", 0) == 1)
    return value if is_list else [value]


def _checked(name: str, spec: Spec, value: Any) -> Any:
    if spec.type == "flag":
        if value is True or value is False:
            return value
        raise UsageError(f"{option(name)} is a switch, as in {option(name, True)}, not {quote(value)}.")
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, str) and spec.metavar not in ("FILE", "FOLDER") and _NOT_UTF8.search(value):
        raise UsageError(f"{option(name)} is not UTF-8 text: {quote(value)}. Type it in a UTF-8 terminal.")
    if spec.type in ("source", "label"):
        return value
    if spec.type == "count":
        if not re.fullmatch(r"[0-9]{1,9}(\.0)?", str(value)):
            raise UsageError(f"{option(name)} takes a whole number from 0 up, not {quote(value)}.")
        return int(float(value))
    if spec.type == "number":
        try:
            return float(value)
        except (TypeError, ValueError):
            raise UsageError(f"{option(name)} takes numbers, not {quote(value)}.") from None
    if isinstance(value, bool) or not isinstance(value, str | numbers.Integral | datetime.date):
        wanted = "a column's name" if spec.metavar == "COLUMN" else "text"
        raise UsageError(f"{option(name)} takes {wanted}, not a value of type {type(value).__name__}.")
    text = str(value)
    for choice in spec.choices:
        if choice.lower() == text.lower():
            return choice
    if spec.choices:
        raise UsageError(f"{option(name)} is one of {quote_all(spec.choices)}, not {quote(text)}.")
    return text


@dataclass(frozen=True)
class Options:
    of: ClassVar[str]
    given_to: ClassVar[str]

    @classmethod
    def specs(cls) -> dict[str, Spec]:
        return {field.name: field.metadata["spec"] for field in dataclasses.fields(cls)}

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """Check what a user gave. None stands for the default, and one value for a list of one."""
        specs = cls.specs()
        values = {}
        for name, value in given.items():
            if name not in specs:
                raise UsageError(cls._unknown(name))
            spec = specs[name]
            if value is None:
                continue
            if "=" in spec.metavar and isinstance(value, Mapping):
                value = [f"{key}={one}" for key, own in value.items() for one in as_list(own)]
            if spec.many:
                values[name] = tuple(_checked(name, spec, v) for v in as_list(value))
            else:
                values[name] = _checked(name, spec, value)
        return cls(**values)

    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        pairs = ((field, getattr(self, field.name)) for field in dataclasses.fields(self))
        return {f.name: v for f, v in pairs if type(v) is not type(f.default) or v != f.default}

    @classmethod
    def _unknown(cls, name: str) -> str:
        for other in Options.__subclasses__():
            if name in other.specs():
                give = f"give it to the {other.given_to}, not to the {cls.given_to}"
                return f"{option(name)} is an option of the {other.of}: {give}."
        return f"There is no option {quote(name)}.{nearest(name, cls.specs())}"
