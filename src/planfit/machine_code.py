"""Keeps the machine code that numba makes of a function, and runs it without numba.

Starting numba to load its own cache takes over half a second, which is more than a search of a million states. llvmlite
alone loads the same code in a twentieth of that. The function takes arrays, numbers and tuples of them, allocates
nothing, and returns nothing or whole numbers. It is called as numba's functions call each other:

    status = function(&result, &exception, *arguments)

where a tuple stands for its members, and an array for (owner, parent, size, item size, data, *shape, *strides).
"""

import ctypes
import hashlib
import json
import os
import tempfile
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np
lazy import platformdirs
lazy from llvmlite import binding as llvm

_NUMBERS: dict[str, Any] = {"i1": ctypes.c_bool, "i8": ctypes.c_int8, "i16": ctypes.c_int16, "i32": ctypes.c_int32}
_NUMBERS |= {"i64": ctypes.c_int64, "float": ctypes.c_float, "double": ctypes.c_double}


class Code(NamedTuple):
    symbol: str
    parameters: list[str]
    """LLVM's names for their types."""
    results: int
    """How many whole numbers it returns."""
    object_file: bytes


def flatten(values: Iterable[Any], flat: list[Any], kinds: list[Hashable]) -> None:
    """Add what the code is passed to `flat`, and all that numba would specialise it on to `kinds`."""
    for value in values:
        if isinstance(value, np.ndarray):
            flags = value.flags
            flat += (None, None, value.size, value.itemsize, value.ctypes.data, *value.shape, *value.strides)
            kinds.append((value.dtype, value.ndim, flags.c_contiguous, flags.c_contiguous or flags.f_contiguous))
        elif isinstance(value, tuple):
            kinds.append((len(value), getattr(value, "_fields", None)))
            flatten(value, flat, kinds)
        else:
            flat.append(value.item() if isinstance(value, np.generic) else value)
            kinds.append(type(value).__name__)


def extract(compiled: Any) -> Code:
    """From the result of a numba compilation."""
    symbol, returned = compiled.fndesc.mangled_name, compiled.signature.return_type
    parameters = [str(parameter.type) for parameter in compiled.library.get_function(symbol).arguments]
    object_file = compiled.library.serialize_using_object_code()[2][0]
    return Code(symbol, parameters, getattr(returned, "count", int(returned.name != "none")), object_file)


def load(code: Code) -> Callable[[list[Any]], Any]:
    """A function of the flattened arguments."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_default_triple().create_target_machine(jit=True)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code.object_file))
    engine.finalize_object()
    types = [_NUMBERS.get(name, ctypes.c_void_p) for name in code.parameters]
    function = ctypes.CFUNCTYPE(ctypes.c_int32, *types)(engine.get_function_address(code.symbol))
    engine.detach()  # the code stays for as long as the process
    words = ctypes.c_int64 * max(code.results, 1)

    def call(flat: list[Any]) -> Any:
        if len(flat) + 2 != len(types):
            raise TypeError(f"This release of numba passes arguments to {code.symbol} in another way.")
        result = words()
        if function(result, words(), *flat) > 0:
            raise RuntimeError(f"{code.symbol} raised an exception.")
        return None if not code.results else result[0] if code.results == 1 else tuple(result)

    return call


class CodeCache:
    """The kept versions of one function, in the first of the folders where numba would keep its own."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._source = Path(function.__code__.co_filename)
        self._prefix = f"{self._source.stem}.{function.__name__}-{_digest_of_sources(function)}-"

    def has_any(self) -> bool:
        return any(any(folder.glob(f"{self._prefix}*")) for folder in self._folders())

    def read(self, kinds: Hashable) -> Code | None:
        for folder in self._folders():
            with suppress(OSError):
                digest, _, content = (folder / self._name(kinds)).read_bytes().partition(b"\n")
                if digest.decode("latin-1") == _digest(content):  # damaged code would crash the process
                    header, _, object_file = content.partition(b"\n")
                    return Code(**json.loads(header), object_file=object_file)
        return None

    def write(self, kinds: Hashable, code: Code) -> bool:
        """False if no folder can be written to."""
        header = {"symbol": code.symbol, "parameters": code.parameters, "results": code.results}
        content = b"\n".join([json.dumps(header).encode(), code.object_file])
        for folder in self._folders():
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                with tempfile.TemporaryDirectory(dir=folder) as scratch:
                    (draft := Path(scratch, "draft")).write_bytes(b"\n".join([_digest(content).encode(), content]))
                    draft.replace(folder / self._name(kinds))
                return True
        return False

    def _name(self, kinds: Hashable) -> str:
        settings = sorted(
            pair for pair in os.environ.items() if pair[0].startswith("NUMBA_") and "CACHE" not in pair[0]
        )
        target = llvm.llvm_version_info, llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
        return f"{self._prefix}{_digest(repr((kinds, settings, target)).encode())}.code"

    def _folders(self) -> Iterable[Path]:
        if not self._source.is_file():
            return
        if chosen := os.environ.get("NUMBA_CACHE_DIR"):
            yield Path(chosen, "planfit")
        else:
            yield self._source.parent / "__pycache__"
            yield platformdirs.user_cache_path("planfit") / "kernels"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]


def _digest_of_sources(function: Callable[..., Any]) -> str:
    """Of its own file, those of the functions that it imports, and this one, which says how the code is called."""
    near = [function, flatten, *function.__globals__.values()]
    names = {each.__code__.co_filename for each in near if isinstance(each, FunctionType)}
    return _digest(b"".join(sorted(file.read_bytes() for file in map(Path, names) if file.is_file())))
