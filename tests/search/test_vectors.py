import numpy as np
import pytest

from planfit.compiled import Kernel, bare_kernel
from planfit.vectors import add_to, as_rows, clipped, exp, filled, load, rolled, store, total, with_first, with_sign


def everything(narrow, wide, number, found):
    a, b = load(narrow[0].row), load(wide[0].row)
    store(found[0].row, (a + b) * (a - number) / (2 + abs(b)) - 1 / a)
    store(found[1].row, with_sign(-a, b) + (a < b) + 2 * (b < number))
    store(found[2].row, rolled(a, 1) + rolled(b, -1) * rolled(b, 6))
    store(found[3].row, with_first(filled(a, total(b)), a[5] + load((number, 1.0, 2.0, 3.0))[0]))
    store(found[4].row, exp(clipped(b, 700.0)))
    add_to(found[5].row, b)


@pytest.mark.parametrize(("kind", "width"), [(bare_kernel, 8), (Kernel, 12)])
def test_compiled_vectors_equal_numpys(kind, width):
    rng, kernel = np.random.default_rng(width), kind(everything)
    for scale in np.logspace(-3, 4, 200):
        narrow, wide = rng.normal(size=(1, width)).astype(np.float32), rng.normal(0, scale, (1, width))
        found, expected = np.ones((2, 6, width))
        kernel.compiled(as_rows(narrow), as_rows(wide), 0.25, as_rows(found))
        narrow, wide, rows = (as_rows(table).view(np.recarray) for table in (narrow, wide, expected))
        everything(narrow, wide, 0.25, rows)
        np.testing.assert_allclose(found, expected, rtol=1e-11)
