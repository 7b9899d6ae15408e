"""Remembers a researcher's own features of options, by function and position."""

from collections.abc import Callable, Hashable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from planfit.arrays import Array, ranges, starts_of
from planfit.errors import PlanfitError
from planfit.progress import track
lazy from planfit.studies.decisions import Decisions

_known: WeakKeyDictionary[Any, dict[Hashable, dict[int, Array]]] = WeakKeyDictionary()
"""By environment, feature and position."""


def feature_rows(decisions: Decisions, compute: Callable[..., Any], arguments: tuple[Hashable, ...]) -> Array:
    name = getattr(compute, "__name__", "the feature")
    try:
        key = _identity(compute), arguments
        known = _known.setdefault(decisions.tasks, {}).setdefault(key, {})
    except TypeError:
        raise PlanfitError(
            f"{name} reads an array or a list from around it, so it cannot be worked out once for each position. "
            "Let it give plain features, and weigh them with the parameters afterwards."
        ) from None

    def gather() -> Array:
        distinct, first, inverse = np.unique(decisions.position, return_index=True, return_inverse=True)
        counts = dict(zip(distinct.tolist(), decisions.option_count[first].tolist(), strict=True))
        for number in track([number for number in counts if number not in known], "Searching"):
            rows = np.asarray(compute(decisions.tasks.position(number), *arguments), float)
            if rows.shape[:1] != (counts[number],):
                raise PlanfitError(f"{name} must give a value for each of the position's {counts[number]} options.")
            known[number] = rows
        table = np.concatenate([known[number] for number in counts])
        found = table[ranges(starts_of(list(counts.values()))[inverse], decisions.option_count)]
        found.flags.writeable = False
        return found

    return decisions.memo(("feature", key), gather)


def _identity(function: Any) -> Hashable:
    """A lambda or an inner function is a new object at each call, so it is known by its code and what it holds."""
    if "<locals>" not in getattr(function, "__qualname__", "") or hasattr(function, "__self__"):
        return function
    held = [cell.cell_contents for cell in function.__closure__ or ()]
    inner = [getattr(value, "__code__", value) for value in held]
    return function.__code__, function.__defaults__, tuple(inner)
