"""Numbers that arrive as text."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from essreport.read.text import clean_text, flat, is_text, null_where

MARKS = {"point": ".", "comma": ","}
OTHER_MARK = {".": ",", ",": "."}

# Besides the usual words: the dot of SAS and Stata with its lettered kinds, and the \N of SQL dumps.
_MISSING = r"(?i:na|n/a|<na>|null|#null!|\\N|\.[a-z_]?)"
_SAS_ZEROS = [float(f"{16.0**-65:.{digits}e}") for digits in range(2, 17)]
_SPECIAL = r"(?i:inf|infinity|nan)"


def _plain(mark: str) -> str:
    mark = re.escape(mark)
    # Fortran writes D for E, and no letter at all before an exponent of three digits.
    digits = rf"(?:[0-9]+{mark}?[0-9]*|{mark}[0-9]+)(?:[eEdD][+-][0-9]+|[eE][0-9]+)?"
    return rf"{digits}|[0-9]{mark}[0-9]{{4,}}[+-][0-9]{{3}}"


def _grouped(mark: str) -> str:
    """Thousands set apart by the other mark, a space or an apostrophe; also in the Indian manner."""
    gap = f"[{OTHER_MARK[mark]} \xa0\u202f\u2009'’]"
    whole = rf"[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{3}})+|[1-9][0-9]?(?:{gap}[0-9]{{2}})+{gap}[0-9]{{3}}"
    return rf"(?:{whole})(?:{re.escape(mark)}[0-9]+)?"


def number_pattern(mark: str) -> str:
    return rf"^[+\-−]?(?:{_plain(mark)}|{_grouped(mark)}|{_SPECIAL})$"


_NUMBER = re.compile(f"{number_pattern('.')}|{number_pattern(',')}")


def is_number(text: str) -> bool:
    """Whether one trimmed value is a number with either decimal mark."""
    return _NUMBER.match(text) is not None


def is_missing_number(text: str) -> bool:
    return not text or re.fullmatch(_MISSING, text) is not None


def without_sas_zeros(values: np.ndarray) -> np.ndarray:
    """pandas reads a zero in a SAS transport file as 16 to the power of -65, and its users save that."""
    if not (tiny := values < 1e-78).any() or not (tiny := tiny & (values > 0)).any():
        return values
    return np.where(tiny & np.isin(values, _SAS_ZEROS), 0.0, values)


def _cast(text: pa.Array, decimal: str) -> pa.Array | None:
    """The quick way, for numbers with nothing unusual in their spelling."""
    if decimal == ",":
        if pc.any(pc.match_substring(text, ".")).as_py():
            return None
        text = pc.replace_substring(text, ",", ".")
    try:
        # Arrow is slow to fail on a long array of words, so it tries a few first.
        text[:100].cast(pa.float64())
        return text.cast(pa.float64())
    except pa.ArrowInvalid:
        return None


def parse_numbers(text: pa.Array, decimal: str) -> pa.Array | int:
    """The text as float64 with missing values null, or the position of the first value that is no number."""
    if (numbers := _cast(text, decimal)) is not None:
        return numbers
    text = clean_text(text)
    text = null_where(pc.match_substring_regex(text, f"^{_MISSING}$"), text)
    wrong = pc.indices_nonzero(pc.invert(pc.match_substring_regex(text, number_pattern(decimal))))
    if len(wrong):
        return int(wrong[0].as_py())
    text = pc.replace_substring(text, "−", "-")
    text = pc.replace_substring_regex(text, rf"[^0-9A-Za-z+\-{decimal}]", "")
    text = pc.replace_substring_regex(text, r"([0-9.,])[dD]?([+-][0-9]+)$", r"\1e\2")
    return pc.replace_substring(text, decimal, ".").cast(pa.float64())


def as_numbers(values: pa.Array | pa.ChunkedArray, marks: str) -> pa.Array | None:
    """The values as float64, by the first decimal mark that reads all that are not missing; else None."""
    values = flat(values)
    kind = values.type
    if is_text(kind):
        values = values.cast(pa.string())
        likely = (mark for mark in marks if not isinstance(parse_numbers(values[:100], mark), int))
        readings = (parse_numbers(values, mark) for mark in likely)
        return next((numbers for numbers in readings if not isinstance(numbers, int)), None)
    if pa.types.is_decimal(kind):
        # Arrow's direct cast can miss the nearest float.
        return values.cast(pa.string()).cast(pa.float64())
    numeric = (pa.types.is_floating, pa.types.is_integer, pa.types.is_boolean, pa.types.is_null)
    return values.cast(pa.float64(), safe=False) if any(test(kind) for test in numeric) else None
