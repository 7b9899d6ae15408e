"""Keeps the machine code that numba makes of a function, and runs it without numba.

Starting numba to load its own cache takes over half a second, which is more than a search of a million states. llvmlite
alone loads the same code in a twentieth of that. The function takes arrays, numbers and tuples of them, allocates
nothing, and returns nothing or whole numbers. It is called as numba's functions call each other:

    status = function(&result, &exception, *arguments)

where a tuple stands for its members, and an array for (owner, parent, size, item size, data, *shape, *strides). ctypes
is slow to pass hundreds of arguments, so a small entry function reads them from one buffer.
"""

import ctypes
import hashlib
import marshal
import os
import struct
import sys
import tempfile
import weakref
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np
lazy import platformdirs
lazy from llvmlite import binding as llvm

_ENTRY = "planfit_entry"
_NO_BEARING = ("CACHE_DIR", "NUM_THREADS")
"""Of numba's settings, those that do not change the code."""
_known_arrays: dict[int, tuple[bytes, Hashable, Any]] = {}


class Code(NamedTuple):
    words: int
    """How many 64-bit words of arguments it takes."""
    results: int
    """How many whole numbers it returns."""
    entry: bytes
    """The object files of the entry, and of the function."""
    function: bytes


def flatten(values: Iterable[Any], words: list[bytes], kinds: list[Hashable], lasting: bool = False) -> None:
    """Add what the code is passed to `words`, and all that numba would specialise it on to `kinds`."""
    for value in values:
        if isinstance(value, np.ndarray):
            packed, kind, _ = (_known_arrays.get(id(value)) or _remember(value)) if lasting else _describe(value)
        elif isinstance(value, tuple):
            flatten(value, words, kinds, lasting=True)
            packed, kind = b"", getattr(value, "_fields", len(value))
        else:
            is_real = isinstance(value, float | np.floating)
            packed, kind = struct.pack("d", value) if is_real else struct.pack("q", int(value)), type(value).__name__
        words.append(packed)
        kinds.append(kind)


def _describe(array: np.ndarray) -> tuple[bytes, Hashable, None]:
    words = 0, 0, array.size, array.itemsize, array.ctypes.data, *array.shape, *array.strides
    layout = "C" if array.flags.c_contiguous else "F" if array.flags.f_contiguous else "A"
    return struct.pack(f"{len(words)}q", *words), (array.dtype, array.ndim, layout), None


def _remember(array: np.ndarray) -> tuple[bytes, Hashable, Any]:
    """A tuple's arrays come back call after call, and describing them all would take longer than a small call."""
    forget = weakref.ref(array, partial(_known_arrays.pop, id(array)))
    known = _known_arrays[id(array)] = *_describe(array)[:2], forget
    return known


def extract(compiled: Any) -> Code:
    """From the result of a numba compilation."""
    symbol, returned = compiled.fndesc.mangled_name, compiled.signature.return_type
    types = [parameter.type for parameter in compiled.library.get_function(symbol).arguments]
    results = getattr(returned, "count", int(returned.name != "none"))
    entry = _machine().emit_object(llvm.parse_assembly(_entry(symbol, list(map(str, types[2:])))))
    return Code(len(types) - 2, results, entry, compiled.library.serialize_using_object_code()[2][0])


def _entry(symbol: str, types: list[str]) -> str:
    """In LLVM's assembly, a function of (result, words) that passes each word as one argument."""
    lines = []
    for n, kind in enumerate(types):
        stored = {"float": "double", "double": "double", "ptr": "ptr"}.get(kind, "i64")
        narrow = "bitcast" if stored == kind else "fptrunc" if kind == "float" else "trunc"
        lines += [f"%at{n} = getelementptr i64, ptr %words, i64 {n}", f"%word{n} = load {stored}, ptr %at{n}, align 1"]
        lines += [f"%value{n} = {narrow} {stored} %word{n} to {kind}"]
    values = "".join(f", {kind} %value{n}" for n, kind in enumerate(types))
    return f"""
        declare i32 @"{symbol}"({", ".join(["ptr", "ptr", *types])})
        define i32 @{_ENTRY}(ptr %result, ptr %words) {{
            %exception = alloca ptr
            {"\n".join(lines)}
            %status = call i32 @"{symbol}"(ptr %result, ptr %exception{values})
            ret i32 %status
        }}"""


def _machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_default_triple().create_target_machine(opt=0, jit=True)


def load(code: Code) -> Callable[[bytes], Any]:
    """A function of the flattened arguments."""
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine())
    for object_file in (code.function, code.entry):
        engine.add_object_file(llvm.ObjectFileRef.from_data(object_file))
    engine.finalize_object()
    function = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_char_p)(engine.get_function_address(_ENTRY))
    engine.detach()  # the code stays for as long as the process
    room = ctypes.c_int64 * max(code.results, 1)

    def call(words: bytes) -> Any:
        if len(words) != 8 * code.words:
            raise TypeError("This release of numba passes arguments to kernels in another way.")
        if function(result := room(), words) > 0:
            raise RuntimeError("A kernel raised an exception.")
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
                    return Code(*marshal.loads(content))
        return None

    def write(self, kinds: Hashable, code: Code) -> bool:
        """False if no folder can be written to."""
        content = marshal.dumps(tuple(code))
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
            pair for pair in os.environ.items() if pair[0].startswith("NUMBA_") and not pair[0].endswith(_NO_BEARING)
        )
        target = (
            marshal.version,
            llvm.llvm_version_info,
            llvm.get_host_cpu_name(),
            llvm.get_host_cpu_features().flatten(),
        )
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
    """Of its own file, those of the functions and tuples that it imports, and those that say how code is made."""
    near = [each for each in function.__globals__.values() if isinstance(each, FunctionType | type)]
    modules = (sys.modules.get(each.__module__) for each in near)
    names = {function.__code__.co_filename, *(getattr(module, "__file__", None) or "" for module in modules)}
    files = {*map(Path, names), Path(__file__), Path(__file__).with_name("vector_code.py")}
    return _digest(b"".join(sorted(file.read_bytes() for file in files if file.is_file())))
