import heapq
import os
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest

from planfit.compiled import Kernel, bare_kernel
from planfit.search.heap import drop_first, push

PROGRAM = """
import sys
import numpy as np
from planfit.compiled import bare_kernel
from scale import scaled

@bare_kernel
def first(values):
    return scaled(values[0])

print(first.compiled(np.array([7])), "numba" in sys.modules)
"""
SCALE = "from planfit.compiled import helper\n\n@helper\ndef scaled(value):\n    return {} * value\n"


class Line(NamedTuple):
    slope: float
    flipped: bool
    offsets: np.ndarray


@pytest.mark.parametrize("kind", [Kernel, bare_kernel])
def test_a_kernel_runs_where_nothing_can_be_cached(caplog, kind):
    names = {}
    exec("def total(values): return values[0] + values[1]", names)  # without a file, numba has nowhere to keep it
    assert kind(names["total"]).compiled(np.array([2, 3])) == 5
    assert "NUMBA_CACHE_DIR" in caplog.text


@pytest.mark.skipif(sys.platform != "linux", reason="numba loads the code elsewhere")
def test_cached_code_runs_without_numba_unless_it_is_damaged_or_a_helper_has_changed(tmp_path):
    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.check_output([sys.executable, tmp_path / "program.py"], env=environment, text=True).strip()

    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "scale.py").write_text(SCALE.format(2))
    assert [run(), run()] == ["14 True", "14 False"]
    (kept,) = (tmp_path / "cache").rglob("*.code")
    kept.write_bytes(kept.read_bytes()[:-100])
    assert [run(), run()] == ["14 True", "14 False"]
    (tmp_path / "scale.py").write_text(SCALE.format(3))
    assert run() == "21 True"


def test_a_bare_kernel_takes_arrays_of_any_layout_and_numbers_of_any_kind(monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))

    @bare_kernel
    def draw(line, table, extra, out):
        for row in range(len(table)):
            out[row] = (-line.slope if line.flipped else line.slope) * table[row, 1] + line.offsets[row] + extra
        return table.shape[0], table.shape[1]

    grid, offsets = np.arange(24).reshape(4, 6), np.arange(4, dtype=np.int16)
    cases = [(grid, True, 1), (grid.T[:4], False, np.int32(-2)), (grid[::-1, ::2], True, np.float32(0.5))]
    for table, flipped, extra in [*cases, (np.asfortranarray(grid), False, 1)]:
        out = np.empty(4)
        assert draw.compiled(Line(1.5, flipped, offsets), table, extra, out) == table.shape
        assert out.tolist() == ((-1.5 if flipped else 1.5) * table[:, 1] + offsets + extra).tolist()


def test_the_heap_gives_rows_in_the_order_of_heapq():
    random, heap, size, expected = np.random.default_rng(0), np.empty((500, 3), np.int64), 0, []
    for item in random.permutation(500).tolist():
        key = int(random.integers(5))
        size = push(heap, size, key, item, -item)
        heapq.heappush(expected, [key, item, -item])
        while size and random.random() < 0.4:
            assert heap[0].tolist() == heapq.heappop(expected)
            size = drop_first(heap, size)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere all kernels share numba's start-up")
def test_a_kernel_with_little_to_do_is_not_compiled_for_the_sake_of_another(monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(Kernel, "work_worth_compiling", 100)
    busy, idle = bare_kernel(lambda: 1), bare_kernel(lambda: 2, patience=2)
    assert busy.sized(1000) == busy.compiled
    assert idle.sized(199) != idle.compiled and idle.sized(1) == idle.compiled


def test_an_array_that_takes_the_place_of_a_freed_one_is_not_mistaken_for_it(monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    last = bare_kernel(lambda line: line.offsets[len(line.offsets) - 1]).compiled
    assert [last(Line(0.0, False, np.arange(size))) for size in range(1, 200)] == list(range(199))
