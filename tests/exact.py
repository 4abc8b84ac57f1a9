"""The statistics in exact rational arithmetic, written straight from their definitions."""

import math
from decimal import Decimal
from fractions import Fraction

import pandas as pd


def ess(weights):
    weights = [Fraction(w) for w in weights]
    return sum(weights) ** 2 / sum(w * w for w in weights) if any(w > 0 for w in weights) else None


def quantile(weights, percent):
    ordered = sorted(map(Fraction, weights))
    position = (len(ordered) - 1) * Fraction(percent) / 100
    low, high = ordered[math.floor(position)], ordered[math.ceil(position)]
    return low + (high - low) * (position % 1)


def sd(weights):
    if len(weights) < 2:
        return None
    mean = sum(map(Fraction, weights)) / len(weights)
    variance = sum((Fraction(w) - mean) ** 2 for w in weights) / (len(weights) - 1)
    return (Decimal(variance.numerator) / Decimal(variance.denominator)).sqrt()


def n_half(weights):
    ordered = sorted(map(Fraction, weights), reverse=True)
    return next(k for k in range(1, len(ordered) + 1) if 2 * sum(ordered[:k]) >= sum(ordered))


def contributors(rows, time, group):
    """`rows` are (id, time, group, weight); the result maps ids to weights."""
    return {i: w for i, t, g, w in rows if t == time and group in (None, g) and w}


def close(got, want, rel=1e-10, abs_=0.0):
    if want is None:
        return pd.isna(got)
    return math.isclose(got, float(want), rel_tol=rel, abs_tol=abs_)
