"""Small helpers for flat arrays that are cut into consecutive segments.

`starts` holds the first index of each segment and then the total length, as the index pointer of a CSR matrix does.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Array = NDArray[Any]

_ZERO = np.zeros(1, np.int64)


def starts_of(lengths: ArrayLike) -> Array:
    return np.concatenate((_ZERO, np.add.accumulate(lengths, dtype=np.int64)))


def ranges(first: Array, lengths: Array) -> Array:
    """The indices first[i], ..., first[i] + lengths[i] - 1 for each i, joined."""
    ends = np.add.accumulate(lengths, dtype=np.int64)
    return np.arange(ends[-1] if len(ends) else 0) + (first - ends + lengths).repeat(lengths)


def spread(reduce: np.ufunc, values: Array, starts: Array) -> Array:
    """Reduce each segment, none of them empty, and give each element the result for its segment."""
    if not len(values):
        return values
    return reduce.reduceat(values, starts[:-1]).repeat(starts[1:] - starts[:-1], axis=0)


def normalised(weights: Array, starts: Array) -> Array:
    return weights / spread(np.add, weights, starts)


def softmax(logits: Array, starts: Array) -> Array:
    return normalised(np.exp(logits - spread(np.maximum, logits, starts)), starts)


def is_best(values: Array, starts: Array) -> Array:
    """Which elements tie for their segment's maximum, up to rounding error."""
    return values >= spread(np.maximum, values, starts) - 1e-9


def sums_before(values: Array, first: Array) -> Array:
    """For each row i, the sum of rows first[i] to i - 1."""
    totals = values.cumsum(axis=0) - values
    return totals - totals[first]


def grown(array: Array, rows: int) -> Array:
    """The array with room for at least `rows` rows. The new rows are left unset, so they cost no memory yet."""
    if rows <= len(array):
        return array
    larger = np.empty((max(rows, 2 * len(array)), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def lookup(keys: Array, wanted: Array) -> Array:
    """The index of each wanted value among the sorted keys, or len(keys) if it is not there."""
    if not len(keys):
        return np.zeros(len(wanted), np.int64)
    places = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
    return np.where(keys[places] == wanted, places, len(keys))


def lookup_each(keys: Sequence[Array], wanted: Iterable[Array]) -> list[Array]:
    """`lookup` for several kinds of key, whose tables lie end to end, each with a last row for keys that it lacks."""
    found, offset = [], 0
    for known, values in zip(keys, wanted, strict=True):
        found.append(lookup(known, values) + offset)
        offset += len(known) + 1
    return found


def distinct_keys(keys: Sequence[str], codes: Array) -> tuple[tuple[str, ...], Array]:
    """The distinct keys among the coded ones, in order of their codes, and an index into them for each code."""
    present = tuple(dict.fromkeys(keys[code] for code in np.unique(codes)))
    index = {key: number for number, key in enumerate(present)}
    return present, np.array([index.get(key, -1) for key in keys])[codes]
