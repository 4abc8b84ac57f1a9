"""The order of visit labels such as "Baseline", "V2" and "Month 3", where they have only one reading."""

import itertools
import math
import re

from essreport.rows.dates import MONTH_NUMBERS

Key = tuple[float, ...]

_DAYS = {
    unit: days
    for units, days in {
        "min mins minute minutes": 1 / 1440,
        "h hr hrs hour hours": 1 / 24,
        "d day days": 1.0,
        "w wk wks week weeks": 7.0,
        "m mo mos mth mths month months": 365.25 / 12,
        "q quarter": 365.25 / 4,
        "y yr yrs year years": 365.25,
    }.items()
    for unit in units.split()
}
# Baseline comes after "Day -7" and before "Day 0".
_FIXED = {"screening": -math.inf, "baseline": -math.ulp(0), "bl": -math.ulp(0)}
_NUMBER = r"[0-9]+(?:[.,][0-9]+)?"
_UNIT = "|".join(_DAYS)
_DURATION = re.compile(rf"({_UNIT}) ?((?<= )-|\+)?({_NUMBER})|(-)?({_NUMBER}) ?({_UNIT})")
_CLOCK = re.compile(r"([0-9]{1,2}):([0-9]{2})(?::([0-9]{2}))? ?([ap]m)?")
_YEAR, _PART = r"(?P<year>(?:19|20)[0-9]{2})", r"(?:(?P<kind>[qw]?)(?P<part>[0-9]{1,2})|(?P<name>[a-z]+))"
_PARTS_OF_YEARS = (re.compile(rf"{_YEAR}(?:[-/ ]|(?=[qw])){_PART}"), re.compile(rf"{_PART}[-/. ]{_YEAR}"))
# In "Pre-op day 3" the numbers count down. This list can only make us ask.
_COUNTDOWN = re.compile(r"\b(pre|prior|before|ago|minus|until|to|lag)")


def order_visits(labels: list[str]) -> list[str] | None:
    """The labels from earliest to latest, or None if that would be a guess."""
    spelled = {one: " ".join(one.casefold().replace("−", "-").replace("_", " ").split()) for one in labels}
    names = sorted(set(spelled.values()))
    keys: dict[str, Key] = {n: (_FIXED[w],) for n in names if (w := n.removesuffix(" visit")) in _FIXED}
    rest = [name for name in names if name not in keys]
    readings = (read(rest) for read in (_durations, _times_of_day, _parts_of_years, _numbered))
    found = [(0.0,)] * len(rest) if len(names) <= 1 or not rest else next(filter(None, readings), [])
    keys |= zip(rest, found)
    if len(set(keys.values())) < len(names):
        return None
    return sorted(labels, key=lambda label: (keys[spelled[label]], label))


def may_be_no_decimals(labels: list[str]) -> bool:
    """Whether numbers may be pairs: month and year, year and month (2020.10), or day and month (15.01)."""
    matches = [re.fullmatch(r"([0-9]+)\.([0-9]+)", label) for label in labels]
    pairs = [(match[1], match[2]) for match in matches if match]
    if len(pairs) < max(len(labels), 2):
        return False
    if all(len(b) == 2 and 1 <= int(b) <= 12 and 1 <= int(a) <= 31 for a, b in pairs):
        by_month = sorted(pairs, key=lambda pair: (pair[1], int(pair[0])))
        return any(a[0] == "0" for a, _ in pairs) or by_month != sorted(
            pairs, key=lambda p: (int(p[0]), p[1])
        )
    return bool(_parts_of_years(labels)) or _second_counts(pairs)


def _second_counts(pairs: list[tuple[str, str]]) -> bool:
    """Whether 1.10 may come after 1.9."""
    after = [b for _, b in pairs]
    counts = any(re.fullmatch("[1-9]0", b) for b in after) or all(b[0] != "0" and int(b) <= 12 for b in after)
    return counts and {1, 2} <= set(map(len, after))


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _durations(labels: list[str]) -> list[Key]:
    """ "Day -7", "W4" and "6 months", all on one scale."""
    matches = [match for label in labels if (match := _DURATION.fullmatch(label))]
    parts = [(m[1] or m[6], m[2] or m[4], m[3] or m[5]) for m in matches]
    units = {unit for unit, _, _ in parts}
    if len(parts) < len(labels) or ("m" in units and min(map(_DAYS.__getitem__, units)) < 1):
        return []  # Beside hours, "m" may be minutes.
    if _second_counts(re.findall(r"([0-9]+)\.([0-9]+)", " ".join(labels))):
        return []
    return [(round(_number(n) * _DAYS[unit], 9) * (-1 if sign == "-" else 1),) for unit, sign, n in parts]


def _times_of_day(labels: list[str]) -> list[Key]:
    found = [match.groups("") for label in labels if (match := _CLOCK.fullmatch(label))]
    keys: list[Key] = [
        (int(h) % 12 + 12 * (half == "pm") if half else int(h), int(m), int(s or 0))
        for h, m, s, half in found
    ]
    return keys if len(keys) == len(labels) else []


def _parts_of_years(labels: list[str]) -> list[Key]:
    """ "2023-11", "Nov 2023", "Q4 2023" and "2023-W50"."""
    matches = [match for label in labels for form in _PARTS_OF_YEARS if (match := form.fullmatch(label))]
    keys: list[Key] = [(int(m["year"]), int(m["part"] or MONTH_NUMBERS.get(m["name"], 0))) for m in matches]
    alike = len(keys) == len(labels) and len({match["kind"] or "" for match in matches}) == 1
    return keys if alike and all(key[1] for key in keys) else []


def _numbered(labels: list[str]) -> list[Key]:
    """One shared pattern that starts with a word and has unsigned numbers, or bare whole numbers."""
    pieces = [re.split(f"((?:(?<=[^\\W\\d] )-)?{_NUMBER})", label) for label in labels]
    if len({tuple(piece[::2]) for piece in pieces}) > 1 or len(pieces[0]) < 3:
        return []
    *leads, ending = words = pieces[0][::2]
    keys: list[Key] = [tuple(map(_number, piece[1::2])) for piece in pieces]
    if words == ["", ""]:
        return keys if all(label.isdigit() for label in labels) else []
    unsure = _COUNTDOWN.search(" ".join(words)) or _second_counts(
        re.findall(r"([0-9]+)\.([0-9]+)", str(labels))
    )
    if (
        unsure
        or not leads[0][:1].isalpha()
        or any(lead.strip().endswith("-") for lead in leads)
        or " " in ending.strip()
    ):
        return []
    if all(a <= b for earlier, later in itertools.pairwise(sorted(keys)) for a, b in zip(earlier, later)):
        return keys
    # The numbers disagree. The larger unit counts for more, and so does a word before units: "Cycle 2 Day 1".
    sizes = [_DAYS.get(lead.strip(" ,(/"), math.inf) for lead in leads]
    if len(set(sizes)) < len(sizes) or math.inf in sizes[1:]:
        return []
    return [tuple(number for _, number in sorted(zip(sizes, key), reverse=True)) for key in keys]
