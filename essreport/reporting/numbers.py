"""Numbers as they are printed. A column shares one format, so that its decimal points line up."""

import math
from collections.abc import Callable, Iterable
from typing import Any

DASH = "–"
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_MOST_DECIMALS = 5
_MOST_CHARACTERS = 9


def known(value: Any) -> bool:
    try:
        return math.isfinite(value)
    except TypeError:
        return False


def fixed(value: Any, decimals: int = 0, sign: bool = False) -> str:
    """
    >>> fixed(-1234.56, 1), fixed(-0.04, 1), fixed(2, sign=True), fixed(None)
    ('−1,234.6', '0.0', '+2', '–')
    """
    if not known(value):
        return DASH
    plus = "+" if sign and round(value, decimals) else ""
    return format(value, f"{plus}z,.{decimals}f").replace("-", "−")


def power_of_ten(exponent: int) -> str:
    return "10" + str(exponent).translate(_SUPERSCRIPTS)


def scientific(value: Any, digits: int = 3) -> str:
    if not known(value) or value == 0:
        return fixed(value)
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    return f"{mantissa.replace('-', '−')}\u00a0×\u00a0{power_of_ten(int(exponent))}"


def decimals_for(value: float, digits: int) -> int:
    return max(digits - 1 - int(f"{value:.{digits - 1}e}".split("e")[1]), 0)


def significant(value: Any, digits: int = 3) -> str:
    """
    >>> significant(0.01234), significant(12345.6), significant(3e-7, 2).split()
    ('0.0123', '12,346', ['3.0', '×', '10⁻⁷'])
    """
    return column([value], digits, digits)[0]


def column(values: Iterable[Any], digits: int = 3, fewest_digits: int = 2) -> list[str]:
    """The largest value gets `digits` significant digits, and the smallest at least `fewest_digits`."""
    values = list(values)
    sizes = [abs(value) for value in values if known(value) and value] or [1]
    decimals = max(decimals_for(max(sizes), digits), decimals_for(min(sizes), fewest_digits))
    if decimals > _MOST_DECIMALS or len(fixed(max(sizes), decimals)) > _MOST_CHARACTERS:
        return [scientific(value, digits) for value in values]
    return [fixed(value, decimals) for value in values]


def fixed_column(values: Iterable[Any], decimals: int = 0, sign: bool = False) -> list[str]:
    return [fixed(value, decimals, sign) for value in values]


def ess_column(values: Iterable[Any], sign: bool = False) -> list[str]:
    values = list(values)
    return fixed_column(values, 0 if any(known(v) and abs(v) >= 1e4 for v in values) else 1, sign)


def fraction_column(values: Iterable[Any]) -> list[str]:
    values = list(values)
    smallest = min((abs(value) for value in values if known(value) and value), default=1)
    return fixed_column(values, max(3, decimals_for(smallest, 1)))


def percent_column(values: Iterable[Any]) -> list[str]:
    values = [100 * value if known(value) else None for value in values]
    smallest = min((abs(value) for value in values if value), default=1)
    decimals = max(1, decimals_for(smallest, 1))
    return [f"<{fixed(0.001, 3)}" if v and 0 < v < 0.001 else fixed(v, min(decimals, 3)) for v in values]


def ess(value: Any) -> str:
    """In a sentence: 1,182, 21.7, and 8 for exactly 8."""
    return fixed(value, 0 if not known(value) or abs(value) >= 99.95 or value == round(value) else 1)


def fraction(value: Any) -> str:
    """Two decimals, or more where two would show 0 or 1 for a number that is neither.

    >>> fraction(0.694), fraction(0.996), fraction(0.0042), fraction(1)
    ('0.69', '0.996', '0.004', '1.00')
    """
    if not known(value) or value in (0, 1):
        return fixed(value, 2)
    decimals = next((places for places in range(2, 5) if round(value, places) not in (0, 1)), None)
    return fixed(value, decimals or 2) if decimals or value > 0.5 else scientific(value, 2)


def percent(value: Any) -> str:
    """
    >>> percent(0.687), percent(0.0123), percent(0.9996)
    ('69%', '1.2%', '>99.9%')
    """
    if not known(value):
        return DASH
    if 0.995 <= value < 1:
        return ">99.9%" if value > 0.999 else fixed(100 * value, 1) + "%"
    return (significant(100 * value, 2) if value else "0") + "%"


def as_given(value: float) -> str:
    """A time or a percent: no separators, since 2024 may be a year."""
    digits = str(int(value)) if abs(value) < 1e15 and value == int(value) else f"{value:.12g}"
    return digits.replace("-", "−")


def span(low: Any, high: Any, show: Callable[[Any], str]) -> str:
    return show(low) if show(low) == show(high) else f"{show(low)} to {show(high)}"


def spread(values: list[float], show: Callable[[Any], str]) -> str:
    """Of the lowest, the median and the highest."""
    return f"{span(values[0], values[2], show)} (median {show(values[1])})"
