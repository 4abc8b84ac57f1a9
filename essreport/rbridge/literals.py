"""Small values between Python and R: R code one way, since base R reads no JSON, and JSON the other."""

import json
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any


class Code(str):
    """R code, which `literal` leaves as it is."""


def literal(value: object) -> str:
    """R code in ASCII for a JSON-like value. A list of like single values becomes a vector."""
    if isinstance(value, Code):
        return value
    if value is None or isinstance(value, bool):
        return {None: "NULL", True: "TRUE", False: "FALSE"}[value]
    if type(value) is int:
        return f"{value}L" if abs(value) < 2**31 else str(value)
    if isinstance(value, float):
        return repr(float(value)) if math.isfinite(value) else "NA_real_"
    if isinstance(value, Mapping):
        return f"structure(list({', '.join(map(literal, value.values()))}), names = {literal(list(value))})"
    if isinstance(value, list | tuple):
        kinds = set(map(type, value))
        maker = "c" if len(kinds) <= 1 and kinds <= {str, int, float, bool} else "list"
        return f"{maker}({', '.join(map(literal, value))})"
    text = str(value)
    if text.isascii() and text.isprintable():
        return json.dumps(text)
    return f"intToUtf8({literal([ord(char) for char in text])})"


def path_literal(path: str | os.PathLike[str]) -> Code:
    """The very bytes, which R then passes to the system in any locale."""
    return Code(f"rawToChar(as.raw({literal(list(os.fsencode(path)))}))")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes().decode("utf-8", "replace"), strict=False)
