import numpy as np

from planfit.compiled import Kernel


def test_a_kernel_runs_where_nothing_can_be_cached(caplog):
    names = {}
    exec("def total(values): return values[0] + values[1]", names)  # without a file, numba has nowhere to keep it
    assert Kernel(names["total"]).compiled(np.array([2, 3])) == 5
    assert "NUMBA_CACHE_DIR" in caplog.text
