"""Short vectors of floats for kernels, which live in the processor's vector registers.

Numba puts every array in memory, and vectorises only long loops. A kernel that works on a dozen numbers at a time is
several times faster with these. Their length is fixed when the kernel compiles.

A vector takes `+ - * /` with another or with a number, `-`, `abs`, a fixed index, `<` (which gives 1.0 or 0.0), and
the functions below. Each is defined here in NumPy, and `vector_code.py` gives numba the same in machine instructions.
"""

from typing import Any

import numpy as np

from planfit.arrays import Array

type Vector = Any

PART = 4
"""A vector's length is a multiple of this."""


def as_rows(table: Array) -> Array:
    """A view of a table, in which `rows[i].row` can be loaded and stored."""
    return table.view([("row", table.dtype, table.shape[1:])])[:, 0]


def load(field: Any) -> Vector:
    """From a tuple of floats, or from a record's field that is an array."""
    return np.array(field, float)


def store(field: Array, vector: Vector) -> None:
    field[:] = vector


def add_to(field: Array, vector: Vector) -> None:
    field += vector


def total(vector: Vector) -> float:
    return float(vector.sum())


def with_first(vector: Vector, first: float) -> Vector:
    return np.append(first, vector[1:])


def filled(vector: Vector, value: float) -> Vector:
    """Another of the same length."""
    return np.full_like(vector, value)


def rolled(vector: Vector, places: int) -> Vector:
    """`places` must be written as a number."""
    return np.roll(vector, places)


def clipped(vector: Vector, limit: float) -> Vector:
    return vector.clip(-limit, limit)


def with_sign(vector: Vector, signs: Vector) -> Vector:
    return np.copysign(vector, signs)


def exp(vector: Vector) -> Vector:
    """Of numbers between -700 and 700."""
    return np.exp(vector)
