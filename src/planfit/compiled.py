"""Kernels that are compiled with numba only when the work pays for it.

Starting numba costs most of a second, and several seconds the first time. A puzzle such as the Tower of London needs
milliseconds of search, so the same function runs as plain Python until enough work has been asked of it.
"""

import importlib
import sys
import threading
from collections.abc import Callable, Hashable
from functools import cache, cached_property
from typing import Any

import numpy as np
lazy import numba
lazy from numba.core import event
lazy from numba.extending import register_jitable

from planfit import machine_code
from planfit.progress import note, stage

_NOT_KEPT = "Every run compiles planfit's kernels anew. Set NUMBA_CACHE_DIR to a folder that can keep them."

_unregistered_helpers: list[Callable[..., Any]] = []


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a function that kernels call. Unless they are bare, keep it in their file: numba's cache watches no other.

    Outside bare kernels, numba counts references to every array that a helper is given, which can halve the speed. It
    drops the counts only where it sees them cancel, so a helper in an inner loop should not use an array for the last
    time in one branch alone. What is left shows as `NRT_incref` in `kernel.compiled.inspect_llvm()`.
    """
    _unregistered_helpers.append(function)
    return function


@cache
def _name_compiling_as_a_stage() -> None:
    class Listener(event.Listener):
        def on_start(self, _event: Any) -> None:
            blocks.append(stage("Compiling for this machine"))
            blocks[-1].__enter__()

        def on_end(self, _event: Any) -> None:
            blocks.pop().__exit__(None, None, None)

    blocks: list[Any] = []  # numba compiles under a lock, so starts and ends nest
    event.register("numba:compile", Listener())


class Kernel:
    """`kernel.sized(work)(*arguments)` runs the function; `work` is roughly how many inner steps it will take."""

    # About a third of a second of plain Python, shared by all kernels since they share numba's start-up.
    work_worth_compiling = 300_000
    _work_of_all = 0

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def sized(self, work: int) -> Callable[..., Any]:
        Kernel._work_of_all += int(work)
        return self.compiled if self._pays_to_compile(int(work)) else self._interpreted

    def _pays_to_compile(self, _work: int) -> bool:
        return Kernel._work_of_all >= Kernel.work_worth_compiling

    def _interpreted(self, *arguments: Any) -> Any:
        with np.errstate(over="ignore"):  # hashes wrap round, as they do when compiled
            return self._function(*arguments)

    @cached_property
    def compiled(self) -> Callable[..., Any]:
        Kernel._work_of_all = max(Kernel._work_of_all, Kernel.work_worth_compiling)  # numba's start-up is paid for
        kernel = self._dispatcher()
        try:
            kernel.enable_caching()
        except RuntimeError:  # a read-only install, and no home folder to write to
            note(_NOT_KEPT)
        return kernel

    def _dispatcher(self, **options: bool) -> Any:
        _name_compiling_as_a_stage()
        importlib.import_module("planfit.vector_code")
        while _unregistered_helpers:
            register_jitable(forceinline=True, error_model="numpy")(_unregistered_helpers.pop())
        return numba.njit(nogil=True, error_model="numpy", **options)(self._function)


class _BareKernel(Kernel):
    """It counts no references, so it compiles sooner and runs faster, and once it is cached it runs without numba."""

    def __init__(self, function: Callable[..., Any], patience: float) -> None:
        super().__init__(function)
        self._patience, self._own_work, self._loading = patience, 0, threading.Lock()
        self._loaded: dict[Hashable, Callable[[bytes], Any]] = {}

    def _pays_to_compile(self, work: int) -> bool:
        """Kept code loads in a moment. Any other must earn its own compiling, whatever the other kernels have done."""
        self._own_work += work
        if self._own_work >= self._patience * Kernel.work_worth_compiling:
            return True
        return Kernel._work_of_all >= Kernel.work_worth_compiling / 8 and self._is_kept

    @cached_property
    def _is_kept(self) -> bool:
        return machine_code.CodeCache(self._function).has_any()

    @cached_property
    def compiled(self) -> Callable[..., Any]:
        return self._call

    def _call(self, *arguments: Any) -> Any:
        words, kinds = list[bytes](), list[Hashable]()
        machine_code.flatten(arguments, words, kinds)
        with self._loading:  # or each thread would compile it
            if (function := self._loaded.get(key := tuple(kinds))) is None:
                function = self._loaded[key] = machine_code.load(self._code(key, arguments))
        return function(b"".join(words))

    def _code(self, key: Hashable, arguments: tuple[Any, ...]) -> machine_code.Code:
        kept = machine_code.CodeCache(self._function)
        if (code := kept.read(key)) is None:
            kernel = self._dispatcher(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
            kernel.compile(signature := tuple(map(numba.typeof, arguments)))
            code = machine_code.extract(kernel.overloads[signature])
            if not kept.write(key, code):
                note(_NOT_KEPT)
        return code


def bare_kernel(function: Callable[..., Any], patience: float = 0.3) -> Kernel:
    """A kernel that allocates nothing, and returns nothing or whole numbers. Prefer it, as it starts sooner.

    Until its code is cached, it does `patience` times `Kernel.work_worth_compiling` as plain Python. Give more to one
    that is slow to compile.
    """
    # Loading without numba is tested on Linux alone.
    return _BareKernel(function, patience) if sys.platform == "linux" else Kernel(function)
