"""The subjective cost of time: C(t) = scale * f(curvature * t) / f(curvature * T), in seconds, for the timeout T."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from planfit.arrays import Array
from planfit.errors import PlanfitError
from planfit.plugins import load_object

COSTS = ("linear", "hyperbolic", "inverse-hyperbolic")
SCALINGS = ("timeout", "area")

Cost = str | Callable[[float], float]

_NEARLY_LINEAR = 1e-6
# Only times past the timeout get this far. Capping them keeps every value finite.
_LARGEST_EXPONENT = 200.0


def time_cost(
    times: ArrayLike, timeout: float, cost: Cost = "linear", curvature: float = 1.0, scaling: str = "timeout"
) -> Array:
    """C at each time. Scaling by `timeout` gives C(T) = T; by `area`, the area under C up to T is that under t."""
    times = np.asarray(times, float)
    if timeout == 0:
        return np.zeros_like(times)
    x, end = curvature * times, curvature * timeout
    if cost == "linear" or end < _NEARLY_LINEAR:
        return times
    # `ratio` is f(x) / f(end), and `mean` is its mean from 0 to end.
    if cost == "hyperbolic":  # sinh itself overflows past 710
        ratio = np.exp(np.minimum(x - end, _LARGEST_EXPONENT)) * np.expm1(-2 * x) / math.expm1(-2 * end)
        mean = math.tanh(end / 2) / end
    elif cost == "inverse-hyperbolic":
        ratio = np.arcsinh(x) / math.asinh(end)
        mean = 1 - end / (math.hypot(1, end) + 1) / math.asinh(end)
    else:
        ratio, mean = _own_curve(cost, x, end)
    return timeout * ratio / (2 * mean if scaling == "area" else 1)


def cost_name(cost: Cost) -> str:
    return cost if isinstance(cost, str) else getattr(cost, "__name__", repr(cost))


def _own_curve(cost: Cost, x: Array, end: float) -> tuple[Array, float]:
    function = np.vectorize(load_object(cost) if isinstance(cost, str) else cost, otypes=[float])
    cure = "It must take seconds and return a finite number that is never negative, never falls, and ends above 0."
    try:
        with np.errstate(all="ignore"):
            values, sample = function(x), function(np.linspace(0, end, 1001))
    except Exception as error:  # the user's code may raise anything
        raise PlanfitError(f"The cost function {cost_name(cost)} failed: {error!r}. {cure}") from None
    finite = np.isfinite(values).all() and np.isfinite(sample).all()
    if not finite or sample[0] < 0 or sample[-1] <= 0 or (np.diff(sample) < 0).any():
        raise PlanfitError(f"The cost function {cost_name(cost)} is not a cost of time up to {end:g}. {cure}")
    return values / sample[-1], float(np.trapezoid(sample / sample[-1], dx=1 / 1000))
