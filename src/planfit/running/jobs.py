"""A run's function and data, packed for a worker, and the making of one part from them."""

import pickle
import threading
import uuid
from collections.abc import Callable
from compression import zstd
from typing import Any, NamedTuple

from planfit import plugins
from planfit.interrupts import interruptible
from planfit.progress import collecting_notes
from planfit.running.settings import IN_WORKER, Resources, resources
lazy from planfit.running.users_code import pickle_with_users_code

type PartFunction = Callable[[Any, Any], Any]
"""Makes one part's result from what all parts share, and the part."""

_unpacked = threading.local()  # searches fill in what is shared, so threads need a copy each


class Outcome(NamedTuple):
    result: Any
    notes: list[str]


class PackedJob(NamedTuple):
    name: str
    content: bytes


def pack(function: PartFunction, shared: Any, parts: list[Any]) -> PackedJob:
    content = pickle_with_users_code((function, shared, parts, {}))
    # Only the plug-ins that the job names. One that was loaded for other work may not even be fit to send.
    if named := {reference: found for reference, found in plugins.loaded.items() if reference.encode() in content}:
        content = pickle_with_users_code((function, shared, parts, named))
    return PackedJob(uuid.uuid4().hex, zstd.compress(content, 1))


def make_packed_parts(numbers: list[int], name: str, content: bytes) -> list[tuple[int, Outcome]]:
    """Runs in a worker, which unpacks each job once, so that its parts share what has been searched."""
    if getattr(_unpacked, "name", None) != name:
        vars(_unpacked).clear()
        *_unpacked.job, loaded = pickle.loads(zstd.decompress(content))
        plugins.loaded.update(loaded)
        _unpacked.name = name
    function, shared, parts = _unpacked.job
    return [(number, make_part(function, shared, parts[number], IN_WORKER)) for number in numbers]


def make_part(function: PartFunction, shared: Any, part: Any, allowed: Resources) -> Outcome:
    """One part's result and notes, made in this process with no more than is allowed."""
    token = resources.set(allowed)
    try:
        with interruptible(), collecting_notes() as notes:
            return Outcome(function(shared, part), notes)
    finally:
        resources.reset(token)
