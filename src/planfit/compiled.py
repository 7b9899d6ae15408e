"""Kernels that are compiled with numba only when the work pays for it.

Starting numba costs most of a second, and several seconds the first time. A puzzle such as the Tower of London needs
milliseconds of search, so the same function runs as plain Python until enough work has been asked of it.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
lazy import numba
lazy from numba.extending import register_jitable

from planfit.progress import note

_unregistered_helpers: list[Callable[..., Any]] = []


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a function that kernels call. Keep it in their file: numba's cache watches that file alone.

    numba counts references to every array that a helper is given, which can halve a kernel's speed. It drops the counts
    only where it sees them cancel, so a helper in an inner loop should not use an array for the last time in one branch
    alone. What is left shows as `NRT_incref` in `kernel.compiled.inspect_llvm()`.
    """
    _unregistered_helpers.append(function)
    return function


class Kernel:
    """`kernel.sized(work)(*arguments)` runs the function; `work` is roughly how many inner steps it will take."""

    # About a third of a second of plain Python, shared by all kernels since they share numba's start-up.
    work_left_uncompiled = 300_000

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def sized(self, work: int) -> Callable[..., Any]:
        Kernel.work_left_uncompiled -= work
        return self._interpreted if Kernel.work_left_uncompiled > 0 else self.compiled

    def _interpreted(self, *arguments: Any) -> Any:
        with np.errstate(over="ignore"):  # hashes wrap round, as they do when compiled
            return self._function(*arguments)

    @cached_property
    def compiled(self) -> Callable[..., Any]:
        Kernel.work_left_uncompiled = 0
        while _unregistered_helpers:
            register_jitable(forceinline=True, error_model="numpy")(_unregistered_helpers.pop())
        kernel = numba.njit(nogil=True, error_model="numpy")(self._function)
        try:
            kernel.enable_caching()
        except RuntimeError:  # a read-only install, and no home folder to write to
            note("Every run compiles planfit's kernels anew. Set NUMBA_CACHE_DIR to a folder that can keep them.")
        return kernel
