"""Small array tools that several packages use."""

from collections.abc import Mapping, Sequence

import numpy as np

Columns = dict[str, np.ndarray]

_FEW_CODES = 3
_SPARSEST_TABLE = 8
_RADIX_SORT_CODES = 1 << 16


def code_type(largest: int) -> np.dtype:
    """The narrowest type for codes: numpy sorts 8 and 16 bits by radix, several times faster."""
    return np.min_scalar_type(largest)


def joined(parts: Sequence[Mapping[str, np.ndarray]], axis: int = 0) -> Columns:
    return {name: np.concatenate([part[name] for part in parts], axis) for name in parts[0]}


def stacked(parts: Sequence[Mapping[str, np.ndarray]], axis: int = 0) -> Columns:
    """Along a new axis."""
    return {name: np.stack([part[name] for part in parts], axis) for name in parts[0]}


def finite(values: np.ndarray) -> np.ndarray:
    """With NaN for infinity."""
    return np.where(np.isfinite(values), values, np.nan)


def starts_of(counts: np.ndarray) -> np.ndarray:
    return np.cumsum(counts) - counts


def ranges(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The concatenation of `arange(start, start + count)`.

    >>> ranges(np.array([5, 20]), np.array([2, 3])).tolist()
    [5, 6, 20, 21, 22]
    """
    return np.repeat(starts - starts_of(counts), counts) + np.arange(counts.sum())


def run_starts(*keys: np.ndarray) -> np.ndarray:
    """Where a run begins over which all the keys stay the same.

    >>> run_starts(np.array([7, 7, 7, 2]), np.array([0, 0, 1, 1])).tolist()
    [0, 2, 3]
    """
    begins = np.zeros(len(keys[0]), bool)
    begins[:1] = True
    for key in keys:
        begins[1:] |= key[1:] != key[:-1]
    return np.flatnonzero(begins)


def chosen(mask: np.ndarray) -> np.ndarray | slice:
    """An index for where the mask holds. If that is everywhere, using it copies nothing."""
    return slice(None) if mask.all() else np.flatnonzero(mask)


def places_in(order: np.ndarray) -> np.ndarray:
    """For each position, its place in an order of them all.

    >>> places_in(np.array([2, 0, 1])).tolist()
    [1, 2, 0]
    """
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order), dtype=np.int32)
    return places


def lowest_at(values: np.ndarray) -> np.ndarray:
    """Where the lowest value is along the last axis, passing over NaN; 0 if there is nothing else."""
    return np.nan_to_num(values, nan=np.inf).argmin(axis=-1)


def tally(codes: np.ndarray, n_codes: int) -> np.ndarray:
    """How many there are of each code."""
    if n_codes <= _FEW_CODES:
        return np.array([np.count_nonzero(codes == code) for code in range(n_codes)], np.intp)
    return np.bincount(codes, minlength=n_codes)


def factorize(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Codes from 0, and the distinct integers in order. A table indexed by value is faster than a sort."""
    low, span = (int(values.min()), int(values.max()) - int(values.min()) + 1) if len(values) else (0, 0)
    if span > _SPARSEST_TABLE * len(values):
        distinct, codes = np.unique(values, return_inverse=True)
        return codes, distinct
    seen, offsets = np.zeros(span, bool), values - low
    seen[offsets] = True
    distinct = np.flatnonzero(seen)
    codes = np.empty(span, np.int32)
    codes[distinct] = np.arange(len(distinct), dtype=np.int32)
    return codes.take(offsets), distinct + low


def crossed(outer: np.ndarray, inner: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A code for each pair that occurs, and the two parts of each code."""
    width = int(inner.max(initial=0)) + 1
    codes, pairs = factorize(np.multiply(outer, width, dtype=np.int64) + inner)
    return codes.astype(np.intp, copy=False), *np.divmod(pairs, width)


def group_by(codes: np.ndarray, n_codes: int) -> tuple[np.ndarray, np.ndarray]:
    """The stable order that brings equal codes together, and how many there are of each."""
    codes = codes.astype(code_type(n_codes), copy=False)
    if n_codes <= _FEW_CODES:
        rows = [np.flatnonzero(codes == code) for code in range(n_codes)]
        return np.concatenate(rows), np.array([len(own) for own in rows])
    if n_codes < _RADIX_SORT_CODES:
        order = np.argsort(codes, kind="stable")
    else:
        packed = codes.astype(np.int64) << 32 | np.arange(len(codes))
        packed.sort()
        order = packed & 0xFFFFFFFF
    if n_codes * 64 > len(codes):
        return order, np.bincount(codes, minlength=n_codes)
    edges = np.searchsorted(codes, np.arange(n_codes + 1, dtype=codes.dtype), sorter=order)
    return order, np.diff(edges)


def pack(sizes: np.ndarray, target: int) -> np.ndarray:
    """Edges that cut items into runs of about `target` in size. An item that large stands alone.

    >>> pack(np.array([1, 1, 9, 2, 2, 2]), 4).tolist()
    [0, 2, 3, 4, 6]
    """
    large = sizes >= target
    filled = starts_of(sizes) // target
    cuts = np.flatnonzero((np.diff(filled) > 0) | large[1:] | large[:-1]) + 1
    return np.concatenate([[0], cuts, [len(sizes)]])
