import numpy as np
import pytest

from planfit.arrays import starts_of
from planfit.segment_kernels import greatest_rows, least_rows


@pytest.mark.parametrize("kind", [np.float32, float])
def test_the_extreme_rows_equal_numpys(kind):
    rng = np.random.default_rng(0)
    starts = starts_of(rng.integers(1, 6, 50))
    table = rng.choice([-np.inf, -1, 0, 2.5, 7, np.inf], (19, starts[-1])).astype(kind).T
    np.testing.assert_array_equal(least_rows(table, starts), np.minimum.reduceat(table, starts[:-1]))
    np.testing.assert_array_equal(greatest_rows(table, starts), np.maximum.reduceat(table, starts[:-1]))
