"""Pickles that hold the user's own code. A worker could lack their modules, or hold an earlier version."""

import importlib
import io
import site
import sys
import sysconfig
from contextlib import suppress
from types import FunctionType, LazyImportType, ModuleType
from typing import Any

import cloudpickle


def pickle_with_users_code(value: Any) -> bytes:
    pickler = _Pickler(content := io.BytesIO())
    try:
        pickler.register_users_modules()
        pickler.dump(value)
    finally:
        for module in pickler.registered:
            cloudpickle.unregister_pickle_by_value(module)
    return content.getvalue()


class _Pickler(cloudpickle.Pickler):
    """cloudpickle fails on a `lazy import` that has not been used yet, so those of the code that is sent are made."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.registered: list[ModuleType] = []
        self._unvisited = {"__main__"}

    def register_users_modules(self) -> None:
        known = cloudpickle.list_registry_pickle_by_value()
        for module in _users_modules():
            if module.__name__ not in known:
                cloudpickle.register_pickle_by_value(module)
                self.registered.append(module)
                self._unvisited.add(module.__name__)

    def reducer_override(self, value: Any) -> Any:
        if type(value) is LazyImportType:
            return _FailedImport, (repr(value),)
        if type(value) in (FunctionType, ModuleType):
            namespace = value.__globals__ if type(value) is FunctionType else vars(value)
            if namespace.get("__name__") in self._unvisited:
                self._unvisited.remove(namespace["__name__"])
                _make_lazy_imports(namespace)
                self.register_users_modules()
        return super().reducer_override(value)


def _make_lazy_imports(namespace: dict[str, Any]) -> None:
    for name, value in namespace.copy().items():
        if type(value) is LazyImportType:
            with suppress(ImportError):  # the code may never use it
                namespace[name] = value.resolve()
    # After `lazy import a.b`, even a use of `a` leaves `a.b` unimported, and a worker would not know of it.
    packages = tuple(f"{value.__name__}." for value in namespace.copy().values() if type(value) is ModuleType)
    for name in sorted(sys.lazy_modules):
        if name.startswith(packages) and not name.startswith("planfit."):
            with suppress(ImportError):
                importlib.import_module(name)


class _FailedImport:
    """Fails on the worker only if it is used, as it would have here."""

    def __init__(self, what: str) -> None:
        self._what = what

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        raise ImportError(f"{self._what} failed where the run was started.")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self()


def _users_modules() -> list[ModuleType]:
    installed = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
    return [
        module
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType and module.__name__ == name and name.partition(".")[0] != "planfit"
        if (file := vars(module).get("__file__")) and file.endswith(".py") and not file.startswith(installed)
    ]
