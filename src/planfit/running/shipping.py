"""Work packed for another process, which may be on a machine that has none of the user's files."""

import pickle
import site
import sys
import sysconfig
import threading
import uuid
import zlib
from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple

lazy import cloudpickle

from planfit import plugins
from planfit.interrupts import interruptible
from planfit.progress import collecting_notes
from planfit.running.settings import ALONE, Resources, resources

type Work = Callable[[Any, Any], Any]
"""Makes one part's result from what all parts share, and the part."""

_unpacked = threading.local()  # searches fill in what is shared, so threads need a copy each


class Outcome(NamedTuple):
    result: Any
    notes: list[str]


class Cargo(NamedTuple):
    name: str
    content: bytes


def pack(work: Work, shared: Any, parts: list[Any]) -> Cargo:
    """The user's own modules travel by value. A worker could lack them, or hold an earlier version."""
    registered = cloudpickle.list_registry_pickle_by_value()
    own = [module for module in _users_modules() if module.__name__ not in registered]
    try:
        for module in own:
            cloudpickle.register_pickle_by_value(module)
        return Cargo(uuid.uuid4().hex, zlib.compress(cloudpickle.dumps((work, shared, parts, plugins.loaded)), 1))
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)


def make_part(number: int, name: str, content: bytes) -> tuple[int, Outcome]:
    """Runs in a worker, which unpacks each cargo once."""
    if getattr(_unpacked, "name", None) != name:
        vars(_unpacked).clear()
        *_unpacked.job, loaded = pickle.loads(zlib.decompress(content))
        plugins.loaded.update(loaded)
        _unpacked.name = name
    work, shared, parts = _unpacked.job
    return number, outcome_of(work, shared, parts[number], ALONE)


def outcome_of(work: Work, shared: Any, part: Any, allowed: Resources) -> Outcome:
    """One part's result and notes, made in this process with no more than is allowed."""
    token = resources.set(allowed)
    try:
        with interruptible(), collecting_notes() as notes:
            return Outcome(work(shared, part), notes)
    finally:
        resources.reset(token)


def _users_modules() -> list[ModuleType]:
    installed = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
    return [
        module
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType and module.__name__ == name and name.partition(".")[0] != "planfit"
        if (file := vars(module).get("__file__")) and file.endswith(".py") and not file.startswith(installed)
    ]
