"""The least or greatest row of each segment of a table. NumPy's `reduceat` is ten times slower on short segments."""

import numpy as np

from planfit.arrays import Array
from planfit.compiled import bare_kernel


def least_rows(table: Array, starts: Array) -> Array:
    """Column by column. `starts` is as in `arrays.py`, and no segment is empty."""
    found = table.take(starts[:-1], axis=0)
    _lower.compiled(np.ascontiguousarray(table), starts, found)
    return found


def greatest_rows(table: Array, starts: Array) -> Array:
    return -least_rows(-table, starts)


@bare_kernel
def _lower(table: Array, starts: Array, found: Array) -> None:
    for segment in range(len(found)):
        for row in range(starts[segment] + 1, starts[segment + 1]):
            for column in range(table.shape[1]):
                value, least = table[row, column], found[segment, column]
                found[segment, column] = value if value < least else least
