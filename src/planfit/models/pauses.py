"""The pauses of the training data by step number, for models that need times without having a theory of them."""

import numpy as np

from planfit.arrays import Array
from planfit.studies.decisions import Decisions

_STEPS_APART = 10  # later steps share the last row
_QUANTILES = (np.arange(100) + 0.5) / 100


def pause_quantiles(decisions: Decisions, train: Array) -> Array:
    timed = train & ~np.isnan(decisions.time_ms)
    if not timed.any():
        return np.empty((0, len(_QUANTILES)))
    times, steps = decisions.time_ms[timed], np.minimum(decisions.step[timed], _STEPS_APART - 1)
    pools = [np.sort(times[steps == step] if (steps == step).any() else times) for step in range(steps.max() + 1)]
    return np.array([pool[(_QUANTILES * len(pool)).astype(int)] for pool in pools])


def draw_pauses(quantiles: Array, steps: Array, uniform: Array) -> Array:
    if not len(quantiles):
        return np.full(len(steps), np.nan)
    return quantiles[np.minimum(steps, len(quantiles) - 1), (uniform * len(_QUANTILES)).astype(int)]


def steady_pauses(time_ms: float | None) -> Array:
    """Quantiles at which every pause is the same, or unknown."""
    return np.full((int(time_ms is not None), len(_QUANTILES)), time_ms or 0.0)
