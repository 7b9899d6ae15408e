"""Sums of rows by group, such as of trials by person."""

import numpy as np
lazy from scipy import sparse

from planfit.arrays import Array


def summing_matrix(groups: Array) -> sparse.csr_array:
    """Times a table, it adds up the rows of each group."""
    shape = (groups.max() + 1, len(groups))
    return sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))), shape)


def summed(members: sparse.csr_array, rows: Array) -> Array:
    """By a `summing_matrix`. Each row may be of any shape."""
    return (members @ rows.reshape(len(rows), -1)).reshape(-1, *rows.shape[1:])


def outer_sums(groups: Array, count: int, left: Array, right: Array) -> Array:
    """For each group, the sum of the outer products of its rows of `left` and `right`."""
    rows, width = left.shape
    cells = (groups[:, None] * width + np.arange(width)).ravel()
    spread_out = sparse.csc_array((left.ravel(), cells, np.arange(rows + 1) * width), (count * width, rows))
    return (spread_out @ right).reshape(count, width, -1)
